//! Reading the move and the labels from a finished tree.

use super::tree::Tree;
use super::{Mcts, Objective};
use crate::agents::{Analysis, Turn, softmax};

impl Tree {
    pub(super) fn analysis(&mut self, mcts: &Mcts, turn: &Turn) -> Analysis {
        let mut analysis = Analysis::unsearched(self.nodes[0].candidates(), turn.draw);
        match &self.halving {
            Some(halving) => {
                (analysis.pit, analysis.policy, analysis.value) = halving.conclusion(&self.nodes[0])
            }
            None => self.count_visits(mcts, turn, &mut analysis),
        }
        let (root, (replies, score)) = (&self.nodes[0], self.line_after(analysis.pit));
        analysis = Analysis {
            value: root.proof().map_or(analysis.value.clamp(-1.0, 1.0), |it| self.payoff.value(it)),
            proven: root.proof().is_some(),
            replies,
            nodes: self.simulations.into(),
            depth: self.deepest,
            searched: !self.is_fast,
            ..analysis
        };
        let has_scores = !root.score.is_nan();
        if has_scores {
            let share = |pit: &u8| analysis.policy[usize::from(*pit)];
            let favourite = match self.halving {
                Some(_) => root.visited(root.legal).max_by(|a, b| share(a).total_cmp(&share(b))),
                None => root.most_visited().next(),
            };
            analysis.score = match favourite {
                Some(pit) if pit == analysis.pit => score,
                Some(pit) => self.line_after(pit).1,
                None => root.score,
            };
        }
        for pit in root.visited(root.legal).filter(|_| turn.request.all_moves) {
            let (index, is_proven) = (usize::from(pit), root.proven.contains(pit));
            analysis.move_results[index] = match is_proven {
                true => self.payoff.value(root.results[index]),
                false => root.means[index].clamp(-1.0, 1.0),
            };
            analysis.move_scores[index] =
                if has_scores { self.line_after(pit).1 } else { f32::NAN };
        }
        // Under points a proven winner does not fix the value.
        analysis.correct_by(self.verdict.filter(|_| mcts.objective == Objective::Win), turn);
        analysis
    }

    fn count_visits(&mut self, mcts: &Mcts, turn: &Turn, analysis: &mut Analysis) {
        let root = &self.nodes[0];
        let tried = root.visited(root.candidates());
        let total: u32 = tried.map(|pit| root.visits[usize::from(pit)]).sum();
        if total == 0 {
            // Each move that was visited is proven lost.
            analysis.value = -1.0;
            return;
        }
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

    /// The most visited replies to a root move, and the score where they end, for the root's mover.
    fn line_after(&self, pit: u8) -> (Vec<u8>, f32) {
        let (root, mut line) = (&self.nodes[0], Vec::new());
        let mut index = root.children[usize::from(pit)];
        while let node = &self.nodes[index as usize]
            && let Some(pit) = node.most_visited().next()
            && index > 0
            && node.visits[usize::from(pit)] > 0
        {
            line.push(pit);
            index = node.children[usize::from(pit)];
        }
        let end = &self.nodes[index as usize];
        (line, if end.state.player == root.state.player { end.score } else { -end.score })
    }
}
