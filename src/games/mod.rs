//! Finished games as columns, and all that is worked out from them by replay.

mod columns;
pub(crate) mod counts;
pub(crate) mod metrics;
mod partings;
pub(crate) mod replay;
pub(crate) mod rows;
pub(crate) mod shuffle;
pub(crate) mod split;
pub(crate) mod unique;

pub use columns::Games;
pub(crate) use columns::{LABELS, Labels};
pub(crate) use replay::GamesRef;
