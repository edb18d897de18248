//! Functions that judge positions: asking them in batches, and checking their answers.

use std::sync::Arc;

use crate::game::board::MoveSet;

use crate::game::state::State;
use crate::rules::MAX_PITS;
use crate::runtime::Signal;
use crate::{Error, Result, Rules};

pub(super) const LARGEST_BATCH: u64 = 1 << 20;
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

/// A network, or any other function that judges positions.
#[derive(Clone)]
pub struct Evaluator {
    evaluate: Arc<Evaluate>,
    calls_back: bool,
}

impl Evaluator {
    /// `evaluate` gets the observations and the masks of a batch, both flat, and `pits`. It
    /// runs on the calling thread, one batch at a time.
    pub fn new(
        evaluate: impl Fn(Vec<i8>, Vec<bool>, usize) -> Result<Evaluations> + Send + Sync + 'static,
    ) -> Self {
        Self { evaluate: Arc::new(evaluate), calls_back: true }
    }

    /// Like [`Self::new`], but every worker calls `evaluate` itself, on batches of its own.
    pub fn on_workers(
        evaluate: impl Fn(Vec<i8>, Vec<bool>, usize) -> Result<Evaluations> + Send + Sync + 'static,
    ) -> Self {
        Self { calls_back: false, ..Self::new(evaluate) }
    }

    pub(crate) fn calls_back(&self) -> bool {
        self.calls_back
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
        let evaluate = self.evaluate.clone();
        let ask = move || evaluate(observations, masks, pits);
        let answer = if self.calls_back { signal.on_caller(ask) } else { ask() }?;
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
        Arc::ptr_eq(&self.evaluate, &other.evaluate)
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

    pub fn logits(&self, row: usize) -> &[f32] {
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
