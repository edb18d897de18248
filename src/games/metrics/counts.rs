//! How many games had each length and each margin.

use std::collections::BTreeMap;

use crate::Result;
use crate::games::replay::{GamesRef, uneven_lengths};

/// Nearly every length and every margin is in this range, which is counted in an array.
const USUAL: std::ops::Range<i32> = -128..896;

pub(crate) type Histogram = BTreeMap<i32, u64>;

pub(crate) struct Counts {
    pub plies: Histogram,
    pub margins: Histogram,
    /// The games whose result is not that of the baseline's game.
    pub winner_changed: usize,
}

impl Counts {
    pub fn of(games: &GamesRef, baseline: &GamesRef) -> Result<Self> {
        if baseline.len() != games.len() {
            return Err(uneven_lengths());
        }
        let results = games.result.iter().zip(baseline.result);
        Ok(Self {
            plies: histogram(games.plies.iter().copied()),
            margins: histogram((0..games.len()).map(|game| games.margin(game).into())),
            winner_changed: results.filter(|(ours, theirs)| ours != theirs).count(),
        })
    }
}

fn histogram(values: impl Iterator<Item = i32>) -> Histogram {
    let (mut usual, mut rare) = (vec![0; USUAL.len()], Histogram::new());
    for value in values {
        match USUAL.contains(&value) {
            true => usual[(value - USUAL.start) as usize] += 1,
            false => *rare.entry(value).or_default() += 1,
        }
    }
    USUAL.zip(usual).filter(|&(_, count)| count > 0).chain(rare).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_outside_the_array_are_counted_too() {
        let found = histogram([5000, -128, 895, 896, -129, 5000].into_iter());
        assert_eq!(Vec::from_iter(found), [(-129, 1), (-128, 1), (895, 1), (896, 1), (5000, 2)]);
    }
}
