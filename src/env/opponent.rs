//! The opponent's moves, until it is the caller's turn in every game.

use super::{Settings, VecEnv};
use crate::agents::{Choice, Strategy, Turn, decide_all};
use crate::game::state::Status;
use crate::runtime::Signal;
use crate::simd::greediest;
use crate::{Error, Game, Player, Result};

/// An opponent that ends this many games in a row before the caller's first turn always will.
const MOST_SKIPPED_GAMES: usize = 256;

/// Over every way to play South's first turn: whether it can end the game, and whether it must.
fn first_turn_ends(game: &Game) -> (bool, bool) {
    if game.status.is_over() || game.state.player == Player::North {
        return (game.status.is_over(), game.status.is_over());
    }
    game.legal_moves().fold((false, true), |(any, all), pit| {
        let mut next = game.clone();
        next.advance(pit);
        let (can, must) = first_turn_ends(&next);
        (any || can, all && must)
    })
}

impl Settings {
    /// Refuses settings that never give the caller a move. Says whether a reply can be slow or fail.
    pub(super) fn check_opponent(&self) -> Result<bool> {
        let start = Game::new(self.rules);
        if let Status::Over(reason) = start.status {
            return Err(Error::Rules(format!(
                "under the rules \"{}\" the game is over before it starts ({reason})",
                self.rules
            )));
        }
        let Some(agent) = &self.opponent else { return Ok(false) };
        agent.validate(&self.rules)?;
        let (can_end, must_end) = first_turn_ends(&start);
        if must_end && self.seat == Some(Player::North) {
            return Err(self.north_never_moves());
        }
        Ok(agent.profile().on_lanes.is_none() || can_end && self.seat != Some(Player::South))
    }

    fn north_never_moves(&self) -> Error {
        Error::Rules(format!(
            "under the rules \"{}\" the opponent ends the game before North's first move: \
             use seat=0",
            self.rules
        ))
    }
}

impl VecEnv {
    /// Brings new games to the caller's first turn. One that ends sooner is replaced.
    pub(super) fn await_caller(&mut self, mut indices: Vec<usize>, signal: &Signal) -> Result<()> {
        for _ in 0..MOST_SKIPPED_GAMES {
            indices = self.reply(indices.into_iter(), signal)?;
            if indices.is_empty() {
                return Ok(());
            }
            self.start_next_games(&indices);
        }
        Err(self.settings.north_never_moves())
    }

    /// Plays the opponent's turn, of one ply or several, in those of these games that await it.
    /// Returns the games that it ended.
    pub(super) fn reply(
        &mut self,
        indices: impl Iterator<Item = usize>,
        signal: &Signal,
    ) -> Result<Vec<usize>> {
        match self.settings.opponent.as_ref().map(|agent| agent.profile().on_lanes) {
            None => Ok(Vec::new()),
            Some(Some(choice)) => Ok(self.reply_at_once(indices, choice == Choice::Greedy)),
            Some(None) => self.reply_together(indices.collect(), signal),
        }
    }

    #[inline(never)]
    fn reply_at_once(&mut self, indices: impl Iterator<Item = usize>, greedy: bool) -> Vec<usize> {
        let (rules, mut ended) = (&{ self.settings.rules }, Vec::new());
        for index in indices {
            let (slot, log) = (&mut self.slots[index], &mut self.logs[index]);
            while let (Status::Ongoing(legal), true) = (slot.status, slot.awaits_opponent()) {
                let best = if greedy { greediest(rules, slot.state.board, legal) } else { legal };
                let pit = best.pick(slot.stream.draw());
                slot.play(rules, log, pit);
                if slot.status.is_over() {
                    ended.push(index);
                }
            }
        }
        ended
    }

    fn reply_together(&mut self, mut indices: Vec<usize>, signal: &Signal) -> Result<Vec<usize>> {
        let Self { settings, slots, logs, .. } = self;
        let (Some(agent), rules) = (&settings.opponent, &settings.rules) else { return Ok(vec![]) };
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
