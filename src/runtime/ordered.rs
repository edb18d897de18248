//! Work that is shared among threads, and whose results come back in a fixed order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::Signal;
use crate::{Error, Result};

/// Hands numbered results to a sink in order, whatever order they are made in.
struct InOrder<T> {
    next: usize,
    waiting: BTreeMap<usize, T>,
}

impl<T> InOrder<T> {
    fn new() -> Self {
        Self { next: 0, waiting: BTreeMap::new() }
    }

    fn deliver(
        &mut self,
        index: usize,
        item: T,
        mut sink: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.waiting.insert(index, item);
        while let Some(item) = self.waiting.remove(&self.next) {
            sink(item)?;
            self.next += 1;
        }
        Ok(())
    }
}

/// Runs `worker` once on every thread of the current pool. The first failure stops the others.
fn on_each_thread(signal: &Signal, worker: impl Fn() -> Result<()> + Sync) -> Result<()> {
    let results = rayon::broadcast(|_| worker().inspect_err(|_| signal.stop()));
    // A real failure explains the interruptions that it caused.
    let failures = results.into_iter().filter_map(Result::err);
    failures.min_by_key(|error| *error == Error::Interrupted).map_or(Ok(()), Err)
}

/// Makes `count` items on the current pool and gives them to `sink` in order. Each thread keeps
/// one `Scratch`. After a failure the sink has seen an unbroken run from the first item.
pub(crate) fn map_in_order<Scratch: Default, T: Send>(
    count: usize,
    signal: &Signal,
    make: impl Fn(&mut Scratch, usize) -> Result<T> + Sync,
    sink: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let output = Mutex::new((InOrder::new(), sink));
    on_each_thread(signal, || {
        let mut scratch = Scratch::default();
        loop {
            let index = next.fetch_add(1, Relaxed);
            if index >= count {
                return Ok(());
            }
            signal.check()?;
            let item = make(&mut scratch, index)?;
            let (order, sink) = &mut *output.lock().unwrap_or_else(PoisonError::into_inner);
            order.deliver(index, item, sink)?;
        }
    })
}
