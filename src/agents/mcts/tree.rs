//! One game's search tree.

use super::Mcts;
use super::node::Node;
use crate::Result;
use crate::agents::{Analysis, Turn, softmax};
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

#[derive(Default)]
pub(super) struct Tree {
    /// The root comes first, and the leaf last.
    nodes: Vec<Node>,
    /// The nodes and moves that lead to the leaf.
    path: Vec<(u32, u8)>,
    random: Substream,
    simulations: u32,
    deepest: u32,
    waiting: bool,
}

impl Tree {
    pub fn bytes(simulations: u32) -> usize {
        (simulations as usize + 1) * size_of::<Node>()
    }

    pub fn reserve(&mut self, need: &Need, simulations: u32) -> Result<()> {
        need.reserve(&mut self.nodes, simulations as usize + 1)
    }

    /// Starts afresh, with the root as the leaf.
    pub fn reset(&mut self, turn: &Turn) {
        self.nodes.clear();
        self.nodes.push(Node::new(turn.state, turn.history.quiet_plies(&turn.state), turn.legal()));
        self.path.clear();
        (self.random, self.simulations, self.deepest) = (turn.substream(), 0, 0);
    }

    #[inline]
    pub fn leaf(&self) -> &Node {
        &self.nodes[self.nodes.len() - 1]
    }

    pub fn is_waiting(&self) -> bool {
        self.waiting
    }

    /// A playout from the leaf.
    #[inline]
    pub fn playout(&mut self, turn: &Turn) -> Playout {
        let plies = (turn.history.len() + self.path.len()) as u32;
        Playout { state: self.leaf().state, stream: Stream::from_bits(self.random.bits()), plies }
    }

    /// Gives the leaf its priors, and the value that its moves have until they are tried.
    #[inline]
    pub fn open_leaf(&mut self, mcts: &Mcts, mut priors: [f32; MAX_PITS], untried: f32) {
        if self.path.is_empty() && mcts.noise > 0.0 {
            self.add_noise(mcts, &mut priors);
        }
        let (jitter, index) = (self.random.bits().to_le_bytes(), self.nodes.len() - 1);
        let (leaf, step) = (&mut self.nodes[index], JITTER * untried.abs().max(1.0));
        leaf.prior_weights = priors;
        for pit in leaf.legal.map(usize::from) {
            leaf.means[pit] = untried + step * f32::from(jitter[pit]);
        }
    }

    #[inline]
    pub fn open_leaf_evenly(&mut self, mcts: &Mcts) {
        self.open_leaf(mcts, [1.0 / self.leaf().legal.len() as f32; MAX_PITS], UNTRIED);
    }

    fn add_noise(&mut self, mcts: &Mcts, priors: &mut [f32; MAX_PITS]) {
        let logs = priors.map(|_| self.random.log_gamma(mcts.noise_alpha.into()) as f32);
        for (prior, noise) in priors.iter_mut().zip(softmax(&logs, self.leaf().legal, 1.0)) {
            *prior += mcts.noise * (noise - *prior);
        }
    }

    /// Counts the leaf's value, which is for its mover, along the path.
    #[inline]
    pub fn back_up(&mut self, value: f32) {
        self.record(value * f32::from(self.leaf().state.player.sign()));
    }

    #[inline]
    fn record(&mut self, south_value: f32) {
        for &(index, pit) in &self.path {
            let node = &mut self.nodes[index as usize];
            node.record(pit.into(), south_value * f32::from(node.state.player.sign()));
        }
    }

    /// The path's last move ends the game, which may settle the positions above it.
    fn back_up_proof(&mut self, south_result: i8) {
        self.record(south_result.into());
        let mut result = south_result;
        for &(index, pit) in self.path.iter().rev() {
            let node = &mut self.nodes[index as usize];
            node.prove(pit.into(), result * node.state.player.sign());
            let Some(proof) = node.proof() else { break };
            result = proof * node.state.player.sign();
        }
    }

    /// Simulates until a new leaf waits for its value, or the search is over.
    #[inline]
    pub fn find_leaf(&mut self, mcts: &Mcts, turn: &Turn, signal: &Signal) -> Result<()> {
        self.waiting = false;
        while !self.waiting
            && self.simulations < mcts.simulations
            && self.nodes[0].proof().is_none()
        {
            signal.check()?;
            self.simulations += 1;
            self.simulate(mcts.exploration_weight(), turn);
        }
        Ok(())
    }

    #[inline]
    fn simulate(&mut self, exploration: f32, Turn { rules, history, .. }: &Turn) {
        self.path.clear();
        let mut index = 0;
        let (parent, pit) = loop {
            let node = &self.nodes[index as usize];
            let pit = node.select(exploration);
            self.path.push((index, pit as u8));
            if node.is_drawn(pit) {
                return self.record(0.0);
            } else if node.children[pit] == 0 {
                break (node, pit);
            }
            index = node.children[pit];
        };
        self.deepest = self.deepest.max(self.path.len() as u32);
        let state = parent.state.play(rules, pit as u8);
        let quiet = quiet_after(&parent.state, parent.quiet, &state);
        let line = self.path.iter().map(|&(index, _)| &self.nodes[index as usize].state);
        match state.status(rules, history.past_after(rules, line, &state, quiet)) {
            Status::Ongoing(legal) => {
                self.nodes[index as usize].children[pit] = self.nodes.len() as u32;
                self.nodes.push(Node::new(state, quiet, legal));
                self.waiting = true;
            }
            Status::Over(reason) => self.back_up_proof(state.settle(rules, reason).result()),
        }
    }

    /// The move and the labels, once the search is over.
    pub fn analysis(&mut self, mcts: &Mcts, turn: &Turn) -> Analysis {
        let root = &self.nodes[0];
        let tried = root.candidates().keep(|pit| root.visits[usize::from(pit)] > 0);
        let total: u32 = tried.map(|pit| root.visits[usize::from(pit)]).sum();
        // No move was tried if each one visited is proven lost.
        let mut analysis = Analysis::unsearched(root.candidates(), turn.draw);
        analysis.value = -1.0;
        if total > 0 {
            (analysis.policy, analysis.value) = (Default::default(), 0.0);
            for pit in tried.map(usize::from) {
                analysis.policy[pit] = root.visits[pit] as f32 / total as f32;
                analysis.value += analysis.policy[pit] * root.means[pit];
            }
            analysis.pit = root.most_visited().pick(turn.draw);
            if (turn.history.len() as u64) < mcts.temperature_plies && mcts.temperature > 0.0 {
                let chances = softmax(&analysis.policy.map(libm::logf), tried, mcts.temperature);
                analysis.pit = self.random.weighted(&chances) as u8;
            }
        }
        Analysis {
            value: root.proof().map_or(analysis.value.clamp(-1.0, 1.0), f32::from),
            replies: self.line_from(root.children[usize::from(analysis.pit)]),
            nodes: self.simulations.into(),
            depth: self.deepest,
            ..analysis
        }
    }

    fn line_from(&self, mut index: u32) -> Vec<u8> {
        let mut line = Vec::new();
        while let node = &self.nodes[index as usize]
            && let Some(pit) = node.most_visited().next()
            && index > 0
            && node.visits[usize::from(pit)] > 0
        {
            line.push(pit);
            index = node.children[usize::from(pit)];
        }
        line
    }
}
