//! Asking an agent about positions that belong to no game.

use super::{Agent, Analysis, Request, Strategy, Turn, decide_all};
use crate::game::history::History;
use crate::game::observations::Observations;
use crate::game::state::Past;
use crate::runtime::error::allow_interruption;
use crate::runtime::rng::GameKey;
use crate::{Result, Rules, Runner};

/// Rows are labelled this many at a time, so that progress shows and scratch memory is bounded.
const ROWS_AT_ONCE: usize = 8192;

impl Agent {
    /// Gives `sink` each row's analysis in order, until the runner's watcher stops the call.
    pub(crate) fn label(
        &self,
        rules: &Rules,
        rows: Observations,
        seed: u64,
        all_moves: bool,
        runner: &mut Runner,
        mut sink: impl FnMut(&Analysis) + Send,
    ) -> Result<()> {
        self.validate(rules)?;
        let (history, step) = (&History::default(), ROWS_AT_ONCE.max(self.profile().batch_size));
        allow_interruption(runner.run(|signal| {
            // A faulty last row is refused now, and not after hours of search.
            rows.states().try_for_each(|state| state.and(signal.check()))?;
            for first in (0..rows.len()).step_by(step) {
                signal.check()?;
                let (mut turns, mut ended) = (Vec::new(), Vec::new());
                for row in first..rows.len().min(first + step) {
                    let (state, key) = (rows.state(row)?, GameKey::new(seed, row as u64));
                    let ending = state.status(rules, Past::default()).ending();
                    if ending.is_none() {
                        turns.push(Turn {
                            rules,
                            state,
                            history,
                            moves: &[],
                            key,
                            draw: key.stream().draw(),
                            request: Request::advice(all_moves),
                        });
                    }
                    ended.push(ending.map(|reason| Analysis::of_ending(rules, &state, reason)));
                }
                let mut decisions = decide_all(self, &turns, signal)?.into_iter();
                signal.advance(ended.len());
                for ending in ended {
                    sink(&ending.or_else(|| decisions.next()).expect("one for each turn"));
                }
            }
            Ok(())
        }))
    }
}
