//! What rule studies measure: a whole number per game and metric, and exact sums of those.
//!
//! Whole numbers add up alike in any order, so no figure depends on threads or workers.

mod moves;
mod sums;

use std::ops::Range;
use std::str::FromStr;

use moves::MoveMetrics;
pub(crate) use moves::{MOVE_METRICS, measure_moves};
pub(crate) use sums::{Sums, sum};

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
    /// A column of [`MoveMetrics`].
    OfMoves(usize),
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

/// Games, with what was measured of their moves.
pub(crate) struct Measured<'a> {
    pub games: GamesRef<'a>,
    /// Empty if no metric needs it.
    pub of_moves: &'a [MoveMetrics],
}

impl Measured<'_> {
    /// Whether these are `games` games, with all that `metrics` read.
    fn hold(&self, games: usize, metrics: &[Metric]) -> bool {
        let needs_moves = metrics.iter().any(|metric| matches!(metric, Metric::OfMoves(_)));
        self.games.len() == games && (!needs_moves || self.of_moves.len() == games)
    }

    /// Replaces `values` by the metric's value in each of these games.
    fn measure(&self, metric: Metric, games: Range<usize>, values: &mut Vec<i32>) {
        let results = self.games.result[games.clone()].iter();
        let seeds = self.games.final_seeds[games.clone()].iter();
        let margin = |&[south, north]: &[i16; 2]| i32::from(south) - i32::from(north);
        let bonus = |(&result, seeds): (&i8, &[i16; 2])| {
            let end = Outcome::for_scoring(&self.games.rules, result, *seeds);
            end.bonus().into_iter().map(i32::from).sum::<i32>()
        };
        values.clear();
        match metric {
            Metric::SouthScore => values.extend(results.map(|&result| i32::from(result) + 1)),
            Metric::Draw => values.extend(results.map(|&result| i32::from(result == 0))),
            Metric::Plies => values.extend_from_slice(&self.games.plies[games]),
            Metric::Margin => values.extend(seeds.map(margin)),
            Metric::AbsMargin => values.extend(seeds.map(margin).map(i32::abs)),
            Metric::Bonus => values.extend(results.zip(seeds).map(bonus)),
            Metric::EndsBy(reason) => {
                values.extend(
                    self.games.reason[games].iter().map(|&end| i32::from(end == reason as i8)),
                );
            }
            Metric::OfMoves(column) => {
                values.extend(self.of_moves[games].iter().map(|row| row[column]));
            }
        }
    }
}
