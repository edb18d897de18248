//! Random and greedy play, 32 or 64 games to a vector. The games equal the single board's, bit for bit.

// An index reads better than zipped iterators over several rows, and always inlines.
#![expect(clippy::needless_range_loop)]

mod boards;
mod endings;
mod family;
mod kernel;
mod legal;
mod move_log;
mod positions;
mod random;
mod repeats;
mod seats;
mod style;
mod vector;

use fearless_simd::Simd;
pub(crate) use seats::{Players, Seats};
use vector::{Lanes32, Width};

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
    /// `None` if every move is random, from the playout's own stream.
    pub players: Option<Players<'a>>,
    pub keep_moves: bool,
    pub signal: &'a Signal,
}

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
        match instructions.filter(|_| job.rules.properties.runs_on_lanes) {
            #[cfg(target_arch = "x86_64")]
            Some(Instructions::Avx512(simd)) => self.play_with::<vector::Lanes64<_>>(simd, job)?,
            #[cfg(target_arch = "x86_64")]
            Some(Instructions::Avx2(simd)) => self.play_with::<Lanes32<_>>(simd, job)?,
            #[cfg(target_arch = "x86_64")]
            Some(Instructions::Sse4(simd)) => self.play_with::<Lanes32<_>>(simd, job)?,
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Some(Instructions::Neon(simd)) => self.play_with::<Lanes32<_>>(simd, job)?,
            None => {}
        }
        self.move_log.seal();
        Ok(())
    }

    /// Makes room for the moves of every finished game.
    pub fn reserve_moves(&self, moves: &mut Vec<i8>) -> Result<()> {
        MOVES.reserve(moves, self.move_log.len())
    }

    #[inline(always)]
    pub fn copy_moves(&self, finish: &Finish, moves: &mut Vec<i8>) {
        self.move_log.copy(finish.lane.into(), finish.first_step, finish.plies as usize, moves);
    }

    fn play_with<W: Width>(&mut self, simd: W::Simd, job: &Job) -> Result<()> {
        by_pits!(job.rules.pits, PITS => simd.vectorize(#[inline(always)] || kernel::play::<W, PITS>(simd, job, self)))
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;
    use crate::runtime::rng::GameKey;
    use crate::simd::Playouts;

    /// The widest kernel, as two vectors of the width below, so that it needs no AVX-512.
    #[test]
    fn sixty_four_lanes_play_the_games_of_one_board() -> Result<()> {
        let Some(simd) = fearless_simd::Level::new().as_avx2() else { return Ok(()) };
        let passing = "bohnenspiel empty_row=passes max_plies=300".parse()?;
        let presets = Rules::presets().map(|preset| preset.1).chain([passing]);
        for rules in presets.filter(|rules| rules.properties.runs_on_lanes) {
            let (state, signal) = (State::start(&rules), Signal::default());
            let start = |id| Playout { state, stream: GameKey::new(0, id).stream(), plies: 0 };
            let playouts: &[Playout] = &(0..300).map(start).collect::<Vec<_>>();
            let job =
                Job { rules: &rules, playouts, players: None, keep_moves: true, signal: &signal };
            let (mut expected, mut outcomes) = (Vec::new(), Vec::new());
            Playouts::default().play(None, &job, &mut expected, |end, _| outcomes.push(end))?;
            let mut lanes = Lanes { finishes: vec![None; playouts.len()], ..Lanes::default() };
            simd.vectorize(
                #[inline(always)]
                || match rules.pits {
                    5 => kernel::play::<vector::Lanes64<_>, 5>(simd, &job, &mut lanes),
                    _ => kernel::play::<vector::Lanes64<_>, 6>(simd, &job, &mut lanes),
                },
            )?;
            lanes.move_log.seal();
            let mut moves = Vec::new();
            for (finish, outcome) in lanes.finishes.iter().zip(outcomes) {
                assert_eq!(finish.unwrap().outcome, outcome, "{rules}");
                lanes.copy_moves(&finish.unwrap(), &mut moves);
            }
            assert_eq!(moves, expected, "{rules}");
        }
        Ok(())
    }
}
