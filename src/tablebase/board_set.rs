//! A set of board numbers that threads share: a bit a board, so its size is known beforehand.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::Result;
use crate::runtime::Signal;

const CHUNK_WORDS: usize = 64;
const CHUNK_BOARDS: usize = 64 * CHUNK_WORDS;
const CHUNKS_PER_TASK: usize = 4;
const TASKS_PER_THREAD: usize = 64;

pub(super) struct BoardSet {
    boards: usize,
    words: Vec<AtomicU64>,
    /// Which chunks have members. The set is nearly empty in most of the passes over it.
    occupied: Vec<AtomicBool>,
}

/// How many members a pass met, and how many it left.
#[derive(Clone, Copy, Default)]
pub(super) struct Sifted {
    pub met: usize,
    pub left: usize,
}

impl BoardSet {
    /// `words` are zeros, as many as [`Self::words_for`] says.
    pub fn new(boards: usize, words: Vec<AtomicU64>) -> Self {
        let occupied = (0..words.len() / CHUNK_WORDS).map(|_| AtomicBool::new(false)).collect();
        Self { boards, words, occupied }
    }

    pub fn words_for(boards: usize) -> usize {
        boards.div_ceil(CHUNK_BOARDS) * CHUNK_WORDS
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.words[index / 64].load(Relaxed) >> (index % 64) & 1 == 1
    }

    #[inline]
    pub fn insert(&self, index: usize) {
        self.words[index / 64].fetch_or(1 << (index % 64), Relaxed);
        let occupied = &self.occupied[index / CHUNK_BOARDS];
        // Reading first keeps the flags in every core's cache.
        if !occupied.load(Relaxed) {
            occupied.store(true, Relaxed);
        }
    }

    /// Becomes the set of the boards that pass a test. Each task makes its own test.
    pub fn fill<Test: FnMut(usize) -> bool>(
        &self,
        signal: &Signal,
        make_test: impl Fn() -> Test + Sync,
    ) -> Result<()> {
        let chunks = self.words.par_chunks(CHUNK_WORDS).enumerate();
        chunks.with_min_len(CHUNKS_PER_TASK).with_max_len(4 * CHUNKS_PER_TASK).try_for_each(
            |(chunk, words)| {
                let (mut test, mut any) = (make_test(), 0);
                for (word, first) in words.iter().zip((chunk * CHUNK_BOARDS..).step_by(64)) {
                    let count = self.boards.saturating_sub(first).min(64);
                    let bits =
                        (0..count).fold(0, |bits, bit| bits | u64::from(test(first + bit)) << bit);
                    word.store(bits, Relaxed);
                    any |= bits;
                }
                self.occupied[chunk].store(any != 0, Relaxed);
                signal.check()
            },
        )
    }

    /// Hands out the members in ascending batches, and keeps those that `visit` leaves in each.
    /// `visit` must not add to this set. It may read it, and finds a member there until the batch
    /// that drops it is over.
    pub fn sift(&self, signal: &Signal, visit: impl Fn(&mut Vec<usize>) + Sync) -> Result<Sifted> {
        let chunks = 0..self.occupied.len();
        let chunks: Vec<usize> = chunks.filter(|&at| self.occupied[at].load(Relaxed)).collect();
        let task = |members: &mut Vec<usize>, chunks: &[usize]| {
            signal.check()?;
            members.clear();
            chunks.iter().for_each(|&chunk| self.read_chunk(chunk, members));
            let met = members.len();
            visit(members);
            if members.len() < met {
                let mut kept = &members[..];
                chunks.iter().for_each(|&chunk| self.write_chunk(chunk, &mut kept));
            }
            Ok(Sifted { met, left: members.len() })
        };
        let add = |a: Sifted, b: Sifted| Ok(Sifted { met: a.met + b.met, left: a.left + b.left });
        // A run of tasks cannot be shared once it has begun, so the runs are kept short.
        let longest = 1 + chunks.len() / (TASKS_PER_THREAD * rayon::current_num_threads());
        let tasks = chunks.par_chunks(longest.min(CHUNKS_PER_TASK));
        let tasks = tasks.with_max_len(longest.div_ceil(CHUNKS_PER_TASK));
        tasks.map_init(Vec::new, task).try_reduce(Sifted::default, add)
    }

    fn read_chunk(&self, chunk: usize, members: &mut Vec<usize>) {
        let first = chunk * CHUNK_WORDS;
        for (word, at) in self.words[first..][..CHUNK_WORDS].iter().zip(first..) {
            let mut bits = word.load(Relaxed);
            while bits != 0 {
                members.push(64 * at + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }

    /// Makes a chunk hold those of the ascending `members` that lie in it, and moves past them.
    fn write_chunk(&self, chunk: usize, members: &mut &[usize]) {
        let inside;
        (inside, *members) =
            members.split_at(members.partition_point(|at| at / CHUNK_BOARDS <= chunk));
        let mut words = [0; CHUNK_WORDS];
        inside.iter().for_each(|index| words[index / 64 % CHUNK_WORDS] |= 1 << (index % 64));
        let slots = &self.words[chunk * CHUNK_WORDS..][..CHUNK_WORDS];
        slots.iter().zip(words).for_each(|(slot, word)| slot.store(word, Relaxed));
        self.occupied[chunk].store(!inside.is_empty(), Relaxed);
    }
}
