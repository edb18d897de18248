//! What every long call needs: errors, threads, ordered results, memory checks and random streams.

pub(crate) mod error;
pub(crate) mod memory;
mod pool;
pub(crate) mod rng;
mod threads;

pub use pool::Runner;
pub(crate) use pool::{Reply, Signal, WATCH_INTERVAL};
pub(crate) use threads::{Pool, cores};
