//! Thread pools that are kept between calls, and survive `fork`.

use std::num::NonZero;
use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

const MAX_THREADS: usize = 1024;
/// A call may use one pool while it holds another, and a program may alternate thread counts.
const MOST_IDLE_POOLS: usize = 4;

/// The cores that the process may use. Finding that out takes several system calls.
pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS)
}

/// The pools used last, each with the process that owns its threads. A call takes one out, so
/// calls from several threads never wait for each other.
static IDLE_POOLS: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());

/// A pool that is kept for another call when it is dropped.
pub(crate) struct Pool(Option<ThreadPool>);

impl Pool {
    /// `None` is every core that the process may use.
    pub fn take(threads: Option<usize>) -> Result<Self> {
        let threads = threads.unwrap_or_else(cores);
        if !(1..=MAX_THREADS).contains(&threads) {
            let message = format!("threads must be from 1 to {MAX_THREADS}, not {threads}");
            return Err(Error::Argument(message));
        }
        // Never block: after a fork, the lock's owner may not exist.
        if let Ok(mut idle) = IDLE_POOLS.try_lock() {
            let process = std::process::id();
            idle.extract_if(.., |(owner, _)| *owner != process).for_each(std::mem::forget);
            if let Some(at) = idle.iter().rposition(|it| it.1.current_num_threads() == threads) {
                return Ok(Self(Some(idle.remove(at).1)));
            }
        }
        let builder = ThreadPoolBuilder::new().num_threads(threads);
        match builder.thread_name(|index| format!("awale-{index}")).build() {
            Ok(pool) => Ok(Self(Some(pool))),
            Err(cause) => Err(Error::Memory(format!("cannot start {threads} threads: {cause}"))),
        }
    }
}

impl std::ops::Deref for Pool {
    type Target = ThreadPool;

    fn deref(&self) -> &ThreadPool {
        self.0.as_ref().expect("held until dropped")
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if let (Some(pool), Ok(mut idle)) = (self.0.take(), IDLE_POOLS.try_lock()) {
            idle.push((std::process::id(), pool));
            if idle.len() > MOST_IDLE_POOLS {
                idle.remove(0);
            }
        }
    }
}
