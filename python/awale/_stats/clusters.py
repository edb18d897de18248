"""Samples that come in groups, whose members resemble each other."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from awale._stats.sums import Z95, Estimate, t_quantile


class Finding(NamedTuple):
    """A mean or a difference, with its 95% interval and the p-value of its being 0."""

    estimate: float
    low: float
    high: float
    p: float = math.nan
    # The share of its variance that lies between replicates, beyond what their games explain.
    between: float = math.nan

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2


def over_replicates(
    by_games: Estimate, p: float, sizes: ArrayLike, totals: ArrayLike, bounds: tuple[float, float]
) -> Finding:
    """Widens what the games alone give, by the spread of the replicates' means.

    It is the cluster jackknife, which for equal sizes is Student's t on those means (Ibragimov and
    Müller, 2010). Unequal ones count as Kish's effective number of replicates.
    """
    from scipy.special import stdtr, stdtrit

    counts, sums = np.asarray(sizes, float), np.asarray(totals, float)
    if len(counts) == 1:
        return Finding(*by_games, p)
    counts, sums, mean = counts[counts > 0], sums[counts > 0], by_games.estimate
    if (freedom := counts.sum() ** 2 / math.fsum(counts**2) - 1) < 0.1:
        return Finding(mean, *bounds, 1.0)
    without = (math.fsum(sums) - sums) / (counts.sum() - counts)
    error = math.sqrt((1 - 1 / len(counts)) * math.fsum((without - mean) ** 2))
    radius = float(stdtrit(freedom, 0.975)) * error
    low, high = min(by_games.low, mean - radius), max(by_games.high, mean + radius)
    own_p = 2 * float(stdtr(freedom, -abs(mean) / error)) if error else 0.0
    between = max(0.0, 1 - (by_games.half_width / Z95 / error) ** 2) if error else 0.0
    return Finding(mean, max(low, bounds[0]), min(high, bounds[1]), max(p, own_p), between)


def cluster_error(sizes: ArrayLike, totals: ArrayLike) -> float:
    """The cluster-robust standard error of a mean, from each group's size and total."""
    counts, sums = np.asarray(sizes, float), np.asarray(totals, float)
    gaps = sums - counts * (sums.sum() / counts.sum())
    return math.sqrt(len(sums) / (len(sums) - 1) * math.fsum(gaps**2)) / float(counts.sum())


def effective_share(values: NDArray[Any], starts: NDArray[np.int8]) -> float:
    """What values count for, as a share of as many independent ones, if some share their start.

    This is Korn and Graubard's effective sample size. With a single start, that start is the
    question, and is no sample.
    """
    if len(starts) == 1:
        return 1.0
    rows = np.ascontiguousarray(starts).view(f"V{starts.shape[1]}").ravel()
    _, groups, sizes = np.unique(rows, return_inverse=True, return_counts=True)
    count, clusters = len(values), len(sizes)
    if clusters in (1, count):
        return 1.0
    variance, error = float(values.var(ddof=1)), cluster_error(sizes, np.bincount(groups, values))
    size = max(clusters, min(variance / max(error**2, 1e-300), count))
    return size / count * (t_quantile(count - 1) / t_quantile(clusters - 1)) ** 2
