//! Sowing backwards.

use crate::game::board::{Board, Row};
use crate::rules::Rules;

const TOP_BITS: u64 = Row::filled(0x80).0;

/// Where the seeds fall in every sowing that leaves them all on the board.
pub(super) struct Sowings {
    /// By pit, then by one less than the seeds lifted.
    dropped: Vec<Vec<Board>>,
    /// The most that any sowing drops back into the pit it came from.
    most_returned: Row,
    pits: u8,
}

impl Sowings {
    pub fn new(rules: &Rules, seeds: u8) -> Self {
        let sow = |pit: u8, lifted: u8| {
            let sowing = rules.sowing(pit, lifted);
            let own = Row(sowing.own.wrapping_add(u64::from(lifted) << (8 * pit)));
            (sowing.stored == 0).then_some(Board { own, other: Row(sowing.other) })
        };
        let dropped: Vec<Vec<Board>> =
            (0..rules.pits).map(|pit| (1..=seeds).map_while(|n| sow(pit, n)).collect()).collect();
        let returned =
            |(boards, pit): (&Vec<Board>, u8)| boards.last().map_or(0, |it| it.own.pit(pit));
        let most_returned = Row::from_pits(dropped.iter().zip(0..).map(returned));
        Self { dropped, most_returned, pits: rules.pits }
    }

    /// Visits every board and pit whose sowing leaves `sown`, as the sower sees it. The move may be
    /// illegal there, or go on to capture.
    #[inline(always)]
    pub fn undo(&self, sown: Board, mut visit: impl FnMut(Board, u8)) {
        let origins = Row::filled(1).above(Row(0)) - sown.own.above(self.most_returned);
        for pit in origins.take_while(|&pit| pit < self.pits) {
            for (dropped, lifted) in self.dropped[usize::from(pit)].iter().zip(1u64..) {
                // Each byte's top bit is set first. It is cleared only if that pit had too few seeds.
                let own = (sown.own.0 | TOP_BITS) - dropped.own.0;
                let other = (sown.other.0 | TOP_BITS) - dropped.other.0;
                if own & other & TOP_BITS != TOP_BITS {
                    break;
                }
                let (own, other) = (Row(own ^ TOP_BITS), Row(other ^ TOP_BITS));
                if own.pit(pit) == 0 {
                    visit(Board { own: Row(own.0 | lifted << (8 * pit)), other }, pit);
                }
            }
        }
    }
}
