//! Trees whose evaluator is a function. Some grow while it judges the leaves of others.
//!
//! The trees take turns in a fixed order, so the evaluator sees the same batches in every run.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::{Cache, Mcts, Pending};
use crate::agents::evaluator::Query;
use crate::runtime::{Reply, Signal};
use crate::{Evaluations, Evaluator, Result};

/// One is judged and one grows. The third hides the time that it takes to wake a thread.
pub(super) const BATCHES: usize = 3;
/// Less tree work is not worth waking a thread for.
const TREES_PER_TASK: usize = 64;

/// Trees whose leaves have been sent to the evaluator.
struct Asked<'a> {
    trees: Vec<Pending<'a>>,
    queries: Vec<Query>,
    /// Where each tree's queries start.
    firsts: Vec<usize>,
    /// One for each `batch_size` queries; none if the cache is to be asked first.
    replies: Vec<Reply<Evaluations>>,
}

impl Mcts {
    /// A cache must hear each answer before it can tell what to ask next.
    pub(super) fn overlaps(&self, evaluator: &Evaluator) -> bool {
        evaluator.calls_back() && self.cache != Some(true)
    }

    pub(super) fn grow_by_function(
        &self,
        pending: Vec<Pending>,
        evaluator: &Evaluator,
        mut cache: Option<&mut Cache>,
        signal: &Signal,
    ) -> Result<()> {
        let (rules, full) = (pending[0].1.rules, (self.batch_size / self.leaves as usize).max(1));
        let ask = |queries: &[Query]| -> Vec<_> {
            let batches = queries.chunks(self.batch_size);
            batches.map(|batch| evaluator.start_asking(rules, batch, signal)).collect()
        };
        let hear = |queries: &[Query], replies: Vec<Reply<Evaluations>>, heard: &mut Vec<_>| {
            queries.chunks(self.batch_size).zip(replies).try_for_each(|(batch, reply)| {
                reply
                    .wait(signal)?
                    .read(rules.row_len(), batch, |judgement, _| heard.push(judgement))
            })
        };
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
                let replies = if cache.is_some() { Vec::new() } else { ask(&queries) };
                asked.push_back(Asked { trees, queries, firsts, replies });
            }
            let Some(Asked { mut trees, queries, firsts, replies }) = asked.pop_front() else {
                return Ok(());
            };
            judgements.clear();
            match &mut cache {
                Some(cache) => cache
                    .judge(&queries, &mut judgements, |new, heard| hear(new, ask(new), heard))?,
                None => hear(&queries, replies, &mut judgements)?,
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
