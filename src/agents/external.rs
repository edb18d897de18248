//! A player that lives outside this crate, such as another program or a Python function.

use std::sync::Arc;

use super::{Analysis, Profile, Scratch, Strategy, Turn};
use crate::game::board::MoveSet;
use crate::game::illegal::check_move;
use crate::game::state::Status;
use crate::runtime::Signal;
use crate::runtime::rng::GameKey;
use crate::{Error, Position, Result, Rules};

const GAMES_AT_ONCE: usize = 256;

/// The caller's function. It equals only its own clones.
pub(crate) struct Callback<F: ?Sized>(pub Arc<F>);

impl<F: ?Sized> Clone for Callback<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F: ?Sized> PartialEq for Callback<F> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<F: ?Sized> std::fmt::Debug for Callback<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Callback")
    }
}

/// A game that waits for a move: its key, its start and its moves so far.
pub(crate) type Asked = (GameKey, Position, Vec<u8>);
/// For each game, a move that is yet to be checked, and any labels.
type Choose = dyn Fn(Vec<Asked>) -> Result<Vec<(i64, Analysis)>> + Send + Sync;

/// A function that is shown games, on the calling thread, and names their moves.
#[derive(Clone, Debug, PartialEq)]
pub struct External {
    pub(crate) choose: Callback<Choose>,
    /// It plays one game at a time, and gives no labels.
    pub(crate) is_engine: bool,
}

impl Strategy for External {
    fn validate(&self, _: &Rules) -> Result<()> {
        Ok(())
    }

    fn profile(&self) -> Profile {
        Profile {
            searches: !self.is_engine,
            calls_back: true,
            follows_one_game: self.is_engine,
            batch_size: if self.is_engine { 1 } else { GAMES_AT_ONCE },
            on_lanes: None,
        }
    }

    fn decide(&self, _: &mut Scratch, turns: &[Turn], signal: &Signal) -> Result<Vec<Analysis>> {
        let games = turns.iter().map(|turn| (turn.key, turn.start(), turn.moves.into())).collect();
        let choose = self.choose.clone();
        let answers = signal.on_caller(move || choose.0(games))?;
        assert_eq!(answers.len(), turns.len(), "the bindings check the shapes");
        let decide = |(index, (turn, (chosen, labels))): (usize, (&Turn, (i64, Analysis)))| {
            let status = Status::Ongoing(turn.legal());
            let pit = check_move(turn.rules, &turn.state, status, chosen).map_err(|cause| {
                let position = Position { rules: *turn.rules, state: turn.state };
                Error::IllegalMove(format!(
                    "the player chose {chosen} in games[{index}], at {position}, but {cause}"
                ))
            })?;
            let has_policy = labels.policy.iter().any(|&share| share > 0.0);
            let only_move = Analysis::unsearched(MoveSet::only(pit), turn.draw).policy;
            Ok(Analysis {
                pit,
                policy: if has_policy { labels.policy } else { only_move },
                ..labels
            })
        };
        turns.iter().zip(answers).enumerate().map(decide).collect()
    }
}
