//! Which moves capture, found without playing them.

use super::{Board, MoveSet};
use crate::rules::Rules;

impl Board {
    /// Those of `moves` whose last seed starts a capture. A grand slam may still take nothing.
    #[inline(always)]
    pub fn capturing(self, rules: &Rules, moves: MoveSet) -> MoveSet {
        // Every pit is tried, since a loop over `moves` would end unpredictably.
        let starts_capture = |pit: u8| u8::from(self.sow(rules, pit).1.is_some()) << pit;
        moves & MoveSet((0..rules.pits).fold(0, |set, pit| set | starts_capture(pit)))
    }
}
