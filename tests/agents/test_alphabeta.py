import math
import random

import awale as aw
import numpy as np
import pytest
from support import PRESETS, SHORT_CYCLES, random_rules

WIN = 1000


def minimax(game, depth, player):
    """The lead of `player`, with a certain win above any lead."""
    if (outcome := game.outcome) is not None:
        margin = outcome.margin * (1 - 2 * player)
        return margin + WIN * int(np.sign(margin))
    position = game.position
    if depth == 0:
        ours, theirs = position.captured[player], position.captured[1 - player]
        half = game.rules.total_seeds // 2
        return ours - theirs + WIN * ((ours > half) - (theirs > half))
    scores = move_scores(game, depth, player).values()
    return max(scores) if position.player == player else min(scores)


def move_scores(game, depth, player):
    scores = {}
    for move in game.legal_moves():
        scores[move] = minimax(game.play(move), depth - 1, player)
        game.undo()
    return scores


def assert_is_minimax(game, depth):
    scores = move_scores(game, depth, game.position.player)
    best = max(scores.values())
    value = np.sign(best) if abs(best) > WIN / 2 else math.tanh(6 * best / game.rules.total_seeds)
    found = aw.AlphaBeta(depth, selective=False).analyse(game, seed=0)
    context = f"{game.rules}: {game.notation}, depth {depth}"
    assert found.value == pytest.approx(value, abs=1e-6), context
    assert list(np.flatnonzero(found.policy)) == [m for m in scores if scores[m] == best], context
    assert scores[found.move] == best


@pytest.mark.parametrize("seed", range(4))
def test_a_plain_search_is_minimax_under_random_options(seed):
    rng = random.Random(seed)
    for _ in range(60):
        game = aw.selfplay(1, rules=random_rules(rng), seed=seed)[0]
        if game.moves:
            # Near the end, where repetitions and limits come within reach.
            for _ in range(min(len(game.moves), rng.choice([1, 2, 3, 5, 8, 30]))):
                game.undo()
            assert_is_minimax(game, rng.randint(1, 4 if game.rules.pits > 4 else 7))


@pytest.mark.parametrize(
    "rules", ["abapa", "awale_es", "abapa pits=3 seeds_per_pit=2", *SHORT_CYCLES]
)
def test_a_plain_search_sees_the_repetitions_of_the_game_so_far(rules):
    games = aw.selfplay(300, rules=rules, seed=0)
    repeated = games[games.reason == aw.Reason.repetition][:15]
    assert len(repeated) > 5
    for game in repeated:
        assert_is_minimax(game.undo().undo().undo(), 7)


def test_equal_moves_are_chosen_evenly():
    moves = [aw.AlphaBeta(1, selective=False).choose(aw.Game(), seed=seed) for seed in range(600)]
    assert np.bincount(moves).min() > 70
    assert aw.selfplay(50, aw.AlphaBeta(3), seed=0).summary()["distinct_games"] == 50


@pytest.mark.filterwarnings("ignore:the network abapa-1 was trained")
@pytest.mark.parametrize("evaluation", ["material", "abapa-1"])
@pytest.mark.parametrize("rules", PRESETS)
def test_the_expected_line_can_be_played(rules, evaluation):
    if evaluation == "abapa-1":
        rules = aw.Rules(rules, pits=6)
    game, agent = aw.Game(rules), aw.AlphaBeta(nodes=3000, evaluation=evaluation)
    while game.outcome is None:
        found = agent.analyse(game, seed=1)
        assert aw.Game(rules).play(game.moves + found.line).moves[len(game.moves)] == found.move
        game.play(found.move)


def test_budgets_are_kept():
    assert aw.AlphaBeta(7).analyse(aw.Game()).depth == 7
    assert aw.AlphaBeta(nodes=20_000).analyse(aw.Game()).nodes == 20_000
    assert aw.AlphaBeta(nodes=1).analyse(aw.Game()).depth == 0
    assert aw.AlphaBeta(3, nodes=10**9).analyse(aw.Game()).depth == 3
    assert aw.AlphaBeta(seconds=0.01).analyse(aw.Game()).depth < 100


def test_epsilon_changes_the_move_but_not_the_labels():
    rows = aw.selfplay(30, aw.AlphaBeta(3, epsilon=0.5), seed=0).positions()
    off_policy = rows["policy"][np.arange(len(rows["action"])), rows["action"]] == 0
    assert 0.1 < off_policy.mean() < 0.4
    assert rows["searched"].all()


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        (aw.AlphaBeta(2), aw.Greedy()),
        (aw.AlphaBeta(4), aw.AlphaBeta(2)),
        (aw.AlphaBeta(7), aw.AlphaBeta(4)),
        (aw.AlphaBeta(4, selective=False), aw.AlphaBeta(2, selective=False)),
        (aw.AlphaBeta(2, evaluation="abapa-1"), aw.AlphaBeta(6)),
        (aw.AlphaBeta(6, evaluation="abapa-1"), aw.AlphaBeta(2, evaluation="abapa-1")),
    ],
    ids=repr,
)
def test_more_search_wins_more(stronger, weaker):
    assert aw.duel(stronger, weaker, 200, seed=0).elo_interval[0] > 30


def test_the_fitted_evaluation_needs_six_pits():
    with pytest.raises(aw.RulesError, match="needs pits=6, not pits=4"):
        aw.selfplay(1, aw.AlphaBeta(2, evaluation="abapa-1"), rules="abapa pits=4")
    agent = aw.AlphaBeta(2, evaluation="abapa-1")
    assert len(aw.selfplay(5, agent, rules="abapa seeds_per_pit=10", seed=0)) == 5


@pytest.mark.parametrize("rules", ["awari", "awale_es"])
def test_a_table_gives_proven_results_and_costs_no_strength(rules):
    table = aw.Tablebase.build(9, rules)
    informed = aw.AlphaBeta(4, tablebase=table)
    obs = table.sample(300, seed=0)
    (low, high), value = table.outcomes(obs), aw.label(obs, informed, rules)["value"]
    assert (low <= np.sign(value)).all()
    assert (np.sign(value) <= high).all()
    assert aw.duel(informed, aw.AlphaBeta(4), 600, rules=rules, seed=0).score > 0.5
    with pytest.raises(aw.RulesError, match="does not serve"):
        informed.choose(aw.Game("ouri"))


@pytest.mark.parametrize(
    ("options", "nodes"),
    [({"selective": False}, 185_149), ({}, 118_075), ({"evaluation": "abapa-1"}, 3_747)],
)
def test_the_node_count_of_a_fixed_search_is_pinned(options, nodes):
    """A change here changes seeded games, so it must come with a new `revision`."""
    found = aw.AlphaBeta(12, **options).analyse(aw.Game().play("FfCb"), seed=0)
    assert (aw.AlphaBeta.revision, found.nodes) == (2, nodes)
