//! Games that advance together, a ply at a time, so that agents can decide them in batches.

use std::time::Instant;

use super::SelfPlay;
use super::job::{Job, USUAL_PLIES};
use crate::agents::{Analysis, Request, Scratch, Strategy, Turn};
use crate::game::state::Status;
use crate::games::Labels;
use crate::runtime::Signal;
use crate::runtime::memory::LONG_GAMES;
use crate::runtime::rng::{Draw, GameKey, Stream};
use crate::{Game, Games, Position, Result};

/// A batch judges from its first rounds of moves how long the run will take.
const TIMED_ROUNDS: usize = 4;

struct RunningGame<'a> {
    run: &'a SelfPlay,
    index: usize,
    game: Game,
    key: GameKey,
    stream: Stream,
    /// This ply's draw from `stream`.
    draw: Draw,
    /// The run's first agent is North.
    swapped: bool,
    labels: Labels,
    /// Only its labels are filled until the game ends.
    record: Games,
}

impl<'a> RunningGame<'a> {
    /// A game whose opening has been played, or that goes on from the moves and labels in `begun`.
    fn start(
        run: &'a SelfPlay,
        index: usize,
        begun: Option<Games>,
        signal: &Signal,
    ) -> Result<Self> {
        let (key, swapped) = (run.key(index), run.is_swapped(index));
        let game = Game::from_position(Position { rules: run.rules, state: run.start(index) });
        let (mut stream, record, labels) = (key.stream(), Games::default(), run.labels());
        let mut this =
            Self { run, index, game, key, draw: stream.draw(), stream, swapped, labels, record };
        let follows = |begun: &Games| this.script().is_none_or(|it| it.starts_with(&begun.moves));
        if let Some(mut begun) = begun.filter(follows) {
            for pit in std::mem::take(&mut begun.moves) {
                if !(pit >= 0 && this.game.status.legal().contains(pit as u8)) {
                    return Self::start(run, index, None, signal);
                }
                this.advance(pit as u8)?;
            }
            this.record = Games { plies: Vec::new(), ..begun };
        }
        let mut opening = run.opening_key(index, signal)?.stream();
        // The opening is played in one go, so a game that was begun is past it.
        while let Status::Ongoing(legal) = this.game.status
            && this.game.moves().len() < run.opening_plies
        {
            this.play(&Analysis::unsearched(legal, opening.draw()))?;
        }
        Ok(this)
    }

    /// The moves to play, whatever the agent chooses.
    fn script(&self) -> Option<&[i8]> {
        self.run.script.as_ref().map(|script| script.moves(self.index))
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
            LONG_GAMES.count(2 * ply * self.labels.row_bytes())?;
        }
        self.advance(self.script().map_or(decision.pit, |moves| moves[ply] as u8))?;
        self.labels.push(&mut self.record, if decision.searched { decision } else { &blank });
        Ok(())
    }

    fn advance(&mut self, pit: u8) -> Result<()> {
        self.game.history.reserve(1)?;
        self.game.advance(pit);
        self.draw = self.stream.draw();
        Ok(())
    }

    /// Its plies, moves and labels.
    fn so_far(self) -> Games {
        let moves: Vec<i8> = self.game.moves().iter().map(|&pit| pit as i8).collect();
        Games { plies: vec![moves.len() as i32], moves, ..self.record }
    }

    fn finished(mut self) -> Result<Games> {
        if self.script().is_some() {
            return Ok(self.so_far());
        }
        self.record.push_game(&self.game, self.run.keep_moves)?;
        Ok(self.record)
    }
}

/// One thread's games. It fills itself with more as they end.
pub(super) struct Batch<'a> {
    job: &'a Job<'a>,
    signal: &'a Signal,
    running: Vec<RunningGame<'a>>,
    scratches: [Scratch; 2],
    /// 0 if one agent plays itself, and so decides both seats' turns together.
    last_agent: usize,
    request: Request,
}

impl<'a> Batch<'a> {
    pub fn new(job: &'a Job<'a>, signal: &'a Signal) -> Self {
        let (run, all_moves) = (job.run, job.collector.labels.need_all_moves());
        let last_agent = usize::from(run.agents[0] != run.agents[1]);
        let request =
            Request { full_search: run.script.is_some(), all_moves, best_play: run.best_play };
        Self {
            job,
            signal,
            running: Vec::new(),
            scratches: Default::default(),
            last_agent,
            request,
        }
    }

    /// Plays until there is no game to claim, or no time.
    pub fn play(mut self) -> Result<()> {
        let ended = self.play_rounds();
        for game in self.running.into_iter().filter(|_| self.job.keeps_unfinished()) {
            self.job.collector.keep_begun(game.index, game.so_far());
        }
        ended
    }

    fn play_rounds(&mut self) -> Result<()> {
        let (job, calls_back) = (self.job, self.job.run.calls_back());
        let (started, mut timed_plies, mut is_brief, mut has_room) =
            (Instant::now(), 0, false, true);
        for round in 0.. {
            self.signal.check()?;
            if round == TIMED_ROUNDS {
                (is_brief, has_room) = (job.is_brief(timed_plies, started.elapsed()), true);
            }
            if std::mem::take(&mut has_room) {
                self.fill(job.width(is_brief))?;
            }
            if self.running.is_empty() {
                break;
            }
            self.play_ply(calls_back)?;
            timed_plies += self.running.len() * (self.last_agent + 1);
            for ended in self.running.extract_if(.., |game| game.mover().is_none()) {
                job.deliver(ended.index, ended.finished()?, self.signal)?;
                has_room = true;
            }
            if job.should_pause() {
                break;
            }
        }
        Ok(())
    }

    fn fill(&mut self, width: usize) -> Result<()> {
        let Self { job, signal, .. } = *self;
        while self.running.len() < width
            && let Some(index) = job.claim(1).map(|range| range.start)
        {
            let game = RunningGame::start(job.run, index, job.collector.begun(index), signal)?;
            match game.mover() {
                Some(_) => self.running.push(game),
                None => job.deliver(index, game.finished()?, signal).and(signal.check())?,
            }
        }
        Ok(())
    }

    fn play_ply(&mut self, calls_back: bool) -> Result<()> {
        let (run, signal) = (self.job.run, self.signal);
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
}
