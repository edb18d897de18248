//! Vector code: the instruction sets, the lanes that play many games at once, and playouts.

mod instructions;
mod lanes;
mod playout;

pub(crate) use instructions::{Instructions, vectorized};
pub(crate) use lanes::{Job, Players, Playout, Seats};
pub(crate) use playout::{Playouts, greediest};
