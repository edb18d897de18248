//! Asking an agent about positions that belong to no game.

use super::{Agent, Turn, decide_all};
use crate::error::allow_interruption;
use crate::history::History;
use crate::memory::Need;
use crate::observations::Observations;
use crate::parallel::Signal;
use crate::rng::GameKey;
use crate::state::Past;
use crate::{Result, Rules, Runner};

/// Rows are labelled this many at a time, so that progress shows and scratch memory is bounded.
const ROWS_AT_ONCE: usize = 8192;

/// For each row, `pits` shares and a value. A position that has ended gets zeros and its result.
#[derive(Default)]
pub(crate) struct Labels {
    pub policy: Vec<f32>,
    pub value: Vec<f32>,
}

impl Labels {
    fn with_room(rows: usize, pits: usize) -> Result<Self> {
        let bytes = rows as f64 * ((pits + 1) * size_of::<f32>()) as f64;
        let need = Need { what: "the labels", bytes, way_out: "pass fewer observations at a time" };
        let mut labels = Self::default();
        need.check()?;
        need.reserve(&mut labels.policy, rows * pits)?;
        need.reserve(&mut labels.value, rows)?;
        Ok(labels)
    }
}

impl Agent {
    /// If the runner's watcher stops the call, the result holds the first rows.
    pub(crate) fn label(
        &self,
        rules: &Rules,
        rows: Observations,
        seed: u64,
        runner: &mut Runner,
    ) -> Result<Labels> {
        self.validate(rules)?;
        let mut labels = Labels::with_room(rows.len(), rules.row_len())?;
        let ended = runner.run(|signal| {
            // A faulty last row is refused now, and not after hours of search.
            rows.states().try_for_each(|state| state.and(signal.check()))?;
            while labels.value.len() < rows.len() {
                self.label_next_rows(rules, rows, seed, &mut labels, signal)?;
            }
            Ok(())
        });
        allow_interruption(ended).map(|()| labels)
    }

    fn label_next_rows(
        &self,
        rules: &Rules,
        rows: Observations,
        seed: u64,
        labels: &mut Labels,
        signal: &Signal,
    ) -> Result<()> {
        signal.check()?;
        let (history, first) = (&History::default(), labels.value.len());
        let (mut turns, mut results) = (Vec::new(), Vec::new());
        for row in first..rows.len().min(first + ROWS_AT_ONCE.max(self.games_at_once())) {
            let (state, key) = (rows.state(row)?, GameKey::new(seed, row as u64));
            let ending = state.standing(rules, Past::default()).err();
            if ending.is_none() {
                turns.push(Turn { rules, state, history, key, draw: key.stream().draw() });
            }
            results.push(ending.map(|reason| state.result(rules, reason)));
        }
        let mut decisions = decide_all(self, &turns, signal)?.into_iter();
        for &result in &results {
            let (policy, value) = match result {
                Some(result) => (Default::default(), result.into()),
                None => decisions.next().map(|d| (d.policy, d.value)).expect("one for each turn"),
            };
            labels.policy.extend_from_slice(&policy[..rules.row_len()]);
            labels.value.push(value);
        }
        signal.advance(results.len());
        Ok(())
    }
}
