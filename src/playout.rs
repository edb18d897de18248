//! Playing games out at random or greedily: on lanes, and on one board where lanes cannot.

use crate::board::{Board, MoveSet};
use crate::history::History;
use crate::lanes::{Deal, Instructions, Job, Lanes};
use crate::state::Past;
use crate::{Outcome, Result, Rules};

/// Those of `moves` that capture the most at once.
#[inline]
pub(crate) fn greediest(rules: &Rules, board: Board, moves: MoveSet) -> MoveSet {
    let (mut best, mut most) = (MoveSet::EMPTY, 0);
    for pit in moves {
        let gain = board.play(rules, pit).gain;
        if gain > most {
            (best, most) = (MoveSet::EMPTY, gain);
        }
        best.0 |= u8::from(gain == most) << pit;
    }
    best
}

/// One thread's buffers.
#[derive(Default)]
pub(crate) struct Playouts {
    lanes: Lanes,
    history: History,
}

impl Playouts {
    /// Gives `finished` each deal's outcome and plies in order, and appends its moves to `moves`
    /// if the job keeps them.
    pub fn play(
        &mut self,
        instructions: Option<Instructions>,
        job: &Job,
        moves: &mut Vec<i8>,
        mut finished: impl FnMut(Outcome, u32),
    ) -> Result<()> {
        self.lanes.play(instructions, job)?;
        if job.keep_moves {
            self.lanes.reserve_moves(moves)?;
        }
        for (deal, finish) in job.deals.iter().zip(&self.lanes.finishes) {
            let (outcome, plies) = match finish {
                Some(finish) => {
                    if job.keep_moves {
                        self.lanes.copy_moves(finish, moves);
                    }
                    (finish.outcome, finish.plies)
                }
                None => play_one(job, deal, &mut self.history, moves)?,
            };
            finished(outcome, plies);
        }
        Ok(())
    }
}

fn play_one(
    job: &Job,
    deal: &Deal,
    history: &mut History,
    moves: &mut Vec<i8>,
) -> Result<(Outcome, u32)> {
    let (rules, Deal { mut state, mut stream, plies: spent }) = (job.rules, *deal);
    history.clear();
    loop {
        job.signal.check()?;
        let past = history.past(rules, &state);
        let mut choices = match state.standing(rules, Past { plies: spent + past.plies, ..past }) {
            Ok(legal) => legal,
            Err(reason) => return Ok((state.settle(rules, reason), past.plies)),
        };
        if job.greedy[state.player as usize] && past.plies >= job.opening.into() {
            choices = greediest(rules, state.board, choices);
        }
        let pit = choices.pick(stream.draw());
        if job.keep_moves {
            moves.push(pit as i8);
        }
        history.push(&state);
        state = state.play(rules, pit);
    }
}
