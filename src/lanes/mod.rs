//! Random and greedy play, 32 games to a vector. The games equal the single board's, bit for bit.

// An index reads better than zipped iterators over several rows, and always inlines.
#![expect(clippy::needless_range_loop)]

mod alarms;
mod boards;
mod kernel;
mod legal;
mod random;
mod repeats;
mod style;
mod table;
mod tape;
mod vector;

use fearless_simd::{Level, Simd};

use crate::error::quote;
use crate::memory::Need;
use crate::parallel::Signal;
use crate::rng::Stream;
use crate::state::State;
use crate::{Error, Outcome, Result, Rules};

/// The steps that lanes play between two looks for finished games: a bit each in a byte.
const ROUND: usize = 8;

/// An instruction set that this processor has, and that the kernel is built for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Instructions {
    /// AVX-512 machines run this too.
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Sse4(fearless_simd::Sse4_2),
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon(fearless_simd::Neon),
}

impl Instructions {
    /// With their names, the fastest first.
    pub fn available() -> Vec<(&'static str, Self)> {
        let level = Level::new();
        let candidates: &[(&str, Option<Self>)] = &[
            #[cfg(target_arch = "x86_64")]
            ("avx2", level.as_avx2().map(Self::Avx2)),
            #[cfg(target_arch = "x86_64")]
            ("sse4.2", level.as_sse4_2().map(Self::Sse4)),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            ("neon", level.as_neon().map(Self::Neon)),
        ];
        candidates.iter().filter_map(|&(name, found)| Some((name, found?))).collect()
    }

    /// What `AWALE_SIMD` asks for, else the fastest. `None` is the single-board path.
    pub fn chosen() -> Result<Option<Self>> {
        let available = Self::available();
        let wanted = std::env::var("AWALE_SIMD").unwrap_or_default().to_lowercase();
        match (wanted.as_str(), available.iter().find(|entry| entry.0 == wanted)) {
            ("" | "auto", _) => Ok(available.first().map(|entry| entry.1)),
            ("off", _) => Ok(None),
            (_, Some(entry)) => Ok(Some(entry.1)),
            (_, None) => {
                let names: String =
                    available.iter().map(|entry| format!(", {}", entry.0)).collect();
                Err(Error::Argument(format!(
                    "AWALE_SIMD is {}, but this processor offers: auto, off{names}",
                    quote(&wanted)
                )))
            }
        }
    }
}

/// A game to play out. Repetitions and quiet plies count from here.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deal {
    pub state: State,
    pub stream: Stream,
    /// Plies already spent of `max_plies`.
    pub plies: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub rules: &'a Rules,
    pub deals: &'a [Deal],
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

#[inline]
fn room_for_moves(moves: usize) -> Need<'static> {
    let way_out = "play fewer or shorter games at a time";
    Need { what: "the moves of the games in progress", bytes: 2.0 * moves as f64, way_out }
}

/// The results of the last job, in buffers that the next one reuses.
#[derive(Default)]
pub(crate) struct Lanes {
    /// One per deal. `None` where a run without captures was too long to check for repetition.
    pub finishes: Vec<Option<Finish>>,
    tape: tape::Tape,
}

impl Lanes {
    /// Without instructions, no game is finished.
    pub fn play(&mut self, instructions: Option<Instructions>, job: &Job) -> Result<()> {
        self.finishes.clear();
        self.finishes.resize(job.deals.len(), None);
        self.tape.clear();
        match instructions {
            #[cfg(target_arch = "x86_64")]
            Some(Instructions::Avx2(simd)) => self.play_with(simd, job)?,
            #[cfg(target_arch = "x86_64")]
            Some(Instructions::Sse4(simd)) => self.play_with(simd, job)?,
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Some(Instructions::Neon(simd)) => self.play_with(simd, job)?,
            None => {}
        }
        self.tape.seal();
        Ok(())
    }

    /// Makes room for the moves of every finished game.
    pub fn reserve_moves(&self, moves: &mut Vec<i8>) -> Result<()> {
        room_for_moves(self.tape.len()).grow(moves, self.tape.len())
    }

    #[inline]
    pub fn copy_moves(&self, finish: &Finish, moves: &mut Vec<i8>) {
        self.tape.copy(finish.lane.into(), finish.first_step, finish.plies as usize, moves);
    }

    fn play_with<S: Simd>(&mut self, simd: S, job: &Job) -> Result<()> {
        macro_rules! by_pits {
            ($($pits:literal)*) => {
                match job.rules.pits {
                    $($pits => simd.vectorize(
                        #[inline(always)]
                        || kernel::play::<S, $pits>(simd, job, self),
                    ),)*
                    _ => unreachable!("rules are validated"),
                }
            };
        }
        by_pits!(2 3 4 5 6 7 8)
    }
}
