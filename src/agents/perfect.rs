//! The agent that plays from a table.

use std::sync::Arc;

use super::{Analysis, Profile, Scratch, Strategy, Turn};
use crate::runtime::Signal;
use crate::{Agent, Error, Result, Rules, Tablebase};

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

    fn look_up(&self, &Turn { state, draw, .. }: &Turn) -> Result<Analysis> {
        let bounds = self.table.bounds(state.board)?;
        let lead = i16::from(state.won[0]) - i16::from(state.won[1]);
        let result = |margin: i8| f32::from((lead + i16::from(margin)).signum());
        let value = (result(bounds.low) + result(bounds.high)) / 2.0;
        Ok(Analysis {
            value,
            ..Analysis::unsearched(self.table.collecting_moves(state.board)?, draw)
        })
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
