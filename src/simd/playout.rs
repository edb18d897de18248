//! Playing games out at random or greedily: on lanes, and on one board where lanes cannot.

use super::Instructions;
use super::lanes::{Job, Lanes, Players, Playout};
use crate::game::board::MoveSet;
use crate::game::history::History;
use crate::game::state::{Past, State, Status};
use crate::runtime::memory::LONG_GAMES;
use crate::{Outcome, Result, Rules};

/// Those of `moves` that capture the most at once or, under `misere`, give away the least.
#[inline]
pub(crate) fn greediest(rules: &Rules, state: &State, moves: MoveSet) -> MoveSet {
    let (mut best, mut most) = (MoveSet::EMPTY, 0);
    for pit in moves {
        let played = state.played(rules, pit);
        let gain = if rules.misere { u8::MAX - played.forfeited } else { played.gain };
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
    /// Gives `finished` each playout's outcome and plies in order, and appends its moves to `moves`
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
        for (index, finish) in self.lanes.finishes.iter().enumerate() {
            let (outcome, plies) = match finish {
                Some(finish) => {
                    if job.keep_moves {
                        self.lanes.copy_moves(finish, moves);
                    }
                    (finish.outcome, finish.plies)
                }
                None => play_one(job, index, &mut self.history, moves)?,
            };
            finished(outcome, plies);
        }
        Ok(())
    }
}

fn play_one(
    job: &Job,
    index: usize,
    history: &mut History,
    moves: &mut Vec<i8>,
) -> Result<(Outcome, u32)> {
    let (rules, Playout { mut state, mut stream, plies: spent }) = (job.rules, job.playouts[index]);
    let mut players = job.players.map(|Players { opening, seats }| {
        (opening, seats[index], seats[index].opening_key.stream())
    });
    history.clear();
    loop {
        job.signal.check()?;
        let past = history.past(rules, &state);
        let mut choices = match state.status(rules, Past { plies: spent + past.plies, ..past }) {
            Status::Ongoing(legal) => legal,
            Status::Over(reason) => return Ok((state.settle(rules, reason), past.plies)),
        };
        let mut draw = stream.draw();
        if let Some((opening, seats, opening_stream)) = &mut players {
            if past.plies < *opening {
                draw = opening_stream.draw();
            } else if seats.is_greedy(state.player as usize, past.plies) {
                choices = greediest(rules, &state, choices);
            }
        }
        let pit = choices.pick(draw);
        if job.keep_moves {
            LONG_GAMES.reserve(moves, 1)?;
            moves.push(pit as i8);
        }
        history.reserve(1)?;
        history.push(&state);
        state = state.play(rules, pit);
    }
}
