//! What an endgame table says about the position to be searched.

use super::Turn;
use crate::game::board::MoveSet;
use crate::rules::MAX_PITS;
use crate::{Bounds, Result, Tablebase};

/// Margins are the least and the most that the mover's final margin can be.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub margins: [i32; 2],
    /// By pit, for the legal moves.
    pub move_margins: [[i32; 2]; MAX_PITS],
    /// The moves that keep a certain result; where there is none, all legal moves.
    pub sound_moves: MoveSet,
}

impl Verdict {
    /// `None` beyond the table. Also after a quiet move, since a table knows nothing of history.
    pub fn of(table: Option<&Tablebase>, turn: &Turn) -> Result<Option<Self>> {
        let Some(table) = table.filter(|_| turn.past().quiet == 0) else { return Ok(None) };
        let Some(margins) = table.margins(&turn.state)? else { return Ok(None) };
        let (board, lead) = (turn.state.board, turn.state.lead());
        let moves = table.move_bounds(board)?;
        let move_margins =
            moves.bounds.map(|Bounds { low, high }| [low, high].map(|end| lead + i32::from(end)));
        let mut verdict = Self { margins, move_margins, sound_moves: moves.legal };
        if let Some(result @ 0..) = verdict.result() {
            let keeps = |pit: u8| move_margins[usize::from(pit)][0].signum() == result;
            verdict.sound_moves = moves.legal.keep(keeps);
            if table.is_playable() && turn.rules.properties.has_cycles() {
                // Any other quiet move may owe its value to coming back here, which ends the game.
                let collecting = table.collecting_moves(board)?;
                let advances = |pit| {
                    collecting.contains(pit) || !turn.state.played(turn.rules, pit).is_quiet()
                };
                verdict.sound_moves = verdict.sound_moves.keep(advances);
            }
        }
        Ok(Some(verdict))
    }

    /// +1, 0 or -1 for the mover, if the bounds agree on it.
    pub fn result(&self) -> Option<i32> {
        certain_result(self.margins)
    }

    pub fn move_result(&self, pit: u8) -> Option<i32> {
        certain_result(self.move_margins[usize::from(pit)])
    }
}

fn certain_result([low, high]: [i32; 2]) -> Option<i32> {
    (low.signum() == high.signum()).then_some(low.signum())
}
