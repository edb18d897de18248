//! Runs of many games: on the lanes where the agents allow it, and otherwise in batches.

mod batch;
mod collector;
mod job;

use std::ops::Range;

pub(crate) use collector::Begun;
pub(crate) use job::Context;

use crate::agents::Strategy;
use crate::game::history::History;
use crate::game::state::{State, Status};
use crate::games::{GamesRef, Labels};
use crate::runtime::Signal;
use crate::runtime::rng::GameKey;
use crate::simd::Playouts;
use crate::simd::{Instructions, Job, Players, Playout, Seats};
use crate::{Agent, Error, Games, Position, Result, Rules, Runner};

/// Large enough that lanes rarely idle, small enough that the moves stay in the cache.
const GAMES_PER_RANGE: usize = 4096;
const MOST_OPENINGS: usize = 10_000;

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
    /// An opening that would end its game is drawn again, since it says nothing of the agents.
    pub(crate) redraws_openings: bool,
    /// See [`Request::best_play`](crate::agents::Request::best_play).
    pub(crate) best_play: bool,
    /// What is recorded of each move, if an agent searches.
    pub(crate) labels: Labels,
    /// What to do instead, if the games would not fit in memory.
    pub(crate) way_out: String,
    script: Option<Script>,
}

/// Games whose moves a run follows, to give each of them an agent's labels.
#[derive(Clone, Debug)]
struct Script {
    ids: Vec<u64>,
    moves: Vec<i8>,
    offsets: Vec<i64>,
}

impl Script {
    fn moves(&self, game: usize) -> &[i8] {
        &self.moves[self.offsets[game] as usize..self.offsets[game + 1] as usize]
    }
}

impl SelfPlay {
    /// Random games from the usual start, with their moves.
    pub fn new(rules: Rules, seed: u64) -> Self {
        let (agents, starts) = (Default::default(), vec![State::start(&rules)]);
        let (first_id, opening_plies, keep_moves, paired) = (0, 0, true, false);
        let way_out = "clear keep_moves, or play fewer games at a time, moving first_id on".into();
        Self {
            agents,
            first_id,
            opening_plies,
            keep_moves,
            rules,
            seed,
            starts,
            paired,
            redraws_openings: false,
            best_play: false,
            labels: Labels::usual(rules.row_len()),
            way_out,
            script: None,
        }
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
        Ok(self.play_part(count, Context::default(), runner)?.take())
    }

    /// Makes it follow these games, whose moves must be legal. Its own then have only plies, moves
    /// and labels. Each position keeps its history, and has the randomness of self-play.
    pub(crate) fn follow(&mut self, games: &GamesRef) {
        let ids = (0..games.len()).map(|game| games.id(game) as u64).collect();
        self.script =
            Some(Script { ids, moves: games.moves.into(), offsets: games.offsets.into() });
        self.starts.clone_from(&games.starts);
    }

    /// The labels that its games will have.
    pub(crate) fn labels(&self) -> Labels {
        let searches = self.agents.iter().any(|agent| agent.profile().searches);
        let labelled = self.script.is_some() || self.keep_moves && searches;
        if labelled { self.labels.clone() } else { Labels::default() }
    }

    /// The most games that advance together.
    fn batch_size(&self) -> usize {
        let [south, north] = self.agents.each_ref().map(|agent| agent.profile());
        let is_single = south.follows_one_game || north.follows_one_game;
        if is_single { 1 } else { south.batch_size.max(north.batch_size) }
    }

    /// The games that one thread plays at a time, at full speed.
    pub(crate) fn games_per_thread(&self) -> usize {
        if self.lane_styles().is_some() { GAMES_PER_RANGE } else { self.batch_size() }
    }

    pub(crate) fn calls_back(&self) -> bool {
        self.agents.iter().any(|agent| agent.profile().calls_back)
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
        GameKey::new(self.seed, self.id(index))
    }

    fn start(&self, index: usize) -> State {
        self.starts[index.min(self.starts.len() - 1)]
    }

    /// Each agent's chance of a random move, if lanes can play this run.
    pub(crate) fn lane_styles(&self) -> Option<[f64; 2]> {
        let [first, second] = self.agents.each_ref().map(|agent| agent.profile().on_lanes);
        self.script.is_none().then_some([first?, second?])
    }

    fn id(&self, index: usize) -> u64 {
        self.script.as_ref().map_or(self.first_id + index as u64, |script| script.ids[index])
    }

    /// Whether the first agent is North in this game.
    fn is_swapped(&self, index: usize) -> bool {
        self.paired && self.id(index) % 2 == 1
    }

    /// The key whose stream draws a game's opening.
    fn opening_key(&self, index: usize, signal: &Signal) -> Result<GameKey> {
        let mut key = GameKey::new(self.seed, self.id(index) - u64::from(self.is_swapped(index)));
        if !self.redraws_openings || self.opening_plies == 0 {
            return Ok(key);
        }
        let (rules, mut history) = (&self.rules, History::default());
        for _ in 0..MOST_OPENINGS {
            let (mut state, mut stream) = (self.start(index), key.stream());
            while let Status::Ongoing(legal) = history.status(rules, &state) {
                if history.len() == self.opening_plies {
                    return Ok(key);
                }
                signal.check().and_then(|()| history.reserve(1))?;
                history.push(&state);
                state = state.play(rules, legal.pick(stream.draw()));
            }
            history.clear();
            key = key.next();
        }
        Err(Error::Argument(format!(
            "under the rules \"{rules}\" the game ended within each of {MOST_OPENINGS} random \
             openings of {} plies: use fewer opening_plies",
            self.opening_plies
        )))
    }

    fn seats(&self, index: usize, [first, second]: [f64; 2], signal: &Signal) -> Result<Seats> {
        Ok(Seats {
            epsilons: if self.is_swapped(index) { [second, first] } else { [first, second] },
            key: self.key(index),
            opening_key: self.opening_key(index, signal)?,
        })
    }

    /// The games with these indices.
    fn play_on_lanes(
        &self,
        indices: Range<usize>,
        epsilons: [f64; 2],
        player: &mut Playouts,
        signal: &Signal,
    ) -> Result<Games> {
        let instructions = Instructions::chosen()?;
        let opening = self.opening_plies.try_into().unwrap_or(u32::MAX);
        let (rules, keep_moves) = (&self.rules, self.keep_moves);
        let start = |i| Playout { state: self.start(i), stream: self.key(i).stream(), plies: 0 };
        let playouts: &[Playout] = &indices.clone().map(start).collect::<Vec<_>>();
        let seats: Option<Vec<Seats>> =
            (self.paired || self.redraws_openings || epsilons != [1.0; 2])
                .then(|| indices.map(|index| self.seats(index, epsilons, signal)).collect())
                .transpose()?;
        let players = seats.as_deref().map(|seats| Players { opening, seats });
        let job = Job { rules, playouts, players, keep_moves, signal };
        let (mut games, mut moves) = (Games::default(), Vec::new());
        player.play(instructions, &job, &mut moves, |end, plies| games.push(end, plies))?;
        Ok(Games { moves, ..games })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::Properties;
    use crate::{AlphaBeta, Budget, Evaluations, Evaluator, Mcts};

    fn play(rules: Rules, agent: &Agent, count: usize) -> Games {
        let run = SelfPlay { agents: [agent.clone(), agent.clone()], ..SelfPlay::new(rules, 1) };
        run.play(count, &mut Runner::new(Some(2)).unwrap()).unwrap()
    }

    #[test]
    fn rules_that_allow_no_fast_path_give_the_same_games() {
        let search = AlphaBeta::new(Budget { depth: Some(3), ..Budget::default() });
        let agents = [
            Agent::Random,
            Agent::Greedy { epsilon: 0.0 },
            Agent::AlphaBeta(search),
            Agent::Mcts(Mcts::new(8)),
        ];
        for (_, rules) in Rules::presets() {
            let mut slow = rules;
            slow.properties = Properties::NONE;
            for agent in &agents {
                assert_eq!(play(slow, agent, 20).moves, play(rules, agent, 20).moves, "{rules}");
            }
        }
    }

    #[test]
    fn workers_call_their_evaluator_themselves() {
        let judge = |on_worker: bool| {
            move |obs: Vec<i8>, mask: Vec<bool>, pits: usize| {
                assert_eq!(rayon::current_thread_index().is_some(), on_worker);
                let lead = |row: &[i8]| f32::from(row[2 * pits] - row[2 * pits + 1]) / 64.0;
                let value = obs.chunks(2 * pits + 2).map(lead).collect();
                Ok(Evaluations { logits: vec![0.0; mask.len()], value })
            }
        };
        let [called_back, on_workers] =
            [Evaluator::new(judge(false)), Evaluator::on_workers(judge(true))].map(|evaluator| {
                let search = Mcts { evaluator: Some(evaluator), ..Mcts::new(8) };
                play(Rules::default(), &Agent::Mcts(search), 10)
            });
        assert_eq!(called_back, on_workers);
        assert_eq!(on_workers.policy.len(), 6 * on_workers.moves.len());
    }
}
