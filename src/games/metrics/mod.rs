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
pub(crate) use moves::{MOVE_METRICS, measure_moves};
pub(crate) use research::{RESEARCH_METRICS, measure_research};
pub(crate) use sums::{Sums, Weights, sum};

use super::GamesRef;
use crate::{Error, Outcome, Reason, Result};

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
            _ => reasons.find(|reason| name == format!("ends_by_{reason}")).map(Self::EndsBy),
        };
        found.ok_or_else(|| Error::Argument(format!("unknown metric {name:?}")))
    }
}

/// Some games, and the metrics that were worked out from their moves.
pub(crate) struct Measured<'a> {
    pub games: GamesRef<'a>,
    pub given: Vec<&'a [i64]>,
}

impl Measured<'_> {
    fn hold(&self, games: usize, metrics: &[Metric]) -> bool {
        let has = |metric: &Metric| match *metric {
            Metric::Given(index) => self.given.get(index).is_some_and(|it| it.len() == games),
            _ => true,
        };
        self.games.len() == games && metrics.iter().all(has)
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
        let GamesRef { rules, result, final_seeds, plies, reason: reasons, .. } = &self.games;
        let (results, seeds) = (result[games.clone()].iter(), final_seeds[games.clone()].iter());
        let margin = |&[south, north]: &[i16; 2]| i64::from(south) - i64::from(north);
        let bonus = |(&result, seeds): (&i8, &[i16; 2])| {
            Outcome::for_scoring(rules, result, *seeds).bonus().into_iter().map(i64::from).sum()
        };
        match metric {
            Metric::SouthScore => fill(values, results.map(|&result| i64::from(result) + 1)),
            Metric::Draw => fill(values, results.map(|&result| i64::from(result == 0))),
            Metric::Plies => fill(values, plies[games].iter().map(|&plies| plies.into())),
            Metric::Margin => fill(values, seeds.map(margin)),
            Metric::AbsMargin => fill(values, seeds.map(margin).map(i64::abs)),
            Metric::Bonus => fill(values, results.zip(seeds).map(bonus)),
            Metric::EndsBy(reason) => {
                fill(values, reasons[games].iter().map(|&end| (end == reason as i8).into()))
            }
            Metric::Given(index) => values.copy_from_slice(&self.given[index][games]),
        }
    }
}
