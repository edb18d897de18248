//! Where games, replayed under other rules, first meet a difference.

use super::GamesRef;
use crate::game::history::History;
use crate::game::state::{State, Status};
use crate::runtime::Signal;
use crate::{Result, Rules};

impl GamesRef<'_> {
    /// For each game, the moves that lead to the last position that both rule sets share, if its
    /// legal moves, its ending or the next position differ. Otherwise -1.
    pub fn partings(&self, other: &Rules, own_start: bool, signal: &Signal) -> Result<Vec<i32>> {
        let is_elsewhere = own_start
            && (other.pits, State::start(other)) != (self.rules.pits, State::start(&self.rules));
        let find = |game: usize, (plies, history): &mut (Vec<i32>, History)| {
            plies.push(if is_elsewhere { 0 } else { self.parting(game, other, history) });
            Ok(())
        };
        let mut all = Vec::with_capacity(self.len());
        self.fold_in_parts(signal, find, |(plies, _)| {
            all.extend(plies);
            Ok(())
        })?;
        Ok(all)
    }

    fn parting(&self, game: usize, other: &Rules, history: &mut History) -> i32 {
        history.clear();
        let mut state = self.start(game);
        for (ply, &pit) in self.moves(game).iter().enumerate() {
            let legal = state.legal_moves(&self.rules);
            if history.status(other, &state) != Status::Ongoing(legal) || !legal.contains(pit as u8)
            {
                return ply as i32;
            }
            history.push(&state);
            let theirs = state.play(other, pit as u8);
            state = state.play(&self.rules, pit as u8);
            if theirs != state {
                return ply as i32;
            }
        }
        let end = history.status(other, &state).ending().map(|reason| state.settle(other, reason));
        let found = end.map(|end| (end.final_seeds.map(i16::from), end.reason as i8));
        if found == Some((self.final_seeds[game], self.reason[game])) {
            -1
        } else {
            self.plies[game]
        }
    }
}
