//! Many games stepped together by a caller who learns from them.

mod log;
mod opponent;
mod output;
mod saved;
mod slot;
pub(crate) mod stateless;

use log::{LOG_BYTES, Log};
pub(crate) use output::{Endings, View};
pub(crate) use saved::Saved;
use slot::Slot;

use crate::game::illegal::check_move;
use crate::game::state::{State, Status};
use crate::notation::Move;
use crate::runtime::Signal;
use crate::runtime::memory::Need;
use crate::runtime::rng::GameKey;
use crate::{Agent, Error, Game, Player, Result, Rules};

/// A game's id holds its environment's index in the low half.
const MOST_GAMES: usize = u32::MAX as usize;
/// The caller's seat is drawn from the random substream of this ply, which no game reaches.
const SEAT_PLY: usize = u32::MAX as usize;

/// All that decides an environment's games, but for the caller's actions.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub rules: Rules,
    pub seed: u64,
    /// `None` has the caller play both sides.
    pub opponent: Option<Agent>,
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

    fn side(&self, key: GameKey) -> Player {
        let drawn =
            || if key.substream(SEAT_PLY).unit() < 0.5 { Player::South } else { Player::North };
        self.seat.unwrap_or_else(drawn)
    }

    fn slot(&self, index: usize, episode: u32) -> Slot {
        let key = self.key(index, episode);
        Slot::new(&self.rules, key, episode, self.side(key))
    }
}

pub(crate) struct VecEnv {
    settings: Settings,
    slots: Vec<Slot>,
    logs: Vec<Log>,
    /// Whether the opponent can take long or fail, so that a call needs the pool and must be undoable.
    searches: bool,
}

impl VecEnv {
    /// Games at their very start. [`Self::open`] must follow.
    pub fn new(settings: Settings, count: usize) -> Result<Self> {
        let searches = settings.check_opponent()?;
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
        let (rules, start) = (settings.rules, State::start(&settings.rules));
        let slots = (0..count).map(|index| settings.slot(index, 0)).collect();
        Ok(Self {
            settings,
            slots,
            logs: (0..count).map(|_| Log::new(&rules, &start)).collect(),
            searches,
        })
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
        let (slot, mut game) =
            (self.slots.get(index).ok_or_else(missing)?, Game::new(*self.rules()));
        self.logs[index].moves().for_each(|pit| game.advance(pit));
        if slot.resigned() {
            game.resign(slot.side)?;
        }
        Ok(game)
    }

    /// Lets the opponent make the first moves of the first games.
    pub fn open(&mut self, signal: &Signal) -> Result<()> {
        self.await_caller((0..self.slots.len()).collect(), signal)
    }

    /// Abandons every game for its environment's next one.
    pub fn reset(&mut self, signal: &Signal) -> Result<()> {
        self.all_or_nothing(|env| env.restart((0..env.slots.len()).collect(), signal))
    }

    /// Plays an action in every game, and the opponent's replies.
    pub fn step(&mut self, actions: &[i64], signal: &Signal) -> Result<Endings> {
        let pits = self.checked(actions)?;
        self.all_or_nothing(|env| {
            let rules = env.settings.rules;
            let (waiting, mut ended) = env.act(&rules, &pits);
            ended.extend(env.reply(0..pits.len(), signal)?);
            let mut endings = Endings::none(&rules, pits.len());
            ended.iter().for_each(|&index| endings.record(&rules, index, &env.slots[index]));
            env.restart(if env.settings.restart_next_step { waiting } else { ended }, signal)?;
            Ok(endings)
        })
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
        self.start_next_games(&indices);
        self.await_caller(indices, signal)
    }

    fn start_next_games(&mut self, indices: &[usize]) {
        for &index in indices {
            self.slots[index] =
                self.settings.slot(index, self.slots[index].episode.wrapping_add(1));
            self.logs[index].restart(&self.settings.rules, &self.slots[index].state);
        }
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
    check_move(rules, state, status, Move::Index(action))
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
                opponent: None,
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
