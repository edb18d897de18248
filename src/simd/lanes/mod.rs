//! Random and greedy play, 32 games to a vector. The games equal the single board's, bit for bit.

// An index reads better than zipped iterators over several rows, and always inlines.
#![expect(clippy::needless_range_loop)]

mod boards;
mod endings;
mod kernel;
mod legal;
mod move_log;
mod positions;
mod random;
mod repeats;
mod style;
mod vector;

use fearless_simd::Simd;

use super::Instructions;
use crate::game::state::State;
use crate::rules::by_pits;
use crate::runtime::Signal;
use crate::runtime::memory::Growing;
use crate::runtime::rng::Stream;
use crate::{Outcome, Result, Rules};

/// The steps that lanes play before finished games are looked for. Eight flags fit in a byte.
const ROUND: usize = 8;

/// A game to play out. Repetitions and quiet plies count from here.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Playout {
    pub state: State,
    pub stream: Stream,
    /// Plies already spent of `max_plies`.
    pub plies: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub rules: &'a Rules,
    pub playouts: &'a [Playout],
    /// Whether South, and North, take the largest capture after the opening.
    pub greedy: [bool; 2],
    /// At most [`LONGEST_OPENING`].
    pub opening: u8,
    pub keep_moves: bool,
    pub signal: &'a Signal,
}

pub(crate) const LONGEST_OPENING: usize = i8::MAX as usize;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Finish {
    pub outcome: Outcome,
    pub plies: u32,
    first_step: usize,
    lane: u8,
}

const MOVES: Growing = Growing {
    what: "the moves of the games in progress",
    way_out: "play fewer or shorter games at a time",
};

/// The results of the last job, in buffers that the next one reuses.
#[derive(Default)]
pub(crate) struct Lanes {
    /// One per playout. `None` where a run without captures was too long to check for repetition.
    pub finishes: Vec<Option<Finish>>,
    move_log: move_log::MoveLog,
}

impl Lanes {
    /// Without instructions, or under rules that the kernel lacks, it leaves every game unplayed.
    pub fn play(&mut self, instructions: Option<Instructions>, job: &Job) -> Result<()> {
        self.finishes.clear();
        self.finishes.resize(job.playouts.len(), None);
        self.move_log.clear();
        match instructions
            .filter(|_| job.rules.properties.runs_on_lanes && !job.rules.shortcuts.is_wider)
        {
            #[cfg(target_arch = "x86_64")]
            Some(Instructions::Avx512(simd)) => {
                self.play_with(simd.level().as_avx2().expect("AVX-512 includes AVX2"), job)?
            }
            #[cfg(target_arch = "x86_64")]
            Some(Instructions::Avx2(simd)) => self.play_with(simd, job)?,
            #[cfg(target_arch = "x86_64")]
            Some(Instructions::Sse4(simd)) => self.play_with(simd, job)?,
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Some(Instructions::Neon(simd)) => self.play_with(simd, job)?,
            None => {}
        }
        self.move_log.seal();
        Ok(())
    }

    /// Makes room for the moves of every finished game.
    pub fn reserve_moves(&self, moves: &mut Vec<i8>) -> Result<()> {
        MOVES.reserve(moves, self.move_log.len())
    }

    #[inline]
    pub fn copy_moves(&self, finish: &Finish, moves: &mut Vec<i8>) {
        self.move_log.copy(finish.lane.into(), finish.first_step, finish.plies as usize, moves);
    }

    fn play_with<S: Simd>(&mut self, simd: S, job: &Job) -> Result<()> {
        by_pits!(job.rules.pits, PITS => simd.vectorize(#[inline(always)] || kernel::play::<S, PITS>(simd, job, self)))
    }
}
