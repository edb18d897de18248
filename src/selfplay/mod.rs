//! Batches of games, and their arrays.

mod flight;
mod games;
pub(crate) mod positions;
pub(crate) mod stored;

use games::Collector;
pub use games::Games;

use crate::error::allow_interruption;
use crate::lanes::{Deal, Instructions, Job, LONGEST_OPENING};
use crate::parallel::{Signal, map_in_order};
use crate::playout::Playouts;
use crate::rng::GameKey;
use crate::state::State;
use crate::{Agent, Error, Position, Result, Rules, Runner};

/// Large enough that lanes rarely idle, small enough that a part's moves stay in the cache.
const GAMES_PER_PART: usize = 2048;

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
    /// Games `2k` and `2k + 1` share their opening, and the agents swap seats in the second.
    pub(crate) paired: bool,
    /// What to do instead, if the games would not fit in memory.
    pub(crate) way_out: String,
}

impl SelfPlay {
    /// Random games from the usual start, with their moves.
    pub fn new(rules: Rules, seed: u64) -> Self {
        let (agents, starts) = (Default::default(), vec![State::start(&rules)]);
        let (first_id, opening_plies, keep_moves, paired) = (0, 0, true, false);
        let way_out = "clear keep_moves, or play fewer games at a time, moving first_id on".into();
        Self { agents, first_id, opening_plies, keep_moves, rules, seed, starts, paired, way_out }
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
        let labelled = self.keep_moves && self.agents.iter().any(Agent::searches);
        let label_width = if labelled { self.rules.row_len() } else { 0 };
        let mut collector = Collector::new(count, label_width, &self.way_out)?;
        let ended = runner.run(|signal| {
            let sink = |part: Games| collector.append(&part);
            match self.lane_styles() {
                Some(greedy) => self.play_on_lanes(count, greedy, signal, sink),
                None => flight::play(self, count, label_width, signal, sink),
            }
        });
        allow_interruption(ended).map(|()| collector.games)
    }

    fn validate(&self, count: usize) -> Result<()> {
        self.agents.iter().try_for_each(|agent| agent.validate(&self.rules))?;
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
        let opening_fits = greedy == [false; 2] || self.opening_plies <= LONGEST_OPENING;
        (opening_fits && !self.paired).then_some(greedy)
    }

    fn play_on_lanes(
        &self,
        count: usize,
        greedy: [bool; 2],
        signal: &Signal,
        sink: impl FnMut(Games) -> Result<()> + Send,
    ) -> Result<()> {
        let instructions = Instructions::chosen()?;
        let part_len = count.div_ceil(rayon::current_num_threads()).clamp(256, GAMES_PER_PART);
        let opening = self.opening_plies.min(LONGEST_OPENING) as u8;
        let (rules, keep_moves) = (&self.rules, self.keep_moves);
        let play_part = |playouts: &mut Playouts, part: usize| {
            let indices = part * part_len..count.min((part + 1) * part_len);
            let deal = |i| Deal { state: self.start(i), stream: self.key(i).stream(), plies: 0 };
            let deals: &[Deal] = &indices.map(deal).collect::<Vec<_>>();
            let job = Job { rules, deals, greedy, opening, keep_moves, signal };
            let (mut games, mut moves) = (Games::default(), Vec::new());
            playouts.play(instructions, &job, &mut moves, |end, plies| games.push(end, plies))?;
            signal.advance(games.len());
            Ok(Games { moves, ..games })
        };
        map_in_order(count.div_ceil(part_len), signal, play_part, sink)
    }
}
