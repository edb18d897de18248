//! A player that lives outside this crate, such as another program.

use std::sync::Arc;

use super::{Analysis, Turn};
use crate::board::MoveSet;
use crate::parallel::Signal;
use crate::{Game, Position, Result};

type Choose = dyn Fn(Game) -> Result<u8> + Send + Sync;

/// A function that is shown a game, on the calling thread, and names a move.
#[derive(Clone)]
pub struct Outside(pub(crate) Arc<Choose>);

impl Outside {
    pub(super) fn decide(&self, turn: &Turn, signal: &Signal) -> Result<Analysis> {
        let (choose, mut game) = (self.0.clone(), replay(turn));
        let shown = game.clone();
        let pit = signal.on_caller(move || choose(shown))?;
        game.play(pit)?;
        Ok(Analysis::unsearched(MoveSet::only(pit), turn.draw))
    }
}

/// A turn knows only the positions so far. The moves are those that join them.
fn replay(turn: &Turn) -> Game {
    let mut states = turn.history.states().chain([&turn.state]);
    let state = *states.next().expect("there is the present one");
    let mut game = Game::from_position(Position { rules: *turn.rules, state });
    for next in states {
        let pit = game.legal_moves().find(|&pit| game.state.play(turn.rules, pit) == *next);
        game.advance(pit.expect("a move led to each position"));
    }
    game
}

impl PartialEq for Outside {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for Outside {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Outside")
    }
}
