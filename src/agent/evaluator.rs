//! Users' networks: asking them in batches, checking their answers, and playing by them alone.

use std::sync::Arc;

use super::{Analysis, Turn};
use crate::board::MoveSet;
use crate::error::require_within;
use crate::parallel::Signal;
use crate::rules::MAX_PITS;
use crate::state::State;
use crate::{Error, Result, Rules};

const LARGEST_BATCH: usize = 1 << 20;
/// Half precision can round a value slightly past 1.
const VALUE_TOLERANCE: f32 = 1.01;

/// An evaluator's answer for a batch of positions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evaluations {
    /// `pits` for each position. Those of illegal moves are ignored.
    pub logits: Vec<f32>,
    /// From -1 to 1 for each position's mover.
    pub value: Vec<f32>,
}

type Evaluate = dyn Fn(Vec<i8>, Vec<bool>, usize) -> Result<Evaluations> + Send + Sync;

/// A network, or any other function that judges positions. It runs on the calling thread.
#[derive(Clone)]
pub struct Evaluator(Arc<Evaluate>);

impl Evaluator {
    /// `evaluate` gets the observations and the masks of a batch, both flat, and `pits`.
    pub fn new(
        evaluate: impl Fn(Vec<i8>, Vec<bool>, usize) -> Result<Evaluations> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(evaluate))
    }

    /// Asks about positions with their legal moves.
    pub(crate) fn ask<'a>(
        &self,
        rules: &Rules,
        positions: impl Iterator<Item = (&'a State, MoveSet)> + Clone,
        signal: &Signal,
    ) -> Result<Batch> {
        let (pits, rows) = (rules.row_len(), positions.clone().count());
        let (mut observations, mut masks) =
            (vec![0; rows * (2 * pits + 2)], vec![false; rows * pits]);
        let cells = observations.chunks_exact_mut(2 * pits + 2).zip(masks.chunks_exact_mut(pits));
        for ((state, legal), (observation, mask)) in positions.zip(cells) {
            state.write_observation(observation);
            legal.write_mask(mask);
        }
        let evaluate = self.0.clone();
        let answer = signal.on_caller(move || evaluate(observations, masks, pits))?;
        if (answer.logits.len(), answer.value.len()) != (rows * pits, rows) {
            let message =
                format!("the evaluator must return {rows} x {pits} logits and {rows} values");
            return Err(Error::Argument(message));
        }
        Ok(Batch { answer, pits })
    }
}

impl PartialEq for Evaluator {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for Evaluator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Evaluator")
    }
}

/// An answer of the right size.
pub(crate) struct Batch {
    answer: Evaluations,
    pits: usize,
}

impl Batch {
    pub fn check_size(size: usize) -> Result<()> {
        require_within("batch_size", size, 1..=LARGEST_BATCH)
    }

    /// One position's probabilities and value.
    #[inline]
    pub fn row(&self, row: usize, legal: MoveSet) -> Result<([f32; MAX_PITS], f32)> {
        let (logits, value) = (self.logits(row), self.answer.value[row]);
        let fault = |array: &str, rule: &str, found: String| {
            Error::Argument(format!(
                "the evaluator's {array} must {rule}, but row {row} is {found}"
            ))
        };
        if !(-VALUE_TOLERANCE..=VALUE_TOLERANCE).contains(&value) {
            return Err(fault("value", "be from -1 to 1", value.to_string()));
        }
        let policy = softmax(logits, legal, 1.0);
        if policy.iter().sum::<f32>().is_nan() {
            let rule = "give some legal move a finite number, and none NaN or +inf";
            return Err(fault("logits", rule, format!("{logits:?}")));
        }
        Ok((policy, value.clamp(-1.0, 1.0)))
    }

    fn logits(&self, row: usize) -> &[f32] {
        &self.answer.logits[row * self.pits..][..self.pits]
    }
}

/// Probabilities over `moves`. At temperature 0, the largest logits share all.
#[inline]
pub(crate) fn softmax(logits: &[f32], moves: MoveSet, temperature: f32) -> [f32; MAX_PITS] {
    let logit = |pit: u8| logits[usize::from(pit)];
    let largest = moves.map(logit).fold(f32::NEG_INFINITY, f32::max);
    let mut weights = [0.0; MAX_PITS];
    for pit in moves {
        let gap = logit(pit) - largest;
        weights[usize::from(pit)] = if gap == 0.0 { 1.0 } else { libm::expf(gap / temperature) };
    }
    let total: f32 = weights.iter().sum();
    weights.map(|weight| weight / total)
}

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

    pub(super) fn validate(&self) -> Result<()> {
        require_within("temperature", self.temperature, 0.0..=1e6)?;
        Batch::check_size(self.batch_size)
    }

    pub(super) fn decide(&self, turns: &[Turn], signal: &Signal) -> Result<Vec<Analysis>> {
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
