//! Games in flight: a number of them advance together, so that agents can think in batches.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::{Games, SelfPlay};
use crate::agent::{Analysis, Mind, Turn};
use crate::memory::Need;
use crate::parallel::{InOrder, Signal, on_each_thread};
use crate::rng::{Draw, GameKey, Stream};
use crate::{Agent, Game, Position, Result};

/// Room for most games, with their labels.
const USUAL_PLIES: usize = 256;

struct Flight {
    index: usize,
    game: Game,
    key: GameKey,
    stream: Stream,
    /// This ply's draw from `stream`.
    draw: Draw,
    swapped: bool,
    /// Only its labels are filled until the game ends.
    record: Games,
}

impl Flight {
    /// A game whose opening has been played.
    fn start(run: &SelfPlay, index: usize, label_width: usize) -> Self {
        let (id, key) = (run.first_id + index as u64, run.key(index));
        let swapped = run.paired && id % 2 == 1;
        let game = Game::from_position(Position { rules: run.rules, state: run.start(index) });
        let (mut stream, record) = (key.stream(), Games::default());
        let mut flight = Self { index, game, key, draw: stream.draw(), stream, swapped, record };
        let mut opening = GameKey::new(run.seed, id - u64::from(swapped)).stream();
        while let Ok(legal) = flight.game.standing
            && flight.game.moves().len() < run.opening_plies
        {
            flight.play(&Analysis::unsearched(legal, opening.draw()), label_width);
        }
        flight
    }

    /// Which of the run's agents is to move, if the game still runs.
    fn mover(&self) -> Option<usize> {
        self.game.standing.ok().map(|_| self.game.state.player as usize ^ usize::from(self.swapped))
    }

    fn play(&mut self, decision: &Analysis, label_width: usize) {
        if label_width > 0 {
            let policy = if decision.value.is_nan() { Default::default() } else { decision.policy };
            self.record.policy.extend_from_slice(&policy[..label_width]);
            self.record.value.push(decision.value);
        }
        self.game.advance(decision.pit);
        self.draw = self.stream.draw();
    }
}

/// Plays a run on the current pool, and gives `sink` each game in order.
pub(super) fn play(
    run: &SelfPlay,
    count: usize,
    label_width: usize,
    signal: &Signal,
    sink: impl FnMut(Games) -> Result<()> + Send,
) -> Result<()> {
    // Users' code runs on one thread, and is served best by one large batch.
    let one_batch = run.agents.iter().any(Agent::calls_back);
    let batches = if one_batch { 1 } else { rayon::current_num_threads() };
    let [south, north] = run.agents.each_ref().map(Agent::games_at_once);
    let one_by_one = run.agents.iter().any(Agent::follows_one_game);
    let width = if one_by_one { 1 } else { south.max(north).min(count.div_ceil(batches)) };
    let bytes = (batches * width * Game::bytes(USUAL_PLIES)) as f64;
    Need { what: "the games in progress", bytes, way_out: "use a smaller batch_size" }.try_out()?;
    let last_agent = usize::from(run.agents[0] != run.agents[1]);
    let (next, output) = (AtomicUsize::new(0), Mutex::new((InOrder::new(), sink)));

    let fly = || {
        let (mut flights, mut minds) = (Vec::new(), <[Mind; 2]>::default());
        loop {
            signal.check()?;
            let fresh = (flights.len()..width).map(|_| next.fetch_add(1, Relaxed));
            let fresh = fresh.take_while(|&index| index < count);
            flights.extend(fresh.map(|index| Flight::start(run, index, label_width)));
            if flights.is_empty() {
                return Ok(());
            }
            for (number, mind) in minds.iter_mut().enumerate().take(last_agent + 1) {
                let moves_now =
                    |f: &&mut Flight| f.mover().is_some_and(|n| n.min(last_agent) == number);
                let waiting: Vec<_> = flights.iter_mut().filter(moves_now).collect();
                let turns: Vec<_> =
                    waiting.iter().map(|f| Turn::of(&f.game, f.key, f.draw)).collect();
                let decisions = match one_batch {
                    true => mind.decide_on_pool(&run.agents[number], &turns, signal)?,
                    false => mind.decide(&run.agents[number], &turns, signal)?,
                };
                waiting
                    .into_iter()
                    .zip(&decisions)
                    .for_each(|(f, chosen)| f.play(chosen, label_width));
            }
            for mut landed in flights.extract_if(.., |flight| flight.mover().is_none()) {
                landed.record.push_game(&landed.game, run.keep_moves);
                let (order, sink) = &mut *output.lock().unwrap_or_else(PoisonError::into_inner);
                order.deliver(landed.index, landed.record, sink)?;
                signal.advance(1);
            }
        }
    };
    if one_batch { fly() } else { on_each_thread(signal, fly) }
}
