//! Long calls: a thread pool that survives `fork`, cancellation and progress.

use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

const MAX_THREADS: usize = 1024;
pub(crate) const WATCH_INTERVAL: Duration = Duration::from_millis(25);

enum Message {
    Callback(Box<dyn FnOnce() + Send>),
    Finished,
}

/// What workers share with the calling thread.
#[derive(Debug, Default)]
pub(crate) struct Signal {
    /// This job should stop, because a worker failed or the call was cancelled.
    stop: AtomicBool,
    /// The watcher or a callback asked to stop.
    cancelled: AtomicBool,
    done: AtomicU64,
    caller: Option<Sender<Message>>,
    /// Tells one runner's calls from another's.
    pub call: u64,
}

impl Signal {
    #[inline]
    pub fn stopped(&self) -> bool {
        self.stop.load(Relaxed)
    }

    /// Fails once the call has been stopped.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.stopped() { Err(Error::Interrupted) } else { Ok(()) }
    }

    pub fn stop(&self) {
        self.stop.store(true, Relaxed);
    }

    fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
        self.stop();
    }

    /// Counts finished units of work, for the progress bar.
    pub fn advance(&self, units: usize) {
        self.done.fetch_add(units as u64, Relaxed);
    }

    /// Runs users' code on the thread that made the call, and waits for it. That code cancels the
    /// call by returning [`Error::Interrupted`].
    pub fn on_caller<T: Send + 'static>(
        &self,
        callback: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.check()?;
        let Some(caller) = &self.caller else { return callback() };
        let (sender, receiver) = mpsc::sync_channel(1);
        drop(caller.send(Message::Callback(Box::new(move || drop(sender.send(callback()))))));
        let answer = receiver.recv().unwrap_or(Err(Error::Interrupted));
        if matches!(answer, Err(Error::Interrupted)) {
            self.cancel();
        }
        answer
    }
}

/// The last pool used, and the process that owns its threads. A call takes it out, so calls from
/// several threads never wait for each other.
static IDLE_POOL: Mutex<Option<(u32, ThreadPool)>> = Mutex::new(None);

fn take_pool(threads: usize) -> Result<ThreadPool> {
    // Never block: after a fork, the lock's owner may not exist.
    match IDLE_POOL.try_lock().ok().and_then(|mut idle| idle.take()) {
        Some((owner, pool)) if owner != std::process::id() => std::mem::forget(pool),
        Some((_, pool)) if pool.current_num_threads() == threads => return Ok(pool),
        _ => {}
    }
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .thread_name(|index| format!("awale-{index}"))
        .build()
        .map_err(|cause| Error::Memory(format!("cannot start {threads} threads: {cause}")))
}

type Watcher<'a> = Box<dyn FnMut(u64) -> ControlFlow<()> + 'a>;

/// Where a long call runs: on how many threads, and who watches it.
pub struct Runner<'a> {
    pool: Option<ThreadPool>,
    signal: Signal,
    inbox: Receiver<Message>,
    watcher: Option<Watcher<'a>>,
    watched_at: Instant,
}

impl<'a> Runner<'a> {
    /// A runner with this many threads; `None` is every core that the process may use.
    pub fn new(threads: Option<usize>) -> Result<Self> {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = threads.unwrap_or_else(|| cores().min(MAX_THREADS));
        if !(1..=MAX_THREADS).contains(&threads) {
            let message = format!("threads must be from 1 to {MAX_THREADS}, not {threads}");
            return Err(Error::Argument(message));
        }
        let (pool, (caller, inbox)) = (Some(take_pool(threads)?), mpsc::channel());
        static CALLS: AtomicU64 = AtomicU64::new(1);
        let call = CALLS.fetch_add(1, Relaxed);
        let signal = Signal { caller: Some(caller), call, ..Signal::default() };
        Ok(Self { pool, signal, inbox, watcher: None, watched_at: Instant::now() })
    }

    /// Calls `watcher` on the calling thread, 40 times a second, with the units of work done.
    /// Once it breaks, this runner's calls stop early.
    pub fn watched(mut self, watcher: impl FnMut(u64) -> ControlFlow<()> + 'a) -> Self {
        self.watcher = Some(Box::new(watcher));
        self
    }

    /// Whether a call was stopped early, so that what it returned is only a part.
    pub fn was_cancelled(&self) -> bool {
        self.signal.cancelled.load(Relaxed)
    }

    /// Runs `job` on the pool, where rayon's iterators use this runner's threads, while the
    /// calling thread serves the watcher and runs callbacks.
    pub(crate) fn run<T: Send>(&mut self, job: impl FnOnce(&Signal) -> T + Send) -> T {
        let Self { pool, signal, inbox, watcher, watched_at } = self;
        // A failure stops its own job's workers, and must not stop the next job.
        signal.stop.store(signal.cancelled.load(Relaxed), Relaxed);
        let (pool, signal) = (pool.as_ref().expect("held until dropped"), &*signal);
        let mut result = None;
        pool.in_place_scope(|scope| {
            scope.spawn(|_| result = Some((FinishGuard(signal), job(signal)).1));
            loop {
                if watched_at.elapsed() >= WATCH_INTERVAL {
                    *watched_at = Instant::now();
                    if let Some(watch) = watcher
                        && !signal.stopped()
                        && watch(signal.done.load(Relaxed)).is_break()
                    {
                        signal.cancel();
                    }
                }
                match inbox.recv_timeout(WATCH_INTERVAL) {
                    Ok(Message::Callback(callback)) => callback(),
                    Ok(Message::Finished) => break,
                    Err(_) => {}
                }
            }
        });
        result.expect("the scope passes on a job's panic")
    }
}

/// Tells the calling thread that the job is over, even if it panics.
struct FinishGuard<'a>(&'a Signal);

impl Drop for FinishGuard<'_> {
    fn drop(&mut self) {
        self.0.caller.iter().for_each(|caller| drop(caller.send(Message::Finished)));
    }
}

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        if let (Some(pool), Ok(mut idle)) = (self.pool.take(), IDLE_POOL.try_lock())
            && idle.is_none()
        {
            *idle = Some((std::process::id(), pool));
        }
    }
}
