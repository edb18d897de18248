//! Moves and positions as text.

mod diagram;
mod moves;
mod position;

pub(crate) use moves::{Move, letter, parse_moves};
