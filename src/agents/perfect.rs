//! The agent that plays from a table.

use std::sync::Arc;

use super::verdict::Verdict;
use super::{Analysis, Profile, Scratch, Strategy, Turn};
use crate::runtime::Signal;
use crate::{Agent, Bounds, Error, Result, Rules, Tablebase};

/// From a position with no history, it collects at least the table's `low` against any opponent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Perfect {
    /// It must be playable.
    pub table: Arc<Tablebase>,
    /// Plays the positions with too many seeds, which are otherwise an error.
    pub fallback: Option<Box<Agent>>,
}

impl Perfect {
    /// A player that never leaves its table.
    pub fn new(table: Arc<Tablebase>) -> Self {
        Self { table, fallback: None }
    }

    fn look_up(&self, turn: &Turn) -> Result<Analysis> {
        let Turn { state, draw, .. } = *turn;
        // The mean of the two margins that the bounds give, and of their results.
        let judge = |Bounds { low, high }| {
            let [low, high] = [low, high].map(|bound| state.lead() + i32::from(bound));
            ((low + high) as f32 / 2.0, (low.signum() + high.signum()) as f32 / 2.0)
        };
        let mut analysis = Analysis::unsearched(self.table.collecting_moves(state.board)?, draw);
        (analysis.score, analysis.value) = judge(self.table.bounds(state.board)?);
        analysis.searched = true;
        analysis.correct_by(Verdict::of(Some(&self.table), turn)?, turn);
        if turn.request.all_moves {
            let moves = self.table.move_bounds(state.board)?;
            for pit in moves.legal.map(usize::from) {
                (analysis.move_scores[pit], analysis.move_results[pit]) = judge(moves.bounds[pit]);
            }
        }
        Ok(analysis)
    }
}

impl Strategy for Perfect {
    fn validate(&self, rules: &Rules) -> Result<()> {
        self.table.require_serves(rules)?;
        self.table.refresh()?;
        self.fallback.as_ref().map_or(Ok(()), |fallback| fallback.validate(rules))
    }

    fn profile(&self) -> Profile {
        let fallback = self.fallback.as_deref().map_or(Profile::SEARCH, Agent::profile);
        Profile { searches: true, on_lanes: None, ..fallback }
    }

    /// The turns beyond the table are decided together, so that the fallback keeps its batches.
    fn decide(
        &self,
        scratch: &mut Scratch,
        turns: &[Turn],
        signal: &Signal,
    ) -> Result<Vec<Analysis>> {
        let is_beyond = |turn: &Turn| turn.state.board.seeds() > self.table.max_seeds();
        let beyond: Vec<Turn> = turns.iter().copied().filter(is_beyond).collect();
        let mut asked = match (&self.fallback, beyond.first()) {
            (_, None) => Vec::new(),
            (Some(fallback), _) => fallback.decide(scratch, &beyond, signal)?,
            (None, Some(turn)) => {
                let cause = self.table.too_many(turn.state.board.seeds());
                let fix = "give Perfect a fallback agent for larger positions";
                return Err(Error::Argument(format!("{cause}: {fix}")));
            }
        }
        .into_iter();
        let decide = |turn| match is_beyond(turn) {
            true => Ok(asked.next().expect("one for each turn beyond")),
            false => self.look_up(turn),
        };
        turns.iter().map(decide).collect()
    }
}
