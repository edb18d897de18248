//! The steps of a move, named and numbered for pictures and captions.

use crate::game::board::{Cause, Side, Step};
use crate::game::illegal::check_move;
use crate::rules::{OTHER_ROW, Place};
use crate::{Position, Result};

/// `(kind, pit, seeds, player)`. Pits count South's from 0 and then North's, and are -1 where a
/// step has none.
pub(crate) type NamedStep = (&'static str, i8, u8, u8);

impl Position {
    /// What a legal move does, in order.
    pub(crate) fn steps(&self, pit: i64) -> Result<Vec<NamedStep>> {
        let Self { rules, state } = self;
        let pit = check_move(rules, state, self.status(), pit)?;
        let mover = state.player as u8;
        let seat = |side: Side| mover ^ u8::from(side == Side::Other);
        let number =
            |place: Place| ((mover ^ (place / OTHER_ROW)) * rules.pits + place % OTHER_ROW) as i8;
        let describe = |step| match step {
            Step::Lift(place, seeds) => ("lift", number(place), seeds, mover),
            Step::Leave(place) => ("leave", number(place), 1, mover),
            Step::Skip(place) => ("skip", number(place), 0, mover),
            Step::Store(side) => ("store", -1, 1, seat(side)),
            Step::Drop(place) => ("drop", number(place), 1, mover),
            Step::Take(cause, place, seeds, side) => {
                let kind = match cause {
                    Cause::Capture => "capture",
                    Cause::Forfeit => "forfeit",
                    Cause::LastSeeds => "last_seeds",
                };
                (kind, number(place), seeds, seat(side))
            }
            Step::Again => ("again", -1, 0, mover),
            Step::Pass(side) => ("pass", -1, 0, seat(side)),
        };
        Ok(state.board.steps(rules, state.won, pit).into_iter().map(describe).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_numbered_by_seat() -> Result<()> {
        let rules = "mangala pits=2 misere=true".parse()?;
        let steps = Position::parse(rules, "1-1-1-3-5-5-N")?.steps(1)?;
        let sown = [("lift", 3, 2, 1), ("leave", 3, 1, 1), ("store", -1, 1, 0), ("drop", 0, 1, 1)];
        assert_eq!(steps, [&sown[..], &[("capture", 0, 2, 0)]].concat());
        Ok(())
    }
}
