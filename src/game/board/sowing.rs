//! Every possible sowing, worked out at compile time.

use crate::rules::MAX_PITS;

/// What lifting a number of seeds from one pit does to the board.
#[derive(Clone, Copy)]
pub(super) struct Sowing {
    /// Added, wrapping, to the mover's row. It takes the lifted seeds away too.
    pub own: u64,
    pub other: u64,
    /// The opponent's pit where the last seed falls, if `crosses` is all ones.
    pub last: u8,
    /// All ones if the last seed falls in the opponent's row, else zero.
    pub crosses: u8,
}

/// By seeds lifted, then by pit: the small sowings, which are the common ones, share cache lines.
pub(super) type SowingTable = [[Sowing; MAX_PITS]; 128];

const fn table(pits: usize, skip_origin: bool) -> SowingTable {
    let mut table = [[Sowing { own: 0, other: 0, last: 0, crosses: 0 }; MAX_PITS]; 128];
    let mut origin = 0;
    while origin < pits {
        let (mut at, mut seeds) = (origin, 1);
        while seeds < 128 {
            at = (at + 1) % (2 * pits);
            if skip_origin && at == origin {
                at += 1;
            }
            // One seed more than the previous entry, dropped one pit further on.
            let mut sowing = table[seeds - 1][origin];
            sowing.own = sowing.own.wrapping_sub(1 << (8 * origin));
            if at < pits {
                sowing.own = sowing.own.wrapping_add(1 << (8 * at));
                sowing.crosses = 0;
            } else {
                sowing.other += 1 << (8 * (at - pits));
                (sowing.last, sowing.crosses) = ((at - pits) as u8, 0xff);
            }
            table[seeds][origin] = sowing;
            seeds += 1;
        }
        origin += 1;
    }
    table
}

macro_rules! tables {
    ($($pits:literal)*) => { [$([table($pits, false), table($pits, true)]),*] };
}

static TABLES: [[SowingTable; 2]; 7] = tables!(2 3 4 5 6 7 8);

pub(super) fn sowing_table(pits: u8, skip_origin: bool) -> &'static SowingTable {
    &TABLES[usize::from(pits) - 2][usize::from(skip_origin)]
}
