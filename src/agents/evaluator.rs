//! Functions that judge positions: asking them in batches, and checking their answers.

use std::sync::Arc;

use super::{Callback, Profile};
use crate::game::board::MoveSet;
use crate::game::state::State;
use crate::network::Inference;
use crate::rules::MAX_PITS;
use crate::runtime::{Reply, Signal};
use crate::{Error, Network, Result, Rules};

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

/// A [`Network`], or any other function that judges positions.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluator(Kind);

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Network(Network),
    Function { evaluate: Callback<Evaluate>, calls_back: bool },
}

impl From<Network> for Evaluator {
    fn from(network: Network) -> Self {
        Self(Kind::Network(network))
    }
}

/// A position to judge.
#[derive(Clone, Copy)]
pub(super) struct Query {
    pub state: State,
    pub legal: MoveSet,
    pub plies_to_limit: u32,
}

impl Query {
    /// A network's judgement, and its logits.
    #[inline(always)]
    pub fn put_to(&self, inference: &mut Inference) -> (Judgement, [f32; MAX_PITS]) {
        let (score, value) = inference.judge(&self.state, self.plies_to_limit);
        let logits = inference.logits(self.legal);
        (Judgement { policy: softmax(&logits, self.legal, 1.0), value, score }, logits)
    }
}

/// What an evaluator makes of a position, for its mover.
#[derive(Clone, Copy, Default)]
pub(super) struct Judgement {
    pub policy: [f32; MAX_PITS],
    pub value: f32,
    /// In seeds. NaN except from a [`Network`].
    pub score: f32,
}

impl Evaluator {
    /// `evaluate` gets the observations and the masks of a batch, both flat, and `pits`. It
    /// runs on the calling thread, one batch at a time.
    pub fn new(
        evaluate: impl Fn(Vec<i8>, Vec<bool>, usize) -> Result<Evaluations> + Send + Sync + 'static,
    ) -> Self {
        Self(Kind::Function { evaluate: Callback(Arc::new(evaluate)), calls_back: true })
    }

    /// Like [`Self::new`], but every worker calls `evaluate` itself, on batches of its own.
    pub fn on_workers(
        evaluate: impl Fn(Vec<i8>, Vec<bool>, usize) -> Result<Evaluations> + Send + Sync + 'static,
    ) -> Self {
        Self(Kind::Function { evaluate: Callback(Arc::new(evaluate)), calls_back: false })
    }

    pub(super) fn network(&self) -> Option<&Network> {
        if let Kind::Network(network) = &self.0 { Some(network) } else { None }
    }

    pub(super) fn validate(&self, rules: &Rules) -> Result<()> {
        self.network().map_or(Ok(()), |network| network.require_fits(rules))
    }

    /// How an agent runs that could fill a batch from this many games.
    pub(super) fn profile(&self, games: usize) -> Profile {
        match self.0 {
            // A network gains nothing from batches, and one game at a time stays in the caches.
            Kind::Network(_) => Profile::SEARCH,
            Kind::Function { calls_back, .. } => {
                Profile { calls_back, batch_size: games.max(1), ..Profile::SEARCH }
            }
        }
    }

    /// Sends these queries to its function. One on the calling thread is not waited for.
    pub(super) fn start_asking(
        &self,
        rules: &Rules,
        queries: &[Query],
        signal: &Signal,
    ) -> Reply<Evaluations> {
        let Kind::Function { evaluate, calls_back } = self.0.clone() else {
            unreachable!("a network is asked through `Query::put_to`")
        };
        let (pits, (observations, masks)) = (rules.row_len(), arrays(rules.row_len(), queries));
        // A signal without a caller runs it on the spot.
        let signal = if calls_back { signal } else { &Signal::default() };
        signal.start_on_caller(move || evaluate.0(observations, masks, pits))
    }

    pub(super) fn calls_back(&self) -> bool {
        matches!(self.0, Kind::Function { calls_back: true, .. })
    }
}

impl Evaluations {
    /// Checks the answer to these queries, and gives `answered` each judgement and its logits.
    #[inline]
    pub(super) fn read(
        &self,
        pits: usize,
        queries: &[Query],
        mut answered: impl FnMut(Judgement, &[f32]),
    ) -> Result<()> {
        let rows = queries.len();
        if (self.logits.len(), self.value.len()) != (rows * pits, rows) {
            return Err(Error::Argument(format!(
                "the evaluator must return {rows} x {pits} logits and {rows} values"
            )));
        }
        for (row, logits) in self.logits.chunks_exact(pits).enumerate() {
            answered(checked(row, logits, self.value[row], queries[row].legal)?, logits);
        }
        Ok(())
    }
}

/// The observations and the masks.
fn arrays(pits: usize, queries: &[Query]) -> (Vec<i8>, Vec<bool>) {
    let mut observations = vec![0; queries.len() * (2 * pits + 2)];
    let mut masks = vec![false; queries.len() * pits];
    let cells = observations.chunks_exact_mut(2 * pits + 2).zip(masks.chunks_exact_mut(pits));
    for (query, (observation, mask)) in queries.iter().zip(cells) {
        query.state.write_observation(observation);
        query.legal.write_mask(mask);
    }
    (observations, masks)
}

#[inline]
fn checked(row: usize, logits: &[f32], value: f32, legal: MoveSet) -> Result<Judgement> {
    let fault = |array: &str, rule: &str, found: String| {
        Error::Argument(format!("the evaluator's {array} must {rule}, but row {row} is {found}"))
    };
    if !(-VALUE_TOLERANCE..=VALUE_TOLERANCE).contains(&value) {
        return Err(fault("value", "be from -1 to 1", value.to_string()));
    }
    let policy = softmax(logits, legal, 1.0);
    if policy.iter().sum::<f32>().is_nan() {
        let rule = "give some legal move a finite number, and none NaN or +inf";
        return Err(fault("logits", rule, format!("{logits:?}")));
    }
    Ok(Judgement { policy, value: value.clamp(-1.0, 1.0), score: f32::NAN })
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
