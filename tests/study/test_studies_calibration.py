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


def coverage(table, truth):
    return ((table.low <= truth) & (truth <= table.high)).mean()


@pytest.mark.filterwarnings("ignore:many games")
def test_effects_cover_the_truth():
    grid = BASE.vary(grand_slam=["no_capture", "capture"], capture_on=[(2, 3), (2, 3, 4)])
    a, b, c, d = (exact_means(rules)[:4] for rules in grid.values())
    truth = np.array([(b - a + d - c) / 2, (c - a + d - b) / 2, d - c - b + a]).T.ravel()
    studies = (
        aw.compare(grid, games=200, metrics=NAMES[:4], seed=s, threads=1) for s in range(600)
    )
    tables = [study.effects().assign(truth=truth) for study in studies]
    assert tables[0].term[:3].tolist() == [
        "capture_on=2+3+4",
        "grand_slam=capture",
        "capture_on=2+3+4 & grand_slam=capture",
    ]
    for key, rows in pd.concat(tables).groupby(["metric", "term"]):
        assert coverage(rows, rows.truth) >= 0.93, key


@pytest.mark.filterwarnings("ignore:many games")
def test_own_metrics_and_early_stops_cover_the_truth(truths):
    options = {"metrics": ["south_score", {"tenth": lambda games: games.margin / 10}], "threads": 1}
    studies = [
        aw.compare([BASE, OTHER], games=10**5, precision={"south_score": 0.02}, seed=s, **options)
        for s in range(600)
    ]
    assert all(study.contrasts().eval("high - low")[0] <= 0.04 for study in studies)
    assert 200 < np.median([study.table().games[0] for study in studies]) < 2000
    tables = [pd.concat(s.table()[:2] for s in studies), pd.concat(s.contrasts() for s in studies)]
    for table, truth in zip(tables, truths.values(), strict=True):
        assert coverage(table[::2], truth[0]) >= 0.93
        assert coverage(table[1::2], truth[3] / 10) >= 0.93


def greedy_score(game, greedy_seat):
    """Exactly, against a random player."""
    if (end := game.outcome) is not None:
        return 0.5 if end.winner is None else float(end.winner == greedy_seat)
    position, moves = game.position, game.legal_moves()
    if position.player == greedy_seat:
        gains = [position.play(move).captured[greedy_seat] for move in moves]
        moves = [move for move, gain in zip(moves, gains, strict=True) if gain == max(gains)]
    scores = [(greedy_score(game.play(move), greedy_seat), game.undo())[0] for move in moves]
    return np.mean(scores)


@pytest.mark.filterwarnings("ignore:many games")
def test_versus_covers_the_truth():
    truth = np.mean([greedy_score(aw.Game(BASE), seat) for seat in (0, 1)])
    versus = aw.Versus(aw.Greedy(), aw.Random())
    tables = (
        aw.compare([BASE], versus, 100, metrics="a_score", seed=s, threads=1).table()
        for s in range(1000)
    )
    assert 0.93 <= coverage(pd.concat(tables), truth) <= 0.98


@pytest.mark.filterwarnings("ignore:many games")
def test_the_expert_nears_the_proven_result_as_it_cools():
    rules = aw.Rules("awari pits=3 seeds_per_pit=2")
    proven = (1 + np.sign(aw.solve(rules).low)) / 2
    agents = {t: aw.expert(rules, 12, temperature=t, effort=0.01) for t in (100, 10, 0)}
    gaps = abs(
        aw.compare([rules], agents, 400, metrics="south_score", seed=0).table().estimate - proven
    )
    assert gaps[0] > gaps[1] >= gaps[2] == 0
