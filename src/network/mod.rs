//! Networks that the workers evaluate themselves, in integers.

pub(crate) mod abapa1;

/// A number of seeds, in fixed point.
pub(crate) type Score = i32;
/// The score of one seed.
pub(crate) const SEED: Score = 64;
