//! The opponent's moves, until it is the caller's turn in every game.

use super::{Settings, VecEnv};
use crate::agents::{Agent, Strategy, Turn, decide_all};
use crate::game::state::Status;
use crate::runtime::Signal;
use crate::simd::greediest;
use crate::{Error, Game, Player, Position, Result};

/// An opponent that ends this many games in a row before the caller's first turn always will.
const MOST_SKIPPED_GAMES: usize = 256;

/// With extra moves and relays, a first turn has more lines than could ever be followed.
const MOST_FIRST_TURN_PLIES: usize = 256;

/// Over every way to play the first mover's turn: whether it can end the game, and whether it must.
/// Once `plies_left` have been tried, the rest is taken to allow either.
fn first_turn_ends(game: &Game, mover: Player, plies_left: &mut usize) -> (bool, bool) {
    if game.status.is_over() || game.state.player != mover {
        return (game.status.is_over(), game.status.is_over());
    }
    game.legal_moves().fold((false, true), |(any, all), pit| {
        let Some(left) = plies_left.checked_sub(1) else { return (true, false) };
        *plies_left = left;
        let mut next = game.clone();
        next.advance(pit);
        let (can, must) = first_turn_ends(&next, mover, plies_left);
        (any || can, all && must)
    })
}

impl Settings {
    /// Refuses settings that never give the caller a move. Says whether a reply can be slow or fail.
    pub(super) fn check_opponent(&self) -> Result<bool> {
        self.opponents.iter().try_for_each(|agent| agent.validate(&self.rules))?;
        let (mut can_fail, mut must_fail) = (false, true);
        for &state in &self.starts {
            let start = Game::from_position(Position { rules: self.rules, state });
            if let Status::Over(reason) = start.status {
                return Err(Error::Rules(format!(
                    "under the rules \"{}\" the game is over before it starts ({reason}), at {}",
                    self.rules,
                    start.position()
                )));
            }
            let may_wait = !self.opponents.is_empty() && self.seat != Some(state.player);
            let (can_end, must_end) = if may_wait && (must_fail || !can_fail) {
                first_turn_ends(&start, state.player, &mut { MOST_FIRST_TURN_PLIES })
            } else {
                (false, false)
            };
            (can_fail, must_fail) =
                (can_fail || can_end, must_fail && must_end && self.seat.is_some());
        }
        if must_fail {
            return Err(self.caller_never_moves());
        }
        Ok(can_fail || self.opponents.iter().any(|agent| is_always_greedy(agent).is_none()))
    }

    fn caller_never_moves(&self) -> Error {
        let cause = match (self.opening_plies, self.seat) {
            (1.., _) => "the games end before your first move: use fewer opening_plies",
            (_, Some(Player::South)) => {
                "the opponent ends the game before South's first move: use seat=1"
            }
            _ => "the opponent ends the game before North's first move: use seat=0",
        };
        Error::Rules(format!("under the rules \"{}\" {cause}", self.rules))
    }
}

impl VecEnv {
    /// Brings new games to the caller's first turn. One that ends sooner is replaced.
    pub(super) fn await_caller(&mut self, mut indices: Vec<usize>, signal: &Signal) -> Result<()> {
        for _ in 0..MOST_SKIPPED_GAMES {
            self.reply(indices.iter().copied(), signal)?;
            indices.retain(|&index| self.slots[index].status.is_over());
            if indices.is_empty() {
                return Ok(());
            }
            self.start_next_games(&indices, signal)?;
        }
        Err(self.settings.caller_never_moves())
    }

    /// Plays the opponent's turn, of one ply or several, in those of these games that await it.
    /// Returns the games that it ended.
    pub(super) fn reply(
        &mut self,
        indices: impl Iterator<Item = usize>,
        signal: &Signal,
    ) -> Result<Vec<usize>> {
        if self.settings.opponents.len() == 1 {
            return self.reply_by(0, indices, signal);
        }
        let mut games = vec![Vec::new(); self.settings.opponents.len()];
        if self.settings.pool > 0 {
            indices.for_each(|index| games[usize::from(self.slots[index].opponent)].push(index));
        }
        let each = games
            .into_iter()
            .enumerate()
            .map(|(opponent, games)| self.reply_by(opponent, games.into_iter(), signal));
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    }

    fn reply_by(
        &mut self,
        opponent: usize,
        indices: impl Iterator<Item = usize>,
        signal: &Signal,
    ) -> Result<Vec<usize>> {
        match is_always_greedy(&self.settings.opponents[opponent]) {
            Some(greedy) => Ok(self.reply_at_once(indices, greedy)),
            None => self.reply_together(opponent, indices.collect(), signal),
        }
    }

    #[inline(never)]
    fn reply_at_once(&mut self, indices: impl Iterator<Item = usize>, greedy: bool) -> Vec<usize> {
        let (rules, mut ended) = (&{ self.settings.rules }, Vec::new());
        for index in indices {
            let (slot, log) = (&mut self.slots[index], &mut self.logs[index]);
            while let (Status::Ongoing(legal), true) = (slot.status, slot.awaits_opponent()) {
                let best = if greedy { greediest(rules, &slot.state, legal) } else { legal };
                let pit = best.pick(slot.stream.draw());
                slot.play(rules, log, pit);
                if slot.status.is_over() {
                    ended.push(index);
                }
            }
        }
        ended
    }

    fn reply_together(
        &mut self,
        opponent: usize,
        mut indices: Vec<usize>,
        signal: &Signal,
    ) -> Result<Vec<usize>> {
        let Self { settings, slots, logs, .. } = self;
        let (agent, rules) = (&settings.opponents[opponent], &settings.rules);
        let mut ended = Vec::new();
        loop {
            indices.retain(|&index| slots[index].awaits_opponent());
            if indices.is_empty() {
                return Ok(ended);
            }
            indices.sort_unstable();
            let awaiting = slots.iter_mut().zip(logs.iter_mut()).enumerate();
            let turns: Vec<Turn> = awaiting
                .filter(|(index, _)| indices.binary_search(index).is_ok())
                .map(|(index, (slot, log))| {
                    Turn::of(log.game(rules), settings.key(index, slot.episode), slot.stream.draw())
                })
                .collect();
            for (&index, decision) in indices.iter().zip(decide_all(agent, &turns, signal)?) {
                slots[index].play(rules, &mut logs[index], decision.pit);
                if slots[index].status.is_over() {
                    ended.push(index);
                }
            }
        }
    }
}

/// `None` unless the agent is always greedy or always random, and so needs no more than a draw.
fn is_always_greedy(agent: &Agent) -> Option<bool> {
    agent.profile().on_lanes.filter(|epsilon| epsilon.fract() == 0.0).map(|epsilon| epsilon == 0.0)
}
