//! Growing some trees while the calling thread's evaluator judges the leaves of others.
//!
//! The trees take turns in a fixed order, so the evaluator sees the same batches in every run.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::{Mcts, Pending, TREES_PER_TASK};
use crate::agents::evaluator::Query;
use crate::runtime::{Reply, Signal};
use crate::{Evaluations, Evaluator, Result};

/// One is judged and one grows. The third hides the time that it takes to wake a thread.
pub(super) const BATCHES: usize = 3;

/// Trees whose leaves have been sent to the evaluator.
struct Asked<'a> {
    trees: Vec<Pending<'a>>,
    queries: Vec<Query>,
    /// Where each tree's queries start.
    firsts: Vec<usize>,
    /// One for each `batch_size` queries.
    replies: Vec<Reply<Evaluations>>,
}

impl Mcts {
    /// A cache must hear each answer before it can tell what to ask next.
    pub(super) fn overlaps(&self, evaluator: &Evaluator) -> bool {
        evaluator.calls_back() && self.cache != Some(true)
    }

    pub(super) fn grow_overlapped(
        &self,
        pending: Vec<Pending>,
        evaluator: &Evaluator,
        signal: &Signal,
    ) -> Result<()> {
        let (rules, full) = (pending[0].1.rules, (self.batch_size / self.leaves as usize).max(1));
        let (mut ready, mut asked) = (VecDeque::from(pending), VecDeque::<Asked>::new());
        let mut judgements = Vec::new();
        loop {
            // Trees too few for a batch wait for the next ones, unless the evaluator would idle.
            while ready.len() >= full || (!ready.is_empty() && asked.is_empty()) {
                let trees: Vec<_> = ready.drain(..full.min(ready.len())).collect();
                let (mut queries, mut firsts) = (Vec::new(), Vec::new());
                for (tree, _) in &trees {
                    firsts.push(queries.len());
                    queries.extend(tree.queries());
                }
                let ask = |batch| evaluator.start_asking(rules, batch, signal);
                let replies = queries.chunks(self.batch_size).filter_map(ask).collect();
                asked.push_back(Asked { trees, queries, firsts, replies });
            }
            let Some(Asked { mut trees, queries, firsts, replies }) = asked.pop_front() else {
                return Ok(());
            };
            judgements.clear();
            for (batch, reply) in queries.chunks(self.batch_size).zip(replies) {
                let answer = reply.wait(signal)?;
                answer.read(rules.row_len(), batch, |judgement, _| judgements.push(judgement))?;
            }
            let steps = trees.par_iter_mut().zip(firsts).with_min_len(TREES_PER_TASK);
            steps.try_for_each(|((tree, turn), first)| {
                for leaf in 0..tree.leaves.len() {
                    tree.judge_leaf(self, leaf, &judgements[first + leaf]);
                }
                tree.find_leaves(self, turn, signal)
            })?;
            ready.extend(trees.into_iter().filter(|(tree, _)| !tree.leaves.is_empty()));
        }
    }
}
