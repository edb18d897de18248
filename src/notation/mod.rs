//! Moves, positions and whole games as text.

mod diagram;
mod moves;
mod playstrategy;
mod position;
mod record;

pub(crate) use moves::{Move, letter, parse_moves};
pub(crate) use record::{Doubt, Reading, Sink, is_draw, read_bytes};
pub use record::{Record, Records};
