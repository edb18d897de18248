//! Games that advance together, a ply at a time, so that agents can decide them in batches.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::Scope;

use super::queue::{Part, USUAL_PLIES, Workers};
use crate::agents::{Analysis, Request, Scratch, Strategy, Turn};
use crate::game::state::Status;
use crate::runtime::Signal;
use crate::runtime::memory::LONG_GAMES;
use crate::runtime::rng::{Draw, GameKey, Stream};
use crate::{Game, Games, Position, Result};

const BETWEEN_NOTES: Duration = Duration::from_secs(5);
/// A batch judges from its first rounds of moves how long the run will take.
const TIMED_ROUNDS: usize = 4;

struct RunningGame {
    part: Arc<Part>,
    index: usize,
    game: Game,
    key: GameKey,
    stream: Stream,
    /// This ply's draw from `stream`.
    draw: Draw,
    /// The run's first agent is North.
    swapped: bool,
    /// Only its labels are filled until the game ends.
    record: Games,
}

impl RunningGame {
    /// A game whose opening has been played, or that stands where it was last noted.
    fn start(part: &Arc<Part>, index: usize, resumes: bool, signal: &Signal) -> Result<Self> {
        let run = &part.run;
        let (key, swapped) = (run.key(index), run.is_swapped(index));
        let game = Game::from_position(Position { rules: run.rules, state: run.start(index) });
        let (part, mut stream, record) = (part.clone(), key.stream(), Games::default());
        let mut this =
            Self { part, index, game, key, draw: stream.draw(), stream, swapped, record };
        if resumes && let Some(mut begun) = this.part.collector.begun(index) {
            for pit in std::mem::take(&mut begun.moves) {
                if !(pit >= 0 && this.game.status.legal().contains(pit as u8)) {
                    return Self::start(&this.part, index, false, signal);
                }
                this.advance(pit as u8)?;
            }
            this.record = Games { plies: Vec::new(), ..begun };
        }
        let mut opening = run.opening_key(index, signal)?.stream();
        // The opening is played in one go, so a game that was noted is past it.
        while let Status::Ongoing(legal) = this.game.status
            && this.game.moves().len() < run.opening_plies
        {
            this.play(&Analysis::unsearched(legal, opening.draw()))?;
        }
        Ok(this)
    }

    /// The moves to play, whatever the agent chooses.
    fn script(&self) -> Option<&[i8]> {
        self.part.run.script.as_ref().map(|script| script.moves(self.index))
    }

    /// Which of the run's agents is to move, if the game still runs.
    fn mover(&self) -> Option<usize> {
        let agent = self.game.state.player as usize ^ usize::from(self.swapped);
        let is_told = self.script().is_some_and(|moves| moves.len() <= self.game.moves().len());
        (!self.game.status.is_over() && !is_told).then_some(agent)
    }

    fn play(&mut self, decision: &Analysis) -> Result<()> {
        let (ply, blank) = (self.game.moves().len(), Analysis::BLANK);
        if ply >= USUAL_PLIES && ply.is_power_of_two() {
            // The labels' vectors double as they grow.
            LONG_GAMES.count(2 * ply * self.part.collector.labels.row_bytes())?;
        }
        self.advance(self.script().map_or(decision.pit, |moves| moves[ply] as u8))?;
        let labels = &self.part.collector.labels;
        labels.push(&mut self.record, if decision.searched { decision } else { &blank });
        Ok(())
    }

    fn advance(&mut self, pit: u8) -> Result<()> {
        self.game.history.reserve(1)?;
        self.game.advance(pit);
        self.draw = self.stream.draw();
        Ok(())
    }

    /// Its plies, moves and labels.
    fn so_far(&self, labels: Games) -> Games {
        let moves: Vec<i8> = self.game.moves().iter().map(|&pit| pit as i8).collect();
        Games { plies: vec![moves.len() as i32], moves, ..labels }
    }

    /// True if that finishes its part.
    fn deliver(mut self, workers: &Workers) -> Result<bool> {
        let mut record = std::mem::take(&mut self.record);
        match self.script() {
            Some(_) => record = self.so_far(record),
            None => record.push_game(&self.game, self.part.run.keep_moves)?,
        }
        workers.deliver(&self.part, self.index, record)
    }
}

/// It fills itself from its part, and then from those that follow.
pub(super) struct Batch<'a> {
    workers: &'a Workers<'a>,
    /// Where its next games come from.
    part: Arc<Part>,
    running: Vec<RunningGame>,
    scratches: [Scratch; 2],
    /// 0 if one agent plays itself, and so decides both seats' turns together.
    last_agent: usize,
    request: Request,
}

impl<'a> Batch<'a> {
    pub fn start(workers: &'a Workers<'a>, part: Arc<Part>, claimed: Range<usize>) -> Result<Self> {
        let start =
            |index| RunningGame::start(&part, index, workers.queue.notes_progress, workers.signal);
        let running = claimed.map(start).collect::<Result<_>>()?;
        let last_agent = usize::from(part.run.agents[0] != part.run.agents[1]);
        let all_moves = part.collector.labels.need_all_moves();
        let request = Request {
            full_search: part.run.script.is_some(),
            all_moves,
            best_play: part.run.best_play,
        };
        Ok(Self { workers, part, running, scratches: Default::default(), last_agent, request })
    }

    pub fn play(mut self, scope: &Scope<'a>) -> Result<()> {
        let ended = self.play_rounds(scope);
        self.note();
        ended
    }

    /// Every other game, so that both halves have some that will soon end.
    fn split(&mut self) -> Self {
        let mut goes = [true, false].into_iter().cycle();
        let running = self.running.extract_if(.., |_| goes.next() == Some(true)).collect();
        Self { part: self.part.clone(), running, scratches: Default::default(), ..*self }
    }

    fn play_rounds(&mut self, scope: &Scope<'a>) -> Result<()> {
        let workers @ Workers { queue, signal, .. } = self.workers;
        let (calls_back, mut noted_at) = (self.part.run.calls_back(), Instant::now());
        let (mut is_new, mut has_room, mut finished_part) = (true, true, true);
        let (started, mut timed_plies, mut is_brief) = (noted_at, 0, false);
        for round in 0.. {
            signal.check()?;
            if round == TIMED_ROUNDS {
                (is_brief, has_room) = (queue.is_brief(timed_plies, started.elapsed()), true);
            }
            if has_room {
                if calls_back && finished_part {
                    // The caller first adds what parts it has to add, so that a batch holds the
                    // same games in every run.
                    signal.on_caller(|| Ok(()))?;
                }
                self.fill(queue.width(&self.part.run, is_brief))?;
                if self.running.is_empty() {
                    break;
                }
                if !calls_back && (std::mem::take(&mut is_new) || self.part.has_unclaimed()) {
                    workers.call_for_help(scope, || None);
                }
            }
            // At the end of a run, one batch would otherwise outlast the others.
            if !calls_back && self.running.len() > 1 && queue.has_idle_core() {
                workers.call_for_help(scope, || Some(self.split()));
            }
            let has_moved = self.running.iter().any(|game| game.mover().is_some());
            self.play_ply(calls_back)?;
            timed_plies += self.running.len() * (self.last_agent + 1);
            (has_room, finished_part) = (false, false);
            for ended in self.running.extract_if(.., |game| game.mover().is_none()) {
                finished_part |= ended.deliver(workers)?;
                has_room = true;
            }
            if queue.notes_progress {
                if has_moved && queue.is_past_deadline() {
                    break;
                } else if noted_at.elapsed() >= BETWEEN_NOTES {
                    noted_at = Instant::now();
                    self.note();
                }
            }
        }
        Ok(())
    }

    fn fill(&mut self, width: usize) -> Result<()> {
        let queue = self.workers.queue;
        while self.running.len() < width {
            if let Some(claimed) = self.part.claim(1) {
                let game = RunningGame::start(
                    &self.part,
                    claimed.start,
                    queue.notes_progress,
                    self.workers.signal,
                )?;
                self.running.push(game);
            } else if let Some(next) = queue.part_after(&self.part) {
                self.part = next;
            } else {
                break;
            }
        }
        Ok(())
    }

    fn play_ply(&mut self, calls_back: bool) -> Result<()> {
        let (run, signal) = (&self.part.run, self.workers.signal);
        let Self { last_agent, request, .. } = *self;
        for (number, scratch) in self.scratches.iter_mut().enumerate().take(last_agent + 1) {
            let moves_now =
                |it: &&mut RunningGame| it.mover().is_some_and(|n| n.min(last_agent) == number);
            let waiting: Vec<_> = self.running.iter_mut().filter(moves_now).collect();
            let turns: Vec<_> = waiting
                .iter()
                .map(|it| Turn { request, ..Turn::of(&it.game, it.key, it.draw) })
                .collect();
            let decisions = match calls_back {
                true => scratch.decide_on_pool(&run.agents[number], &turns, signal)?,
                false => run.agents[number].decide(scratch, &turns, signal)?,
            };
            for (game, decision) in waiting.into_iter().zip(&decisions) {
                game.play(decision)?;
            }
        }
        Ok(())
    }

    fn note(&self) {
        for game in self.running.iter().filter(|_| self.workers.queue.notes_progress) {
            game.part.collector.note(game.index, game.so_far(game.record.clone()));
        }
    }
}
