//! Networks that the workers evaluate themselves, in integers.

mod file;
mod inference;
pub(crate) mod inputs;
pub(crate) mod weights;

use std::sync::{Arc, OnceLock};

pub(crate) use inference::{Activations, Inference, Integers, UNIT, rounded};
use weights::Weights;

use crate::game::board::MoveSet;
use crate::game::observations::Observations;
use crate::game::state::State;
use crate::runtime::Signal;
use crate::runtime::memory::Need;
use crate::{Error, Player, Result, Rules};

/// A number of seeds, in fixed point.
pub(crate) type Score = i32;
/// The score of one seed.
pub(crate) const SEED: Score = 64;

/// A policy, a value and a score in seeds, for the positions of one rule set. Clones are cheap.
#[derive(Clone)]
pub struct Network(Arc<Parts>);

struct Parts {
    rules: Rules,
    weights: Weights,
    integers: Integers,
    /// Training makes many networks that are never named.
    digest: OnceLock<u64>,
}

impl Network {
    /// Refuses weights that are not finite, or too large for the integers.
    pub(crate) fn new(rules: Rules, weights: Weights) -> Result<Self> {
        let integers = Integers::new(&weights)?;
        Ok(Self::from_parts(rules, weights, integers))
    }

    pub(crate) fn from_parts(rules: Rules, weights: Weights, integers: Integers) -> Self {
        Self(Arc::new(Parts { rules, weights, integers, digest: OnceLock::new() }))
    }

    pub(crate) fn integers(&self) -> &Integers {
        &self.0.integers
    }

    /// Whether one is a clone of the other, which is quicker to tell than whether they are equal.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The rules that it was trained under.
    pub fn rules(&self) -> &Rules {
        &self.0.rules
    }

    /// A hash of its weights.
    pub fn digest(&self) -> u64 {
        *self.0.digest.get_or_init(|| self.0.weights.digest())
    }

    pub(crate) fn weights(&self) -> &Weights {
        &self.0.weights
    }

    /// The logits, the values and the scores of observations.
    pub(crate) fn outputs(
        &self,
        rows: Observations,
        plies_to_limit: Option<&[u32]>,
        signal: &Signal,
    ) -> Result<[Vec<f32>; 3]> {
        let (pits, mut activations) = (self.rules().row_len(), Activations::default());
        let bytes = (rows.len() * (pits + 2) * size_of::<f32>()) as f64;
        Need { what: "the outputs", bytes, way_out: "pass fewer observations at a time" }
            .check()?;
        let mut inference = Inference::new(self, &mut activations)?;
        let [mut logits, mut values, mut scores] =
            [pits, 1, 1].map(|width| Vec::with_capacity(width * rows.len()));
        for index in 0..rows.len() {
            signal.check()?;
            // Any number of seeds will do, as it does in a search under other rules.
            let won = rows.row(index).get(2 * pits..).unwrap_or_default();
            let won = [0, 1].map(|side| won.get(side).map_or(0, |seeds| seeds.cast_unsigned()));
            let state = State { board: rows.board(index)?, won, player: Player::South };
            let (score, value) =
                inference.judge(&state, plies_to_limit.map_or(u32::MAX, |all| all[index]));
            logits.extend(&inference.logits(MoveSet(u8::MAX >> (8 - pits)))[..pits]);
            values.push(value);
            scores.push(score);
        }
        Ok([logits, values, scores])
    }

    pub(crate) fn require_fits(&self, rules: &Rules) -> Result<()> {
        let (ours, theirs) = (self.rules().pits, rules.pits);
        if ours == theirs {
            return Ok(());
        }
        Err(Error::Rules(format!(
            "the network needs pits={ours}, not pits={theirs}: train one for these rules"
        )))
    }
}

impl PartialEq for Network {
    fn eq(&self, other: &Self) -> bool {
        (self.digest(), self.rules()) == (other.digest(), other.rules())
    }
}

impl Eq for Network {}

impl std::fmt::Debug for Network {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Network({}, {:016x})", self.rules(), self.digest())
    }
}
