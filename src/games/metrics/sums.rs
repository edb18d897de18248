//! Sums over games, and over their differences from the same games under a baseline.

use rayon::prelude::*;

use super::{Measured, Metric};
use crate::Result;
use crate::games::replay::uneven_lengths;

/// Few enough that two columns stay in the first-level cache.
const GAMES_PER_TASK: usize = 2048;

/// All that an interval needs to know about some numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sums {
    /// Of the numbers, their squares and their cubes.
    pub sums: [i128; 3],
    pub zeros: u64,
    /// The smallest number, and how often it occurred.
    pub least: (i32, u64),
    pub most: (i32, u64),
}

impl Sums {
    const EMPTY: Self = Self { sums: [0; 3], zeros: 0, least: (i32::MAX, 0), most: (i32::MIN, 0) };

    /// `values` are at most a task's, and not none.
    fn of(values: &[i32]) -> Self {
        let widen = |(least, most): (i32, i32), &value| (least.min(value), most.max(value));
        let (least, most) = values.iter().fold((i32::MAX, i32::MIN), widen);
        let count = |wanted: i32| {
            u64::from(values.iter().map(|&value| u32::from(value == wanted)).sum::<u32>())
        };
        let (all, at_least) = (values.len() as u64, count(least));
        let at_most = count(most);
        let powers = |value: i32| {
            let square = i64::from(value) * i64::from(value);
            [value.into(), square.into(), i128::from(square) * i128::from(value)]
        };
        // Most columns are rates and their differences, whose counts give the sums.
        let (zeros, sums) = if least >= -1 && most <= 1 {
            let ones = if most == 1 { at_most } else { 0 };
            let minus_ones = if least == -1 { at_least } else { 0 };
            let (sum, events) = (i128::from(ones) - i128::from(minus_ones), ones + minus_ones);
            (all - events, [sum, events.into(), sum])
        } else {
            (count(0), values.iter().map(|&value| powers(value)).fold([0; 3], add))
        };
        Self { sums, zeros, least: (least, at_least), most: (most, at_most) }
    }

    fn join(self, other: Self) -> Self {
        let extreme = |a: (i32, u64), b: (i32, u64), value: i32| {
            (value, [a, b].iter().filter(|end| end.0 == value).map(|end| end.1).sum())
        };
        Self {
            sums: add(self.sums, other.sums),
            zeros: self.zeros + other.zeros,
            least: extreme(self.least, other.least, self.least.0.min(other.least.0)),
            most: extreme(self.most, other.most, self.most.0.max(other.most.0)),
        }
    }
}

#[inline]
fn add(a: [i128; 3], b: [i128; 3]) -> [i128; 3] {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

/// For each metric, the sums of its values and of those minus the baseline's, game by game.
/// Without a baseline the second is empty.
pub(crate) fn sum(
    metrics: &[Metric],
    games: &Measured,
    baseline: Option<&Measured>,
) -> Result<Vec<[Sums; 2]>> {
    let count = games.games.len();
    if !baseline.into_iter().chain([games]).all(|records| records.hold(count, metrics)) {
        return Err(uneven_lengths());
    }
    let sum_task = |task: usize| {
        let range = task * GAMES_PER_TASK..count.min((task + 1) * GAMES_PER_TASK);
        let (mut values, mut changes) = (Vec::new(), Vec::new());
        let sum_metric = |&metric: &Metric| {
            games.measure(metric, range.clone(), &mut values);
            let changed = baseline.map_or(Sums::EMPTY, |baseline| {
                baseline.measure(metric, range.clone(), &mut changes);
                changes.iter_mut().zip(&values).for_each(|(old, new)| *old = new - *old);
                Sums::of(&changes)
            });
            [Sums::of(&values), changed]
        };
        metrics.iter().map(sum_metric).collect()
    };
    let join = |a: Vec<[Sums; 2]>, b: Vec<[Sums; 2]>| {
        a.iter().zip(b).map(|(a, b)| [a[0].join(b[0]), a[1].join(b[1])]).collect()
    };
    let tasks = (0..count.div_ceil(GAMES_PER_TASK)).into_par_iter();
    Ok(tasks.map(sum_task).reduce(|| vec![[Sums::EMPTY; 2]; metrics.len()], join))
}
