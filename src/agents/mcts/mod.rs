//! Monte Carlo tree search. Each game's tree offers a fixed number of leaves at a time, and the
//! leaves of all games are judged together: so no result depends on how many games there are.

mod cache;
mod function;
mod gumbel;
mod labels;
mod node;
mod objective;
mod tree;

use std::array;
use std::mem::take;
use std::sync::Arc;

use cache::Cache;
pub use objective::Objective;
use tree::Tree;

use super::evaluator::LARGEST_BATCH;
use super::settings::{Settings, settings};
use super::{Analysis, Profile, Scratch, Strategy, Turn};
use crate::network::Inference;
use crate::runtime::Signal;
use crate::runtime::memory::Need;
use crate::simd::{Instructions, Job, Playout, Playouts};
use crate::{Error, Evaluator, Result, Rules, Tablebase};

/// Lanes idle while the last playouts of a round finish, so a round needs many more than 64.
const PLAYOUT_TREES: usize = 1024;
/// So many trees descend in turn, and their nodes fit in the nearest cache.
const TREES_IN_STEP: usize = 16;
/// Fewer playouts than this are quicker on one board.
const FEWEST_FOR_LANES: usize = 6;
/// With fewer, most of 64 lanes would only wait for the longest playout, and 32 step faster.
const FEWEST_FOR_64_LANES: usize = 160;
/// Fewer trees are searched together if they would take more bytes than this.
const TREES_BYTES: usize = 256 << 20;
/// The cache has room for the leaves of this many moves.
const CACHED_MOVES: usize = 32;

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
    /// Sequential halving at the root, with Gumbel noise in place of `noise` and `temperature`.
    /// The policy is then the priors, improved by each move's value.
    pub gumbel: bool,
    /// In games, this share of the moves gets only so many simulations, no noise and no labels.
    pub fast: Option<(f64, u32)>,
    /// What a finished game is worth.
    pub objective: Objective,
    /// The leaves taken from one tree for each batch.
    pub leaves: u32,
    /// Whether it remembers the evaluator's recent answers. `None` does so only for a network.
    pub cache: Option<bool>,
    /// Gives proven values to the boards that it holds.
    pub tablebase: Option<Arc<Tablebase>>,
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
            gumbel: false,
            fast: None,
            objective: Objective::Win,
            leaves: 1,
            cache: None,
            tablebase: None,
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
    "gumbel" => gumbel: Flag(false, true);
    "leaves" => leaves: Whole(1, 4096);
    "cache" => cache: Flag(false, true);
});

impl Strategy for Mcts {
    fn validate(&self, rules: &Rules) -> Result<()> {
        self.check_ranges()?;
        if let Some((share, simulations)) = self.fast
            && !((0.0..=1.0).contains(&share) && (1..=self.simulations).contains(&simulations))
        {
            return Err(Error::Argument(format!(
                "fast must be a share from 0 to 1 and from 1 to {} simulations, not ({share}, {simulations})",
                self.simulations
            )));
        }
        self.evaluator.iter().try_for_each(|evaluator| evaluator.validate(rules))?;
        self.tablebase.iter().try_for_each(|table| table.require_serves(rules).and(table.refresh()))
    }

    fn profile(&self) -> Profile {
        let trees = |leaves: usize| {
            (leaves / self.leaves as usize).min(TREES_BYTES / Tree::bytes(self.simulations)).max(1)
        };
        match &self.evaluator {
            Some(evaluator) if self.overlaps(evaluator) => {
                evaluator.profile(trees(function::BATCHES * self.batch_size))
            }
            Some(evaluator) => evaluator.profile(trees(self.batch_size)),
            None => Profile { batch_size: trees(PLAYOUT_TREES), ..Profile::SEARCH },
        }
    }

    fn decide(
        &self,
        scratch: &mut Scratch,
        turns: &[Turn],
        signal: &Signal,
    ) -> Result<Vec<Analysis>> {
        let Trees { trees, playouts, cache } = &mut scratch.trees;
        if trees.len() < turns.len() {
            let bytes = (turns.len() * Tree::bytes(self.simulations)) as f64;
            let need = Need { what: "the search", bytes, way_out: "use fewer simulations" };
            need.check()?;
            trees.resize_with(turns.len(), Tree::default);
            trees.iter_mut().try_for_each(|tree| tree.reserve(&need, self.simulations))?;
        }
        let mut pending: Vec<Pending> = trees.iter_mut().zip(turns).collect();
        pending.iter_mut().try_for_each(|(tree, turn)| tree.reset(self, turn))?;
        let network = self.evaluator.as_ref().and_then(Evaluator::network);
        let cache = self.cache.unwrap_or(network.is_some()).then(|| {
            cache.prepare(signal.call, CACHED_MOVES * turns.len() * self.simulations as usize);
            cache
        });
        match &self.evaluator {
            _ if let Some(network) = network => {
                let inference = Inference::new(network, &mut scratch.activations)?;
                self.grow_by_network(pending, inference, cache, signal)?
            }
            Some(evaluator) => self.grow_by_function(pending, evaluator, cache, signal)?,
            None => self.grow_by_playouts(pending, playouts, signal)?,
        }
        Ok(trees.iter_mut().zip(turns).map(|(tree, turn)| tree.analysis(self, turn)).collect())
    }
}

/// One thread's trees, playout buffers and cache.
#[derive(Default)]
pub(crate) struct Trees {
    trees: Vec<Tree>,
    playouts: Playouts,
    cache: Cache,
}

/// A tree that waits to hear about its leaves.
type Pending<'a> = (&'a mut Tree, &'a Turn<'a>);

impl Mcts {
    fn grow_by_network(
        &self,
        pending: Vec<Pending>,
        mut inference: Inference,
        mut cache: Option<&mut Cache>,
        signal: &Signal,
    ) -> Result<()> {
        for (tree, turn) in pending {
            while !tree.leaves.is_empty() {
                for leaf in 0..tree.leaves.len() {
                    let query = tree.query(leaf);
                    let mut ask = || query.put_to(&mut inference).0;
                    let judgement = match &mut cache {
                        Some(cache) => cache.judge_one(&query, ask),
                        None => ask(),
                    };
                    tree.judge_leaf(self, leaf, &judgement);
                }
                tree.find_leaves(self, turn, signal)?;
            }
        }
        Ok(())
    }

    fn grow_by_playouts(
        &self,
        mut pending: Vec<Pending>,
        player: &mut Playouts,
        signal: &Signal,
    ) -> Result<()> {
        let (instructions, rules, payoff) =
            (Instructions::chosen()?, pending[0].1.rules, pending[0].0.payoff);
        // The root needs no playout: no move leads to it.
        let (mut results, mut playouts) = (vec![0; pending.len()], Vec::<Playout>::new());
        while !pending.is_empty() {
            playouts.clear();
            let mut unread = results.drain(..);
            for group in pending.chunks_mut(TREES_IN_STEP) {
                group.iter().for_each(|(tree, _)| tree.prefetch_paths());
                for (tree, _) in group.iter_mut() {
                    for (leaf, south_result) in (0..tree.leaves.len()).zip(&mut unread) {
                        tree.finish_playout(self, leaf, south_result);
                    }
                }
                let (mut moving, mut count) =
                    (array::from_fn::<_, TREES_IN_STEP, _>(|i| i), group.len());
                while count > 0 {
                    for at in 0..take(&mut count) {
                        moving[count] = moving[at];
                        count += usize::from(group[moving[at]].0.advance(self));
                    }
                }
                for (tree, turn) in group {
                    tree.find_leaves(self, turn, signal)?;
                    playouts.extend(tree.playouts(turn));
                }
            }
            drop(unread);
            pending.retain(|(tree, _)| !tree.leaves.is_empty());
            let job = Job { rules, playouts: &playouts, players: None, keep_moves: false, signal };
            let instructions = match playouts.len() {
                ..FEWEST_FOR_LANES => None,
                FEWEST_FOR_LANES..FEWEST_FOR_64_LANES => instructions.map(Instructions::narrow),
                _ => instructions,
            };
            player.play(instructions, &job, &mut Vec::new(), |end, _| {
                results.push(payoff.of_outcome(&end))
            })?;
        }
        Ok(())
    }
}
