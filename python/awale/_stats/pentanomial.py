"""Statistics of pairs of games. A pair gives a player 0, 1/2, 1, 3/2 or 2 points."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale._stats.sums import Z95

PAIR_SCORES = np.linspace(0, 1, 5)
ELO_PER_LOGIT = 400 / math.log(10)

# A likelihood ratio of 20 bounds each of the sequential test's error rates by 5%.
SPRT_BOUND = math.log(20)

_HALVINGS = 40


def pair_outcomes(result: NDArray[np.int8]) -> NDArray[np.intp]:
    """The first player's half points in each pair. That player is South in the even games."""
    return 2 + result[0::2].astype(np.intp) - result[1::2]


def elo_of(score: float) -> float:
    if not 0 < score < 1:
        return math.copysign(math.inf, score - 0.5)
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def score_of(elo: float) -> float:
    return 1 / (1 + math.exp(-elo / ELO_PER_LOGIT))


def mean_score(counts: NDArray[Any]) -> float:
    return float(counts @ PAIR_SCORES / counts.sum())


def score_interval(counts: NDArray[Any]) -> tuple[float, float]:
    """The expected scores that a score test does not reject at 5%.

    This is Wilson's interval, carried over to five outcomes: each score is tested with the
    variance of the likeliest distribution that has it as its mean. So the interval keeps a width
    when all pairs end alike, and reaches 0 or 1 only after a clean sweep.
    """
    from scipy.optimize import brentq

    pairs, mean, edge = float(counts.sum()), mean_score(counts), 1e-15

    def excess(score: float) -> float:
        # The tilt is the gap between the two means, over that variance.
        return float(pairs * _tilt(counts, score) * (mean - score) - Z95**2)

    inner = min(max(mean, edge), 1 - edge)
    low = 0.0 if mean == 0 else brentq(excess, edge, inner, xtol=1e-10)
    high = 1.0 if mean == 1 else brentq(excess, inner, 1 - edge, xtol=1e-10)
    return float(low), float(high)


def log_likelihood_ratio(counts: NDArray[Any], elo0: float, elo1: float) -> NDArray[np.float64]:
    """For each row of five counts: the likeliest distribution at `elo1` against that at `elo0`."""

    def shortfall(elo: float) -> NDArray[np.float64]:
        score = score_of(elo)
        logs = np.log1p(_tilt(counts, score)[..., None] * (PAIR_SCORES - score))
        return np.asarray((counts * logs).sum(axis=-1))

    return shortfall(elo0) - shortfall(elo1)


def _tilt(counts: NDArray[Any], score: float) -> NDArray[np.float64]:
    """The likeliest distribution with mean `score` is `counts / (1 + tilt * (outcome - score))`.

    At either end of the tilt's range, that distribution also gives weight to a pair won or lost
    outright, though none was seen.
    """
    gaps = (PAIR_SCORES - score).tolist()
    # One row is worked in plain floats, which are far quicker than tiny arrays.
    columns = counts.tolist() if counts.ndim == 1 else counts.T
    terms = [(count * gap, gap) for count, gap in zip(columns, gaps, strict=True)]
    above = sum(weight for weight, _ in terms) > 0
    # The tilt lies between 0 and this limit, which the search never quite reaches.
    limit = above / score - (1 - above) / (1 - score)
    tilt = step = limit / 2
    for _ in range(_HALVINGS):
        slope = sum(weight / (1 + tilt * gap) for weight, gap in terms)
        step = abs(step) / 2
        tilt = tilt + (2 * (slope > 0) - 1) * step
    return np.asarray(tilt)
