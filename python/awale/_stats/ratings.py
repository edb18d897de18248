"""Maximum-likelihood Elo ratings from a round robin of duels."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale._stats.pentanomial import ELO_PER_LOGIT, PAIR_SCORES
from awale._stats.sums import Estimate, t_quantile, unseen_variation

_MOST_STEPS = 200
_DRAWN_PAIR = 2


def fit_ratings(counts: NDArray[Any], shares: NDArray[Any], anchor: int) -> list[Estimate | None]:
    """Each player's Elo above the anchor's, or `None` if no chain of duels links the two.

    `counts[i, j]` holds player `i`'s pentanomial against `j`, or zeros if they did not meet.
    `shares[i, j]` is what those pairs count for, as `effective_share` gives it.
    """
    from scipy.sparse.csgraph import connected_components, shortest_path

    groups = connected_components(counts.sum(axis=2), directed=False)[1]
    linked = np.flatnonzero(groups == groups[anchor])
    players, anchor = len(counts), int(np.searchsorted(linked, anchor))
    counts, shares = counts[np.ix_(linked, linked)].astype(float), shares[np.ix_(linked, linked)]
    # A player who took a point off another, even through others, is not endlessly weaker.
    not_far_below = np.isfinite(shortest_path(counts @ PAIR_SCORES, unweighted=True))
    # A tier's players are within reach of each other, and only their own duels rate them.
    same_tier, above = not_far_below & not_far_below.T, not_far_below & ~not_far_below.T
    tiers = np.where(same_tier[anchor], anchor, same_tier.argmax(axis=1))
    is_leader, within = tiers == np.arange(len(tiers)), counts * same_tier[..., None]
    logits, variances = _fit(within, shares, np.zeros(len(tiers)), np.eye(len(tiers))[~is_leader])
    # Each tier is then placed by its sweeps of the next. Their likelihood has no maximum without
    # one more pair, which is drawn.
    is_next = above & ~(above @ above)
    sweeps = counts * (is_next | is_next.T)[..., None]
    sweeps[sweeps.any(axis=2), _DRAWN_PAIR] += 1
    others = np.flatnonzero(is_leader & (tiers != anchor))
    logits, more = _fit(sweeps, shares, logits, (tiers == others[:, None]).astype(float))
    errors = np.sqrt(variances + more)
    freedom = np.triu((within.sum(axis=2) - 1).clip(0)).sum() or sweeps.sum() / 2
    quantile = t_quantile(max(1, int(freedom)))
    ratings: list[Estimate | None] = [None] * players
    for index, player in enumerate(linked):
        elo, radius = ELO_PER_LOGIT * logits[index], ELO_PER_LOGIT * quantile * errors[index]
        low = elo - radius if not_far_below[index, anchor] else -math.inf
        high = elo + radius if not_far_below[anchor, index] else math.inf
        ratings[player] = Estimate(float(elo), float(low), float(high))
    return ratings


def _fit(
    counts: NDArray[Any], shares: NDArray[Any], logits: NDArray[Any], free: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The likeliest ratings in logits, and their variances. Each row of `free` marks some players
    whose ratings may move, together."""
    from scipy.special import expit, log_expit

    pairs, points = counts.sum(axis=2), counts @ PAIR_SCORES

    def likelihood(ratings: NDArray[Any]) -> float:
        return float((points * log_expit(ratings[:, None] - ratings)).sum())

    # Newton's method, with its step halved while it overshoots.
    for _ in range(_MOST_STEPS):
        expected = expit(logits[:, None] - logits)
        slopes = expected * expected.T
        inverse = free.T @ np.linalg.inv(free @ _laplacian(pairs * slopes) @ free.T) @ free
        step = inverse @ (points - pairs * expected).sum(axis=1)
        while np.abs(step).max() > 1e-3 and likelihood(logits + step) < likelihood(logits):
            step /= 2
        logits = logits + step
        if np.abs(step).max() < 1e-10:
            break
    # The sandwich estimate, from each duel's own spread over pairs: draws and shared openings make
    # that smaller than the model's. Where few pairs differ, the model's stands in.
    squares = counts @ PAIR_SCORES**2 - points**2 / pairs.clip(1)
    unseen = np.vectorize(unseen_variation)((pairs - counts.max(axis=2)).astype(int))
    spread = squares * pairs / (pairs - 1).clip(1) + np.minimum(unseen, pairs) * slopes
    return logits, np.diag(inverse @ _laplacian(spread / shares) @ inverse).clip(0)


def _laplacian(weights: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)
