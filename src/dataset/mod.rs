//! The per-row work of reading a dataset: shuffling, splitting and counting.

pub(crate) mod census;
pub(crate) mod deck;
pub(crate) mod split;
