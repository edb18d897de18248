//! The choices that a step branches on.

use crate::rules::{AllowGrandSlam, Chain, GrandSlam, Options};

/// A constant style compiles to a step without branches, which keeps more in registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Style {
    pub skip_origin: bool,
    pub chain: Chain,
    pub grand_slam: GrandSlam,
    pub allow_grand_slam: AllowGrandSlam,
    pub must_feed: bool,
    pub feed_with_last_seed: bool,
    pub avoid_singles: bool,
    /// Whether South, and North, take the largest capture after the opening.
    pub greedy: [bool; 2],
}

impl Style {
    pub const ABAPA: Self = Self::new(&Options::ABAPA, [false; 2]);
    pub const AWALE_ES: Self = Self::new(&Options::AWALE_ES, [false; 2]);
    pub const AWALE_CI: Self = Self::new(&Options::AWALE_CI, [false; 2]);

    pub const fn new(options: &Options, greedy: [bool; 2]) -> Self {
        Self {
            skip_origin: options.skip_origin,
            chain: options.chain,
            grand_slam: options.grand_slam,
            allow_grand_slam: options.allow_grand_slam,
            must_feed: options.must_feed,
            feed_with_last_seed: options.feed_with_last_seed,
            avoid_singles: options.avoid_singles,
            greedy,
        }
    }
}
