//! A move as a list of steps, for pictures and captions.

use crate::rules::Place;

/// The mover, or the opponent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Own,
    Other,
}

/// One thing that happens in a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// So many seeds are lifted from a pit. Any lift after the first is a relay.
    Lift(Place, u8),
    /// One seed stays in the pit that was just lifted.
    Leave(Place),
    /// `sow_if` makes a seed pass over a pit.
    Skip(Place),
    Drop(Place),
    /// A seed falls in the mover's store, and goes to one side.
    Store(Side),
    /// The seeds of a pit go to one side.
    Take(Cause, Place, u8, Side),
    /// The mover has earned another move.
    Again,
    Pass(Side),
}

/// The rule by which a pit is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Capture,
    Forfeit,
    LastSeeds,
}

impl Step {
    /// The same step, with any seeds going to the other side.
    pub(super) fn under_misere(self) -> Self {
        let other = |side| if side == Side::Own { Side::Other } else { Side::Own };
        match self {
            Self::Store(side) => Self::Store(other(side)),
            Self::Take(cause, place, seeds, side) => Self::Take(cause, place, seeds, other(side)),
            step => step,
        }
    }
}

/// Collects the steps of a move. `()` collects nothing, and costs nothing.
pub(super) trait Recorder {
    const RECORDS: bool;
    fn record(&mut self, step: Step);
}

impl Recorder for () {
    const RECORDS: bool = false;
    fn record(&mut self, _: Step) {}
}

impl Recorder for Vec<Step> {
    const RECORDS: bool = true;
    fn record(&mut self, step: Step) {
        self.push(step);
    }
}
