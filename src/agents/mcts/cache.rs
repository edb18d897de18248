//! Remembering an evaluator's recent answers.

use crate::Result;
use crate::agents::evaluator::{Judgement, Query};
use crate::game::board::Board;
use crate::network::inputs::limit_step;

const SIZES: std::ops::RangeInclusive<usize> = 1 << 8..=1 << 20;

/// All that an evaluator sees of a position.
#[derive(Clone, Copy, PartialEq)]
struct Key(Board, [u8; 2], u8);

#[derive(Clone, Copy)]
enum Answer {
    /// It will be the one at this index among the positions being asked about.
    Awaited(u32),
    Known(Judgement),
}

/// Each position has one slot, and replaces what was there.
#[derive(Default)]
pub(super) struct Cache {
    slots: Vec<Option<(Key, Answer)>>,
    /// The call that filled the slots.
    call: u64,
    asked: Vec<Query>,
    answers: Vec<Judgement>,
    /// For each query that is not known, its index and that of its answer.
    awaited: Vec<(u32, u32)>,
}

impl Cache {
    /// Forgets the answers of an earlier call, since the evaluator may have learnt since.
    pub fn prepare(&mut self, call: u64, positions: usize) {
        let size = positions.next_power_of_two().clamp(*SIZES.start(), *SIZES.end());
        if self.call != call || self.slots.len() < size {
            self.slots.clear();
            self.slots.resize(size, None);
            self.call = call;
        }
    }

    #[inline]
    fn slot(slots: &mut [Option<(Key, Answer)>], query: &Query, sees_limit: bool) -> (usize, Key) {
        let step = if sees_limit { limit_step(query.plies_to_limit) } else { 0 };
        let Query { state, .. } = query;
        let bits = state.board.hash_bits() >> 32 ^ u64::from(state.won[0]) << 24;
        (((bits * slots.len() as u64) >> 32) as usize, Key(state.board, state.won, step))
    }

    /// For a network, which is asked about one position at a time.
    #[inline(always)]
    pub fn judge_one(&mut self, query: &Query, ask: impl FnOnce() -> Judgement) -> Judgement {
        let (slot, key) = Self::slot(&mut self.slots, query, true);
        if let Some((held, Answer::Known(judgement))) = self.slots[slot]
            && held == key
        {
            return judgement;
        }
        let judgement = ask();
        self.slots[slot] = Some((key, Answer::Known(judgement)));
        judgement
    }

    /// Appends each query's judgement to the empty `judgements`. `ask` does that for the new ones.
    #[inline]
    pub fn judge(
        &mut self,
        queries: &[Query],
        judgements: &mut Vec<Judgement>,
        ask: impl FnOnce(&[Query], &mut Vec<Judgement>) -> Result<()>,
    ) -> Result<()> {
        let Self { slots, asked, answers, awaited, .. } = self;
        asked.clear();
        answers.clear();
        awaited.clear();
        for (index, query) in (0..).zip(queries) {
            let (slot, key) = Self::slot(slots, query, false);
            let answer = match slots[slot] {
                Some((held, answer)) if held == key => answer,
                _ => {
                    let answer = Answer::Awaited(asked.len() as u32);
                    asked.push(*query);
                    slots[slot].insert((key, answer)).1
                }
            };
            judgements.push(match answer {
                Answer::Known(judgement) => judgement,
                Answer::Awaited(place) => {
                    awaited.push((index, place));
                    Judgement::default()
                }
            });
        }
        // After a failure, no slot may go on waiting.
        ask(asked, answers).inspect_err(|_| slots.clear())?;
        for (query, &answer) in asked.iter().zip(&*answers) {
            let (slot, key) = Self::slot(slots, query, false);
            slots[slot] = Some((key, Answer::Known(answer)));
        }
        for &(index, place) in &*awaited {
            judgements[index as usize] = answers[place as usize];
        }
        Ok(())
    }
}
