//! Moves, positions and whole games as text.

mod diagram;
mod moves;
mod playstrategy;
mod position;
mod record;

pub(crate) use moves::{Move, letter, parse_moves};
pub use record::{Record, Records};
pub(crate) use record::{Sink, read_bytes};
