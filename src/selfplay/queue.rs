//! Parts of runs that wait to be played. Threads go on from one part to the next without meeting.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rayon::Scope;

use super::batch::Batch;
use super::collector::{Begun, Collector};
use super::{GAMES_PER_RANGE, SelfPlay};
use crate::games::Labels;
use crate::runtime::memory::Need;
use crate::runtime::{Signal, cores};
use crate::simd::Playouts;
use crate::{Error, Game, Games, Result};

/// A length that covers most games with their labels, for estimating memory.
pub(super) const USUAL_PLIES: usize = 256;
/// The longest of a batch's games takes about this many times as long as the usual one.
const BATCHES_AHEAD: usize = 4;
/// Games that are played one at a time differ more.
const FEWEST_AHEAD: usize = 64;
/// A part's threads stop once they are this many times [`Queue::games_ahead`] past its slowest game.
const MOST_LEAD: usize = 16;
/// Games that start together finish together, so Ctrl-C would keep none for a long time. A batch
/// therefore starts this narrow, although playouts are then half as fast.
const FIRST_WIDTH: usize = 16;
/// A run starts at full width if it has fewer games than this for each core, or is this brief.
const FEWEST_TO_START_NARROW: usize = 128;
const BRIEF_SECONDS: f64 = 10.0;
const MEAN_PLIES: f64 = 100.0;

/// Some games of a run, which are gathered and handed over together.
pub(crate) struct Part {
    pub(super) run: SelfPlay,
    pub(super) collector: Collector,
    /// The games that threads have taken, and those of them that form an unbroken finished run.
    claimed: AtomicUsize,
    collected: AtomicUsize,
    most_lead: usize,
}

impl Part {
    /// Up to `count` games for this thread to play.
    pub(super) fn claim(&self, count: usize) -> Option<Range<usize>> {
        let (end, mut claimed) = (self.claimable(), None);
        let advance = |first: usize| {
            claimed = (first < end).then(|| first..self.collector.wanted.min(first + count));
            claimed.as_ref().map(|range| range.end)
        };
        self.claimed.fetch_update(SeqCst, SeqCst, advance).ok().and(claimed)
    }

    pub(super) fn has_unclaimed(&self) -> bool {
        self.claimed.load(SeqCst) < self.claimable()
    }

    fn claimable(&self) -> usize {
        self.collector.wanted.min(self.collected.load(SeqCst) + self.most_lead)
    }

    fn is_finished(&self) -> bool {
        self.collected.load(SeqCst) == self.collector.wanted
    }
}

/// No game depends on what else is in the queue.
pub(crate) struct Queue {
    threads: usize,
    /// Those of the threads that can run at once.
    cores: usize,
    /// The games that it may be given in all, if it matters that the first of them finish early.
    pub expected: usize,
    /// Running games are noted for [`Self::progress`] every few seconds.
    pub notes_progress: bool,
    /// From then on, each thread stops once it has made its moves. Games on the lanes go on.
    pub deadline: Option<Instant>,
    parts: Mutex<VecDeque<Arc<Part>>>,
    /// Games, in all parts so far.
    added: AtomicUsize,
    finished: AtomicUsize,
    /// The threads that are playing.
    busy: AtomicUsize,
    /// A thread has been asked to join in, and has not come yet.
    is_calling: AtomicBool,
    /// The one batch that calls back is being played.
    is_batch_open: AtomicBool,
}

/// What the threads of one [`Queue::play`] share.
pub(super) struct Workers<'a> {
    pub queue: &'a Queue,
    pub signal: &'a Signal,
    failure: OnceLock<Error>,
}

impl Queue {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            cores: if threads > 2 { threads.min(cores()) } else { threads },
            expected: 0,
            notes_progress: false,
            deadline: None,
            parts: Mutex::default(),
            added: AtomicUsize::new(0),
            finished: AtomicUsize::new(0),
            busy: AtomicUsize::new(0),
            is_calling: AtomicBool::new(false),
            is_batch_open: AtomicBool::new(false),
        }
    }

    /// Adds `count` games. Those in `begun` go on from where they were.
    pub fn push(&self, run: SelfPlay, count: usize, begun: Begun) -> Result<()> {
        run.validate(count)?;
        let collector = Collector::new(count, run.labels(), run.way_out.clone(), begun)?;
        let running = count.min(run.batch_size() * if run.calls_back() { 1 } else { self.threads });
        let bytes = (running * Game::bytes(USUAL_PLIES)) as f64;
        Need { what: "the games in progress", bytes, way_out: "use a smaller batch_size" }
            .check()?;
        let (claimed, collected) = Default::default();
        let most_lead = MOST_LEAD * self.games_ahead(&run);
        self.added.fetch_add(count, Relaxed);
        self.parts().push_back(Arc::new(Part { run, collector, claimed, collected, most_lead }));
        Ok(())
    }

    /// How many games like these must wait behind a part, to keep every thread busy until it ends.
    pub fn games_ahead(&self, run: &SelfPlay) -> usize {
        match (run.lane_styles(), run.calls_back()) {
            (Some(_), _) => self.threads * BATCHES_AHEAD * GAMES_PER_RANGE,
            (None, true) => BATCHES_AHEAD * run.batch_size(),
            (None, false) => self.threads * FEWEST_AHEAD.max(BATCHES_AHEAD * run.batch_size()),
        }
    }

    pub fn is_first_finished(&self) -> bool {
        self.parts().front().is_some_and(|part| part.is_finished())
    }

    /// Takes out the first part: the unbroken run of its games that have finished. Unless they all
    /// have, the threads must have stopped.
    pub fn pop(&self) -> Option<(Games, Labels)> {
        let part = self.parts().pop_front()?;
        Some((part.collector.take(), part.collector.labels.clone()))
    }

    /// For each part, the indices of the games that have been started, and their moves so far.
    pub fn progress(&self) -> Vec<(Vec<usize>, Games, Labels)> {
        let parts = self.parts().clone();
        let of = |part: &Arc<Part>| {
            let (indices, games) = part.collector.progress();
            (indices, games, part.collector.labels.clone())
        };
        parts.iter().map(of).collect()
    }

    /// Plays on the current pool until no game is left to start. It may be called again while it
    /// runs, after a [`Self::push`].
    pub fn play(&self, signal: &Signal) -> Result<()> {
        let workers = Workers { queue: self, signal, failure: OnceLock::new() };
        self.busy.fetch_add(1, SeqCst);
        rayon::scope(|scope| workers.work(scope, None));
        workers.failure.into_inner().map_or_else(|| signal.check(), Err)
    }

    /// The first part that has games to claim, if no thread is playing it already alone.
    fn next_part(&self) -> Option<(Arc<Part>, Range<usize>)> {
        let parts = self.parts();
        for (place, part) in parts.iter().filter(|part| !part.is_finished()).enumerate() {
            // Users' code is served by one batch, which has the pool to itself. What that code is
            // asked then depends on no race.
            if part.run.calls_back() {
                let is_free = place == 0 && !self.is_batch_open.swap(true, SeqCst);
                return is_free.then(|| (part.clone(), 0..0));
            }
            if let Some(range) = part.claim(self.range_len(part)) {
                return Some((part.clone(), range));
            }
        }
        None
    }

    /// The part after this one, if their games can share a batch.
    pub(super) fn part_after(&self, part: &Arc<Part>) -> Option<Arc<Part>> {
        if part.claimed.load(SeqCst) < part.collector.wanted {
            return None;
        }
        let parts = self.parts();
        let next = parts.iter().find(|it| it.claimed.load(SeqCst) < it.collector.wanted)?;
        next.run.can_share_batch(&part.run).then(|| next.clone())
    }

    /// The games that a thread takes at once.
    fn range_len(&self, part: &Part) -> usize {
        match part.run.lane_styles() {
            Some(_) => self.share().clamp(256, GAMES_PER_RANGE),
            None => 1,
        }
    }

    /// How many games a batch should hold now.
    pub(super) fn width(&self, run: &SelfPlay, is_brief: bool) -> usize {
        if run.calls_back() {
            return run.batch_size();
        }
        let full = run.batch_size().min(self.share());
        if is_brief || self.expected < FEWEST_TO_START_NARROW * self.cores {
            return full;
        }
        // Each finished game makes room for one and a half.
        full.min(FIRST_WIDTH + self.finished.load(Relaxed) / (2 * self.cores))
    }

    /// Whether the run will be over in seconds, if so many plies take so long.
    pub(super) fn is_brief(&self, plies: usize, time: Duration) -> bool {
        let plies_per_core = MEAN_PLIES * self.expected as f64 / self.cores as f64;
        time.as_secs_f64() * plies_per_core < BRIEF_SECONDS * plies as f64
    }

    /// A narrow batch is slower, so games are spread thin only over threads that have a core.
    fn share(&self) -> usize {
        let finished = self.finished.load(Relaxed);
        self.added.load(Relaxed).saturating_sub(finished).div_ceil(self.cores).max(1)
    }

    pub(super) fn has_idle_core(&self) -> bool {
        self.busy.load(Relaxed) < self.cores
    }

    pub(super) fn is_past_deadline(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn parts(&self) -> MutexGuard<'_, VecDeque<Arc<Part>>> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> Workers<'a> {
    /// Plays the batch, and then until there is nothing to claim. A thread that leaves is free for
    /// other work, such as the trees of a batch that calls back, and whoever next finds games to
    /// play calls it again.
    fn work(&'a self, scope: &Scope<'a>, batch: Option<Batch<'a>>) {
        let (queue, mut playouts) = (self.queue, Playouts::default());
        let mut played = batch.map_or(Ok(()), |batch| batch.play(scope));
        while played.is_ok()
            && !self.signal.stopped()
            && let Some((part, range)) = queue.next_part()
        {
            played = match part.run.lane_styles() {
                Some(epsilons) => {
                    self.call_for_help(scope, || None);
                    let first = range.start;
                    let games = part.run.play_on_lanes(range, epsilons, &mut playouts, self.signal);
                    games.and_then(|games| self.deliver(&part, first, games)).map(drop)
                }
                None => {
                    let calls_back = part.run.calls_back();
                    let played = Batch::start(self, part, range).and_then(|it| it.play(scope));
                    queue.is_batch_open.fetch_and(!calls_back, SeqCst);
                    played
                }
            };
            if queue.is_past_deadline() {
                break;
            }
        }
        queue.busy.fetch_sub(1, SeqCst);
        if let Err(error) = played {
            // A real failure explains the interruptions that it causes.
            if error != Error::Interrupted {
                self.failure.get_or_init(|| error);
            }
            self.signal.stop();
        }
    }

    /// Sets another thread to work, on `batch` first, unless one is on its way already.
    pub fn call_for_help(&'a self, scope: &Scope<'a>, batch: impl FnOnce() -> Option<Batch<'a>>) {
        let queue = self.queue;
        if queue.threads > 1 && !queue.is_calling.swap(true, SeqCst) {
            let batch = batch();
            scope.spawn(|scope| {
                queue.busy.fetch_add(1, SeqCst);
                queue.is_calling.store(false, SeqCst);
                self.work(scope, batch);
            });
        }
    }

    /// Hands in finished games. True if that finishes their part.
    pub fn deliver(&self, part: &Part, first: usize, games: Games) -> Result<bool> {
        self.queue.finished.fetch_add(games.len(), Relaxed);
        self.signal.advance(games.len());
        let added = part.collector.deliver(first, games)?;
        let is_last =
            added > 0 && part.collected.fetch_add(added, SeqCst) + added == part.collector.wanted;
        if is_last {
            self.signal.wake_caller();
        }
        Ok(is_last)
    }
}
