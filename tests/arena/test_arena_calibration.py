"""Intervals, the sequential test and ratings, against known truths."""

import itertools

import awale as aw
import numpy as np
import pytest
from awale._arena.duel import games_to_decide
from awale._stats import pentanomial
from awale._stats.ratings import fit_ratings
from scipy import optimize, stats

SCORES = np.linspace(0, 1, 5)


def pair_chances(elo, draws, opening):
    """The five outcomes' chances, when an opening favours one seat by `opening` in the score."""
    score = 1 / (1 + 10 ** (-elo / 400))
    room = min(score, 1 - score)
    draw, swing = 2 * draws * room, 2 * opening * room
    games = [[1 - s - draw / 2, draw, s - draw / 2] for s in (score + swing, score - swing)]
    return np.convolve(*games)


@pytest.mark.parametrize(("lost", "won"), [(7, 13), (0, 9), (40, 1)])
def test_with_two_outcomes_the_interval_is_wilsons(lost, won):
    wilson = stats.binomtest(won, lost + won).proportion_ci(method="wilson")
    assert pentanomial.score_interval(np.array([lost, 0, 0, 0, won])) == pytest.approx(wilson)


def test_even_pairs_still_leave_a_width():
    low, high = pentanomial.score_interval(np.array([0, 0, 100, 0, 0]))
    assert 0.48 < low < 0.49
    assert high == pytest.approx(1 - low)


@pytest.mark.parametrize("counts", [(3, 9, 30, 12, 5), (0, 0, 25, 0, 0), (0, 0, 1, 2, 9)])
def test_the_likelihood_ratio_is_that_of_a_general_optimiser(counts):
    def best(elo):
        sums = optimize.LinearConstraint(
            [np.ones(5), SCORES], *[[1, 1 / (1 + 10 ** (-elo / 400))]] * 2
        )
        return -optimize.minimize(
            lambda p: -np.dot(counts, np.log(p)),
            np.full(5, 0.2),
            bounds=[(1e-12, 1)] * 5,
            constraints=sums,
            tol=1e-12,
        ).fun

    ratio = pentanomial.log_likelihood_ratio(np.array(counts), -10, 40)
    assert ratio == pytest.approx(best(40) - best(-10), abs=1e-3)


def test_an_agent_against_itself_is_called_different_at_the_nominal_rate():
    agent, rules = aw.Greedy(), "abapa pits=3 seeds_per_pit=3"
    ends = [aw.duel(agent, agent, 100, rules=rules, seed=s).elo_interval for s in range(500)]
    assert 0.03 <= np.mean([not low <= 0 <= high for low, high in ends]) <= 0.07


@pytest.mark.parametrize(("elo", "draws", "opening"), [(0, 0.1, 0.4), (150, 0.3, 0), (400, 0.1, 0)])
@pytest.mark.slow
def test_duel_intervals_cover(elo, draws, opening):
    samples = np.random.default_rng(0).multinomial(100, pair_chances(elo, draws, opening), 1000)
    ends = np.array([pentanomial.score_interval(counts) for counts in samples])
    truth = pentanomial.score_of(elo)
    assert 0.93 <= np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])) <= 0.97


@pytest.mark.parametrize(("truth", "elo1"), [(0, 50), (50, 50), (0, 200), (200, 200)])
def test_sprt_keeps_its_error_rates(truth, elo1):
    rng, errors, trials = np.random.default_rng(1), 0, 500
    results = np.array([(-1, 1), (-1, 0), (0, 0), (1, 0), (1, -1)], np.int8)
    for _ in range(trials):
        counts, needed = np.zeros(5), None
        while needed is None:
            pairs = rng.choice(5, 100, p=pair_chances(truth, 0.1, 0.2))
            needed = games_to_decide(counts, results[pairs].ravel(), (0, elo1))
            counts += np.bincount(pairs[: needed and needed // 2], minlength=5)
        errors += (pentanomial.log_likelihood_ratio(counts, 0, elo1) > 0) != (truth == elo1)
    assert 0 < errors <= stats.binom.ppf(0.95, trials, 0.05)


@pytest.mark.parametrize(("draws", "opening"), [(0, 0), (0.3, 0.3)])
def test_ratings_recover_known_strengths(draws, opening):
    rng, truth, fits = np.random.default_rng(2), np.array([0, 60, -150, 320]), []
    for _ in range(600):
        counts = np.zeros((4, 4, 5))
        for a, b in itertools.combinations(range(4), 2):
            counts[a, b] = rng.multinomial(50, pair_chances(truth[a] - truth[b], draws, opening))
            counts[b, a] = counts[a, b, ::-1]
        fits.append(fit_ratings(counts, np.ones((4, 4)), anchor=0)[1:])
    elo, low, high = np.moveaxis(np.array(fits), 2, 0)
    assert elo.mean(axis=0) == pytest.approx(truth[1:], abs=5)
    assert 0.93 <= np.mean((low <= truth[1:]) & (truth[1:] <= high)) <= 0.97
