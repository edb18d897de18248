//! The selective search with a [`Network`](crate::Network), whose policy orders the moves and
//! says how far to look along each.

use super::estimates::Logits;
use super::negamax::Search;
use super::score::{INFINITE, SEED, Score, is_decisive};
use crate::game::board::MoveSet;
use crate::game::state::{Past, State};
use crate::rules::MAX_PITS;

const DEEPEST_CUT: i32 = 8;
const LARGEST_SHORTFALL: Score = 4 * SEED;

/// How far to trust the network. A move's *doubt* is how far its logit lies below the largest, in
/// 64ths, and a position's *shortfall* how far its estimate lies below the window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Guidance {
    /// An estimate this far above the window settles a position: a base, and more for each ply.
    margin: [Score; 2],
    /// The 64ths of a ply to take off a later move: a base, more for each ply, and more for each
    /// logit of doubt.
    reduction: [i32; 3],
    /// Moves with more doubt are not searched: a base, and more for each ply after the first.
    skip: [i32; 2],
    /// What each seed of shortfall adds to the reduction, and to the doubt that skips a move.
    shortfall: [i32; 2],
}

impl Guidance {
    /// Tuned by duels, for the fewest nodes at one strength.
    pub const PLAY: Self =
        Self { margin: [16, 24], reduction: [-32, 11, 36], skip: [270, 120], shortfall: [40, 30] };
    /// Trained weights depend on these, so they do not follow [`Self::PLAY`].
    pub const TRAINING: Self =
        Self { margin: [12, 20], reduction: [64, 11, 24], skip: [200, 100], shortfall: [40, 30] };
}

impl Search<'_> {
    pub(super) fn expand_by_policy<const MAIN: bool>(
        &mut self,
        state: &State,
        past: Past,
        legal: MoveSet,
        depth: i32,
        alpha: Score,
        beta: Score,
    ) -> Score {
        let key = (depth >= 2).then(|| self.key(state, past));
        let entry = key.and_then(|key| self.table.find(key));
        if !MAIN && let Some(score) = self.recall(entry, depth, alpha, beta) {
            return score;
        }
        let Guidance { margin, reduction, skip, shortfall: by_shortfall } = self.guidance;
        let (count, repetitions, reached_horizon) =
            (legal.len(), self.repetitions, self.reached_horizon);
        let estimate = self.estimate(state, past);
        // Once a majority is captured, a decisive score needs no proof, and only its margin is open.
        let needs_proof = |score| is_decisive(score) && !is_decisive(estimate);
        let may_prune = !MAIN && !needs_proof(beta);
        if may_prune && depth <= DEEPEST_CUT && estimate - (margin[0] + margin[1] * depth) >= beta {
            return estimate;
        }
        self.reached_horizon = reached_horizon;

        let shortfall = (alpha - estimate).clamp(0, LARGEST_SHORTFALL);
        let most_doubt = skip[0] + skip[1] * (depth - 1) - by_shortfall[1] * shortfall / SEED;
        let least_reduction =
            reduction[0] + reduction[1] * depth + by_shortfall[0] * shortfall / SEED;
        let mut ranks = self.ranks(state, past, legal);
        let likeliest = |ranks: [i32; MAX_PITS]| ranks.into_iter().fold(i32::MIN, i32::max);
        let largest_logit = likeliest(ranks) >> 3;
        let mut first = entry.map(|entry| entry.pit()).filter(|&pit| legal.contains(pit));
        let next_depth = depth - i32::from(count > 1);
        let (mut best, mut best_pit) = (-INFINITE, 0);
        self.history.push(state, past);
        for tried in 0..count {
            let pit = first.take().unwrap_or_else(|| (likeliest(ranks) & 7) as u8);
            let doubt =
                largest_logit - (std::mem::replace(&mut ranks[usize::from(pit)], i32::MIN) >> 3);
            if tried > 0 && may_prune && !needs_proof(best) && doubt > most_doubt {
                self.reached_horizon = true;
                break;
            }
            let less = least_reduction + doubt * reduction[2] / 64;
            let depths =
                (if tried == 0 { next_depth } else { (next_depth - less / 64).max(0) }, next_depth);
            let (child, window) = (&state.play(&self.rules, pit), (alpha.max(best), beta));
            let score = self.try_move::<MAIN>(state, child, pit, tried == 0, depths, window);
            if score > best {
                (best, best_pit) = (score, pit);
            }
            if best >= beta || self.stopped {
                break;
            }
        }
        self.history.pop();
        self.remember(key, depth, (best, best_pit), (alpha, beta), repetitions);
        best
    }

    /// For each move of the position just estimated: its logit above its pit.
    #[inline(always)]
    fn ranks(&mut self, state: &State, past: Past, legal: MoveSet) -> [i32; MAX_PITS] {
        let logits = match &mut self.network {
            Some(network) if legal.len() > 1 => {
                network.logits(state, past.plies_to_limit(&self.rules), legal)
            }
            _ => Logits::default(),
        };
        std::array::from_fn(|pit| match legal.contains(pit as u8) {
            true => i32::from(logits[pit]) << 3 | pit as i32,
            false => i32::MIN,
        })
    }
}
