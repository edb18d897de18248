"""Intervals against exact answers, from every game of a small board."""

import collections

import awale as aw
import numpy as np
import pandas as pd
import pytest
from awale._stats.metrics import METRICS
from awale._stats.sums import Sums, contrast, estimate

BASE = aw.Rules(pits=3, seeds_per_pit=2, repetitions=None, max_plies=14)
OTHER = BASE.replace(grand_slam="capture")
NAMES = ["south_score", "draw_rate", "plies", "margin", "bonus", "ends_by_no_move"]


def measured(result, plies, margin, bonus, reason):
    """In the whole numbers that a study adds up."""
    return [result + 1, result == 0, plies, margin, bonus, reason == aw.Reason.no_move]


def exact_means(rules):
    chances, means = {aw.Position(rules=rules): 1.0}, np.zeros(len(NAMES))
    last_ply = rules.replace(max_plies=1)
    for ply in range(1, rules.max_plies + 1):
        later = collections.defaultdict(float)
        for position, chance in chances.items():
            moves = position.legal_moves()
            for move in moves:
                after = position.play(move)
                end = after.outcome
                if ply == rules.max_plies:
                    end = aw.Game(last_ply, str(position)).play(move).outcome
                if end is None:
                    later[after] += chance / len(moves)
                else:
                    values = measured(
                        np.sign(end.margin), ply, end.margin, max(end.bonus), end.reason
                    )
                    means += chance / len(moves) * np.array(values)
        chances = later
    return means / [METRICS[name].unit for name in NAMES]


@pytest.fixture(scope="module")
def truths():
    base = exact_means(BASE)
    return {"estimate": base, "contrast": exact_means(OTHER) - base}


@pytest.fixture(scope="module")
def samples():
    def play(rules):
        g = aw.selfplay(2_000_000, rules=rules, seed=0, keep_moves=False)
        return np.array(measured(g.result, g.plies, g.margin, g.bonus.max(1), g.reason), np.int8)

    return play(BASE), play(OTHER)


@pytest.mark.parametrize("events", [0.2, 3, 12, 30])
@pytest.mark.parametrize("kind", ["estimate", "contrast"])
def test_intervals_cover_the_truth(truths, samples, kind, events):
    for name, truth, base, other in zip(NAMES, truths[kind], *samples, strict=True):
        values = base if kind == "estimate" else other - base
        # An event is a game with any but the commonest value.
        rate = 1 - np.unique(values[:100_000], return_counts=True)[1].max() / 100_000
        games = max(20, int(np.ceil(events / rate)))
        trials = min(len(values) // games, 3000 if events >= 12 else 600)
        covered = []
        for part in np.arange(trials * games).reshape(trials, games):
            if kind == "estimate":
                found = estimate(METRICS[name], Sums.of(base[part]))
            else:
                tallies = (Sums.of(column[part]) for column in (values, other, base))
                found, _ = contrast(METRICS[name], *tallies)
            covered.append(found.low <= truth <= found.high)
        assert 0.93 <= np.mean(covered) <= (0.97 if events >= 30 else 1), (name, games, trials)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:many games are duplicates")
def test_whole_studies_cover_the_truth(truths):
    studies = [aw.compare([BASE, OTHER], games=2000, metrics=NAMES, seed=s) for s in range(1500)]
    tables = {
        "estimate": pd.concat(study.table()[: len(NAMES)] for study in studies),
        "contrast": pd.concat(study.contrasts() for study in studies),
    }
    for kind, table in tables.items():
        truth = np.tile(truths[kind], len(studies))
        coverage = ((table.low <= truth) & (truth <= table.high)).groupby(table.metric).mean()
        assert coverage.between(0.93, 0.97).all(), coverage
