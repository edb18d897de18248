"""Puzzles, `assess` and the ladder."""

import itertools
import json

import awale as aw
import numpy as np
import pandas as pd
import pytest
from awale._networks.recipe import Recipe
from scipy import stats

JUDGE = aw.AlphaBeta(6, evaluation="awale_ci-1")


@pytest.fixture(scope="module")
def table():
    return aw.Tablebase.build(10, "awale_ci")


@pytest.fixture(scope="module")
def suite(table):
    return aw.puzzles("awale_ci", 300, agent=JUDGE.replace(tablebase=table), seed=0)


def position_of(row):
    return aw.Position(row.position, row.rules)


def test_each_puzzle_has_right_and_wrong_moves(suite):
    assert suite["position"].nunique() == 300
    assert np.histogram(suite["seeds"], [0, 17, 33, 49])[0].tolist() == [100] * 3
    assert suite["difficulty"].nunique() > 6
    assert {position_of(row).player for row in suite.itertuples()} == {0, 1}
    for row in suite.itertuples():
        legal, first = position_of(row).legal_moves(), row.best[0]
        assert np.flatnonzero(~np.isnan(row.move_scores)).tolist() == legal
        assert row.seeds == position_of(row).pits.sum()
        loss, results = row.move_scores[first] - row.move_scores, np.trunc(row.move_results)
        assert sorted(row.best) == [
            m for m in legal if loss[m] <= 0.5 and results[m] == results[first]
        ]
        assert any(loss[m] >= 2 or results[m] < results[first] for m in legal)


def test_difficulty_is_where_a_material_search_stays_right(suite):
    for row in suite.head(40).itertuples():
        right = [
            set(np.flatnonzero(aw.AlphaBeta(depth).analyse(position_of(row)).policy)) <= {*row.best}
            for depth in range(1, 9)
        ]
        assert all(right[row.difficulty - 1 :])
        assert row.difficulty == 1 or not right[row.difficulty - 2]


def require_agreement(suite, table):
    proven = suite[suite["proven"] & (suite["seeds"] <= table.max_seeds)]
    assert len(proven) > 10
    for row in proven.itertuples():
        position = position_of(row)
        lead = position.captured[position.player] - position.captured[1 - position.player]
        found = table.probe(position)
        assert (
            np.sign(found.low + lead) <= row.move_results[row.best[0]] <= np.sign(found.high + lead)
        )
        assert all(np.sign(found.moves[m][1] + lead) >= np.sign(found.low + lead) for m in row.best)


def test_proofs_agree_with_a_larger_table(suite):
    require_agreement(suite, aw.Tablebase.build(12, "awale_ci"))


def test_a_seed_gives_one_suite_which_survives_parquet(tmp_path):
    one, two = (aw.puzzles(None, 30, agent=JUDGE, seed=1, threads=n) for n in (1, 2))
    one.to_parquet(tmp_path / "suite.parquet")
    for other in two, pd.read_parquet(tmp_path / "suite.parquet"):
        pd.testing.assert_frame_equal(one, other)
        assert aw.assess(aw.Greedy(), other) == aw.assess(aw.Greedy(), one)


def test_rules_with_too_few_puzzles():
    with pytest.raises(aw.ArgumentError, match=r"gave only \d+ different puzzles"):
        aw.puzzles("abapa pits=2 seeds_per_pit=2", 1000, agent=aw.AlphaBeta(4))


def test_assess_counts_what_the_agent_chooses(suite):
    agent = aw.Policy(aw.Network.load("awale_ci-1"), temperature=0)
    moves = [agent.choose(position_of(row)) for row in suite.itertuples()]
    right = pd.Series([move in best for move, best in zip(moves, suite["best"], strict=True)])
    lost = [
        max(s[b[0]] - s[m], 0) for s, b, m in zip(suite.move_scores, suite.best, moves, strict=True)
    ]
    for given in (
        agent.replace(temperature=5),
        agent.evaluator,
        lambda *rows: agent.evaluator(*rows),
    ):
        found = aw.assess(given, suite)
        assert (found["accuracy"], found["seeds_lost"]) == pytest.approx(
            (right.mean(), np.mean(lost))
        )
    wilson = stats.binomtest(right.sum(), len(right)).proportion_ci(method="wilson")
    assert found["accuracy_interval"] == pytest.approx(wilson)
    assert found["by_difficulty"] == right.groupby(suite["difficulty"]).mean().to_dict()
    assert found["by_phase"]["endgame"] == right[suite["seeds"] <= 16].mean()
    assert json.loads(json.dumps(found))["puzzles"] == 300


def test_illegal_answers_are_wrong_and_reported(suite):
    known = dict(zip(suite["position"], suite["best"], strict=True))
    nonsense = [None, 99, -1, "I think C", 2.5, "AB", [0], 10**30]

    def model(games):
        answers = [known[str(game.position)][0] for game in games]
        answers[-1] = "ABCDEFabcdef"[6 * games[-1].position.player + answers[-1]]
        return nonsense + answers[len(nonsense) :]

    found = aw.assess(aw.Player(model), suite.head(100))
    assert (found["accuracy"], found["illegal"]) == (0.92, 8)
    assert "8 answers, counted as wrong" in repr(found)


def test_a_bad_suite_is_a_clear_error(suite):
    for bad, message in [
        (suite.drop(columns="best"), "no column 'best'"),
        (suite[:0], "no puzzles"),
        (suite.astype({"best": str}), "keep a suite in Parquet"),
    ]:
        with pytest.raises(aw.ArgumentError, match=message):
            aw.assess(aw.Random(), bad)
    with pytest.raises(aw.RulesError, match="cannot play the suite's rules"):
        aw.assess(aw.train("abapa pits=3", effort=0.001), suite)
    with pytest.raises(aw.ArgumentError, match="a move for each of the 256 games"):
        aw.assess(aw.Player(lambda games: [0]), suite)


def steps(levels, rules, games):
    pairs = itertools.pairwise(levels.values())
    return [aw.duel(b, a, games, rules=rules, seed=99).score for a, b in pairs]


@pytest.fixture
def brief_training(monkeypatch):
    full = Recipe._core.fget
    monkeypatch.setattr(Recipe, "_core", property(lambda it: full(Recipe(it.rules, 0.01, it.seed))))
    monkeypatch.setattr("awale._networks.recipe._remembered", {})


@pytest.mark.usefixtures("brief_training")
def test_a_small_board_has_a_short_ladder():
    rules = "kalah pits=3 seeds_per_pit=3"
    with pytest.warns(UserWarning, match=r"room for only \d levels"):
        levels = aw.ladder(rules)
    assert (levels["level 0"], list(levels.values())[-1].depth) == (aw.Random(), 10)
    assert all(0.55 <= score <= 0.9 for score in steps(levels, rules, 2000))


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules", ["awale_es", "awale_ci", "kalah", 'awale_ci capture_if="pit != 0"']
)
def test_each_level_beats_the_one_below(rules):
    scores = steps(aw.ladder(rules), rules, 1000)
    print(rules, np.round(scores, 2))
    assert len(scores) >= 7
    assert all(0.55 <= score <= 0.9 for score in scores)


@pytest.mark.slow
def test_the_default_suite_holds_up_and_ranks_the_ladder():
    suite = aw.puzzles("awale_ci", 2000, seed=0)
    require_agreement(suite, aw.Tablebase.build(15, "awale_ci"))
    rows = suite[~suite["proven"]]
    obs = np.array([position_of(row).observation() for row in rows.itertuples()])
    deeper = aw.label(obs, aw.expert("awale_ci", 18), None, labels="move_scores")["move_scores"]
    loss = np.nanmax(deeper, axis=1) - deeper[range(len(rows)), [best[0] for best in rows["best"]]]
    accuracy = [aw.assess(agent, suite)["accuracy"] for agent in aw.ladder("awale_ci").values()]
    print(np.mean(loss <= 1), np.round(accuracy, 3), suite["difficulty"].value_counts().to_dict())
    assert np.mean(loss <= 1) >= 0.95
    assert accuracy == sorted(accuracy)
