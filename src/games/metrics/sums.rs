//! Sums over games. A game's number may combine its values under several variants.

use ethnum::I256;
use rayon::prelude::*;

use super::{Measured, Metric};
use crate::Result;
use crate::games::replay::uneven_lengths;
use crate::runtime::Signal;
use crate::simd::{Instructions, vectorized};

/// Even, so that no pair is split; and few enough that some dozen columns stay in the cache.
const GAMES_PER_TASK: usize = 512;
/// The cubes of a task's numbers below these sizes add up within 64 bits, and within 128.
const SMALL: u64 = 1 << 17;
const MEDIUM: u64 = 1 << 38;

/// For each variant, the combinations that it is added to (`true`) or taken from.
pub(crate) type Weights = Vec<Vec<(usize, bool)>>;

/// All that an interval needs to know about some numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sums {
    /// Of the numbers, their squares and their cubes.
    pub sums: [I256; 3],
    pub zeros: u64,
    /// The smallest number, and how often it occurred.
    pub least: (i64, u64),
    pub most: (i64, u64),
}

impl Sums {
    const EMPTY: Self =
        Self { sums: [I256::ZERO; 3], zeros: 0, least: (i64::MAX, 0), most: (i64::MIN, 0) };

    /// `values` are at most a task's, and not none.
    #[inline(always)]
    fn of(values: &[i64]) -> Self {
        let (mut least, mut most) = (i64::MAX, i64::MIN);
        for &value in values {
            (least, most) = (least.min(value), most.max(value));
        }
        let (mut zeros, mut at_least, mut at_most) = (0, 0, 0);
        for &value in values {
            zeros += u64::from(value == 0);
            at_least += u64::from(value == least);
            at_most += u64::from(value == most);
        }
        let size = least.unsigned_abs().max(most.unsigned_abs());
        let sums = if size <= 1 {
            // Most columns are rates and their differences.
            let sum = values.iter().sum::<i64>().into();
            [sum, (values.len() as u64 - zeros).into(), sum]
        } else if size < SMALL {
            power_sums::<i64>(values).map(I256::from)
        } else if size < MEDIUM {
            power_sums::<i128>(values).map(I256::from)
        } else {
            power_sums::<I256>(values)
        };
        Self { sums, zeros, least: (least, at_least), most: (most, at_most) }
    }

    fn join(self, other: Self) -> Self {
        let extreme = |a: (i64, u64), b: (i64, u64), value: i64| {
            (value, [a, b].iter().filter(|end| end.0 == value).map(|end| end.1).sum())
        };
        Self {
            sums: [0, 1, 2].map(|power| self.sums[power] + other.sums[power]),
            zeros: self.zeros + other.zeros,
            least: extreme(self.least, other.least, self.least.0.min(other.least.0)),
            most: extreme(self.most, other.most, self.most.0.max(other.most.0)),
        }
    }
}

fn power_sums<T>(values: &[i64]) -> [T; 3]
where
    T: Copy + From<i64> + std::ops::Add<Output = T> + std::ops::Mul<Output = T>,
{
    values.iter().fold([T::from(0); 3], |[sum, squares, cubes], &value| {
        let (value, square) = (T::from(value), T::from(value) * T::from(value));
        [sum + value, squares + square, cubes + square * value]
    })
}

/// For each metric, the sums of each combination of the variants, game by game. If `paired`, each
/// two games count as one number, their sum.
pub(crate) fn sum(
    metrics: &[Metric],
    variants: &[Measured],
    weights: &Weights,
    paired: bool,
    signal: &Signal,
) -> Result<Vec<Vec<Sums>>> {
    let count = variants.first().map_or(0, |first| first.games.len());
    if !variants.iter().all(|variant| variant.hold(count, metrics)) || paired && count % 2 == 1 {
        return Err(uneven_lengths());
    }
    let combinations = weights.iter().flatten().map(|weight| weight.0 + 1).max().unwrap_or(0);
    let instructions = Instructions::chosen()?;
    let sum_task = |mut sums: Vec<Sums>, task: usize| {
        let range = task * GAMES_PER_TASK..count.min((task + 1) * GAMES_PER_TASK);
        let (mut values, mut columns) = (vec![0; range.len()], vec![0; combinations * range.len()]);
        vectorized(
            instructions,
            #[inline(always)]
            || {
                for (&metric, sums) in metrics.iter().zip(sums.chunks_mut(combinations)) {
                    columns.fill(0);
                    for (variant, weights) in
                        variants.iter().zip(weights).filter(|_| !signal.stopped())
                    {
                        variant.measure(metric, range.clone(), &mut values);
                        combine(&mut columns, &values, weights);
                    }
                    for (sums, column) in sums.iter_mut().zip(columns.chunks_mut(range.len())) {
                        *sums =
                            sums.join(Sums::of(if paired { add_pairs(column) } else { column }));
                    }
                }
            },
        );
        sums
    };
    let empty = || vec![Sums::EMPTY; metrics.len() * combinations];
    let join = |a: Vec<Sums>, b| a.into_iter().zip(b).map(|(a, b)| a.join(b)).collect();
    let sums = (0..count.div_ceil(GAMES_PER_TASK))
        .into_par_iter()
        .fold(empty, sum_task)
        .reduce(empty, join);
    signal.check().map(|()| sums.chunks(combinations).map(Vec::from).collect())
}

#[inline(always)]
fn combine(columns: &mut [i64], values: &[i64], weights: &[(usize, bool)]) {
    // Most endings never occur.
    if values.iter().fold(0, |bits, value| bits | value) == 0 {
        return;
    }
    for &(combination, is_added) in weights {
        for (total, value) in columns[combination * values.len()..].iter_mut().zip(values) {
            *total += if is_added { *value } else { -value };
        }
    }
}

fn add_pairs(column: &mut [i64]) -> &[i64] {
    for pair in 0..column.len() / 2 {
        column[pair] = column[2 * pair] + column[2 * pair + 1];
    }
    &column[..column.len() / 2]
}
