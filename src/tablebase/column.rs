//! One file of a table: a small number for every board of one seed count.

use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::folder::MappedFile;
use super::format::{BLOCK_ENTRIES, Header, block_checksum};
use crate::runtime::Signal;
use crate::runtime::memory::{Need, prefetch};
use crate::{Error, Result};

pub(super) enum Bytes {
    Owned(Vec<u8>),
    Mapped(MappedFile),
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Owned(bytes) => bytes,
            Self::Mapped(file) => &file.map,
        }
    }
}

impl Bytes {
    pub fn damaged(&self, fault: &str) -> Error {
        Error::CorruptData(match self {
            Self::Owned(_) => format!("a pickled table is damaged: {fault}"),
            Self::Mapped(file) => format!(
                "{} is damaged: {fault}. Delete it, and Tablebase.build will write it again",
                file.path.display()
            ),
        })
    }
}

pub(super) struct Column {
    pub header: Header,
    pub bytes: Bytes,
    body: Range<usize>,
    width: usize,
    /// A block's checksum is compared when the block is first read, so opening reads none.
    checked: Vec<AtomicBool>,
}

impl Column {
    pub fn read(bytes: Bytes) -> Result<Self> {
        let (header, start) = Header::read(&bytes).map_err(|fault| bytes.damaged(&fault))?;
        let blocks = (header.entries() as usize).div_ceil(BLOCK_ENTRIES);
        let checked = (0..blocks).map(|_| AtomicBool::new(false)).collect();
        let body = start..bytes.len() - 8 * blocks;
        Ok(Self { header, bytes, body, width: header.width(), checked })
    }

    pub fn pack(
        header: Header,
        entry: impl Fn(usize) -> u16 + Sync,
        need: &Need,
        signal: &Signal,
    ) -> Result<Self> {
        let (head, width, entries) = (header.to_bytes(), header.width(), header.entries() as usize);
        let mut bytes: Vec<u8> = need.zeroed(header.file_len() as usize, signal)?;
        bytes[..head.len()].copy_from_slice(&head);
        let (body, checksums) = bytes[head.len()..].split_at_mut((entries * width).div_ceil(8));
        let blocks =
            body.par_chunks_mut(BLOCK_ENTRIES * width / 8).zip(checksums.par_chunks_mut(8));
        blocks.enumerate().with_max_len(4).try_for_each(|(block, (packed, checksum))| {
            // Eight entries fill a whole number of bytes.
            for (group, first) in packed.chunks_mut(width).zip((block * BLOCK_ENTRIES..).step_by(8))
            {
                let indices = (first..entries.min(first + 8)).rev();
                let bits = indices.fold(0, |bits, index| bits << width | u128::from(entry(index)));
                group.copy_from_slice(&bits.to_le_bytes()[..group.len()]);
            }
            checksum.copy_from_slice(&block_checksum(&head, block, packed));
            signal.check()
        })?;
        Self::read(Bytes::Owned(bytes))
    }

    pub fn len(&self) -> usize {
        self.header.entries() as usize
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Result<u16> {
        if !self.checked[index / BLOCK_ENTRIES].load(Relaxed) {
            self.check_block(index / BLOCK_ENTRIES)?;
        }
        // The checksums follow the last entry, so four bytes can always be read.
        let bit = index * self.width;
        let word = self.bytes[self.body.start + bit / 8..].first_chunk().expect("within the file");
        Ok((u32::from_le_bytes(*word) >> (bit % 8)) as u16 & ((1 << self.width) - 1))
    }

    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        prefetch(&self.bytes[self.body.start + index * self.width / 8]);
    }

    #[cold]
    fn check_block(&self, block: usize) -> Result<()> {
        let mut blocks = self.bytes[self.body.clone()].chunks(BLOCK_ENTRIES * self.width / 8);
        let packed = blocks.nth(block).unwrap_or_default();
        let stored = &self.bytes[self.body.end + 8 * block..][..8];
        if block_checksum(&self.bytes[..self.body.start], block, packed) != stored {
            return Err(self.bytes.damaged(&format!("block {block} fails its checksum")));
        }
        self.checked[block].store(true, Relaxed);
        Ok(())
    }

    /// Compares every checksum.
    pub fn verify(&self, signal: &Signal) -> Result<()> {
        Header::read(&self.bytes).map_err(|fault| self.bytes.damaged(&fault))?;
        let blocks = (0..self.checked.len()).into_par_iter();
        blocks.try_for_each(|block| signal.check().and_then(|()| self.check_block(block)))
    }

    /// Notices a file that was written to since it was opened. Reading a mapping beyond the end of
    /// its file would kill the process.
    pub fn refresh(&self) -> Result<()> {
        if let Bytes::Mapped(file) = &self.bytes
            && file.was_rewritten().map_err(|fault| self.bytes.damaged(fault))?
        {
            self.checked.iter().for_each(|checked| checked.store(false, Relaxed));
        }
        Ok(())
    }
}
