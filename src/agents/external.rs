//! A player that lives outside this crate, such as another program.

use std::sync::Arc;

use super::{Analysis, Profile, Scratch, Strategy, Turn};
use crate::game::board::MoveSet;
use crate::game::illegal::check_move;
use crate::game::state::Status;
use crate::notation::Move;
use crate::runtime::Signal;
use crate::{Game, Result, Rules};

type Choose = dyn Fn(Game) -> Result<u8> + Send + Sync;

/// A function that is shown a game, on the calling thread, and names a move.
#[derive(Clone)]
pub struct External(pub(crate) Arc<Choose>);

impl Strategy for External {
    fn validate(&self, _: &Rules) -> Result<()> {
        Ok(())
    }

    fn profile(&self) -> Profile {
        Profile { searches: false, calls_back: true, follows_one_game: true, ..Profile::SEARCH }
    }

    fn decide(&self, _: &mut Scratch, turns: &[Turn], signal: &Signal) -> Result<Vec<Analysis>> {
        let decide = |turn: &Turn| {
            let (choose, shown) = (self.0.clone(), turn.game());
            let pit = signal.on_caller(move || choose(shown))?;
            check_move(
                turn.rules,
                &turn.state,
                Status::Ongoing(turn.legal()),
                Move::Index(pit.into()),
            )?;
            Ok(Analysis::unsearched(MoveSet::only(pit), turn.draw))
        };
        turns.iter().map(decide).collect()
    }
}

impl PartialEq for External {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for External {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("External")
    }
}
