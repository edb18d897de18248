//! What every long call needs: errors, threads, ordered results, memory checks and random streams.

pub(crate) mod error;
pub(crate) mod memory;
mod ordered;
mod pool;
pub(crate) mod rng;

pub(crate) use ordered::{InOrder, map_in_order, on_each_thread};
pub use pool::Runner;
pub(crate) use pool::{Signal, WATCH_INTERVAL};
