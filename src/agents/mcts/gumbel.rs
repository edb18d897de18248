//! Choosing the root's moves by sequential halving, after Danihelka, Guez, Schrittwieser and
//! Silver, "Policy improvement by planning with Gumbel" (2022).

use super::node::Node;
use crate::agents::softmax;
use crate::game::board::MoveSet;
use crate::rules::MAX_PITS;
use crate::runtime::rng::Substream;

/// Values count against logits by `(VISIT_OFFSET + the most visits) * VALUE_SCALE`.
const VISIT_OFFSET: f32 = 50.0;
const VALUE_SCALE: f32 = 0.5;

pub(super) struct Halving {
    priors: [f32; MAX_PITS],
    log_priors: [f32; MAX_PITS],
    noise: [f32; MAX_PITS],
    /// The evaluator's value of the root.
    value: f32,
    contenders: MoveSet,
    /// The visits that each contender has when this phase ends.
    target: u32,
    phase_simulations: u32,
    simulations: u32,
}

impl Halving {
    /// Without `random` there is no noise.
    pub fn new(
        root: &Node,
        priors: [f32; MAX_PITS],
        value: f32,
        simulations: u32,
        random: Option<&mut Substream>,
    ) -> Self {
        let phases = root.legal.len().next_power_of_two().ilog2().max(1);
        let phase_simulations = simulations / phases;
        // A move that the evaluator rules out can still be found to be the only good one.
        let priors = priors.map(|prior| prior.max(f32::MIN_POSITIVE));
        Self {
            priors,
            log_priors: priors.map(libm::logf),
            noise: random.map_or([0.0; MAX_PITS], |random| priors.map(|_| random.gumbel() as f32)),
            value,
            contenders: root.legal,
            target: (phase_simulations / root.legal.len() as u32).max(1),
            phase_simulations,
            simulations,
        }
    }

    fn contenders(&self, root: &Node) -> MoveSet {
        (self.contenders & root.candidates()).or_if_empty(root.candidates())
    }

    /// The next move to simulate; `None` once the phase has ended.
    pub fn next(&self, root: &Node) -> Option<usize> {
        let (mut fewest, mut least_visited) = (u32::MAX, MoveSet::EMPTY);
        for pit in self.contenders(root) {
            let visits = root.visits[usize::from(pit)];
            least_visited.0 *= u8::from(visits >= fewest);
            least_visited.0 |= u8::from(visits <= fewest) << pit;
            fewest = fewest.min(visits);
        }
        // The order matters only if the search may end before each has had its turn.
        let pit = match least_visited.len() {
            _ if fewest >= self.target => return None,
            count if count == 1 || root.total_visits + count as u32 <= self.simulations => {
                least_visited.next()?
            }
            _ => self.best(&self.improved_logits(root), least_visited),
        };
        Some(pit.into())
    }

    /// Starts the next phase, with the better half of the contenders.
    pub fn halve(&mut self, root: &Node) {
        let (logits, mut rest) = (self.improved_logits(root), self.contenders(root));
        let count = rest.len().div_ceil(2).max(2).min(rest.len());
        self.contenders = MoveSet::EMPTY;
        for _ in 0..count {
            self.contenders.0 |= 1 << self.best(&logits, rest);
            rest = rest - self.contenders;
        }
        self.target += (self.phase_simulations / count as u32).max(1);
    }

    fn best(&self, logits: &[f32; MAX_PITS], moves: MoveSet) -> u8 {
        let merit = |pit: &u8| logits[usize::from(*pit)] + self.noise[usize::from(*pit)];
        moves.max_by(|a, b| merit(a).total_cmp(&merit(b))).expect("there is a contender")
    }

    /// Each move's mean value. An unvisited move gets a mix of the others' and the root's own.
    fn completed_values(&self, root: &Node) -> [f32; MAX_PITS] {
        let (mut visits, mut mass, mut sum) = (0.0, f32::MIN_POSITIVE, 0.0);
        for pit in root.visited(root.candidates()).map(usize::from) {
            visits += root.visits[pit] as f32;
            mass += self.priors[pit];
            sum += self.priors[pit] * root.means[pit].max(-1.0);
        }
        let mixed = (self.value + visits * (sum / mass)) / (1.0 + visits);
        std::array::from_fn(
            |pit| if root.visits[pit] > 0 { root.means[pit].max(-1.0) } else { mixed },
        )
    }

    fn improved_logits(&self, root: &Node) -> [f32; MAX_PITS] {
        let most_visits = root.visits.into_iter().max().unwrap_or(0);
        let weight = (VISIT_OFFSET + most_visits as f32) * VALUE_SCALE;
        let values = self.completed_values(root);
        std::array::from_fn(|pit| self.log_priors[pit] + weight * values[pit])
    }

    /// The move, the improved policy, and the value under that policy.
    pub fn conclusion(&self, root: &Node) -> (u8, [f32; MAX_PITS], f32) {
        let (logits, contenders) = (self.improved_logits(root), self.contenders(root));
        let policy = softmax(&logits, root.candidates(), 1.0);
        let value =
            policy.iter().zip(self.completed_values(root)).map(|(share, value)| share * value);
        (self.best(&logits, root.visited(contenders).or_if_empty(contenders)), policy, value.sum())
    }
}
