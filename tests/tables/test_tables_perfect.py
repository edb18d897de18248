"""The agent that plays from a table."""

import json
import pickle
import random

import awale as aw
import numpy as np
import pytest
from table_oracles import every_board, game_on, lead, tiny_house_rules, tiny_rules

SMALL = aw.Rules("awale_es pits=4 seeds_per_pit=2")


@pytest.fixture(scope="module")
def table():
    return aw.Tablebase.build(8, SMALL, playable=True)


def worst_margin(game, allowed):
    """South's, over every move that it allows itself and every reply, with real history."""
    if game.outcome is not None:
        return game.outcome.margin
    position, margins = game.position, []
    own = position.player == 0
    for move in allowed[tuple(position.pits.tolist())] if own else game.legal_moves():
        margins.append(worst_margin(game.play(move), allowed))
        game.undo()
    return min(margins)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("draw", [tiny_rules, tiny_house_rules])
def test_no_opponent_keeps_it_from_low(draw, seed):
    rules = draw(random.Random(2000 + seed))
    most = {2: 5, 3: 3}[rules.pits]
    table = aw.Tablebase.build(most, rules, playable=True)
    boards = [board for seeds in range(most + 1) for board in every_board(rules, seeds)]
    games = [game_on(rules, board) for board in boards]
    policy = aw.label([game.position.observation() for game in games], aw.Perfect(table), rules)
    allowed = dict(zip(boards, map(np.flatnonzero, policy["policy"]), strict=True))
    for game in games:
        assert worst_margin(game, allowed) - lead(game.start) >= table.probe(game).low, rules


@pytest.mark.parametrize(
    "preset",
    [
        *["awari", "abapa", "awale_ci", "ouri", "wari repetitions=3"],
        *['awari again_if="count == 2"', 'abapa again_if="lifted > 1" misere=true'],
    ],
)
def test_it_collects_the_value_in_real_games(preset):
    rules = aw.Rules(preset, stop_at_majority=False)
    table = aw.Tablebase.build(8, rules, playable=True)
    perfect, obs = aw.Perfect(table), table.sample(1500, seed=0)
    starts = [aw.Position.from_pits(row[:12], captured=row[12:], rules=rules) for row in obs]
    low, high = (bound + obs[:, 12] - obs[:, 13] for bound in table.values(obs))
    for other in aw.Random(), aw.AlphaBeta(3), perfect:
        as_south = aw.selfplay(len(obs), perfect, opponent=other, start=starts, seed=0)
        as_north = aw.selfplay(len(obs), other, opponent=perfect, start=starts, seed=0)
        assert (as_south.margin >= low).all()
        assert (as_north.margin <= high).all()


def test_its_labels_come_from_the_table(table):
    obs = table.sample(2000, seed=1)
    labels = aw.label(obs, aw.Perfect(table), SMALL)
    low, _, mask = table.move_values(obs)
    assert np.array_equal(labels["value"], np.mean(table.outcomes(obs), axis=0))
    assert np.allclose(labels["policy"].sum(axis=1), mask.any(axis=1))
    assert not labels["policy"][low < low.max(axis=1, keepdims=True)].any()


def test_beyond_the_table_it_needs_a_fallback(table):
    with pytest.raises(aw.ArgumentError, match=r"at most 8 seeds, not 16.*fallback"):
        aw.Perfect(table).choose(aw.Game(SMALL))
    with pytest.raises(aw.ArgumentError, match="fallback"):
        aw.selfplay(3, aw.Perfect(table), rules=SMALL)


def even_network(obs, mask):
    return np.zeros(mask.shape), np.zeros(len(obs))


@pytest.mark.parametrize(
    "fallback", [aw.Greedy(), aw.MCTS(10), aw.Policy(even_network, name="even")], ids=repr
)
def test_the_fallback_plays_its_own_game_until_the_table(table, fallback):
    agent = aw.Perfect(table, fallback=fallback)
    mixed, alone = (aw.selfplay(40, a, rules=SMALL, seed=4, threads=3) for a in (agent, fallback))
    ours, theirs = mixed.positions(), alone.positions()
    inside = table.covers(ours["obs"])
    assert np.array_equal(ours["action"][~inside], theirs["action"][~table.covers(theirs["obs"])])
    low = table.move_values(ours["obs"][inside])[0]
    assert np.array_equal(low[np.arange(len(low)), ours["action"][inside]], low.max(axis=1))
    again = aw.selfplay(40, pickle.loads(pickle.dumps(agent)), rules=SMALL, seed=4, threads=1)
    assert np.array_equal(again.moves, mixed.moves)
    assert '"tablebase": {"rules": "awale_es' in json.dumps(mixed.settings)


def test_what_it_refuses(table):
    with pytest.raises(aw.ArgumentError, match="playable=True"):
        aw.Perfect(aw.Tablebase.build(2))
    with pytest.raises(TypeError, match="tablebase must be a Tablebase"):
        aw.Perfect("table")
    with pytest.raises(TypeError, match="fallback must be an agent"):
        aw.Perfect(table, fallback="greedy")
    with pytest.raises(aw.RulesError, match="pits"):
        aw.selfplay(1, aw.Perfect(table, fallback=aw.Random()), rules="awale_es")
