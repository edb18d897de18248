"""Duels, tournaments and matches."""

import concurrent.futures
import json
import math
import pickle

import awale as aw
import numpy as np
import pytest
from support import ctrl_c, run_cli

SMALL = "abapa pits=3 seeds_per_pit=2"
RANDOM, GREEDY = aw.Random(), aw.Greedy()


def points_of_first(games):
    return np.where(games.ids % 2 == 0, 1 + games.result, 1 - games.result) / 2


def test_a_duel_counts_from_the_first_agents_side():
    duel = aw.duel(GREEDY, RANDOM, 400, seed=1)
    points = points_of_first(duel.games)
    assert duel.score == pytest.approx(points.mean())
    assert 0.7 < duel.score < 1
    assert duel.elo == pytest.approx(400 * math.log10(duel.score / (1 - duel.score)))
    assert duel.elo_interval[0] < duel.elo < duel.elo_interval[1]
    assert [duel.wins, duel.draws, duel.losses] == [np.sum(points == p) for p in (1, 0.5, 0)]
    pairs = points.reshape(-1, 2).sum(axis=1)
    assert duel.pentanomial == tuple(np.sum(pairs == p) for p in (0, 0.5, 1, 1.5, 2))
    assert (duel.decision, duel.llr, duel.seed) == (None, None, 1)
    assert pickle.loads(pickle.dumps(duel)) == duel


def test_each_opening_is_played_twice():
    moves = [game.moves for game in aw.duel(GREEDY, RANDOM, 40, seed=2, opening_plies=6).games]
    assert all(a[:6] == b[:6] for a, b in zip(moves[::2], moves[1::2], strict=True))
    assert len({tuple(game[:6]) for game in moves}) == 20


def test_a_clean_sweep_gives_a_one_sided_bound():
    strong = aw.AlphaBeta(5)
    won = aw.duel(strong, RANDOM, 20, seed=0, opening_plies=0)
    lost = aw.duel(RANDOM, strong, 20, seed=0, opening_plies=0)
    bound = 400 * math.log10(10 / 1.959964**2)
    assert (won.score, won.elo, lost.score, lost.elo) == (1, math.inf, 0, -math.inf)
    assert won.elo_interval == pytest.approx((bound, math.inf), abs=1e-3)
    assert lost.elo_interval == pytest.approx((-math.inf, -bound), abs=1e-3)
    assert "at least +166.2" in repr(won)
    assert json.loads(json.dumps(won.to_dict(), allow_nan=False))["elo"] is None


def test_sprt_stops_at_the_first_pair_that_decides():
    options = {"rules": SMALL, "seed": 3, "sprt": (0, 20)}
    better = aw.Greedy(epsilon=0.7)
    duel = aw.duel(better, RANDOM, 10**12, **options)
    games = len(duel.games)
    assert (duel.decision, games > 100) == ("H1", True)
    assert duel.games == aw.duel(better, RANDOM, games, rules=SMALL, seed=3).games
    assert aw.duel(better, RANDOM, games, threads=1, **options) == duel
    short = aw.duel(better, RANDOM, games - 2, **options)
    assert (short.decision, len(short.games)) == (None, games - 2)
    assert aw.duel(RANDOM, better, 10**6, **options).decision == "H0"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: aw.duel(RANDOM, GREEDY, 11), aw.ArgumentError, "must be even.*11 is odd"),
        (lambda: aw.duel(RANDOM, GREEDY, 0), aw.ArgumentError, "games must be at least"),
        (lambda: aw.duel(RANDOM, "greedy", 2), TypeError, "b must be an agent"),
        (lambda: aw.duel(RANDOM, GREEDY, 2, sprt=(5, 5)), aw.ArgumentError, "elo0 below elo1"),
        (lambda: aw.duel(RANDOM, GREEDY, 2, sprt=(0, 1, 2)), aw.ArgumentError, "elo0, elo1"),
        (lambda: aw.duel(RANDOM, GREEDY, 2, sprt=(0, math.nan)), aw.ArgumentError, "sprt"),
        (lambda: aw.duel(RANDOM, GREEDY, 2, sprt=5), TypeError, "sprt must be a pair"),
        (lambda: aw.tournament([RANDOM, GREEDY], 3), aw.ArgumentError, "must be even"),
        (lambda: aw.tournament([RANDOM], 2), aw.ArgumentError, "at least two agents"),
        (lambda: aw.tournament([RANDOM, RANDOM], 2), aw.ArgumentError, "duplicate label"),
        (lambda: aw.play_matches(RANDOM, RANDOM, 0), aw.ArgumentError, "matches must be"),
        (lambda: aw.play_matches(RANDOM, RANDOM, 10**13), MemoryError, "matches"),
        (
            lambda: aw.tournament(
                {"a": RANDOM, "net": aw.AlphaBeta(2, evaluation="abapa-1")}, 2, rules=SMALL
            ),
            aw.AwaleError,
            "'net' cannot play 'abapa pits=3",
        ),
    ],
)
def test_bad_arguments_say_why(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("sprt", [None, (0, 0.001)])
def test_ctrl_c_keeps_whole_pairs(sprt):
    agent = aw.AlphaBeta(1)
    with ctrl_c(0.5) as caught:
        aw.duel(agent, agent, 200_000, seed=0, sprt=sprt)
    partial = caught.value.partial
    assert partial.games == aw.duel(agent, agent, len(partial.games), seed=0).games


@pytest.fixture(scope="module")
def league():
    agents = {"random": RANDOM, "<b>half</b>": aw.Greedy(epsilon=0.5), "greedy": GREEDY}
    return agents, aw.tournament(agents, 400, seed=4)


def test_ratings_make_expected_and_real_scores_meet(league):
    agents, result = league
    ratings, scores = result.ratings(), result.crosstable()
    assert list(ratings.columns) == ["agent", "elo", "low", "high"]
    assert list(ratings.agent) == list(agents)[::-1]
    elo = ratings.set_index("agent").elo[list(agents)].to_numpy()
    expected = 1 / (1 + 10 ** ((elo - elo[:, None]) / 400))
    assert scores.sum(axis=1).to_numpy() == pytest.approx(expected.sum(axis=1) - 0.5)
    assert scores.loc["random", "greedy"] == result.duels["random", "greedy"].score


def test_the_anchor_is_rated_zero(league):
    first, moved = (league[1].ratings(anchor).set_index("agent") for anchor in (None, GREEDY))
    assert list(first.loc["random"]) == list(moved.loc["greedy"]) == [0, 0, 0]
    assert list(moved.elo) == pytest.approx(list(first.elo - first.elo["greedy"]))
    assert moved.low["random"] == pytest.approx(-first.high["greedy"])
    with pytest.raises(aw.ArgumentError, match="did you mean 'greedy'"):
        league[1].ratings("greedi")


def test_a_tournament_is_the_same_on_an_executor_and_with_more_agents(league):
    agents, result = league
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        assert aw.tournament(agents, 400, seed=4, executor=pool) == result
    larger = aw.tournament({**agents, "late": RANDOM}, 400, seed=4)
    assert all(larger.duels[pairing] == duel for pairing, duel in result.duels.items())
    ids = np.concatenate([duel.games.ids for duel in larger.duels.values()])
    assert len(set(ids)) == 6 * 400


def test_labels_stay_text_in_html(league):
    for shown in league[1], league[1].duels["random", "<b>half</b>"]:
        assert "&lt;b&gt;half" in shown._repr_html_()


def test_sweeps_leave_one_end_of_a_rating_open():
    agents = {"a": RANDOM, "b": RANDOM, "strong": aw.AlphaBeta(5)}
    result = aw.tournament(agents, 20, seed=0, opening_plies=0)
    assert list(result.crosstable().loc["strong", ["a", "b"]]) == [1, 1]
    ratings = result.ratings().set_index("agent")
    assert 0 < ratings.low["strong"] < ratings.elo["strong"] < ratings.high["strong"] == math.inf
    assert np.isfinite(ratings.loc["b"]).all()
    assert result.ratings("strong").set_index("agent").low["a"] == -math.inf


def test_ctrl_c_keeps_the_finished_duels():
    with ctrl_c(0.5) as caught:
        aw.tournament({"a": RANDOM, "b": GREEDY, "slow": aw.AlphaBeta(40)}, 20, seed=0)
    partial = caught.value.partial
    assert list(partial.duels) == [("a", "b")]
    assert list(partial.ratings().agent) == ["b", "a"]


def test_matches_add_up_as_single_matches_do():
    matches = aw.play_matches(GREEDY, RANDOM, 600, seed=5)
    assert matches.rules == aw.Rules("awale_ci")
    assert matches.totals.dtype == matches.advantage.dtype == np.int32
    singles = list(matches)
    assert matches.totals.tolist() == [list(match.totals) for match in singles]
    assert matches.advantage.tolist() == [match.advantage for match in singles]
    assert [games.result.mean() > 0 for games in matches.games] == [True, False, True]
    assert not np.array_equal(matches.games[0].plies, matches.games[2].plies)
    summary = matches.summary().set_index("metric").estimate
    assert summary["won"] == np.mean(matches.advantage > 0)
    assert summary["advantage"] == pytest.approx(matches.advantage.mean())
    assert np.array_equal(aw.play_matches(GREEDY, RANDOM, 7, seed=5).totals, matches.totals[:7])
    assert pickle.loads(pickle.dumps(matches)) == matches


def test_ctrl_c_keeps_the_finished_matches():
    agent = aw.Greedy(epsilon=0.1)
    with ctrl_c(0.3) as caught:
        aw.play_matches(agent, agent, 500_000, seed=0)
    partial = caught.value.partial
    assert partial == aw.play_matches(agent, agent, len(partial), seed=0)


def test_the_duel_command():
    done = run_cli("duel", "greedy", "random", 100, "--seed", 1, "--json")
    assert json.loads(done.stdout) == aw.duel(GREEDY, RANDOM, 100, seed=1).to_dict()
    done = run_cli("duel", "random", "greedy", "--games", 500, "--seed", 1, "--sprt", -10, 10)
    assert "chose H0" in done.stdout
    done = run_cli("duel", "random", "greedy", 7)
    assert (done.returncode, "must be even" in done.stderr) == (2, True)
