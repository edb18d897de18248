"""The wider family in bulk. With extra moves and passes, a ply's number does not tell who moves."""

import io
import itertools
import random

import awale as aw
import numpy as np
import pytest
from shards import assert_same_rows, in_order, joined
from support import FAMILY, random_rules

pytestmark = pytest.mark.filterwarnings(
    "ignore:many games", "ignore:few different", "ignore:lengths"
)

PASSES = "abapa pits=3 seeds_per_pit=2 must_feed=false empty_row=passes"
UNEVEN = ["kalah", "congkak", PASSES]


def plies_of(game):
    """Each position of a game with its move, from the single board."""
    path = itertools.accumulate(game.moves, aw.Position.play, initial=game.start)
    return list(zip(path, game.moves, strict=False))


def naive_rows(games):
    rows = []
    for game_id, game in zip(games.ids, games, strict=True):
        for ply, (position, pit) in enumerate(plies_of(game)):
            mover, margin = position.player, game.outcome.margin * (1 - 2 * position.player)
            rows.append(
                {
                    "obs": position.observation(),
                    "mask": np.isin(np.arange(game.rules.pits), position.legal_moves()),
                    "action": pit,
                    "player": mover,
                    "ply": ply,
                    "game": game_id,
                    "outcome": np.sign(margin),
                    "margin": margin,
                    "gain": position.play(pit).captured[mover] - position.captured[mover],
                    "board": [*position.pits, *position.captured],
                }
            )
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def wider_rules(count):
    rng = random.Random(1)
    drawn = (random_rules(rng, max_plies=60) for _ in itertools.count())
    uneven = (r for r in drawn if r.stores == "play_again" or r.empty_row == "passes")
    return [*FAMILY, PASSES, *itertools.islice(uneven, count)]


@pytest.mark.parametrize("rules", wider_rules(12), ids=str)
def test_a_datasets_rows_are_from_the_movers_side(rules, tmp_path):
    options = {"opponent": aw.MCTS(4), "rules": rules, "opening_plies": 3, "seed": 0}
    dataset = aw.generate(tmp_path, 8, aw.Greedy(), shard_games=3, **options)
    games = aw.selfplay(8, aw.Greedy(), **options)
    assert dataset.games() == games
    assert dataset.verify()
    expected = naive_rows(games)
    np.testing.assert_equal(games.positions(list(expected)), expected)
    rows = games.positions()
    assert_same_rows(in_order(joined(dataset.batches(50))), rows)
    assert np.array_equal(rows["searched"], (rows["player"] == 1) & (rows["ply"] >= 3))
    assert dataset.report()["won_rows"] == (expected["outcome"] > 0).sum()


@pytest.mark.parametrize("rules", UNEVEN)
def test_an_export_names_the_mover(rules, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    dataset = aw.generate(tmp_path / "run", 30, rules=rules, seed=0)
    table = parquet.read_table(dataset.to_parquet(tmp_path / "table"))
    movers = naive_rows(dataset.games())["player"]
    assert table["player"].to_pylist() == movers.tolist()
    assert (movers != np.array(table["ply"]) % 2).any()


def leftmost(games):
    return [game.legal_moves()[0] for game in games]


def rightmost(games):
    return [game.legal_moves()[-1] for game in games]


def require_seats(games, south_is_left, opening=0):
    for game, is_left in zip(games, south_is_left, strict=False):
        for position, pit in plies_of(game)[opening:]:
            assert pit == position.legal_moves()[0 if is_left != position.player else -1]


@pytest.mark.parametrize("rules", UNEVEN)
def test_each_agent_keeps_its_seat(rules):
    left, right = aw.Player(leftmost, name="left"), aw.Player(rightmost, name="right")
    options = {"rules": rules, "seed": 0, "opening_plies": 3}
    duel = aw.duel(left, right, 20, **options)
    require_seats(duel.games, itertools.cycle([True, False]), 3)
    assert [g.moves[:3] for g in duel.games[::2]] == [g.moves[:3] for g in duel.games[1::2]]
    assert duel.wins == sum(g.outcome.winner == i % 2 for i, g in enumerate(duel.games))
    assert aw.tournament([left, right], 20, **options).duels["left", "right"].games == duel.games
    for games, is_left in zip(
        aw.play_matches(left, right, 5, **options).games, [1, 0, 1], strict=True
    ):
        require_seats(games, itertools.repeat(is_left), 3)
    study = aw.compare(
        [rules], aw.Versus(left, right), 20, metrics="a_score", seed=0, opening_plies=3
    )
    assert study.table().estimate.item() == pytest.approx(duel.score)


@pytest.mark.parametrize("rules", UNEVEN)
def test_turns_and_drama_follow_the_mover(rules):
    agent, options = aw.AlphaBeta(2), {"seed": 0, "opening_plies": 2}
    games = aw.selfplay(12, agent, rules=rules, labels=["score"], **options)
    rows, turns, drama = games.positions(), [], []
    for game_id, game in zip(games.ids, games, strict=True):
        movers = np.array([position.player for position, _ in plies_of(game)])
        turns.append(len(list(itertools.groupby(movers))))
        behind = rows["score"][rows["game"] == game_id] * np.where(
            movers == game.outcome.winner, -1, 1
        )
        drama.append(0 if game.outcome.winner is None else np.nanmax([0, *behind]))
    with pytest.warns(UserWarning, match="openings"):
        study = aw.compare([rules], agent, 12, metrics=["turns", "drama", "margin"], **options)
    found = study.table().set_index("metric").estimate
    assert [found["turns"], found["drama"]] == pytest.approx([np.mean(turns), np.mean(drama)])
    assert found["turns"] < games.plies.mean()


@pytest.mark.parametrize("rules", UNEVEN)
def test_relabelling_gives_the_labels_of_play(rules):
    games = aw.selfplay(6, aw.MCTS(10), rules=rules, seed=2)
    aw.write_games(record := io.StringIO(), games)
    bare = aw.Games.from_games(aw.read_games(io.StringIO(record.getvalue())))
    assert bare.relabel(aw.MCTS(10), seed=2) == games


@pytest.mark.parametrize("rules", [*FAMILY, PASSES])
def test_training_takes_the_rules_and_repeats(rules):
    one, many = (aw.train(rules, effort=0.001, seed=0, threads=threads) for threads in (1, 3))
    assert one == many
    assert np.isfinite(one.history.score_error).all()


def test_a_network_learns_that_an_extra_move_keeps_the_mover():
    """Against a plain minimax, it must be far nearer than the lead in captures is."""
    rules = "kalah pits=3 seeds_per_pit=2"
    obs = np.unique(aw.selfplay(300, rules=rules, seed=0).positions()["obs"], axis=0)

    def value(position):
        if (
            not (moves := position.legal_moves())
            or not position.pits.reshape(2, -1).any(axis=1).all()
        ):
            south, north = position.pits.reshape(2, -1).sum(axis=1) + position.captured
            return south - north
        if (key := str(position)) not in known:
            known[key] = (min if position.player else max)(value(position.play(m)) for m in moves)
        return known[key]

    known = {}
    exact = np.array(
        [
            value(aw.Position.from_pits(row[:6], captured=row[6:], player=0, rules=rules))
            for row in obs
        ]
    )
    error = np.abs(aw.train(rules, effort=0.03, seed=0).scores(obs) - exact).mean()
    assert error < np.abs(obs[:, 6] - obs[:, 7] - exact).mean() / 2
