//! Saying why a move is illegal.

use crate::game::board::{Filter, MoveSet};
use crate::game::outcome::letter;
use crate::game::state::{State, Status};
use crate::rules::{Condition, listed};
use crate::{Error, Result, Rules};

/// Returns the move if it is legal.
#[inline]
pub(crate) fn check_move(rules: &Rules, state: &State, status: Status, index: i64) -> Result<u8> {
    let legal = status.require_ongoing()?;
    let pit = u8::try_from(index).ok().filter(|&pit| legal.contains(pit));
    pit.ok_or_else(|| Error::IllegalMove(explain(rules, state, legal, index)))
}

#[cold]
fn explain(rules: &Rules, state: &State, legal: MoveSet, pit: i64) -> String {
    let choices = listed(legal.map(|pit| letter(state.player, pit)), "or");
    let opponent = state.player.other();
    if !(0..rules.pits.into()).contains(&pit) {
        return format!("there is no pit {pit}: moves run from 0 to {}", rules.pits - 1);
    }
    let name = letter(state.player, pit as u8);
    if state.board.own.pit(pit as u8) == 0 {
        return format!("{name} is empty: play {choices}");
    }
    let text =
        |condition: Option<Condition>| format!("\"{}\"", condition.map_or("", Condition::text));
    let cause =
        match state.board.barred_by(rules, state.won, pit as u8).expect("the move is not legal") {
            Filter::MustFeed => format!("{opponent} has no seeds, so you must feed"),
            Filter::MoveIf => format!("{name} does not meet move_if={}", text(rules.move_if)),
            Filter::Prefer => {
                format!("{name} does not meet prefer={}, and another move does", text(rules.prefer))
            }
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
