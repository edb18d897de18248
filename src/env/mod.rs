//! Many games stepped together by a caller who learns from them.

mod log;
mod opponent;
mod output;
mod saved;
mod slot;
pub(crate) mod stateless;

use log::{LOG_BYTES, LONGEST_SCAN, Log};
pub(crate) use output::{Endings, View};
pub(crate) use saved::Saved;
use slot::Slot;

use crate::game::illegal::check_move;
use crate::game::state::{State, Status};
use crate::runtime::Signal;
use crate::runtime::memory::{LONG_GAMES, Need};
use crate::runtime::rng::{Draw, GameKey, Substream};
use crate::{Agent, Error, Game, Player, Result, Rules};

/// A game's id holds its environment's index in the low half.
const MOST_GAMES: usize = u32::MAX as usize;
/// A game's seat, start, opponent and opening are drawn from the random substream of this ply,
/// which no game reaches.
const SETUP_PLY: usize = u32::MAX as usize;
/// Memory is checked ahead, for so many steps at a time: a step cannot be refused halfway.
const STEPS_PER_CHECK: usize = 16;

/// All that decides an environment's games, but for the caller's actions.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub rules: Rules,
    pub seed: u64,
    /// One is drawn for each game.
    pub starts: Vec<State>,
    /// How many plies after the start are random.
    pub opening_plies: usize,
    /// Without any, the caller plays both sides.
    pub opponents: Vec<Agent>,
    /// New games draw from this many of the first opponents. The rest only finish their games.
    pub pool: usize,
    /// The caller's seat against an opponent. `None` draws one for each game.
    pub seat: Option<Player>,
    /// An illegal action resigns its game instead of failing the step.
    pub illegal_loses: bool,
    /// A finished game stays for one more step, whose action is ignored.
    pub restart_next_step: bool,
}

impl Settings {
    fn key(&self, index: usize, episode: u32) -> GameKey {
        GameKey::new(self.seed, u64::from(episode) << 32 | index as u64)
    }

    /// A game at its start, and the randomness of its opening.
    #[inline]
    fn slot(&self, index: usize, episode: u32) -> (Slot, Substream) {
        let key = self.key(index, episode);
        let mut random = key.substream(SETUP_PLY);
        let mut below = |count: usize| (random.unit() * count as f64) as usize;
        let side = self.seat.unwrap_or([Player::South, Player::North][below(2)]);
        let (start, opponent) = (self.starts[below(self.starts.len())], below(self.pool) as u16);
        (Slot::new(&self.rules, start, key, episode, side, opponent), random)
    }
}

pub(crate) struct VecEnv {
    settings: Settings,
    slots: Vec<Slot>,
    logs: Vec<Log>,
    /// Whether the opponent or an opening can take long or fail, so that a call needs the pool and
    /// must be undoable.
    searches: bool,
    /// The steps for which there is known to be memory.
    steps_with_room: usize,
}

impl VecEnv {
    /// Games at their very start. [`Self::open`] must follow.
    pub fn new(settings: Settings, count: usize) -> Result<Self> {
        let searches = settings.check_opponent()? || settings.opening_plies > LONGEST_SCAN;
        if !(1..=MOST_GAMES).contains(&count) {
            return Err(Error::Argument(format!("n must be from 1 to {MOST_GAMES}, not {count}")));
        }
        let need = Need {
            what: &format!("{count} environments"),
            bytes: count as f64
                * (size_of::<Slot>() + LOG_BYTES * if searches { 16 } else { 2 }) as f64,
            way_out: "use fewer",
        };
        need.check()?;
        let slots: Vec<Slot> = (0..count).map(|index| settings.slot(index, 0).0).collect();
        let logs = slots.iter().map(|slot| Log::new(&settings.rules, &slot.state)).collect();
        Ok(Self { settings, slots, logs, searches, steps_with_room: 0 })
    }

    pub fn rules(&self) -> &Rules {
        &self.settings.rules
    }

    /// Whether the calls that take a signal must run inside `Runner::run`.
    pub fn searches(&self) -> bool {
        self.searches
    }

    pub fn view(&self) -> View {
        View::of(self.rules(), &self.slots)
    }

    pub fn game(&self, index: usize) -> Result<Game> {
        let missing = || Error::Argument(format!("there is no environment {index}"));
        let slot = self.slots.get(index).ok_or_else(missing)?;
        LONG_GAMES.count(Game::bytes(self.logs[index].len()))?;
        let mut game = self.logs[index].first_game(self.rules());
        self.logs[index].moves().for_each(|pit| game.advance(pit));
        if slot.resigned() {
            game.resign(slot.side)?;
        }
        Ok(game)
    }

    /// Brings the first games to the caller's turn.
    pub fn open(&mut self, signal: &Signal) -> Result<()> {
        (0..self.slots.len()).try_for_each(|index| self.start_game(index, 0, signal))?;
        self.await_caller((0..self.slots.len()).collect(), signal)
    }

    /// Abandons every game for its environment's next one.
    pub fn reset(&mut self, signal: &Signal) -> Result<()> {
        self.all_or_nothing(|env| env.restart((0..env.slots.len()).collect(), signal))
    }

    /// Plays an action in every game, and the opponent's replies.
    pub fn step(&mut self, actions: &[i64], signal: &Signal) -> Result<Endings> {
        let pits = self.checked(actions)?;
        self.check_room()?;
        self.all_or_nothing(|env| {
            let rules = env.settings.rules;
            let (waiting, mut ended) = env.act(&rules, &pits);
            ended.extend(env.reply(0..pits.len(), signal)?);
            let mut endings = Endings::none(&rules, pits.len());
            if env.settings.opponents.len() == 1 {
                endings.opponent.fill(0);
            } else if env.settings.pool > 0 {
                let in_pool = |slot: &Slot| usize::from(slot.opponent) < env.settings.pool;
                let each = env
                    .slots
                    .iter()
                    .map(|slot| if in_pool(slot) { slot.opponent as i16 } else { -1 });
                endings.opponent = each.collect();
            }
            ended.iter().for_each(|&index| endings.record(&rules, index, &env.slots[index]));
            env.restart(if env.settings.restart_next_step { waiting } else { ended }, signal)?;
            Ok(endings)
        })
    }

    /// Refuses a step if games that run long may soon outgrow the memory.
    fn check_room(&mut self) -> Result<()> {
        if self.steps_with_room == 0 {
            // Your ply and the opponent's, who may move several times.
            let plies = STEPS_PER_CHECK * if self.settings.opponents.is_empty() { 1 } else { 4 };
            let games = self.slots.iter().zip(&self.logs);
            let growth =
                games.map(|(slot, log)| log.growth(self.rules(), slot.quiet, plies, self.searches));
            LONG_GAMES.count(growth.sum())?;
            self.steps_with_room = STEPS_PER_CHECK;
        }
        self.steps_with_room -= 1;
        Ok(())
    }

    /// The actions as pits, once it is certain that every game can take its own.
    fn checked(&self, actions: &[i64]) -> Result<Vec<u8>> {
        let (rules, count) = (self.rules(), self.slots.len());
        if actions.len() != count {
            let message = format!("{count} environments cannot take {} actions", actions.len());
            return Err(Error::Argument(message));
        }
        let pits: Vec<u8> = actions.iter().map(|&action| (action as u64).min(8) as u8).collect();
        let forgiven = if self.settings.illegal_loses { (1 << rules.pits) - 1 } else { 0u16 };
        let allowed = |slot: &Slot| {
            if slot.status.is_over() {
                u16::MAX
            } else {
                u16::from(slot.status.legal().0) | forgiven
            }
        };
        let refused =
            self.slots.iter().zip(&pits).position(|(slot, pit)| allowed(slot) >> pit & 1 == 0);
        if let Some(index) = refused {
            let Slot { state, status, .. } = &self.slots[index];
            checked_action(rules, state, *status, actions[index], || {
                format!("environment {index}")
            })?;
        }
        Ok(pits)
    }

    /// Plays the caller's pits. Returns the games that were over already, and those that now are.
    #[inline(never)]
    fn act(&mut self, rules: &Rules, pits: &[u8]) -> (Vec<usize>, Vec<usize>) {
        let (mut waiting, mut ended) = (Vec::new(), Vec::with_capacity(pits.len() / 16));
        let games = self.slots.iter_mut().zip(&mut self.logs);
        for (index, ((slot, log), &pit)) in games.zip(pits).enumerate() {
            let Status::Ongoing(legal) = slot.status else {
                waiting.push(index);
                continue;
            };
            slot.side = slot.state.player;
            if legal.contains(pit) {
                slot.play(rules, log, pit)
            } else {
                slot.resign()
            }
            if slot.status.is_over() {
                ended.push(index);
            }
        }
        (waiting, ended)
    }

    fn restart(&mut self, indices: Vec<usize>, signal: &Signal) -> Result<()> {
        self.start_next_games(&indices, signal)?;
        self.await_caller(indices, signal)
    }

    fn start_next_games(&mut self, indices: &[usize], signal: &Signal) -> Result<()> {
        indices.iter().try_for_each(|&index| {
            self.start_game(index, self.slots[index].episode.wrapping_add(1), signal)
        })
    }

    #[inline]
    fn start_game(&mut self, index: usize, episode: u32, signal: &Signal) -> Result<()> {
        let (Settings { rules, opening_plies, .. }, log) = (&self.settings, &mut self.logs[index]);
        let (mut slot, mut random) = self.settings.slot(index, episode);
        log.restart(rules, &slot.state);
        while log.len() < *opening_plies
            && let Status::Ongoing(legal) = slot.status
        {
            if log.len() >= LONGEST_SCAN {
                signal.check()?;
                LONG_GAMES.count(log.growth(rules, slot.quiet, 1, false))?;
            }
            slot.play(rules, log, legal.pick(Draw(random.bits() as u16)));
        }
        self.slots[index] = slot;
        Ok(())
    }

    fn all_or_nothing<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self
            .searches
            .then(|| (self.slots.clone(), self.logs.iter().map(Log::snapshot).collect()));
        let result = change(self);
        if let (Err(_), Some(before)) = (&result, before) {
            (self.slots, self.logs) = before;
        }
        result
    }
}

/// The action as a legal pit, or an error that says which game of a batch refused it.
#[inline]
fn checked_action(
    rules: &Rules,
    state: &State,
    status: Status,
    action: i64,
    place: impl FnOnce() -> String,
) -> Result<u8> {
    check_move(rules, state, status, action)
        .map_err(|cause| Error::IllegalMove(format!("{}, action {action}: {cause}", place())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::Properties;

    /// Steps an environment beside a plain `Game` for each of its slots.
    #[test]
    fn it_ends_games_when_a_game_does_with_or_without_fast_paths() -> Result<()> {
        let fast: Rules = "abapa pits=3 seeds_per_pit=2 stop_at_majority=false".parse()?;
        let mut slow = fast;
        slow.properties = Properties::NONE;
        for rules in [fast, slow] {
            let settings = Settings {
                rules,
                seed: 0,
                starts: vec![State::start(&rules)],
                opening_plies: 0,
                opponents: vec![],
                pool: 0,
                seat: None,
                illegal_loses: false,
                restart_next_step: false,
            };
            let (mut env, mut games) = (VecEnv::new(settings, 8)?, vec![Game::new(fast); 8]);
            let (mut stream, mut repetitions) = (GameKey::new(0, 0).stream(), 0);
            for _ in 0..500 {
                let pick = |game: &Game| i64::from(game.status.legal().pick(stream.draw()));
                let actions: Vec<i64> = games.iter().map(pick).collect();
                let endings = env.step(&actions, &Signal::default())?;
                for (index, game) in games.iter_mut().enumerate() {
                    game.advance(actions[index] as u8);
                    let ending = game.status.ending();
                    assert_eq!(endings.reason[index], ending.map_or(-1, |reason| reason as i8));
                    repetitions += usize::from(ending == Some(crate::Reason::Repetition));
                    if ending.is_some() {
                        *game = Game::new(fast);
                    }
                }
            }
            assert!(repetitions > 0);
        }
        Ok(())
    }
}
