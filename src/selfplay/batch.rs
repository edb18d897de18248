//! Games that advance together, a ply at a time, so that agents can decide them in batches.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::SelfPlay;
use crate::agents::{Analysis, Request, Scratch, Strategy, Turn};
use crate::game::state::Status;
use crate::games::{GamesRef, Labels};
use crate::runtime::memory::{LONG_GAMES, Need};
use crate::runtime::rng::{Draw, GameKey, Stream};
use crate::runtime::{InOrder, Signal, on_each_thread};
use crate::{Game, Games, Position, Result};

/// A length that covers most games with their labels, for estimating memory.
const USUAL_PLIES: usize = 256;

struct RunningGame<'a> {
    /// The moves to play, whatever the agent chooses.
    script: Option<&'a [i8]>,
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

impl<'a> RunningGame<'a> {
    /// A game whose opening has been played.
    fn start(
        run: &SelfPlay,
        stored: Option<&GamesRef<'a>>,
        index: usize,
        labels: &Labels,
    ) -> Result<Self> {
        let id = stored.map_or(run.first_id + index as u64, |games| games.id(index) as u64);
        let (key, script) = (GameKey::new(run.seed, id), stored.map(|games| games.moves(index)));
        let swapped = run.paired && id % 2 == 1;
        let game = Game::from_position(Position { rules: run.rules, state: run.start(index) });
        let (mut stream, record) = (key.stream(), Games::default());
        let mut this =
            Self { script, index, game, key, draw: stream.draw(), stream, swapped, record };
        let mut opening = GameKey::new(run.seed, id - u64::from(swapped)).stream();
        while let Status::Ongoing(legal) = this.game.status
            && this.game.moves().len() < run.opening_plies
        {
            this.play(&Analysis::unsearched(legal, opening.draw()), labels)?;
        }
        Ok(this)
    }

    /// Which of the run's agents is to move, if the game still runs.
    fn mover(&self) -> Option<usize> {
        let agent = self.game.state.player as usize ^ usize::from(self.swapped);
        let is_told = self.script.is_some_and(|moves| moves.len() == self.game.moves().len());
        (!self.game.status.is_over() && !is_told).then_some(agent)
    }

    fn play(&mut self, decision: &Analysis, labels: &Labels) -> Result<()> {
        let (ply, blank) = (self.game.moves().len(), Analysis::BLANK);
        self.game.history.reserve(1)?;
        if ply >= USUAL_PLIES && ply.is_power_of_two() {
            // The labels' vectors double as they grow.
            LONG_GAMES.count(2 * ply * labels.row_bytes())?;
        }
        labels.push(&mut self.record, if decision.searched { decision } else { &blank });
        self.game.advance(self.script.map_or(decision.pit, |moves| moves[ply] as u8));
        self.draw = self.stream.draw();
        Ok(())
    }
}

/// Plays a run on the current pool, and gives `sink` each game in order. Given `stored` games,
/// whose moves must be legal, it follows their moves, and gives only the labels.
pub(super) fn play(
    run: &SelfPlay,
    stored: Option<&GamesRef>,
    count: usize,
    labels: &Labels,
    signal: &Signal,
    sink: impl FnMut(Games) -> Result<()> + Send,
) -> Result<()> {
    let [south, north] = run.agents.each_ref().map(|agent| agent.profile());
    // Users' code runs on one thread, and is served best by one large batch.
    let one_batch = south.calls_back || north.calls_back;
    let batches = if one_batch { 1 } else { rayon::current_num_threads() };
    let width = match south.follows_one_game || north.follows_one_game {
        true => 1,
        false => south.batch_size.max(north.batch_size).min(count.div_ceil(batches)),
    };
    let bytes = (batches * width * Game::bytes(USUAL_PLIES)) as f64;
    Need { what: "the games in progress", bytes, way_out: "use a smaller batch_size" }.check()?;
    // An agent that plays itself decides both seats' turns in one batch.
    let last_agent = usize::from(run.agents[0] != run.agents[1]);
    let request = Request { full_search: stored.is_some(), all_moves: labels.need_all_moves() };
    let (next, output) = (AtomicUsize::new(0), Mutex::new((InOrder::new(), sink)));
    let play_batches = || {
        let (mut running, mut scratches) = (Vec::new(), <[Scratch; 2]>::default());
        loop {
            signal.check()?;
            let fresh = (running.len()..width).map(|_| next.fetch_add(1, Relaxed));
            for index in fresh.take_while(|&index| index < count) {
                running.push(RunningGame::start(run, stored, index, labels)?);
            }
            if running.is_empty() {
                return Ok(());
            }
            for (number, scratch) in scratches.iter_mut().enumerate().take(last_agent + 1) {
                let moves_now =
                    |it: &&mut RunningGame| it.mover().is_some_and(|n| n.min(last_agent) == number);
                let waiting: Vec<_> = running.iter_mut().filter(moves_now).collect();
                let turns: Vec<_> = waiting
                    .iter()
                    .map(|it| Turn { request, ..Turn::of(&it.game, it.key, it.draw) })
                    .collect();
                let decisions = match one_batch {
                    true => scratch.decide_on_pool(&run.agents[number], &turns, signal)?,
                    false => run.agents[number].decide(scratch, &turns, signal)?,
                };
                for (game, decision) in waiting.into_iter().zip(&decisions) {
                    game.play(decision, labels)?;
                }
            }
            for mut ended in running.extract_if(.., |game| game.mover().is_none()) {
                if stored.is_none() {
                    ended.record.push_game(&ended.game, run.keep_moves)?;
                }
                let (order, sink) = &mut *output.lock().unwrap_or_else(PoisonError::into_inner);
                order.deliver(ended.index, ended.record, sink)?;
                signal.advance(1);
            }
        }
    };
    if one_batch { play_batches() } else { on_each_thread(signal, play_batches) }
}
