//! What rule studies measure: a whole number per game and metric, and exact sums of those.
//!
//! Whole numbers add up alike in any order, so no figure depends on threads or workers.

mod counts;
mod moves;
mod research;
mod sums;

use std::ops::Range;
use std::str::FromStr;

pub(crate) use counts::{Counts, Histogram};
use moves::MoveMetrics;
pub(crate) use moves::{MOVE_METRICS, measure_moves};
pub(crate) use research::{RESEARCH_METRICS, measure_research};
pub(crate) use sums::{Sums, Weights, sum};

use crate::{Error, Outcome, Reason, Result, Rules};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Metric {
    /// In half points.
    SouthScore,
    Draw,
    Plies,
    Margin,
    AbsMargin,
    Bonus,
    EndsBy(Reason),
    /// A column of [`MoveMetrics`].
    OfMoves(usize),
    /// One of [`Measured::given`].
    Given(usize),
}

impl FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut reasons = (0..).map_while(Reason::from_code);
        let found = match name {
            "south_score" => Some(Self::SouthScore),
            "draw_rate" => Some(Self::Draw),
            "plies" => Some(Self::Plies),
            "margin" => Some(Self::Margin),
            "abs_margin" => Some(Self::AbsMargin),
            "bonus" => Some(Self::Bonus),
            _ => match name.strip_prefix("ends_by_") {
                Some(end) => reasons.find(|reason| reason.to_string() == end).map(Self::EndsBy),
                None => MOVE_METRICS.iter().position(|&known| known == name).map(Self::OfMoves),
            },
        };
        found.ok_or_else(|| Error::Argument(format!("unknown metric {name:?}")))
    }
}

/// How some games ended, and what was measured of their moves.
pub(crate) struct Measured<'a> {
    pub rules: Rules,
    pub result: &'a [i8],
    pub final_seeds: &'a [[i16; 2]],
    pub plies: &'a [i32],
    pub reason: &'a [i8],
    /// Empty if no metric needs it.
    pub of_moves: &'a [MoveMetrics],
    /// Metrics that were worked out beforehand.
    pub given: Vec<&'a [i64]>,
}

impl Measured<'_> {
    /// Whether these are `games` games, with all that `metrics` read.
    fn hold(&self, games: usize, metrics: &[Metric]) -> bool {
        let has = |metric: &Metric| match metric {
            Metric::OfMoves(_) => self.of_moves.len() == games,
            Metric::Given(index) => self.given.get(*index).is_some_and(|it| it.len() == games),
            _ => true,
        };
        let lengths =
            [self.result.len(), self.final_seeds.len(), self.plies.len(), self.reason.len()];
        lengths == [games; 4] && metrics.iter().all(has)
    }

    /// Replaces `values` by the metric's value in each of these games.
    #[inline(always)]
    fn measure(&self, metric: Metric, games: Range<usize>, values: &mut [i64]) {
        #[inline(always)]
        fn fill(values: &mut [i64], found: impl Iterator<Item = i64>) {
            for (value, found) in values.iter_mut().zip(found) {
                *value = found;
            }
        }
        let (results, seeds) =
            (self.result[games.clone()].iter(), self.final_seeds[games.clone()].iter());
        let margin = |&[south, north]: &[i16; 2]| i64::from(south) - i64::from(north);
        let bonus = |(&result, seeds): (&i8, &[i16; 2])| {
            Outcome::for_scoring(&self.rules, result, *seeds)
                .bonus()
                .into_iter()
                .map(i64::from)
                .sum()
        };
        match metric {
            Metric::SouthScore => fill(values, results.map(|&result| i64::from(result) + 1)),
            Metric::Draw => fill(values, results.map(|&result| i64::from(result == 0))),
            Metric::Plies => fill(values, self.plies[games].iter().map(|&plies| plies.into())),
            Metric::Margin => fill(values, seeds.map(margin)),
            Metric::AbsMargin => fill(values, seeds.map(margin).map(i64::abs)),
            Metric::Bonus => fill(values, results.zip(seeds).map(bonus)),
            Metric::EndsBy(reason) => {
                fill(values, self.reason[games].iter().map(|&end| (end == reason as i8).into()))
            }
            Metric::OfMoves(column) => {
                fill(values, self.of_moves[games].iter().map(|row| row[column].into()))
            }
            Metric::Given(index) => values.copy_from_slice(&self.given[index][games]),
        }
    }
}
