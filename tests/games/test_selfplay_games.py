"""`Games`: its arrays, selections, rows and summary."""

import copy
import json
import pickle
import random

import awale as aw
import numpy as np
import pytest
from scipy import stats
from support import random_position, random_rules


@pytest.fixture(scope="module")
def games():
    return aw.selfplay(300, rules="awale_ci", seed=0, first_id=1000)


def test_dtypes_and_shapes(games):
    for name, dtype, shape in [
        ("ids", np.int64, (300,)),
        ("result", np.int8, (300,)),
        ("final_seeds", np.int16, (300, 2)),
        ("points", np.int16, (300, 2)),
        ("bonus", np.int16, (300, 2)),
        ("margin", np.int16, (300,)),
        ("plies", np.int32, (300,)),
        ("reason", np.int8, (300,)),
        ("moves", np.int8, (games.plies.sum(),)),
        ("offsets", np.int64, (301,)),
    ]:
        assert (getattr(games, name).dtype, getattr(games, name).shape) == (dtype, shape), name
    assert games.ids.tolist() == list(range(1000, 1300))
    assert np.array_equal(games.result, np.sign(games.margin))
    assert {name: str(rows.dtype) for name, rows in games.positions().items()} == {
        **dict.fromkeys(["obs", "player", "outcome"], "int8"),
        **dict.fromkeys(["ply", "plies_left"], "int32"),
        **dict.fromkeys(["action", "game"], "int64"),
        "mask": "bool",
        "margin": "int16",
    }


@pytest.mark.parametrize(
    "key",
    [slice(5, 50, 7), slice(None, None, -1), slice(0), [3, -1, 3], np.arange(300) % 4 == 0, []],
    ids=["slice", "reversed", "empty slice", "indices", "mask", "no indices"],
)
def test_selections_follow_numpy(games, key):
    indices = np.arange(300)[key]
    assert list(games[key]) == [games[index] for index in indices]
    assert np.array_equal(games[key].ids, games.ids[indices])


def test_bad_selections(games):
    for key in 300, -301, [300], np.ones(299, bool):
        with pytest.raises(IndexError, match="there are 300"):
            games[key]
    with pytest.raises(TypeError, match="an integer, a slice, a mask or indices"):
        games[1.5]


def test_from_games_keeps_starts_and_chosen_endings():
    played = [aw.Game().play("F f").resign(1), aw.Game(start=aw.Position().play("A")).agree()]
    games = aw.Games.from_games(played)
    assert list(games) == played
    assert (games.result.tolist(), games.points.tolist()) == ([1, 0], [[12, 0], [6, 6]])
    assert list(aw.Games.concat([games, games[::-1]])) == played + played[::-1]
    with pytest.raises(aw.ArgumentError, match=r"games\[1\] is not finished"):
        aw.Games.from_games([played[0], aw.Game()])


def test_games_of_other_rules_are_not_joined(games):
    with pytest.raises(aw.RulesError, match='"awale_ci" and of "abapa"'):
        aw.Games.concat([games, aw.selfplay(1)])


def test_games_pickle_and_copy(games):
    for same in pickle.loads(pickle.dumps(games)), copy.deepcopy(games):
        assert (same, same.settings, repr(same)) == (games, games.settings, repr(games))


def test_without_moves():
    games = aw.selfplay(10, keep_moves=False)
    assert (games.moves, games.offsets, games.summary()["distinct_games"]) == (None, None, None)
    assert len(games[2:5]) == 3
    for needs_moves in games.positions, lambda: games[0]:
        with pytest.raises(aw.ArgumentError, match="keep_moves=True"):
            needs_moves()


def replayed_rows(games):
    for game_id, game in zip(games.ids, games, strict=True):
        position, moves = game.start, game.moves
        for ply, move in enumerate(moves):
            margin = game.outcome.margin * (1 - 2 * position.player)
            yield {
                "obs": position.observation().tolist(),
                "mask": position.mask().tolist(),
                "action": move,
                "player": position.player,
                "ply": ply,
                "plies_left": len(moves) - ply,
                "game": game_id,
                "outcome": np.sign(margin),
                "margin": margin,
            }
            position = position.play(move)


def test_positions_equal_a_replay():
    rng = random.Random(0)
    for seed in range(60):
        rules = random_rules(rng, **({"grand_slam": "play_again"} if seed % 2 else {}))
        starts = [random_position(rng, rules) for _ in range(8)]
        games = aw.selfplay(8, start=starts, seed=seed, first_id=seed)
        expected = list(replayed_rows(games))
        for name, column in games.positions().items():
            assert column.tolist() == [row[name] for row in expected], (rules, name)


def test_positions_do_not_depend_on_threads_or_fields():
    games = aw.selfplay(3000, seed=0)
    halves = games[:400].positions(threads=1), games[400:].positions(threads=1)
    rows = games.positions(["margin", "obs"], threads=3)
    assert list(rows) == ["margin", "obs"]
    for name, column in rows.items():
        assert np.array_equal(column, np.concatenate([half[name] for half in halves]))
    with pytest.raises(aw.ArgumentError, match="did you mean 'action'"):
        games.positions(["actions"])


def test_altered_moves_are_noticed(games):
    altered = copy.deepcopy(games)
    altered.moves[3] = 100
    with pytest.raises(aw.CorruptDataError):
        altered.positions()


def test_to_pandas(games):
    row, outcome = games.to_pandas().iloc[7], games[7].outcome
    assert (row["id"], row["reason"], row["margin"]) == (1007, str(outcome.reason), outcome.margin)
    assert (row["south_seeds"], row["north_seeds"]) == outcome.final_seeds


def test_summary_intervals_equal_scipys(games):
    summary = json.loads(json.dumps(games.summary()))
    for name, result in ("south_wins", 1), ("draws", 0), ("north_wins", -1):
        count = int(np.sum(games.result == result))
        interval = stats.binomtest(count, 300).proportion_ci(method="wilson")
        expected = {"count": count, "estimate": count / 300, **interval._asdict()}
        assert summary[name] == pytest.approx(expected)
    interval = stats.ttest_1samp(games.plies, 0).confidence_interval()
    assert (summary["plies"]["low"], summary["plies"]["high"]) == pytest.approx(interval)
    assert sum(ending["count"] for ending in summary["endings"].values()) == 300


def test_summary_counts_distinct_games():
    games = aw.selfplay(500, rules="max_plies=3", seed=0)
    assert games.summary()["distinct_games"] == len({game.notation for game in games}) < 500
    assert "1 games" not in repr(games[:1].summary())


def test_the_interval_of_a_length_is_never_negative():
    games = aw.selfplay(1000, seed=0)
    assert games[[games.plies.argmin(), games.plies.argmax()]].summary()["plies"]["low"] == 0
