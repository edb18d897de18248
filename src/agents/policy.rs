//! The agent that plays by an evaluator alone.

use super::evaluator::{Judgement, LARGEST_BATCH, Query};
use super::settings::{Settings, settings};
use super::{Analysis, Evaluator, Profile, Scratch, Strategy, Turn, softmax};
use crate::network::Inference;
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
    fn validate(&self, rules: &Rules) -> Result<()> {
        self.check_ranges().and(self.evaluator.validate(rules))
    }

    fn profile(&self) -> Profile {
        self.evaluator.profile(self.batch_size)
    }

    fn decide(
        &self,
        scratch: &mut Scratch,
        turns: &[Turn],
        signal: &Signal,
    ) -> Result<Vec<Analysis>> {
        let queries: Vec<Query> = turns.iter().map(Turn::query).collect();
        let mut decisions = Vec::with_capacity(turns.len());
        let mut decide = |Judgement { policy, value, score }, logits: &[f32]| {
            let chances = softmax(logits, queries[decisions.len()].legal, self.temperature);
            let pit = turns[decisions.len()].substream().weighted(&chances) as u8;
            decisions.push(Analysis {
                pit,
                value,
                policy,
                score,
                nodes: 1,
                searched: true,
                ..Analysis::BLANK
            });
        };
        if let Some(network) = self.evaluator.network() {
            let mut inference = Inference::new(network, &mut scratch.activations)?;
            let answers = queries.iter().map(|query| query.put_to(&mut inference));
            answers.for_each(|(judgement, logits)| decide(judgement, &logits));
        } else {
            let reply = self.evaluator.start_asking(turns[0].rules, &queries, signal);
            reply.wait(signal)?.read(turns[0].rules.row_len(), &queries, decide)?;
        }
        Ok(decisions)
    }
}
