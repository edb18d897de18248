"""Maximum-likelihood Elo ratings from a round robin of duels."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale._stats.pentanomial import ELO_PER_LOGIT, PAIR_SCORES
from awale._stats.sums import Estimate, t_quantile, unseen_variation

_MOST_STEPS = 200
_DRAWN_PAIR = 2


def fit_ratings(counts: NDArray[Any], anchor: int) -> list[Estimate | None]:
    """Each player's Elo above the anchor's, or `None` if no chain of duels links the two.

    `counts[i, j]` holds player `i`'s pentanomial against `j`, or zeros if they did not meet.
    """
    from scipy.sparse.csgraph import connected_components, shortest_path

    groups = connected_components(counts.sum(axis=2), directed=False)[1]
    linked = np.flatnonzero(groups == groups[anchor])
    players, anchor = len(counts), int(np.searchsorted(linked, anchor))
    counts = counts[np.ix_(linked, linked)].astype(float)
    # A player who took a point off another, even through others, is not endlessly weaker.
    not_far_below = np.isfinite(shortest_path(counts @ PAIR_SCORES, unweighted=True))
    # Between groups that one side swept, the likelihood has no maximum without this.
    counts[counts.any(axis=2) & ~(not_far_below & not_far_below.T), _DRAWN_PAIR] += 1
    logits, errors = _fit(counts, anchor)
    quantile = t_quantile(max(1, int(np.triu((counts.sum(axis=2) - 1).clip(0)).sum())))
    ratings: list[Estimate | None] = [None] * players
    for index, player in enumerate(linked):
        elo, radius = ELO_PER_LOGIT * logits[index], ELO_PER_LOGIT * quantile * errors[index]
        low = elo - radius if not_far_below[index, anchor] else -math.inf
        high = elo + radius if not_far_below[anchor, index] else math.inf
        ratings[player] = Estimate(float(elo), float(low), float(high))
    return ratings


def _fit(counts: NDArray[Any], anchor: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The ratings in logits, and their standard errors."""
    from scipy.special import expit, log_expit

    pairs, points = counts.sum(axis=2), counts @ PAIR_SCORES
    free = np.arange(len(counts)) != anchor
    logits, inverse = np.zeros(len(counts)), np.zeros(pairs.shape)

    def likelihood(ratings: NDArray[Any]) -> float:
        return float((points * log_expit(ratings[:, None] - ratings)).sum())

    # Newton's method, with its step halved while it overshoots.
    for _ in range(_MOST_STEPS):
        expected = expit(logits[:, None] - logits)
        slopes = expected * expected.T
        block = np.ix_(free, free)
        inverse[block] = np.linalg.inv(_laplacian(pairs * slopes)[block])
        step = inverse @ (points - pairs * expected).sum(axis=1)
        while np.abs(step).max() > 1e-3 and likelihood(logits + step) < likelihood(logits):
            step /= 2
        logits += step
        if np.abs(step).max() < 1e-10:
            break
    # The sandwich estimate, from each duel's own spread over pairs: draws and shared openings make
    # that smaller than the model's. Where few pairs differ, the model's stands in.
    squares = counts @ PAIR_SCORES**2 - points**2 / pairs.clip(1)
    unseen = np.vectorize(unseen_variation)((pairs - counts.max(axis=2)).astype(int))
    spread = squares * pairs / (pairs - 1).clip(1) + np.minimum(unseen, pairs) * slopes
    return logits, np.sqrt(np.diag(inverse @ _laplacian(spread) @ inverse).clip(0))


def _laplacian(weights: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)
