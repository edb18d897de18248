//! Monte Carlo tree search. Each game's tree grows a leaf at a time, and the leaves of all games
//! are judged together: so no result depends on how many games there are.

mod node;
mod tree;

use rayon::prelude::*;
use tree::Tree;

use super::evaluator::LARGEST_BATCH;
use super::settings::{Settings, settings};
use super::{Analysis, Profile, Scratch, Strategy, Turn};
use crate::runtime::Signal;
use crate::runtime::memory::Need;
use crate::simd::Playouts;
use crate::simd::{Instructions, Job, Playout};
use crate::{Evaluator, Result, Rules};

/// Lanes idle while the last playouts of a round finish, so a round needs many more than 32.
const PLAYOUT_TREES: usize = 512;
/// Fewer playouts than this are quicker on one board.
const FEWEST_FOR_LANES: usize = 6;
/// Fewer trees are searched together if they would take more bytes than this.
const TREES_BYTES: usize = 256 << 20;
/// Less tree work is not worth waking a thread for.
const TREES_PER_TASK: usize = 64;

/// PUCT search with proven results backed up, on random playouts or on an evaluator.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mcts {
    /// For each move.
    pub simulations: u32,
    /// Gives priors and values. Without one, priors are even and values come from playouts.
    pub evaluator: Option<Evaluator>,
    /// The weight of the priors against the values.
    pub exploration: f32,
    /// The share of Dirichlet noise in the root's priors.
    pub noise: f32,
    /// The concentration of that noise.
    pub noise_alpha: f32,
    /// Early moves are drawn in proportion to their visits to the power `1 / temperature`.
    pub temperature: f32,
    /// From this ply on it plays its most visited move.
    pub temperature_plies: u64,
    /// The most positions in one call of the evaluator.
    pub batch_size: usize,
}

impl Mcts {
    /// Random playouts, with no noise, always playing the most visited move.
    pub fn new(simulations: u32) -> Self {
        Self {
            simulations,
            evaluator: None,
            exploration: 1.5,
            noise: 0.0,
            noise_alpha: 1.0,
            temperature: 1.0,
            temperature_plies: 0,
            batch_size: 256,
        }
    }

    /// One playout is far noisier than a network's value. Doubling is worth about 60 Elo.
    fn exploration_weight(&self) -> f32 {
        self.exploration * if self.evaluator.is_some() { 1.0 } else { 2.0 }
    }
}

settings!(Mcts {
    "simulations" => simulations: Whole(1, 10_000_000);
    "exploration" => exploration: Real(0.0, 1e6);
    "noise" => noise: Real(0.0, 1.0);
    "noise_alpha" => noise_alpha: Real(1e-6, 1e6);
    "temperature" => temperature: Real(0.0, 1e6);
    "temperature_plies" => temperature_plies: Whole(0, u64::MAX);
    "batch_size" => batch_size: Whole(1, LARGEST_BATCH);
});

impl Strategy for Mcts {
    fn validate(&self, _: &Rules) -> Result<()> {
        self.check_ranges()
    }

    fn profile(&self) -> Profile {
        let wanted = if self.evaluator.is_some() { self.batch_size } else { PLAYOUT_TREES };
        Profile {
            calls_back: self.evaluator.as_ref().is_some_and(Evaluator::calls_back),
            batch_size: wanted.min(TREES_BYTES / Tree::bytes(self.simulations)).max(1),
            ..Profile::SEARCH
        }
    }

    fn decide(
        &self,
        scratch: &mut Scratch,
        turns: &[Turn],
        signal: &Signal,
    ) -> Result<Vec<Analysis>> {
        scratch.trees.decide(self, turns, signal)
    }
}

/// One thread's trees and playout buffers.
#[derive(Default)]
pub(crate) struct Trees {
    trees: Vec<Tree>,
    playouts: Playouts,
}

/// A tree that waits to hear about its newest leaf.
type Pending<'a> = (&'a mut Tree, &'a Turn<'a>);

impl Trees {
    pub fn decide(
        &mut self,
        mcts: &Mcts,
        turns: &[Turn],
        signal: &Signal,
    ) -> Result<Vec<Analysis>> {
        if self.trees.len() < turns.len() {
            let bytes = (turns.len() * Tree::bytes(mcts.simulations)) as f64;
            let need = Need { what: "the search", bytes, way_out: "use fewer simulations" };
            need.check()?;
            self.trees.resize_with(turns.len(), Tree::default);
            self.trees.iter_mut().try_for_each(|tree| tree.reserve(&need, mcts.simulations))?;
        }
        let mut pending: Vec<Pending> = self.trees.iter_mut().zip(turns).collect();
        pending.iter_mut().for_each(|(tree, turn)| tree.reset(turn));
        match &mcts.evaluator {
            Some(evaluator) => grow_by_evaluator(pending, mcts, evaluator, signal)?,
            None => grow_by_playouts(pending, mcts, &mut self.playouts, signal)?,
        }
        Ok(self.trees.iter_mut().zip(turns).map(|(tree, turn)| tree.analysis(mcts, turn)).collect())
    }
}

fn grow_by_evaluator(
    mut pending: Vec<Pending>,
    mcts: &Mcts,
    evaluator: &Evaluator,
    signal: &Signal,
) -> Result<()> {
    while let Some((_, first)) = pending.first() {
        let leaves = pending.iter().map(|(tree, _)| (&tree.leaf().state, tree.leaf().legal));
        let batch = evaluator.ask(first.rules, leaves, signal)?;
        let step = |(row, (tree, turn)): (usize, &mut Pending)| {
            let (priors, value) = batch.row(row, tree.leaf().legal)?;
            tree.open_leaf(mcts, priors, value);
            tree.back_up(value);
            tree.find_leaf(mcts, turn, signal)
        };
        pending.par_iter_mut().with_min_len(TREES_PER_TASK).enumerate().try_for_each(step)?;
        pending.retain(|(tree, _)| tree.is_waiting());
    }
    Ok(())
}

fn grow_by_playouts(
    mut pending: Vec<Pending>,
    mcts: &Mcts,
    player: &mut Playouts,
    signal: &Signal,
) -> Result<()> {
    let (instructions, rules) = (Instructions::chosen()?, pending[0].1.rules);
    // The root needs no playout: no move leads to it.
    let (mut values, mut playouts) = (vec![0; pending.len()], Vec::<Playout>::new());
    while !pending.is_empty() {
        playouts.clear();
        for ((tree, turn), south_result) in pending.iter_mut().zip(values.drain(..)) {
            tree.open_leaf_evenly(mcts);
            tree.back_up(f32::from(south_result * tree.leaf().state.player.sign()));
            tree.find_leaf(mcts, turn, signal)?;
            playouts.extend(tree.is_waiting().then(|| tree.playout(turn)));
        }
        pending.retain(|(tree, _)| tree.is_waiting());
        let job = Job {
            rules,
            playouts: &playouts,
            greedy: [false; 2],
            opening: 0,
            keep_moves: false,
            signal,
        };
        let instructions = instructions.filter(|_| playouts.len() >= FEWEST_FOR_LANES);
        player.play(instructions, &job, &mut Vec::new(), |end, _| values.push(end.result()))?;
    }
    Ok(())
}
