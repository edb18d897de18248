//! Finished games as columns.

use crate::memory::Need;
use crate::{Game, Outcome, Result};

/// Finished games in the order of their ids, a column per fact.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Games {
    /// +1 if South won, 0 for a draw, -1 if North won.
    pub result: Vec<i8>,
    /// South's, then North's.
    pub final_seeds: Vec<[i16; 2]>,
    /// The number of moves played.
    pub plies: Vec<i32>,
    /// See [`Reason::from_code`](crate::Reason::from_code).
    pub reason: Vec<i8>,
    /// Every game's moves, one game after another; empty if they were not kept.
    pub moves: Vec<i8>,
    /// If an agent searched, `pits` shares for each move: its [`policy`](crate::Analysis::policy),
    /// or zeros where there was no search.
    pub policy: Vec<f32>,
    /// If an agent searched, each move's [`value`](crate::Analysis::value), or NaN.
    pub value: Vec<f32>,
}

impl Games {
    /// The number of games.
    pub fn len(&self) -> usize {
        self.plies.len()
    }

    /// Whether there are no games.
    pub fn is_empty(&self) -> bool {
        self.plies.is_empty()
    }

    #[inline]
    pub(crate) fn push(&mut self, outcome: Outcome, plies: u32) {
        self.result.push(outcome.result());
        self.final_seeds.push(outcome.final_seeds.map(i16::from));
        self.plies.push(plies as i32);
        self.reason.push(outcome.reason as i8);
    }

    /// Adds a game that has ended, with its moves, or says that there is no room.
    pub(crate) fn try_push_game(&mut self, game: &Game) -> Result<()> {
        let bytes = 2.0 * (self.moves.len() as f64 + BYTES_PER_GAME * self.len() as f64);
        let need = Need { what: "these games", bytes, way_out: "take fewer at a time" };
        need.grow(&mut self.moves, game.moves().len())?;
        need.grow(&mut self.result, 1).and(need.grow(&mut self.final_seeds, 1))?;
        need.grow(&mut self.plies, 1).and(need.grow(&mut self.reason, 1))?;
        self.push_game(game, true);
        Ok(())
    }

    pub(crate) fn push_game(&mut self, game: &Game, keep_moves: bool) {
        self.push(game.outcome().expect("the game has ended"), game.moves().len() as u32);
        if keep_moves {
            self.moves.extend(game.moves().iter().map(|&pit| pit as i8));
        }
    }
}

/// Gathers the parts of a run, and refuses it as soon as it is clear that it cannot fit.
pub(super) struct Collector<'run> {
    pub games: Games,
    wanted: usize,
    way_out: &'run str,
    /// The length of a policy; 0 without labels.
    label_width: usize,
}

/// The columns here, and those that Python derives from them.
const BYTES_PER_GAME: f64 = 36.0;
/// The games after which the mean length is known well enough to reserve every move.
const SAMPLE: usize = 256;

impl<'run> Collector<'run> {
    pub fn new(wanted: usize, label_width: usize, way_out: &'run str) -> Result<Self> {
        let mut this = Self { games: Games::default(), wanted, way_out, label_width };
        let what = format!("{wanted} games");
        let need = this.need(&what, 0.0);
        need.check()?;
        need.reserve(&mut this.games.result, wanted)?;
        need.reserve(&mut this.games.final_seeds, wanted)?;
        need.reserve(&mut this.games.plies, wanted)?;
        need.reserve(&mut this.games.reason, wanted)?;
        Ok(this)
    }

    pub fn append(&mut self, part: &Games) -> Result<()> {
        let (games, plies) =
            (self.games.len() + part.len(), self.games.moves.len() + part.moves.len());
        if plies > self.games.moves.capacity() {
            let expected = plies as f64 / games as f64 * self.wanted as f64;
            let what = format!("{} games with their moves", self.wanted);
            let label_bytes = if self.label_width > 0 { 4 * (self.label_width + 1) } else { 0 };
            let plies_to_come = expected - self.games.moves.len() as f64;
            let need = self.need(&what, plies_to_come * (1 + label_bytes) as f64);
            need.check()?;
            let room = if games < SAMPLE { 2 * plies } else { (1.05 * expected) as usize };
            need.reserve(&mut self.games.moves, room.max(plies))?;
            if self.label_width > 0 {
                need.reserve(&mut self.games.policy, room.max(plies) * self.label_width)?;
                need.reserve(&mut self.games.value, room.max(plies))?;
            }
        }
        self.games.result.extend_from_slice(&part.result);
        self.games.final_seeds.extend_from_slice(&part.final_seeds);
        self.games.plies.extend_from_slice(&part.plies);
        self.games.reason.extend_from_slice(&part.reason);
        self.games.moves.extend_from_slice(&part.moves);
        self.games.policy.extend_from_slice(&part.policy);
        self.games.value.extend_from_slice(&part.value);
        Ok(())
    }

    fn need<'a>(&self, what: &'a str, move_bytes: f64) -> Need<'a>
    where
        'run: 'a,
    {
        let bytes = BYTES_PER_GAME * self.wanted as f64 + move_bytes;
        Need { what, bytes, way_out: self.way_out }
    }
}
