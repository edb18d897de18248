//! What the single board works out from the options once, and not at every move.

use super::sowing::{Place, STORE, Sowing, SowingTable, sowing_table};
use super::{CaptureSide, Chain, FirstSeed, MAX_PITS, Options, Properties, Rules, Stores};

#[derive(Clone, Copy)]
pub(crate) struct Shortcuts {
    sowings: &'static SowingTable,
    /// For each pit, how many seeds it can hold without reaching the opponent.
    pub own_pits_ahead: [u8; MAX_PITS],
    /// No grand slam is possible while a pit of the opponent holds more.
    pub slam_ceiling: [u8; MAX_PITS],
    /// A bit for each [`Place`] of `capture_side`.
    pub capture_places: u32,
    /// The smallest and the largest of `capture_on`.
    pub capture_range: (u8, u8),
    /// `capture_on` has every count between those, and a pit's seeds are all sown.
    pub captures_by_range: bool,
    /// The endings that count seeds apply only to boards with fewer than this.
    pub sparse_below: u8,
    /// `end_if` or `max_plies` is set.
    pub has_early_endings: bool,
}

impl Shortcuts {
    pub fn new(options: &Options, properties: Properties) -> Self {
        let (counts, store) = (options.capture_on, u8::from(options.stores != Stores::None));
        let leaves_one = options.first_seed == FirstSeed::Origin;
        let ahead = |pit: usize| (options.pits + store).saturating_sub(pit as u8 + 1);
        let ceiling = match properties.captures_by_count && options.chain != Chain::Any {
            // A pit gets a seed before it is captured, unless `sow_if` passes over it.
            true => counts.largest() - u8::from(properties.sows_in_order),
            false => 0x7f,
        };
        Self {
            sowings: sowing_table(options),
            own_pits_ahead: std::array::from_fn(|pit| {
                ahead(pit) + u8::from(leaves_one && ahead(pit) > 0)
            }),
            slam_ceiling: [ceiling; _],
            capture_places: match options.capture_side {
                CaptureSide::Opponent => 0xff00,
                CaptureSide::Own => 0x00ff,
                CaptureSide::Either => 0xffff,
            },
            capture_range: (counts.smallest(), counts.largest()),
            captures_by_range: counts.is_range() && !leaves_one,
            sparse_below: (options.min_seeds)
                .max(4 * u8::from(options.three_seed_end))
                .max(3 * u8::from(options.no_capture_end)),
            has_early_endings: options.end_if.is_some() || options.max_plies.is_some(),
        }
    }
}

impl Rules {
    /// What sowing this many seeds from a pit does.
    #[inline(always)]
    pub(crate) fn sowing(&self, origin: Place, seeds: u8) -> &'static Sowing {
        &self.shortcuts.sowings[usize::from(seeds & 0x7f)][usize::from(origin % STORE)]
    }

    /// The seeds that are sown when a pit with this many is lifted.
    #[inline(always)]
    pub(crate) fn handful(&self, seeds: u8) -> u8 {
        seeds - u8::from(self.first_seed == FirstSeed::Origin && seeds > 1)
    }
}
