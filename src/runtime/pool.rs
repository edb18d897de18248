//! Long calls: jobs on a pool, their cancellation and progress, and callbacks to the caller.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::threads::Pool;
use crate::{Error, Result};

pub(crate) const WATCH_INTERVAL: Duration = Duration::from_millis(25);

enum Message {
    Callback(Box<dyn FnOnce() + Send>),
    /// The calling thread should look at what the job has done so far.
    Wake,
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

    /// Ends the calling thread's [`Background::serve`].
    pub fn wake_caller(&self) {
        self.send(Message::Wake);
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
    pool: Pool,
    signal: Signal,
    inbox: Receiver<Message>,
    watcher: Option<Watcher<'a>>,
    watched_at: Instant,
}

impl<'a> Runner<'a> {
    /// A runner with this many threads; `None` is every core that the process may use.
    pub fn new(threads: Option<usize>) -> Result<Self> {
        let (pool, (signal, inbox)) = (Pool::take(threads)?, Signal::with_inbox());
        Ok(Self { pool, signal, inbox, watcher: None, watched_at: Instant::now() })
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
        let Self { pool, signal, inbox, watcher, watched_at } = self;
        // A failure stops its own job's workers, and must not stop the next job.
        signal.stop.store(signal.cancelled.load(Relaxed), Relaxed);
        signal.callback_failed.store(false, Relaxed);
        let (signal, mut result) = (&*signal, None);
        pool.in_place_scope(|scope| {
            scope.spawn(|_| run_job(signal, || result = Some(job(signal))));
            loop {
                if watched_at.elapsed() >= WATCH_INTERVAL {
                    *watched_at = Instant::now();
                    if let Some(watch) = watcher
                        && !signal.stopped()
                        && watch(signal.done()).is_break()
                    {
                        signal.cancel();
                    }
                }
                if serve(signal, inbox) {
                    break;
                }
            }
        });
        result.expect("a job's panic is passed on")
    }
}

fn run_job(signal: &Signal, job: impl FnOnce()) {
    signal.send(Message::Finished(catch_unwind(AssertUnwindSafe(job))));
}

/// Acts on one message, or returns after a short wait. True if a job has finished.
fn serve(signal: &Signal, inbox: &Receiver<Message>) -> bool {
    match inbox.recv_timeout(WATCH_INTERVAL) {
        Ok(Message::Callback(callback)) if !signal.stopped() => callback(),
        Ok(Message::Finished(Ok(()))) => return true,
        Ok(Message::Finished(Err(panic))) => resume_unwind(panic),
        _ => {}
    }
    false
}

/// Jobs that go on while the calling thread does other things. Dropping it stops them.
pub(crate) struct Background {
    pool: Pool,
    signal: Arc<Signal>,
    inbox: Receiver<Message>,
    running: usize,
    failure: Arc<OnceLock<Error>>,
}

impl Background {
    pub fn new(threads: Option<usize>) -> Result<Self> {
        let (pool, (signal, inbox)) = (Pool::take(threads)?, Signal::with_inbox());
        Ok(Self { pool, signal: Arc::new(signal), inbox, running: 0, failure: Arc::default() })
    }

    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Starts `job` on the pool. Its failure stops every job.
    pub fn start(&mut self, job: impl FnOnce(&Signal) -> Result<()> + Send + 'static) {
        let (signal, failure) = (self.signal.clone(), self.failure.clone());
        self.running += 1;
        self.pool.spawn(move || {
            run_job(&signal, || {
                if let Err(error) = job(&signal) {
                    signal.stop();
                    if error != Error::Interrupted {
                        failure.get_or_init(|| error);
                    }
                }
            })
        });
    }

    /// The units of work done.
    pub fn done(&self) -> u64 {
        self.signal.done.load(Relaxed)
    }

    /// Runs one callback, or waits a short while for news. False if no job is running, and an
    /// error if that is because they were stopped.
    pub fn serve(&mut self) -> Result<bool> {
        if self.running == 0 {
            return self.failure.get().cloned().map_or(self.signal.check(), Err).map(|()| false);
        }
        self.running -= usize::from(serve(&self.signal, &self.inbox));
        Ok(true)
    }

    /// Stops the jobs, and waits for them.
    pub fn stop(&mut self) {
        self.signal.stop();
        while self.serve() == Ok(true) {}
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.signal.stop();
    }
}
