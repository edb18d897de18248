//! Saying why a move is illegal.

use crate::game::board::{Filter, MoveSet};
use crate::game::state::{State, Status};
use crate::notation::{Move, letter};
use crate::{Error, Player, Result, Rules};

/// Returns the move if it is legal.
#[inline]
pub(crate) fn check_move(rules: &Rules, state: &State, status: Status, chosen: Move) -> Result<u8> {
    let legal = status.require_ongoing()?;
    let index = chosen.index(rules, state.player)?;
    let pit = u8::try_from(index).ok().filter(|&pit| legal.contains(pit));
    pit.ok_or_else(|| Error::IllegalMove(explain(rules, state, legal, index)))
}

#[cold]
fn explain(rules: &Rules, state: &State, legal: MoveSet, pit: i64) -> String {
    let (choices, opponent) = (choices(state.player, legal), state.player.other());
    if !(0..rules.pits.into()).contains(&pit) {
        return format!("there is no pit {pit}: moves run from 0 to {}", rules.pits - 1);
    }
    let name = letter(state.player, pit as u8);
    if state.board.own.pit(pit as u8) == 0 {
        return format!("{name} is empty: play {choices}");
    }
    let cause = match state.board.barred_by(rules, pit as u8).expect("the move is not legal") {
        Filter::MustFeed => format!("{opponent} has no seeds, so you must feed"),
        Filter::GrandSlam => {
            format!("{name} is a grand slam: it would take all {opponent}'s seeds")
        }
        Filter::FeedWithLastSeed => {
            format!("{opponent} has no seeds, so your last seed must fall in that row")
        }
        Filter::AvoidSingles => {
            format!("{name} holds a single seed, and a fuller pit can be played")
        }
    };
    format!("{cause}: play {choices}")
}

/// Such as `A, C or F`.
fn choices(player: Player, legal: MoveSet) -> String {
    let mut names: Vec<String> = legal.map(|pit| letter(player, pit).to_string()).collect();
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} or {last}", names.join(", ")) }
}
