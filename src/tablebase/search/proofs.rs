//! The bounds that a search has proved, shared by its threads. An entry names its board in full, so
//! no two boards are ever confused.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::runtime::Signal;
use crate::runtime::memory::{Need, prefetch};
use crate::tablebase::Bounds;
use crate::tablebase::index::boards_below;
use crate::{Error, Result};

const KEY_BITS: u32 = 56;
/// An entry holds the low bits of its key, and the number of its bucket gives the others.
const TAG_BITS: u32 = 40;
const TAG_SHIFT: u32 = 64 - TAG_BITS;
const BUSY_SLOTS: usize = 1 << 14;

/// A board's number among all boards, scrambled one to one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Key(u64);

impl Key {
    #[inline(always)]
    pub fn new(pits: usize, seeds: u8, index: usize) -> Self {
        let number = boards_below(pits, seeds) + index as u64;
        Self(number.wrapping_mul(0x9e37_79b9_7f4a_7c15) % (1 << KEY_BITS))
    }

    #[inline(always)]
    fn is_in(self, entry: u64) -> bool {
        (entry ^ self.0 << TAG_SHIFT) >> TAG_SHIFT == 0 && entry != 0
    }
}

/// From the top down, each entry has a tag, then a byte each for `low`, `high` and the work done.
#[derive(Default)]
#[repr(align(32))]
struct Bucket([AtomicU64; 4]);

pub(super) struct Proofs {
    buckets: Vec<Bucket>,
    /// A key shifted down by this many bits is the number of its bucket.
    shift: u32,
    /// The keys of boards that some thread is searching. A mistake here costs only time.
    busy: Vec<AtomicU64>,
}

impl Proofs {
    /// For boards of at most so many seeds.
    pub fn new(pits: usize, seeds: u8) -> Result<Self> {
        let has_keys = |&seeds: &u8| boards_below(pits, seeds + 1) <= 1 << KEY_BITS;
        if !has_keys(&seeds) {
            let most = (0..seeds).rfind(has_keys).unwrap_or_default();
            return Err(Error::Argument(format!(
                "a search can solve at most {most} seeds with pits={pits}, not {seeds}"
            )));
        }
        let buckets = (0..1 << (KEY_BITS - TAG_BITS)).map(|_| Bucket::default()).collect();
        let busy = (0..BUSY_SLOTS).map(|_| AtomicU64::default()).collect();
        Ok(Self { buckets, shift: TAG_BITS, busy })
    }

    pub fn capacity(&self) -> u64 {
        4 * self.buckets.len() as u64
    }

    pub fn bytes(&self) -> f64 {
        size_of_val(&self.buckets[..]) as f64
    }

    /// Splits each bucket in two, by the next bit of its keys.
    pub fn double(&mut self, signal: &Signal) -> Result<()> {
        let need = Need { what: "the search", bytes: 2.0 * self.bytes(), way_out: "free some" };
        let buckets: Vec<Bucket> = need.zeroed(2 * self.buckets.len(), signal)?;
        let (shift, halves) = (self.shift - 1, buckets.par_chunks(2));
        self.buckets.par_iter().zip(halves).try_for_each(|(old, halves)| {
            for (slot, entry) in old.0.iter().map(|entry| entry.load(Relaxed)).enumerate() {
                halves[(entry >> (TAG_SHIFT + shift)) as usize & 1].0[slot].store(entry, Relaxed);
            }
            signal.check()
        })?;
        (self.buckets, self.shift) = (buckets, shift);
        Ok(())
    }

    #[inline(always)]
    fn bucket(&self, key: Key) -> &[AtomicU64; 4] {
        &self.buckets[(key.0 >> self.shift) as usize].0
    }

    #[inline(always)]
    pub fn prefetch(&self, key: Key) {
        prefetch(self.bucket(key));
    }

    #[inline(always)]
    pub fn find(&self, key: Key) -> Option<Bounds> {
        let mut entries = self.bucket(key).iter().map(|entry| entry.load(Relaxed));
        let entry = entries.find(|&entry| key.is_in(entry))?;
        Some(Bounds { low: (entry >> 16) as i8, high: (entry >> 8) as i8 })
    }

    /// Replaces this board's entry, or else the one that took the fewest positions to prove.
    #[inline(always)]
    pub fn store(&self, key: Key, Bounds { low, high }: Bounds, positions: u64) {
        let worth = |slot: &&AtomicU64| match slot.load(Relaxed) {
            entry if key.is_in(entry) => -1,
            entry => entry as i8,
        };
        let work = positions.max(1).ilog2() as u8 + 1;
        let details = u64::from(u32::from_le_bytes([work, high as u8, low as u8, 0]));
        if let Some(slot) = self.bucket(key).iter().min_by_key(worth) {
            slot.store(key.0 << TAG_SHIFT | details, Relaxed);
        }
    }

    fn busy_slot(&self, key: Key) -> &AtomicU64 {
        &self.busy[(key.0 >> (KEY_BITS - BUSY_SLOTS.ilog2())) as usize]
    }

    pub fn is_busy(&self, key: Key) -> bool {
        self.busy_slot(key).load(Relaxed) == key.0
    }

    pub fn set_busy(&self, key: Key, is_busy: bool) {
        self.busy_slot(key).store(if is_busy { key.0 } else { 0 }, Relaxed);
    }
}
