//! The rules on batches of observations, which have no history, and their encodings for networks.

use super::checked_action;
use crate::game::observations::Observations;
use crate::game::state::Past;
use crate::runtime::Signal;
use crate::runtime::memory::Need;
use crate::{Error, Player, Result, Rules};

/// `rows` rows of `width` zeros.
fn zeros<T: Default + Send>(rows: usize, width: usize, signal: &Signal) -> Result<Vec<T>> {
    let need = Need {
        what: "the result",
        bytes: rows as f64 * (width * size_of::<T>()) as f64,
        way_out: "pass fewer observations at a time",
    };

    need.check()?;
    need.zeroed(rows.saturating_mul(width), signal)
}

/// A flag per pit. A position that ends the game has none set.
pub(crate) fn legal_mask(rules: &Rules, obs: Observations, signal: &Signal) -> Result<Vec<bool>> {
    let mut masks = zeros(obs.len(), rules.row_len(), signal)?;
    for (state, mask) in obs.states().zip(masks.chunks_exact_mut(rules.row_len())) {
        signal.check()?;
        state?.status(rules, Past::default()).legal().write_mask(mask);
    }
    Ok(masks)
}

/// The observations of whoever moves next, and whether that is the other player.
pub(crate) fn apply_moves(
    rules: &Rules,
    obs: Observations,
    actions: &[i64],
    signal: &Signal,
) -> Result<(Vec<i8>, Vec<bool>)> {
    let (rows, width) = (obs.len(), rules.observation_len());
    if actions.len() != rows {
        let message = format!("{rows} observations cannot take {} actions", actions.len());
        return Err(Error::Argument(message));
    }
    let (mut next, mut passed) = (zeros(rows, width, signal)?, zeros(rows, 1, signal)?);
    for (index, row) in next.chunks_exact_mut(width).enumerate() {
        signal.check()?;
        let state = obs.state(index)?;
        let (status, place) = (state.status(rules, Past::default()), || format!("obs[{index}]"));
        let state =
            state.play(rules, checked_action(rules, &state, status, actions[index], place)?);
        state.write_observation(row);
        passed[index] = state.player != Player::South;
    }
    Ok((next, passed))
}

/// Observations as a network's input. Trained networks depend on these layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// Each count over the total of seeds.
    Scaled,
    /// For each count, a column for every value from 0 to the total of seeds.
    OneHot,
}

impl Encoding {
    fn columns_per_count(self, seeds: u8) -> usize {
        match self {
            Self::Scaled => 1,
            Self::OneHot => usize::from(seeds) + 1,
        }
    }

    pub fn width(self, rules: &Rules, max_seeds: Option<u8>) -> usize {
        rules.observation_len() * self.columns_per_count(max_seeds.unwrap_or(rules.total_seeds()))
    }

    /// With `max_seeds`, that stands for the total, and the caller has checked the rows against it.
    pub fn encode(
        self,
        rules: &Rules,
        max_seeds: Option<u8>,
        obs: Observations,
        signal: &Signal,
    ) -> Result<Vec<f32>> {
        let mut features = zeros(obs.len(), self.width(rules, max_seeds), signal)?;
        let seeds = max_seeds.unwrap_or(rules.total_seeds());
        let (total, columns) = (f32::from(seeds), self.columns_per_count(seeds));
        for (index, row) in features.chunks_exact_mut(self.width(rules, max_seeds)).enumerate() {
            signal.check()?;
            if max_seeds.is_none() {
                obs.state(index)?;
            }
            let counts = obs.row(index).iter().map(|count| count.cast_unsigned());
            match self {
                Self::Scaled => counts.zip(row).for_each(|(n, x)| *x = f32::from(n) / total),
                Self::OneHot => (counts.zip(row.chunks_exact_mut(columns)))
                    .for_each(|(n, block)| block[usize::from(n)] = 1.0),
            }
        }
        Ok(features)
    }
}
