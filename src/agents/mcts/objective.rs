//! What a tree search plays for.

use crate::agents::evaluator::Judgement;
use crate::{Leftovers, Outcome, Rules};

/// What separates a win from a draw, in Ivorian points.
const WIN_POINTS: i32 = 12;

/// What a finished game is worth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Objective {
    /// 1 for a win, 0 for a draw and -1 for a loss.
    #[default]
    Win,
    /// The Ivorian advantage, points plus bonus, over the largest possible.
    Points,
}

/// An objective under some rules. Certain results are whole numbers, from `-most` to `most`.
#[derive(Clone, Copy, Default)]
pub(super) struct Payoff {
    objective: Objective,
    pub most: i8,
    /// A margin from a table, which plays to the end, fixes the result.
    pub follows_from_margin: bool,
    /// The seeds in all are odd.
    odd: bool,
}

impl Payoff {
    pub fn new(objective: Objective, rules: &Rules) -> Self {
        let (seeds, is_win) = (rules.total_seeds(), objective == Objective::Win);
        Self {
            objective,
            most: if is_win { 1 } else { WIN_POINTS as i8 + seeds.div_ceil(2) as i8 },
            follows_from_margin: is_win
                || (!rules.stop_at_majority && rules.leftovers == Leftovers::Owner),
            odd: seeds % 2 == 1,
        }
    }

    /// For South.
    #[inline]
    pub fn of_outcome(self, outcome: &Outcome) -> i8 {
        let bonus = outcome.bonus();
        match self.objective {
            Objective::Win => outcome.result(),
            Objective::Points => {
                WIN_POINTS as i8 * outcome.result() + bonus[0] as i8 - bonus[1] as i8
            }
        }
    }

    pub fn of_margin(self, margin: i32) -> i8 {
        let size = match self.objective {
            Objective::Win => 1,
            Objective::Points => WIN_POINTS + (margin.abs() + i32::from(self.odd)) / 2,
        };
        (margin.signum() * size) as i8
    }

    /// From -1 to 1.
    #[inline]
    pub fn value(self, result: i8) -> f32 {
        f32::from(result) / f32::from(self.most)
    }

    /// A network's value is about winning, and its score gives the bonus. Any other evaluator
    /// answers for the objective itself.
    #[inline]
    pub fn of_judgement(self, &Judgement { value, score, .. }: &Judgement) -> f32 {
        if self.objective == Objective::Win || score.is_nan() {
            return value;
        }
        (WIN_POINTS as f32 * value + score / 2.0) / f32::from(self.most)
    }
}
