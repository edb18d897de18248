//! One call's games, which the threads claim as they go.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::batch::Batch;
use super::collector::{Begun, Collector};
use super::{GAMES_PER_RANGE, SelfPlay};
use crate::runtime::error::allow_interruption;
use crate::runtime::memory::Need;
use crate::runtime::{Signal, cores};
use crate::simd::Playouts;
use crate::{Game, Games, Result, Runner};

/// A length that covers most games with their labels, for estimating memory.
pub(super) const USUAL_PLIES: usize = 256;
/// Games behind an unfinished one must be held, so each thread gets at most this many batches ahead.
const MOST_LEAD: usize = 64;
/// Games that start together finish together, so Ctrl-C would keep none for a long time. A batch
/// therefore starts this narrow, although playouts are then half as fast.
const FIRST_WIDTH: usize = 16;
/// A run starts at full width if it has fewer games than this for each core, or is this brief.
const FEWEST_TO_START_NARROW: usize = 128;
const BRIEF_SECONDS: f64 = 10.0;
const MEAN_PLIES: f64 = 100.0;

/// How some games fit into a longer run. None of this changes a game.
#[derive(Default)]
pub(crate) struct Context {
    /// Games of the run that wait for the same threads, after these.
    pub games_after: usize,
    /// An earlier call has played the run's first games.
    pub is_under_way: bool,
    /// Searches stop after this long, once they have made a move, and keep their games so far.
    pub time: Option<Duration>,
    /// They also stop once so many of the first games are finished.
    pub enough: Option<usize>,
    /// Games that go on from where an earlier call left them.
    pub begun: Begun,
}

pub(super) struct Job<'a> {
    pub run: &'a SelfPlay,
    pub collector: Collector,
    context: Context,
    /// Those of the threads that can run at once.
    cores: usize,
    /// Set when the first thread arrives, which may have had other work before.
    started: OnceLock<Instant>,
    /// The games that threads have taken; those that are finished; and those of them that form an
    /// unbroken run from the first.
    claimed: AtomicUsize,
    finished: AtomicUsize,
    collected: AtomicUsize,
}

impl SelfPlay {
    /// Plays `count` games, or until the time is up or the runner's watcher stops it.
    pub(crate) fn play_part(
        &self,
        count: usize,
        mut context: Context,
        runner: &mut Runner,
    ) -> Result<Collector> {
        self.validate(count)?;
        let begun = std::mem::take(&mut context.begun);
        let collector = Collector::new(count, self.labels(), self.way_out.clone(), begun)?;
        // Users' code is served by one batch, so that what it is asked depends on no race.
        let threads = if self.calls_back() { 1 } else { runner.threads() };
        let bytes = (count.min(self.batch_size() * threads) * Game::bytes(USUAL_PLIES)) as f64;
        Need { what: "the games in progress", bytes, way_out: "use a smaller batch_size" }
            .check()?;
        let cores = if threads > 2 { threads.min(cores()) } else { threads };
        let (started, claimed, finished, collected) = Default::default();
        let job =
            Job { run: self, collector, context, cores, started, claimed, finished, collected };
        allow_interruption(runner.run_on_threads(threads, |signal| job.work(signal)))?;
        Ok(job.collector)
    }
}

impl Job<'_> {
    fn work(&self, signal: &Signal) -> Result<()> {
        self.started.get_or_init(Instant::now);
        let mut playouts = Playouts::default();
        while self.claimed.load(Relaxed) < self.collector.wanted {
            signal.check()?;
            let Some(epsilons) = self.run.lane_styles() else {
                Batch::new(self, signal).play()?;
                if self.should_pause() {
                    break;
                }
                self.wait_for_the_slowest();
                continue;
            };
            match self.claim(self.share().clamp(256, GAMES_PER_RANGE)) {
                Some(range) => {
                    let first = range.start;
                    let games = self.run.play_on_lanes(range, epsilons, &mut playouts, signal)?;
                    self.deliver(first, games, signal)?;
                }
                None => self.wait_for_the_slowest(),
            }
        }
        Ok(())
    }

    fn wait_for_the_slowest(&self) {
        if self.claimed.load(Relaxed) < self.collector.wanted {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Up to `count` games for this thread to play.
    pub fn claim(&self, count: usize) -> Option<Range<usize>> {
        let lead = MOST_LEAD * self.cores * self.run.games_per_thread().max(FIRST_WIDTH);
        let (wanted, limit) = (self.collector.wanted, self.collected.load(Relaxed) + lead);
        let end = |first: usize| wanted.min(first + count);
        let advance = |first: usize| (first < wanted.min(limit)).then(|| end(first));
        self.claimed.fetch_update(Relaxed, Relaxed, advance).ok().map(|first| first..end(first))
    }

    pub fn deliver(&self, first: usize, games: Games, signal: &Signal) -> Result<()> {
        self.finished.fetch_add(games.len(), Relaxed);
        signal.advance(games.len());
        self.collected.fetch_add(self.collector.deliver(first, games)?, Relaxed);
        Ok(())
    }

    /// How many games a batch should hold now.
    pub fn width(&self, is_brief: bool) -> usize {
        let full = self.run.batch_size().min(self.share());
        let may_start_wide = self.context.is_under_way || self.run.calls_back();
        if is_brief || may_start_wide || self.total() < FEWEST_TO_START_NARROW * self.cores {
            return full;
        }
        // Each finished game makes room for one and a half.
        full.min(FIRST_WIDTH + self.finished.load(Relaxed) / (2 * self.cores))
    }

    /// Whether the run will be over in seconds, if so many plies take so long.
    pub fn is_brief(&self, plies: usize, time: Duration) -> bool {
        let plies_per_core = MEAN_PLIES * self.total() as f64 / self.cores as f64;
        time.as_secs_f64() * plies_per_core < BRIEF_SECONDS * plies as f64
    }

    fn total(&self) -> usize {
        self.collector.wanted.saturating_add(self.context.games_after)
    }

    /// A narrow batch is slower, so games are spread thin only over threads that have a core.
    fn share(&self) -> usize {
        (self.total() - self.finished.load(Relaxed)).div_ceil(self.cores).max(1)
    }

    /// Whether unfinished games are handed back, to go on in another call.
    pub fn keeps_unfinished(&self) -> bool {
        self.context.time.is_some() || self.context.enough.is_some()
    }

    pub fn should_pause(&self) -> bool {
        self.context.time.zip(self.started.get()).is_some_and(|(time, at)| at.elapsed() >= time)
            || self.context.enough.is_some_and(|enough| self.collected.load(Relaxed) >= enough)
    }
}
