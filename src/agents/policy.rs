//! The agent that plays by an evaluator alone.

use super::evaluator::LARGEST_BATCH;
use super::settings::{Settings, settings};
use super::{Analysis, Evaluator, Profile, Scratch, Strategy, Turn, softmax};
use crate::runtime::Signal;
use crate::{Result, Rules};

/// Plays by an evaluator's logits, without search.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Policy {
    /// The network.
    pub evaluator: Evaluator,
    /// Divides the logits. At 0 it plays the likeliest move.
    pub temperature: f32,
    /// The most positions in one call of the evaluator.
    pub batch_size: usize,
}

impl Policy {
    /// Samples from the evaluator's own probabilities.
    pub fn new(evaluator: Evaluator) -> Self {
        Self { evaluator, temperature: 1.0, batch_size: 1024 }
    }
}

settings!(Policy {
    "temperature" => temperature: Real(0.0, 1e6);
    "batch_size" => batch_size: Whole(1, LARGEST_BATCH);
});

impl Strategy for Policy {
    fn validate(&self, _: &Rules) -> Result<()> {
        self.check_ranges()
    }

    fn profile(&self) -> Profile {
        Profile {
            calls_back: self.evaluator.calls_back(),
            batch_size: self.batch_size,
            ..Profile::SEARCH
        }
    }

    fn decide(&self, _: &mut Scratch, turns: &[Turn], signal: &Signal) -> Result<Vec<Analysis>> {
        let positions = turns.iter().map(|turn| (&turn.state, turn.legal()));
        let batch = self.evaluator.ask(turns[0].rules, positions, signal)?;
        let decide = |(row, turn): (usize, &Turn)| {
            let (policy, value) = batch.row(row, turn.legal())?;
            let chances = softmax(batch.logits(row), turn.legal(), self.temperature);
            let pit = turn.substream().weighted(&chances) as u8;
            Ok(Analysis { pit, value, policy, replies: vec![], nodes: 1, depth: 0 })
        };
        turns.iter().enumerate().map(decide).collect()
    }
}
