//! One game's search tree. It grows in rounds: some leaves are found, judged, and backed up.

use std::array;

use super::Mcts;
use super::gumbel::Halving;
use super::node::Node;
use super::objective::{Objective, Payoff};
use crate::Result;
use crate::agents::evaluator::{Judgement, Query};
use crate::agents::verdict::Verdict;
use crate::agents::{Turn, softmax};
use crate::game::history::quiet_after;
use crate::game::state::Status;
use crate::rules::MAX_PITS;
use crate::runtime::Signal;
use crate::runtime::memory::Need;
use crate::runtime::rng::{Stream, Substream};
use crate::simd::Playout;

/// Above any value: without priors, each move is tried once before any is tried again.
const UNTRIED: f32 = 1e3;
/// Times a random byte, it breaks ties between untried moves.
const JITTER: f32 = 1.0 / (1 << 21) as f32;

/// A new position that waits for its value.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    node: u32,
    path: Path,
    plies_to_limit: u32,
    /// What a table allows its value to be.
    range: [f32; 2],
}

/// Where a simulation's steps start and end in [`Tree::steps`].
type Path = [u32; 2];

#[derive(Default)]
pub(super) struct Tree {
    /// The root comes first.
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
    /// This round's simulations that ended in a certain result, with that result for South.
    proofs: Vec<(Path, i8)>,
    /// The nodes and moves of this round's simulations.
    steps: Vec<(u32, u8)>,
    /// The mean and the prior weight that each step had before its virtual loss.
    before_losses: Vec<[f32; 2]>,
    pub halving: Option<Halving>,
    pub verdict: Option<Verdict>,
    /// Gumbel noise varies its move.
    explores: bool,
    pub payoff: Payoff,
    /// The sums of the values backed up, and of their squares.
    moments: [f32; 2],
    pub random: Substream,
    /// It has the smaller budget of [`Mcts::fast`].
    pub is_fast: bool,
    budget: u32,
    /// [`Self::advance`] has taken the first steps of the next simulation.
    is_under_way: bool,
    pub simulations: u32,
    pub deepest: u32,
}

impl Tree {
    pub fn bytes(simulations: u32) -> usize {
        (simulations as usize + 1) * size_of::<Node>()
    }

    pub fn reserve(&mut self, need: &Need, simulations: u32) -> Result<()> {
        need.reserve(&mut self.nodes, simulations as usize + 1)
    }

    /// Starts afresh, with the root as the only leaf.
    pub fn reset(&mut self, mcts: &Mcts, turn: &Turn) -> Result<()> {
        let Query { state, legal, plies_to_limit } = turn.query();
        self.verdict = Verdict::of(mcts.tablebase.as_deref(), turn)?;
        self.nodes.clear();
        self.nodes.push(Node::new(state, turn.history.quiet_plies(&state), legal));
        self.proofs.clear();
        self.is_under_way = false;
        self.steps.clear();
        self.leaves.clear();
        self.leaves.push(Leaf { node: 0, path: [0, 0], plies_to_limit, range: [-1.0, 1.0] });
        (self.random, self.simulations, self.deepest) = (turn.substream(), 0, 0);
        (self.payoff, self.halving, self.moments) =
            (Payoff::new(mcts.objective, turn.rules), None, [0.0, 1.0]);
        let fast =
            mcts.fast.filter(|&(share, _)| self.random.unit() < share && !turn.request.full_search);
        (self.is_fast, self.budget) =
            (fast.is_some(), fast.map_or(mcts.simulations, |fast| fast.1));
        self.explores = !self.is_fast && !turn.request.best_play;
        Ok(())
    }

    #[inline]
    pub fn query(&self, leaf: usize) -> Query {
        let Leaf { node, plies_to_limit, .. } = self.leaves[leaf];
        let Node { state, legal, .. } = self.nodes[node as usize];
        Query { state, legal, plies_to_limit }
    }

    #[inline]
    pub fn queries(&self) -> impl Iterator<Item = Query> {
        (0..self.leaves.len()).map(|leaf| self.query(leaf))
    }

    /// A playout from each leaf.
    #[inline]
    pub fn playouts(&mut self, turn: &Turn) -> impl Iterator<Item = Playout> {
        self.leaves.iter().map(|&Leaf { node, path: [start, end], .. }| Playout {
            state: self.nodes[node as usize].state,
            stream: Stream::from_bits(self.random.bits()),
            plies: turn.history.len() as u32 + end - start,
        })
    }

    /// Takes an evaluator's word on the leaf at this index.
    #[inline]
    pub fn judge_leaf(&mut self, mcts: &Mcts, index: usize, judgement: &Judgement) {
        let (leaf, value) = (self.leaves[index], self.payoff.of_judgement(judgement));
        let value = value.max(leaf.range[0]).min(leaf.range[1]);
        self.nodes[leaf.node as usize].score = judgement.score;
        self.open_leaf(mcts, leaf, judgement.policy, value, value);
        if mcts.objective == Objective::Win {
            // On the way down each choice must wait for the one above. Here they run side by side.
            let path = &self.steps[leaf.path[0] as usize..leaf.path[1] as usize];
            for &(index, _) in path.iter().skip(1) {
                let node = &mut self.nodes[index as usize];
                node.choice = Some(node.select(mcts.exploration_weight()) as u8);
            }
        }
    }

    /// Takes the result, for South, of a playout from the leaf at this index.
    #[inline]
    pub fn finish_playout(&mut self, mcts: &Mcts, index: usize, south_result: i8) {
        let leaf = self.leaves[index];
        let node = &self.nodes[leaf.node as usize];
        let value = self.payoff.value(south_result * node.state.player.sign());
        let priors = [1.0 / node.legal.len() as f32; MAX_PITS];
        self.open_leaf(mcts, leaf, priors, value.max(leaf.range[0]).min(leaf.range[1]), UNTRIED);
    }

    /// Backs up a leaf's value. Its moves get their priors, and are worth `untried` until tried.
    #[inline(always)]
    fn open_leaf(
        &mut self,
        mcts: &Mcts,
        leaf: Leaf,
        mut priors: [f32; MAX_PITS],
        value: f32,
        untried: f32,
    ) {
        if leaf.node == 0 {
            self.open_root(mcts, &mut priors, value);
        }
        let (node, jitter) =
            (&mut self.nodes[leaf.node as usize], self.random.bits().to_le_bytes());
        let step = JITTER * untried.abs().max(1.0);
        (node.prior_weights, node.total_visits) = (priors, 1);
        // Over every pit, since the number of legal moves would be a branch that cannot be foreseen.
        let floors = node.legal.floors();
        node.means = array::from_fn(|pit| floors[pit] + (untried + step * f32::from(jitter[pit])));
        let south_value = value * f32::from(node.state.player.sign());
        self.back_up(leaf.path, south_value);
    }

    fn open_root(&mut self, mcts: &Mcts, priors: &mut [f32; MAX_PITS], value: f32) {
        if let Some(Verdict { sound_moves, .. }) = self.verdict {
            self.nodes[0].keep_only(sound_moves);
            let logits = priors.map(|prior| libm::logf(prior.max(f32::MIN_POSITIVE)));
            *priors = softmax(&logits, sound_moves, 1.0);
        }
        if mcts.gumbel {
            let random = self.explores.then_some(&mut self.random);
            self.halving = Some(Halving::new(&self.nodes[0], *priors, value, self.budget, random));
        } else if mcts.noise > 0.0 && !self.is_fast {
            let logs = priors.map(|_| self.random.log_gamma(mcts.noise_alpha.into()) as f32);
            for (prior, noise) in priors.iter_mut().zip(softmax(&logs, self.nodes[0].legal, 1.0)) {
                *prior += mcts.noise * (noise - *prior);
            }
        }
    }

    #[inline(always)]
    fn back_up(&mut self, [start, end]: Path, south_value: f32) {
        self.moments = [self.moments[0] + south_value, self.moments[1] + south_value * south_value];
        for &(index, pit) in &self.steps[start as usize..end as usize] {
            let node = &mut self.nodes[index as usize];
            node.record(pit.into(), south_value * f32::from(node.state.player.sign()));
        }
    }

    /// A path's last move has a certain result, which may settle the positions above it.
    fn back_up_proof(&mut self, [start, end]: Path, mut south_result: i8) {
        self.back_up([start, end], self.payoff.value(south_result));
        for &(index, pit) in self.steps[start as usize..end as usize].iter().rev() {
            let node = &mut self.nodes[index as usize];
            node.prove(pit.into(), south_result * node.state.player.sign(), self.payoff);
            let Some(proof) = node.proof() else { break };
            south_result = proof * node.state.player.sign();
        }
    }

    /// Once the leaves have been judged, finds new ones. There are none if the search is over.
    #[inline]
    pub fn find_leaves(&mut self, mcts: &Mcts, turn: &Turn, signal: &Signal) -> Result<()> {
        self.leaves.clear();
        while self.leaves.is_empty() {
            while let Some((path, south_result)) = self.proofs.pop() {
                self.back_up_proof(path, south_result);
            }
            if self.is_finished() {
                break;
            }
            signal.check()?;
            if !std::mem::take(&mut self.is_under_way) {
                self.steps.clear();
            }
            let exploration = self.exploration(mcts);
            if mcts.leaves == 1 {
                self.simulate(mcts, exploration, turn, 0)?;
            } else {
                self.simulate_several(mcts, exploration, turn)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn is_finished(&self) -> bool {
        self.simulations >= self.budget || self.nodes[0].proof().is_some()
    }

    /// Starts to load the nodes that judging the leaves will change.
    #[inline(always)]
    pub fn prefetch_paths(&self) {
        self.leaves.iter().for_each(|leaf| self.nodes[leaf.node as usize].prefetch());
        self.steps.iter().for_each(|&(index, _)| self.nodes[index as usize].prefetch());
    }

    /// Once the leaves have been judged, takes one step of [`Self::find_leaves`], if it can. Trees
    /// that take turns at this wait for memory together.
    #[inline(always)]
    pub fn advance(&mut self, mcts: &Mcts) -> bool {
        if !self.is_under_way {
            if mcts.leaves > 1 || !self.proofs.is_empty() || self.is_finished() {
                return false;
            }
            self.steps.clear();
            self.is_under_way = true;
        }
        let goes_on = self.step(self.exploration(mcts), 0);
        if goes_on && let Some(&(index, pit)) = self.steps.last() {
            self.nodes[self.nodes[index as usize].children[usize::from(pit)] as usize].prefetch();
        }
        goes_on
    }

    #[inline]
    fn exploration(&self, mcts: &Mcts) -> f32 {
        if mcts.objective == Objective::Win {
            return mcts.exploration_weight();
        }
        // In a decided game the values differ by a few seeds, which a full weight would drown.
        let [mean, square] = self.moments.map(|sum| sum / (self.simulations + 1) as f32);
        mcts.exploration_weight() * (square - mean * mean).max(1e-4).sqrt()
    }

    /// Each simulation counts as a loss until the round ends, so that the next goes elsewhere.
    fn simulate_several(&mut self, mcts: &Mcts, exploration: f32, turn: &Turn) -> Result<()> {
        let end = self.budget.min(self.simulations + mcts.leaves);
        self.before_losses.clear();
        // Some attempts only reach a leaf that is already waiting.
        for _ in 0..2 * mcts.leaves {
            self.simulate(mcts, exploration, turn, self.steps.len())?;
            for &(index, pit) in &self.steps[self.before_losses.len()..] {
                let (node, pit) = (&mut self.nodes[index as usize], usize::from(pit));
                self.before_losses.push([node.means[pit], node.prior_weights[pit]]);
                node.record(pit, -1.0);
            }
            // Halving must wait for real values.
            let halves_next =
                self.halving.as_ref().is_some_and(|it| it.next(&self.nodes[0]).is_none());
            if self.simulations == end || halves_next {
                break;
            }
        }
        for (&(index, pit), &[mean, weight]) in self.steps.iter().zip(&self.before_losses).rev() {
            let (node, pit) = (&mut self.nodes[index as usize], usize::from(pit));
            (node.means[pit], node.prior_weights[pit]) = (mean, weight);
            node.visits[pit] -= 1;
            node.total_visits -= 1;
        }
        Ok(())
    }

    #[inline(always)]
    fn root_move(&mut self, exploration: f32) -> usize {
        let Some(halving) = &mut self.halving else { return self.nodes[0].select(exploration) };
        loop {
            match halving.next(&self.nodes[0]) {
                Some(pit) => return pit,
                None => halving.halve(&self.nodes[0]),
            }
        }
    }

    /// Adds the best move to the path that starts at `start`, unless that path has ended.
    #[inline(always)]
    fn step(&mut self, exploration: f32, start: usize) -> bool {
        let (index, pit) = match self.steps[start..].last() {
            None => (0, self.root_move(exploration)),
            Some(&(parent, pit)) => {
                let parent = &self.nodes[parent as usize];
                let index = parent.children[usize::from(pit) % MAX_PITS];
                let node = &self.nodes[index as usize];
                if parent.proven.contains(pit) || index == 0 || node.total_visits == 0 {
                    return false;
                }
                (index, node.choice.map_or_else(|| node.select(exploration), usize::from))
            }
        };
        self.steps.push((index, pit as u8));
        true
    }

    /// Follows the best moves to a new leaf or to a certain result.
    #[inline(always)]
    fn simulate(&mut self, mcts: &Mcts, exploration: f32, turn: &Turn, start: usize) -> Result<()> {
        while self.step(exploration, start) {}
        let (end, (index, pit)) = (self.steps.len(), self.steps[self.steps.len() - 1]);
        let node = &self.nodes[index as usize];
        if node.proven.contains(pit) {
            let south_result = node.results[usize::from(pit)] * node.state.player.sign();
            self.proofs.push(([start as u32, end as u32], south_result));
        } else if node.children[usize::from(pit)] == 0 {
            self.expand(mcts, turn, start as u32)?;
        } else {
            // That leaf is waiting already.
            return Ok(());
        }
        self.simulations += 1;
        Ok(())
    }

    /// Plays the last step of the path that starts at `start`.
    #[inline(always)]
    fn expand(
        &mut self,
        mcts: &Mcts,
        Turn { rules, history, .. }: &Turn,
        start: u32,
    ) -> Result<()> {
        let (steps, path) = (&self.steps[start as usize..], [start, self.steps.len() as u32]);
        let ((index, pit), node) = (steps[steps.len() - 1], self.nodes.len() as u32);
        self.deepest = self.deepest.max(steps.len() as u32);
        let parent = &self.nodes[index as usize];
        let state = parent.state.play(rules, pit);
        let quiet = quiet_after(&parent.state, parent.quiet, &state);
        let line = steps.iter().map(|&(index, _)| &self.nodes[index as usize].state);
        let past = history.past_after(rules, line, &state, quiet);
        let status = state.status(rules, past);
        self.nodes[index as usize].children[usize::from(pit)] = node;
        self.nodes.push(Node::new(state, quiet, status.legal()));
        let mut leaf =
            Leaf { node, path, plies_to_limit: past.plies_to_limit(rules), range: [-1.0, 1.0] };
        if let Status::Over(reason) = status {
            let outcome = state.settle(rules, reason);
            self.nodes[node as usize].score =
                f32::from(outcome.margin() * i16::from(state.player.sign()));
            self.proofs.push((path, self.payoff.of_outcome(&outcome)));
            return Ok(());
        }
        if let Some(table) = &mcts.tablebase
            && let Some(margins) = table.margins(&state)?
        {
            let [low, high] = margins.map(|margin| self.payoff.of_margin(margin));
            // A table knows nothing of history, and just after a capture there is none that matters.
            if low == high && quiet == 0 && self.payoff.follows_from_margin {
                self.nodes[node as usize].score = (margins[0] + margins[1]) as f32 / 2.0;
                self.proofs.push((path, low * state.player.sign()));
                return Ok(());
            }
            leaf.range = [low, high].map(|result| self.payoff.value(result));
        }
        self.leaves.push(leaf);
        Ok(())
    }
}
