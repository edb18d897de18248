//! Long calls: jobs on a pool, their cancellation and progress, and callbacks to the caller.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::threads::Pool;
use crate::{Error, Result};

pub(crate) const WATCH_INTERVAL: Duration = Duration::from_millis(25);

enum Message {
    Callback(Box<dyn FnOnce() + Send>),
    /// A job has returned, or panicked.
    Finished(std::thread::Result<()>),
}

/// What workers share with the calling thread.
#[derive(Debug, Default)]
pub(crate) struct Signal {
    /// This job should stop, because a worker failed or the call was cancelled.
    stop: AtomicBool,
    /// The watcher or a callback asked to stop.
    cancelled: AtomicBool,
    callback_failed: Arc<AtomicBool>,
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

    pub fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }

    /// Runs users' code on the thread that made the call, and waits for it. That code cancels the
    /// call by returning [`Error::Interrupted`].
    pub fn on_caller<T: Send + 'static>(
        &self,
        callback: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.start_on_caller(callback).wait(self)
    }

    /// [`Self::on_caller`] without the wait. Callbacks run in the order of these calls.
    pub fn start_on_caller<T: Send + 'static>(
        &self,
        callback: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Reply<T> {
        let (sender, receiver) = mpsc::sync_channel(1);
        let failed = self.callback_failed.clone();
        let run = move || {
            // Users' code that has raised, or has heard Ctrl-C, is not called again.
            if !failed.load(Relaxed) {
                let answer = callback();
                failed.store(answer.is_err(), Relaxed);
                drop(sender.send(answer));
            }
        };
        match (&self.caller, self.stopped()) {
            (_, true) => {}
            (Some(_), false) => self.send(Message::Callback(Box::new(run))),
            (None, false) => run(),
        }
        Reply(receiver)
    }

    fn send(&self, message: Message) {
        if let Some(caller) = &self.caller {
            drop(caller.send(message));
        }
    }

    fn with_inbox() -> (Self, Receiver<Message>) {
        static CALLS: AtomicU64 = AtomicU64::new(1);
        let ((caller, inbox), call) = (mpsc::channel(), CALLS.fetch_add(1, Relaxed));
        (Self { caller: Some(caller), call, ..Self::default() }, inbox)
    }
}

/// What a callback will return.
pub(crate) struct Reply<T>(Receiver<Result<T>>);

impl<T> Reply<T> {
    pub fn wait(self, signal: &Signal) -> Result<T> {
        let answer = self.0.recv().unwrap_or(Err(Error::Interrupted));
        if matches!(answer, Err(Error::Interrupted)) {
            signal.cancel();
        }
        answer
    }
}

type Watcher<'a> = Box<dyn FnMut(u64) -> ControlFlow<()> + 'a>;

/// Where a long call runs: on how many threads, and who watches it.
pub struct Runner<'a> {
    pool: Arc<Pool>,
    signal: Signal,
    inbox: Receiver<Message>,
    watcher: Option<Watcher<'a>>,
    watched_at: Instant,
}

impl<'a> Runner<'a> {
    /// A runner with this many threads; `None` is every core that the process may use.
    pub fn new(threads: Option<usize>) -> Result<Self> {
        Ok(Self::on(Arc::new(Pool::take(threads)?)))
    }

    /// Runners that share a pool get its threads in the order of their calls.
    pub(crate) fn on(pool: Arc<Pool>) -> Self {
        let (signal, inbox) = Signal::with_inbox();
        Self { pool, signal, inbox, watcher: None, watched_at: Instant::now() }
    }

    /// Calls `watcher` on the calling thread, 40 times a second, with the units of work done.
    /// Once it breaks, this runner's calls stop early.
    pub fn watched(mut self, watcher: impl FnMut(u64) -> ControlFlow<()> + 'a) -> Self {
        self.watcher = Some(Box::new(watcher));
        self
    }

    pub(crate) fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Whether a call was stopped early, so that what it returned is only a part.
    pub fn was_cancelled(&self) -> bool {
        self.signal.cancelled.load(Relaxed)
    }

    /// Runs `job` on the pool, where rayon's iterators use this runner's threads, while the
    /// calling thread serves the watcher and runs callbacks.
    pub(crate) fn run<T: Send>(&mut self, job: impl FnOnce(&Signal) -> T + Send) -> T {
        let (job, result) = (Mutex::new(Some(job)), Mutex::new(None));
        self.serve(1, |signal| {
            let job = job.lock().expect("one thread").take().expect("one call");
            *result.lock().expect("one thread") = Some(job(signal));
        });
        result.into_inner().ok().flatten().expect("a job's panic is passed on")
    }

    /// Runs `job` on so many threads. None waits for another, so each is free for the pool's next
    /// job as soon as it returns. The first failure stops the others.
    pub(crate) fn run_on_threads(
        &mut self,
        threads: usize,
        job: impl Fn(&Signal) -> Result<()> + Sync,
    ) -> Result<()> {
        let failure = OnceLock::new();
        self.serve(threads, |signal| {
            if let Err(error) = job(signal) {
                // A real failure explains the interruptions that it causes.
                if error != Error::Interrupted {
                    failure.get_or_init(|| error);
                }
                signal.stop();
            }
        });
        failure.into_inner().map_or_else(|| self.signal.check(), Err)
    }

    fn serve(&mut self, mut running: usize, job: impl Fn(&Signal) + Sync) {
        let Self { pool, signal, inbox, watcher, watched_at } = self;
        // A failure stops its own job's workers, and must not stop the next job.
        signal.stop.store(signal.cancelled.load(Relaxed), Relaxed);
        signal.callback_failed.store(false, Relaxed);
        let signal = &*signal;
        let run = || signal.send(Message::Finished(catch_unwind(AssertUnwindSafe(|| job(signal)))));
        pool.in_place_scope(|scope| {
            (0..running).for_each(|_| scope.spawn(|_| run()));
            while running > 0 {
                if watched_at.elapsed() >= WATCH_INTERVAL {
                    *watched_at = Instant::now();
                    if let Some(watch) = watcher
                        && !signal.stopped()
                        && watch(signal.done()).is_break()
                    {
                        signal.cancel();
                    }
                }
                match inbox.recv_timeout(WATCH_INTERVAL) {
                    Ok(Message::Callback(callback)) if !signal.stopped() => callback(),
                    Ok(Message::Finished(Ok(()))) => running -= 1,
                    Ok(Message::Finished(Err(panic))) => {
                        signal.stop();
                        resume_unwind(panic)
                    }
                    _ => {}
                }
            }
        });
    }
}
