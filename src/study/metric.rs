//! Each metric's value in each game.

use std::ops::Range;
use std::str::FromStr;

use super::inside::{INSIDE_METRICS, Inside};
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
    /// A column of [`Inside`].
    Inside(usize),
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
                None => INSIDE_METRICS.iter().position(|&known| known == name).map(Self::Inside),
            },
        };
        found.ok_or_else(|| Error::Argument(format!("unknown metric {name:?}")))
    }
}

/// Finished games without their moves, a column per fact.
#[derive(Clone, Copy)]
pub(crate) struct Records<'a> {
    pub rules: Rules,
    pub result: &'a [i8],
    pub final_seeds: &'a [[i16; 2]],
    pub plies: &'a [i32],
    pub reason: &'a [i8],
    /// Empty if no metric needs it.
    pub inside: &'a [Inside],
}

impl Records<'_> {
    /// Whether these are `games` games, with all that `metrics` read.
    pub(super) fn hold(&self, games: usize, metrics: &[Metric]) -> bool {
        let lengths =
            [self.result.len(), self.final_seeds.len(), self.plies.len(), self.reason.len()];
        let looks_inside = metrics.iter().any(|metric| matches!(metric, Metric::Inside(_)));
        lengths == [games; 4] && (!looks_inside || self.inside.len() == games)
    }

    /// Replaces `values` by the metric's value in each of these games.
    pub(super) fn measure(&self, metric: Metric, games: Range<usize>, values: &mut Vec<i32>) {
        let results = self.result[games.clone()].iter();
        let seeds = self.final_seeds[games.clone()].iter();
        let margin = |&[south, north]: &[i16; 2]| i32::from(south) - i32::from(north);
        let bonus = |(&result, seeds): (&i8, &[i16; 2])| {
            let end = Outcome::for_scoring(&self.rules, result, *seeds);
            end.bonus().into_iter().map(i32::from).sum::<i32>()
        };
        values.clear();
        match metric {
            Metric::SouthScore => values.extend(results.map(|&result| i32::from(result) + 1)),
            Metric::Draw => values.extend(results.map(|&result| i32::from(result == 0))),
            Metric::Plies => values.extend_from_slice(&self.plies[games]),
            Metric::Margin => values.extend(seeds.map(margin)),
            Metric::AbsMargin => values.extend(seeds.map(margin).map(i32::abs)),
            Metric::Bonus => values.extend(results.zip(seeds).map(bonus)),
            Metric::EndsBy(reason) => {
                values.extend(self.reason[games].iter().map(|&end| i32::from(end == reason as i8)));
            }
            Metric::Inside(column) => {
                values.extend(self.inside[games].iter().map(|row| row[column]));
            }
        }
    }
}
