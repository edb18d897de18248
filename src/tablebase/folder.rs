//! A table on disk: a folder with a file for each seed count, and another for its moves.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::UNIX_EPOCH;

use memmap2::Mmap;

use super::column::{Bytes, Column};
use super::format::Kind;
use super::{Level, Tablebase};
use crate::rules::MAX_SEEDS;
use crate::runtime::Signal;
use crate::{Error, Result, Rules};

/// Flushing in steps keeps each wait for the disk short, so Ctrl-C is heard.
const WRITE_STEP: usize = 8 << 20;

pub(super) struct MappedFile {
    pub path: PathBuf,
    pub map: Mmap,
    modified: AtomicU64,
}

fn modified(facts: &fs::Metadata) -> u64 {
    let since = facts.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    since.map_or(0, |since| since.as_nanos() as u64)
}

impl MappedFile {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let modified = AtomicU64::new(modified(&file.metadata()?));
        // SAFETY: this crate never writes to a finished file, and any bytes are valid entries.
        // `was_rewritten` catches what others did to it between calls.
        let map = unsafe { Mmap::map(&file)? };
        Ok(Self { path: path.to_owned(), map, modified })
    }

    /// Whether the file changed since this was last asked. A deleted file stays readable.
    pub fn was_rewritten(&self) -> Result<bool, &'static str> {
        let Ok(facts) = fs::metadata(&self.path) else { return Ok(false) };
        if facts.len() != self.map.len() as u64 {
            return Err("its size changed while the table was open");
        }
        Ok(self.modified.swap(modified(&facts), Relaxed) != modified(&facts))
    }
}

fn failed(action: &str, path: &Path, cause: &io::Error) -> Error {
    let message = format!("cannot {action} {}: {cause}", path.display());
    match cause.kind() {
        io::ErrorKind::OutOfMemory => Error::Memory(message),
        _ => Error::Io { message, code: cause.raw_os_error() },
    }
}

#[derive(Clone, Copy)]
pub(super) struct Folder<'a>(pub &'a Path);

impl Folder<'_> {
    fn name(kind: Kind, seeds: u8) -> String {
        format!("seeds-{seeds:03}.{}", if kind == Kind::Values { "values" } else { "moves" })
    }

    pub fn has(self, kind: Kind, seeds: u8) -> bool {
        self.0.join(Self::name(kind, seeds)).is_file()
    }

    /// The largest seed count that has values.
    pub fn max_seeds(self) -> Option<u8> {
        (0..=MAX_SEEDS as u8).rev().find(|&seeds| self.has(Kind::Values, seeds))
    }

    /// Whether it holds a table, with moves for every seed count.
    pub fn is_playable(self) -> bool {
        self.max_seeds().is_some_and(|most| (0..=most).all(|seeds| self.has(Kind::Moves, seeds)))
    }

    pub fn column(self, kind: Kind, seeds: u8) -> Result<Column> {
        let path = self.0.join(Self::name(kind, seeds));
        if !path.is_file() {
            let path = path.display();
            let message = format!("{path} is missing: building the table again will write it");
            return Err(Error::CorruptData(message));
        }
        let file = MappedFile::open(&path).map_err(|cause| failed("read", &path, &cause))?;
        Column::read(Bytes::Mapped(file))
    }

    pub fn level(self, rules: &Rules, seeds: u8, playable: bool) -> Result<Level> {
        let moves = playable.then(|| self.column(Kind::Moves, seeds)).transpose()?;
        Level::new(rules, seeds, self.column(Kind::Values, seeds)?, moves)
    }

    /// Refuses a folder that holds a table for other rules.
    pub fn require_room_for(self, rules: &Rules) -> Result<()> {
        let Some(seeds) = self.max_seeds() else { return Ok(()) };
        let stored = Tablebase::empty(self.column(Kind::Values, seeds)?.header.rules);
        let elsewhere = |cause| format!("{cause}. Give a path other than {}", self.0.display());
        stored.require_serves(rules).map_err(|cause| Error::Rules(elsewhere(cause)))
    }

    /// The values come last: once they are there, the seed count is complete.
    pub fn store(self, level: &Level, signal: &Signal) -> Result<()> {
        fs::create_dir_all(self.0).map_err(|cause| failed("create", self.0, &cause))?;
        level.moves.iter().chain([&level.values]).try_for_each(|column| self.write(column, signal))
    }

    /// A file appears whole or not at all. One that is there already holds the same entries.
    fn write(self, column: &Column, signal: &Signal) -> Result<()> {
        let name = Self::name(column.header.kind, column.header.seeds);
        let path = self.0.join(&name);
        let write_whole = || {
            // `File::create_new` gives the usual permissions, where a temporary file's are private.
            let mut named = tempfile::Builder::new();
            let mut draft =
                named.prefix(&name).suffix(".draft").make_in(self.0, |at| File::create_new(at))?;
            for step in column.bytes.chunks(WRITE_STEP) {
                signal.check().map_err(io::Error::other)?;
                draft.as_file_mut().write_all(step)?;
                draft.as_file().sync_data()?;
            }
            draft.into_temp_path().persist(&path).map_err(io::Error::from)
        };
        let written = if path.is_file() { Ok(()) } else { write_whole() };
        match written {
            // Another build of the same table may have got there first, and removed our draft.
            Err(cause) if !path.is_file() => {
                signal.check().and(Err(failed("write", &path, &cause)))
            }
            _ => {
                self.remove_drafts(&name);
                Ok(())
            }
        }
    }

    /// Clears what a killed build left of a file that is now complete.
    fn remove_drafts(self, name: &str) {
        for entry in fs::read_dir(self.0).into_iter().flatten().flatten() {
            let found = entry.file_name();
            if found.to_str().is_some_and(|it| it.starts_with(name) && it.ends_with(".draft")) {
                drop(fs::remove_file(entry.path()));
            }
        }
    }
}

impl Tablebase {
    /// Maps the table in a folder. Only the headers are read now; each block of values is checked
    /// when it is first used.
    pub fn open(path: &Path) -> Result<Self> {
        let folder = Folder(path);
        let none = || format!("{} is not a folder that holds an endgame table", path.display());
        let max_seeds = folder.max_seeds().ok_or_else(|| Error::CorruptData(none()))?;
        let rules = folder.column(Kind::Values, max_seeds)?.header.rules;
        Self::open_part(path, rules, max_seeds, folder.is_playable())
    }

    /// Maps as much of a table as is asked for, which must all be there.
    pub(crate) fn open_part(path: &Path, rules: Rules, seeds: u8, playable: bool) -> Result<Self> {
        super::build::check_request(&rules, seeds)?;
        let levels = (0..=seeds).map(|seeds| Folder(path).level(&rules, seeds, playable));
        Ok(Self { rules, levels: levels.collect::<Result<_>>()? })
    }

    pub(crate) fn save(&self, path: &Path, signal: &Signal) -> Result<()> {
        Folder(path).require_room_for(&self.rules)?;
        self.verify(signal)?;
        self.levels.iter().try_for_each(|level| Folder(path).store(level, signal))
    }
}
