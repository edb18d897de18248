"""Samples that come in groups, whose members resemble each other."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from awale._stats.sums import t_quantile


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
