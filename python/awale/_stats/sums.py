"""Exact sums over games, and the intervals and tests that follow from them."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from awale._stats.metrics import Metric

Z95 = NormalDist().inv_cdf(0.975)

# What skewness takes from a two-sided t interval, to second order in its Edgeworth expansion.
_SKEW_WEIGHT = (Z95**4 + 2 * Z95**2 - 3) / 9


class Estimate(NamedTuple):
    estimate: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2


def unseen_variation(events: int) -> float:
    """How many values a whole range away are allowed for, after `events` unusual ones were seen.

    With none seen this gives Wilson's bound, about 3.84/n. By 30 it has faded away. The pace
    was set by simulation, as the one that keeps coverage nearest to 95% in between.
    """
    return float(Z95**2 * 0.75 ** min(events, 1000))


def wilson_interval(count: float, total: float) -> tuple[float, float]:
    """The 95% interval of a proportion. It keeps a width at 0 and at 1."""
    centre = count + Z95**2 / 2
    radius = Z95 * math.sqrt((count * (total - count) / total if total else 0) + Z95**2 / 4)
    low, high = ((centre + side * radius) / (total + Z95**2) for side in (-1, 1))
    return low if count > 0 else 0.0, high if count < total else 1.0


def t_quantile(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975)) if freedom > 0 else math.inf


class Sums(NamedTuple):
    """All that an interval needs to know about some whole numbers, one a game."""

    games: int
    total: int
    squares: int
    cubes: int
    zeros: int
    least: int
    at_least: int
    most: int
    at_most: int

    @classmethod
    def of(cls, numbers: NDArray[Any]) -> Sums:
        values, counts = (a.tolist() for a in np.unique(numbers.astype(int), return_counts=True))
        seen = dict(zip(values, counts, strict=True))
        sums = (sum(value**power * seen[value] for value in seen) for power in range(4))
        return cls._make([*sums, seen.get(0, 0), values[0], counts[0], values[-1], counts[-1]])

    def join(self, other: Sums) -> Sums:
        least, most = min(self.least, other.least), max(self.most, other.most)
        at_least = self.at_least * (self.least == least) + other.at_least * (other.least == least)
        at_most = self.at_most * (self.most == most) + other.at_most * (other.most == most)
        return Sums._make([*map(operator.add, self[:5], other[:5]), least, at_least, most, at_most])

    def standard_error(self, reach: float) -> float:
        """Of the mean, widened for skewness and for values up to `reach` away not yet seen."""
        n, total = self.games, self.total
        if n < 2:
            return math.inf
        # Whole numbers up to the division, so nothing cancels.
        second = (n * self.squares - total**2) / n
        third = (n * n * self.cubes - 3 * n * total * self.squares + 2 * total**3) / n**2
        skew = _SKEW_WEIGHT * (third / second) ** 2 if second else 0.0
        events = n - max(self.zeros, self.at_least, self.at_most)
        return math.sqrt((second + skew + unseen_variation(events) * reach**2) / (n * (n - 1)))


def estimate(metric: Metric, values: Sums) -> Estimate:
    """The mean and its 95% interval."""
    centre = mean = values.total / (values.games * metric.unit)
    if metric.is_rate:
        # Agresti and Coull's interval. Wilson's covers as little as 84% for rare events.
        games = values.games + Z95**2
        centre = (values.total + Z95**2 / 2) / games
        radius = Z95 * math.sqrt(centre * (1 - centre) / games)
    else:
        error = values.standard_error(_reach(metric, values)) / metric.unit
        radius = t_quantile(values.games - 1) * error
    return Estimate(mean, max(centre - radius, metric.low), min(centre + radius, metric.high))


def contrast(
    metric: Metric, changes: Sums, *sides: Sums, variants: int = 1, order: int = 1
) -> tuple[Estimate, float]:
    """The mean of paired differences between `sides`, its 95% interval and its p-value.

    Each of `changes` adds up so many `variants`' differences, or at order 2 differences of those.
    """
    from scipy.special import stdtr

    unit = metric.unit * variants
    mean = changes.total / (changes.games * unit)
    error = changes.standard_error(variants * _reach(metric, *sides)) / unit
    radius, span = t_quantile(changes.games - 1) * error, order * (metric.high - metric.low)
    p = 2 * float(stdtr(changes.games - 1, -abs(mean) / error)) if changes.games > 1 else 1.0
    return Estimate(mean, max(mean - radius, -span), min(mean + radius, span)), p


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values of one family of tests, after Holm's correction."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = adjusted[index] = min(1.0, max(floor, (len(p_values) - rank) * p_values[index]))
    return adjusted


def _reach(metric: Metric, *sides: Sums) -> int:
    """The range of values seen, and at least 1: all of a share's."""
    return max(metric.unit, max(t.most for t in sides) - min(t.least for t in sides))
