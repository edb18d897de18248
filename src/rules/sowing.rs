//! Every possible handful, worked out once for each kind of board.

use std::sync::OnceLock;

use super::{FirstSeed, MAX_PITS, Options, Stores};

/// Where a seed can fall: the mover's pits from 0, the opponent's from [`OTHER_ROW`], or [`STORE`].
pub(crate) type Place = u8;

pub(crate) const OTHER_ROW: Place = MAX_PITS as u8;
pub(crate) const STORE: Place = 2 * OTHER_ROW;

/// What lifting a number of seeds from one pit does to the board.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sowing {
    /// Added, wrapping, to the mover's row. The two rows take the lifted seeds away too.
    pub own: u64,
    pub other: u64,
    /// Where the last seed falls.
    pub end: Place,
    /// All ones if that is in the opponent's row, else zero.
    pub crosses: u8,
    /// The seeds that fall in the store.
    pub stored: u8,
    /// A bit for each place that gets a seed before the last.
    pub passed: u32,
}

/// By seeds lifted, then by pit: the small sowings, which are the common ones, share cache lines.
pub(super) type SowingTable = [[Sowing; 2 * MAX_PITS]; 128];

impl Sowing {
    fn add(&mut self, place: Place, seeds: i64) {
        let row = if place < OTHER_ROW { &mut self.own } else { &mut self.other };
        *row = row.wrapping_add_signed(seeds << (8 * (place % OTHER_ROW)));
    }
}

fn table(pits: u8, skip_origin: bool, has_store: bool, leaves_one: bool) -> Box<SowingTable> {
    let store = has_store.then_some(STORE);
    let track: Vec<Place> = (0..pits).chain(store).chain(OTHER_ROW..OTHER_ROW + pits).collect();
    let mut table = Box::new([[Sowing::default(); 2 * MAX_PITS]; 128]);
    for (at, &origin) in track.iter().enumerate().filter(|&(_, &place)| place != STORE) {
        let ahead = track.iter().cycle().skip(at + 1);
        let (mut sowing, mut passed) = (Sowing::default(), 0);
        for (seeds, &end) in (1..128).zip(ahead.filter(|&&end| !skip_origin || end != origin)) {
            // One seed more than the previous entry, dropped one place further on.
            sowing.add(origin, -1);
            match end {
                STORE => sowing.stored += 1,
                pit => sowing.add(pit, 1),
            }
            let crosses = 0xff * u8::from((OTHER_ROW..STORE).contains(&end));
            table[seeds][usize::from(origin)] = Sowing { end, crosses, passed, ..sowing };
            passed |= 1 << end;
        }
    }
    if leaves_one {
        // Lifting two seeds or more sows what lifting one fewer would otherwise.
        table.copy_within(1..127, 2);
    }
    table
}

pub(super) fn sowing_table(options: &Options) -> &'static SowingTable {
    static TABLES: [[OnceLock<Box<SowingTable>>; 8]; MAX_PITS + 1] =
        [const { [const { OnceLock::new() }; _] }; _];
    let Options { pits, skip_origin, stores, first_seed, .. } = *options;
    let (has_store, leaves_one) = (stores != Stores::None, first_seed == FirstSeed::Origin);
    let kind = usize::from(skip_origin) + 2 * usize::from(has_store) + 4 * usize::from(leaves_one);
    TABLES[usize::from(pits)][kind].get_or_init(|| table(pits, skip_origin, has_store, leaves_one))
}
