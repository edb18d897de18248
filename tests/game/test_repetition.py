"""Repetition against a plain count of positions, which assumes nothing about cycles."""

import collections
import itertools
import random

import awale as aw
import numpy as np
import pytest
from support import random_position, random_rules

NO_OTHER_LIMIT = {"ignore_one_sided_repeats": False, "max_plies": None, "max_quiet_plies": None}


def check(game):
    """Returns whether it ended by repetition."""
    position, seen = game.start, collections.Counter()
    for move in game.moves:
        seen[str(position)] += 1
        assert seen[str(position)] < game.rules.repetitions
        position = position.play(move)
    repeated = seen[str(position)] + 1 == game.rules.repetitions
    assert (game.outcome.reason == aw.Reason.REPETITION) == repeated
    return repeated


def some_rules(seed):
    """Any rules, then those whose cycles are short or out of turn: relays and passes."""
    rng = random.Random(seed)
    small = {"pits": 2, "seeds_per_pit": 2, "stores": "none", "capture_on": (5,), "min_seeds": 0}
    passes = {**small, "empty_row": "passes", "must_feed": False}
    odd = [{**small, "relays": 2}, {**passes, "relays": 0, "pits": 3}, {**passes, "relays": 3}]
    for fixed in [{}] * 40 + odd * 8:
        yield rng, random_rules(rng, repetitions=rng.choice([2, 3]), **NO_OTHER_LIMIT, **fixed)


def test_a_cycle_of_one_ply_ends_even_if_one_sided_repeats_are_ignored():
    rules = aw.Rules("pits=2 seeds_per_pit=2 capture_on=9 must_feed=false empty_row=passes")
    loops = [
        (position, move)
        for relays in range(1, 12)
        for pits in itertools.product(range(5), range(5), [0], [0])
        for position in [aw.Position.from_pits(pits, rules=rules.replace(relays=relays))]
        for move in position.legal_moves()
        if position.play(move) == position
    ]
    position, move = loops[0]
    assert aw.Game(start=position).play(move).outcome.reason == aw.Reason.REPETITION
    game = aw.Game(position.rules.replace(ignore_one_sided_repeats=True), str(position))
    assert game.play([move] * 998).outcome is None
    assert game.play(move).outcome.reason == aw.Reason.REPETITION


AGENTS = [aw.Random(), aw.Greedy(), aw.AlphaBeta(2), aw.MCTS(4)]
PASSING = "playstrategy empty_row=passes must_feed=false"
LONE_SEED = "1-0-0-0-0-0-0-0-0-0-0-0-23-24-S"


@pytest.mark.parametrize("agent", AGENTS[:3], ids=repr)
def test_a_lone_seed_circles_until_its_thousandth_repetition(agent):
    games = aw.selfplay(2, agent, rules=PASSING, start=LONE_SEED, seed=0)
    assert games.plies.tolist() == [999 * 12] * 2
    game = games[0]
    assert (game.outcome.reason, game.outcome.final_seeds) == (aw.Reason.REPETITION, (24, 24))
    for _ in range(30):
        assert game.undo().outcome is None
    assert game.play(games[0].moves[-30:]) == games[0]


def test_an_environment_ends_a_one_sided_cycle():
    env = aw.VecEnv(1, PASSING, start=LONE_SEED, seed=0)
    ended = [env.step(env.mask.argmax(axis=1)).terminated[0] for _ in range(999 * 12)]
    assert np.flatnonzero(ended).tolist() == [999 * 12 - 1]


def test_every_game_ends_though_one_sided_repeats_are_ignored():
    rng, longest = random.Random(0), 0
    fixed = NO_OTHER_LIMIT | {"ignore_one_sided_repeats": True, "repetitions": 2, "pits": 2}
    for _ in range(100):
        fixed |= {"must_feed": rng.random() < 0.2, "stores": "none", "min_seeds": 0}
        rules = random_rules(rng, seeds_per_pit=2, empty_row="passes", **fixed)
        longest = max(longest, aw.selfplay(10, rules=rules, seed=0).plies.max())
    assert 999 * 4 <= longest < 100_000


@pytest.mark.parametrize("agent", AGENTS, ids=repr)
def test_selfplay(agent):
    repeats = 0
    for rng, rules in some_rules(0):
        starts = [random_position(rng, rules) for _ in range(12)]
        repeats += sum(map(check, aw.selfplay(12, agent, rules=rules, start=starts, seed=0)))
    assert repeats > 10


def test_environments():
    repeats, generator = 0, np.random.default_rng(0)
    for _, rules in some_rules(1):
        if aw.Game(rules).outcome is not None:
            continue
        env, games = aw.VecEnv(8, rules, seed=0), [aw.Game(rules) for _ in range(8)]
        for _ in range(200):
            actions = np.argmax(env.mask * (1 + generator.random(env.mask.shape)), axis=1)
            step = env.step(actions)
            for index, action in enumerate(actions):
                assert (games[index].play(action).outcome is not None) == step.terminated[index]
                if step.terminated[index]:
                    repeats += check(games[index])
                    games[index] = aw.Game(rules)
    assert repeats > 10
