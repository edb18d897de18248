//! Batches of games, and their arrays.

mod games;
pub(crate) mod positions;
pub(crate) mod stored;

use std::ops::Range;

use games::Collector;
pub use games::Games;

use crate::agent::Turn;
use crate::lanes::{Deal, Instructions, Job, LONGEST_OPENING};
use crate::parallel::{Signal, map_in_order};
use crate::playout::Playouts;
use crate::rng::GameKey;
use crate::state::State;
use crate::{Agent, Error, Game, Position, Result, Rules, Runner};

/// Large enough that lanes rarely idle, small enough that a part's moves stay in the cache.
const GAMES_PER_PART: usize = 4096;

/// The settings of a run. Game `i` depends on these and on `i`, and on nothing else.
///
/// ```
/// use awale::{Runner, SelfPlay};
///
/// let games = SelfPlay::new("awale_ci".parse()?, 0).play(1000, &mut Runner::new(None)?)?;
/// assert_eq!(games.len(), 1000);
/// # Ok::<(), awale::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SelfPlay {
    /// South's agent, then North's.
    pub agents: [Agent; 2],
    /// The id of the first game.
    pub first_id: u64,
    /// How many plies of each game are random.
    pub opening_plies: usize,
    /// Whether [`Games::moves`] is filled.
    pub keep_moves: bool,
    rules: Rules,
    seed: u64,
    /// One for all games, or one each.
    pub(crate) starts: Vec<State>,
}

impl SelfPlay {
    /// Random games from the usual start, with their moves.
    pub fn new(rules: Rules, seed: u64) -> Self {
        let (agents, starts) = (Default::default(), vec![State::start(&rules)]);
        Self { agents, first_id: 0, opening_plies: 0, keep_moves: true, rules, seed, starts }
    }

    /// Starts every game from one position, or each from its own.
    pub fn starting_from(mut self, starts: &[Position]) -> Result<Self> {
        starts.iter().try_for_each(|start| self.rules.require_same(&start.rules, "a start"))?;
        self.starts = starts.iter().map(|start| start.state).collect();
        Ok(self)
    }

    /// Plays `count` games. If the runner's watcher stops the run, the result is the unbroken
    /// run of ids that had finished.
    pub fn play(&self, count: usize, runner: &mut Runner) -> Result<Games> {
        self.validate(count)?;
        let instructions = Instructions::chosen()?;
        let mut collector = Collector::new(count, self.keep_moves)?;
        let part_len = count.div_ceil(runner.threads()).clamp(256, GAMES_PER_PART);
        let ended = runner.run(|signal| {
            let play_part = |playouts: &mut Playouts, part: usize| {
                let indices = part * part_len..count.min((part + 1) * part_len);
                let games = match self.lane_styles() {
                    Some(greedy) => self.play_out(indices, greedy, instructions, playouts, signal),
                    None => self.play_one_by_one(indices, signal),
                };
                games.inspect(|games| signal.advance(games.len()))
            };
            map_in_order(count.div_ceil(part_len), signal, play_part, |part| {
                collector.append(&part)
            })
        });
        match ended {
            Ok(()) | Err(Error::Interrupted) => Ok(collector.games),
            Err(error) => Err(error),
        }
    }

    fn validate(&self, count: usize) -> Result<()> {
        self.agents.iter().try_for_each(Agent::validate)?;
        if ![1, count].contains(&self.starts.len()) {
            return Err(Error::Argument(format!(
                "start must be one position, or one per game: {} were given for {count} games",
                self.starts.len()
            )));
        }
        if u128::from(self.first_id) + count as u128 > 1 << 63 {
            let first = self.first_id;
            return Err(Error::Argument(format!(
                "game ids must be below 2**63, and {count} games from first_id={first} are not"
            )));
        }
        Ok(())
    }

    fn key(&self, index: usize) -> GameKey {
        GameKey::new(self.seed, self.first_id + index as u64)
    }

    fn start(&self, index: usize) -> State {
        self.starts[index.min(self.starts.len() - 1)]
    }

    /// Which seats are greedy, if lanes can play this run.
    fn lane_styles(&self) -> Option<[bool; 2]> {
        let greedy = [self.agents[0].lane_style()?, self.agents[1].lane_style()?];
        (greedy == [false; 2] || self.opening_plies <= LONGEST_OPENING).then_some(greedy)
    }

    fn play_out(
        &self,
        indices: Range<usize>,
        greedy: [bool; 2],
        instructions: Option<Instructions>,
        playouts: &mut Playouts,
        signal: &Signal,
    ) -> Result<Games> {
        let deal = |i| Deal { state: self.start(i), stream: self.key(i).stream(), plies: 0 };
        let deals: &[Deal] = &indices.map(deal).collect::<Vec<_>>();
        let opening = self.opening_plies.min(LONGEST_OPENING) as u8;
        let job =
            Job { rules: &self.rules, deals, greedy, opening, keep_moves: self.keep_moves, signal };
        let (mut games, mut moves) = (Games::default(), Vec::new());
        playouts
            .play(instructions, &job, &mut moves, |outcome, plies| games.push(outcome, plies))?;
        Ok(Games { moves, ..games })
    }

    fn play_one_by_one(&self, indices: Range<usize>, signal: &Signal) -> Result<Games> {
        let mut games = Games::default();
        for index in indices {
            let (key, mut stream) = (self.key(index), self.key(index).stream());
            let mut game =
                Game::from_position(Position { rules: self.rules, state: self.start(index) });
            while let Ok(legal) = game.standing {
                signal.check()?;
                let turn = Turn { game: &game, key, draw: stream.draw() };
                game.advance(match game.moves().len() < self.opening_plies {
                    true => legal.pick(turn.draw),
                    false => self.agents[game.state.player as usize].decide(&turn),
                });
            }
            games.push_game(&game, self.keep_moves);
        }
        Ok(games)
    }
}
