//! The choices that a step branches on.

use crate::rules::{
    AllowGrandSlam, CaptureOpposite, CaptureSide, Chain, EmptyRow, FirstSeed, GrandSlam, Options,
    Stores,
};

/// A constant style compiles to a step without branches, which keeps more in registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Style {
    pub skip_origin: bool,
    /// One seed stays in a pit of two or more that is lifted.
    pub leaves_one: bool,
    /// A count above 15 captures.
    pub large_counts: bool,
    pub chain: Chain,
    pub grand_slam: GrandSlam,
    pub allow_grand_slam: AllowGrandSlam,
    pub must_feed: bool,
    pub feed_with_last_seed: bool,
    pub avoid_singles: bool,
    pub movers: Movers,
    /// `None` under Awalé's own rules, which have a shorter step.
    pub wider: Option<Wider>,
}

/// How moves are chosen. Each kind can also do all that the ones before it do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Movers {
    Random,
    /// The opening may be another game's.
    Paired,
    Greedy,
}

/// The wider family's choices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Wider {
    pub stores: Stores,
    /// `None` if no count captures.
    pub capture_side: Option<CaptureSide>,
    pub capture_opposite: CaptureOpposite,
    pub takes_last_seeds: bool,
    pub empty_row: EmptyRow,
}

impl Style {
    pub const ABAPA: Self = Self::new(&Options::ABAPA, false, Movers::Random);
    pub const AWALE_ES: Self = Self::new(&Options::AWALE_ES, false, Movers::Random);
    pub const AWALE_CI: Self = Self::new(&Options::AWALE_CI, false, Movers::Random);
    pub const KALAH: Self = Self::new(&Options::KALAH, true, Movers::Random);
    pub const BOHNENSPIEL: Self = Self::new(&Options::BOHNENSPIEL, true, Movers::Random);
    pub const MANGALA: Self = Self::new(&Options::MANGALA, true, Movers::Random);
    pub const BESTEMSHE: Self = Self::new(&Options::BESTEMSHE, false, Movers::Random);

    pub const fn new(options: &Options, is_wider: bool, movers: Movers) -> Self {
        let wider = Wider {
            stores: options.stores,
            capture_side: if options.capture_on.is_empty() {
                None
            } else {
                Some(options.capture_side)
            },
            capture_opposite: options.capture_opposite,
            takes_last_seeds: options.last_seeds > 0,
            empty_row: options.empty_row,
        };
        Self {
            skip_origin: options.skip_origin,
            leaves_one: matches!(options.first_seed, FirstSeed::Origin),
            large_counts: options.capture_on.largest() > 15,
            chain: options.chain,
            grand_slam: options.grand_slam,
            allow_grand_slam: options.allow_grand_slam,
            must_feed: options.must_feed,
            feed_with_last_seed: options.feed_with_last_seed,
            avoid_singles: options.avoid_singles,
            movers,
            wider: if is_wider { Some(wider) } else { None },
        }
    }

    /// The stores on the track between the mover's row and the opponent's.
    #[inline(always)]
    pub fn stores(self) -> u8 {
        u8::from(self.wider.is_some_and(|wider| wider.stores != Stores::None))
    }
}
