//! What the last move of a game did, for drawing it.

use crate::rules::{OptionSpec, Value};
use crate::state::State;
use crate::{Game, GrandSlam, Player, Rules};

pub(crate) struct LastMove {
    pub player: Player,
    pub pit: u8,
    /// The seeds captured from each of the opponent's pits.
    pub taken: Vec<u8>,
}

impl Game {
    pub(crate) fn last_move(&self) -> Option<LastMove> {
        let (before, &pit) = (self.history.states().last()?, self.moves().last()?);
        let (rules, player) = (self.rules(), before.player);
        let row = |state: &State| {
            state.by_seat([state.board.own, state.board.other])[player.other() as usize]
        };
        let (sown, left) = (row(&only_sown(rules, before, pit)), row(&self.state));
        let taken = (0..rules.pits).map(|pit| sown.pit(pit) - left.pit(pit)).collect();
        Some(LastMove { player, pit, taken })
    }
}

/// The position after sowing: the same move, under rules whose capturing count it misses.
fn only_sown(rules: &Rules, state: &State, pit: u8) -> State {
    let capturing_on = |count| {
        let mut options = **rules;
        options.grand_slam = GrandSlam::Capture;
        OptionSpec::named("capture_on").ok()?.set(&mut options, &Value::Number(count)).ok()?;
        Some(state.play(&Rules::new(options).ok()?, pit))
    };
    let mut tries = [1, 2].into_iter().filter_map(capturing_on);
    let sown = tries.find(|after| after.board.seeds() == state.board.seeds());
    sown.expect("the last pit cannot hold both counts")
}
