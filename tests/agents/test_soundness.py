"""Budgets hold, proofs are true, and the labels of a row agree."""

import copy
import random

import awale as aw
import numpy as np
import pytest
from support import ctrl_c, random_rules
from test_alphabeta import WIN, move_scores

ALL = "policy", "value", "score", "move_scores", "move_results", "proven"
WILD = "ayoayo pits=8 seeds_per_pit=7 capture_on=1"
SPARSE = aw.Position("1-0-0-0-0-1-2-0-1-0-0-3-20-20-S", "awale_ci")


@pytest.mark.parametrize("all_moves", [False, True])
@pytest.mark.parametrize("nodes", [1, 5, 40, 1000, 50_000])
def test_nodes_bound_the_whole_call(nodes, all_moves):
    for position in aw.Position(rules=WILD), SPARSE, aw.Position(rules="congkak"):
        found = aw.AlphaBeta(nodes=nodes).analyse(position, all_moves=all_moves, seed=0)
        assert found.nodes <= nodes
        assert found.move in position.legal_moves()
        assert found.depth > 0 or nodes < 1000


def test_following_captures_ends():
    assert aw.AlphaBeta(1).analyse(aw.Game(WILD)).nodes < 50_000
    # Without the bound this would not return.
    assert aw.AlphaBeta(seconds=0.01).analyse(aw.Game(WILD), all_moves=True).nodes > 0


@pytest.mark.parametrize("agent", [aw.AlphaBeta(50), aw.MCTS(10**6)], ids=repr)
def test_a_search_under_relays_hears_ctrl_c(agent):
    with ctrl_c():
        agent.analyse(aw.Game(f"{WILD} relays=10000"), all_moves=True)


def test_a_pass_that_is_cut_short_proves_no_loss():
    position = aw.Position("0-0-2-0-1-2-0-0-3-0-0-3-18-19-S", "kalah")
    for nodes in range(10, 3000, 10):
        for all_moves in False, True:
            found = aw.AlphaBeta(nodes=nodes).analyse(position, all_moves=all_moves, seed=0)
            assert found.value > -1


def test_a_table_keeps_a_tree_search_to_the_moves_that_hold():
    table = aw.Tablebase.build(10, "awari", playable=True)
    for seed in range(10):
        found = aw.MCTS(50, tablebase=table).analyse("2-0-0-1-1-0-2-0-3-1-0-0-19-19-S", seed=seed)
        assert (found.proven, found.value, found.move in (0, 4)) == (True, 0, True)


def test_the_worse_moves_get_the_full_depth():
    position = aw.Position("0-0-0-1-0-6-0-0-0-0-0-1-14-26-S", "kalah")
    assert aw.AlphaBeta(6, selective=False).analyse(position, all_moves=True).move_scores[5] == -18


def small_rules(rng):
    """With a table of the whole game."""
    while True:
        fixed = {"max_plies": None, "max_quiet_plies": None, "repetitions": 2}
        if rng.random() < 0.5:
            fixed |= {"stores": rng.choice(["sow", "play_again"])}
        rules = random_rules(rng, pits=rng.choice([2, 3]), seeds_per_pit=2, **fixed)
        try:
            return rules, aw.Tablebase.build(rules.total_seeds, rules, playable=True, threads=1)
        except aw.RulesError:
            continue


def results(table, position, player):
    """The least and the best result that `player` can get."""
    if position.outcome is not None:
        return [np.sign(position.outcome.margin) * (1 - 2 * player)] * 2
    low, high = (int(end[0]) for end in table.outcomes(position.observation()[None]))
    return [low, high] if position.player == player else [-high, -low]


def assert_one_story(found):
    """`found` holds the labels of one row."""
    legal = np.flatnonzero(~np.isnan(found["move_scores"]))
    ranks = {move: (found["move_results"][move], found["move_scores"][move]) for move in legal}
    best = max(ranks.values())
    assert list(np.flatnonzero(found["policy"])) == [m for m in legal if ranks[m] == best]
    assert (found["value"], found["score"]) == best


@pytest.mark.parametrize("seed", range(6))
def test_searches_agree_with_the_tables_under_random_options(seed):
    rng, proofs = random.Random(seed), 0
    for _ in range(8):
        rules, table = small_rules(rng)
        net = aw.train(rules, effort=0.001, seed=0, threads=1) if rng.random() < 0.3 else None
        part = aw.Tablebase.build(rng.randint(3, rules.total_seeds), rules, threads=1)
        obs = aw.selfplay(10, rules=rules, seed=seed).positions("obs")["obs"].tolist()
        for row in rng.sample(obs, min(len(obs), 15)):
            position = aw.Position.from_pits(row[:-2], captured=row[-2:], rules=rules)
            known = rng.choice([None, None, part, table])
            options = {"evaluation": net or "material", "tablebase": known}
            for agent in [
                aw.AlphaBeta(rng.randint(1, 14), **options),
                aw.AlphaBeta(nodes=rng.choice([1, 3, 10, 30, 100, 1000]), **options),
                aw.AlphaBeta(rng.randint(1, 8), selective=False, **options),
                aw.MCTS(rng.choice([1, 10, 200]), evaluator=net, tablebase=known),
                aw.MCTS(50, gumbel=True, leaves=rng.choice([1, 4]), tablebase=known),
                aw.Perfect(table),
            ]:
                found = agent.analyse(position, all_moves=rng.random() < 0.7, seed=seed)
                context, is_minimax = (rules, position, agent), isinstance(agent, aw.AlphaBeta)
                if found.proven or (is_minimax and abs(found.value) == 1):
                    proofs += 1
                    for reached in position, position.play(found.move):
                        low, high = results(table, reached, 0)
                        assert low <= found.value <= high, context
                if is_minimax and found.move_results is not None:
                    assert_one_story(vars(found))
                    for move in np.flatnonzero(abs(found.move_results) == 1):
                        low, high = results(table, position.play(int(move)), 0)
                        assert low <= found.move_results[move] <= high, (context, move)
            game, depth = aw.Game(start=position), rng.randint(1, 7)
            found = aw.AlphaBeta(depth, selective=False).analyse(game, all_moves=True)
            for move, score in move_scores(copy.copy(game), depth, 0).items():
                assert found.move_scores[move] == score - WIN * round(score / WIN), context
    assert proofs > 100


@pytest.mark.parametrize("rules", ["awale_ci", "abapa"])
@pytest.mark.parametrize("budget", [{"depth": 6}, {"nodes": 700}])
def test_the_labels_of_a_network_search_tell_one_story(rules, budget):
    agent = aw.AlphaBeta(**budget, evaluation="awale_ci-1")
    games = aw.selfplay(20, agent, rules=rules, labels=ALL, seed=0)
    rows = games.positions()
    for index in range(len(rows["ply"])):
        assert_one_story({name: rows[name][index] for name in ALL})
    assert rows["proven"][abs(rows["value"]) == 1].all()
    if "depth" in budget:
        assert np.array_equal(games.moves, aw.selfplay(20, agent, rules=rules, seed=0).moves)


def test_analyses_that_differ_in_any_finding_are_unequal():
    found = aw.AlphaBeta(3).analyse(aw.Game(), seed=0)
    assert aw.Analysis(**vars(found)) == found
    assert aw.Analysis(**vars(found) | {"score": 9.0}) != found
    assert aw.Analysis(**vars(found) | {"proven": True}) != found


@pytest.mark.parametrize(
    ("agent", "label"),
    [(aw.MCTS(20), "score"), (aw.Policy("abapa-2"), "move_scores"), (aw.Random(), "proven")],
)
def test_a_label_that_would_never_be_given_is_refused(agent, label, tmp_path):
    games = aw.selfplay(1, seed=0)
    dataset = aw.Dataset.write(tmp_path / "games", games)
    for call in [
        lambda: aw.selfplay(2, agent, labels=label),
        lambda: aw.generate(tmp_path / "new", 2, agent, labels=label),
        lambda: aw.label(games.positions()["obs"], agent, None, labels=label),
        lambda: games.relabel(agent, labels=label),
        lambda: dataset.relabel(tmp_path / "new", agent, labels=label),
    ]:
        with pytest.raises(aw.ArgumentError, match=f"can never give the label '{label}'"):
            call()
    assert not (tmp_path / "new").exists()


def test_a_searched_row_has_every_label(tmp_path):
    played = aw.selfplay(3, aw.AlphaBeta(2), opening_plies=10, seed=0)
    games = played.relabel(aw.AlphaBeta(2), labels="policy")
    rows = games.positions(only_searched=True)
    assert (len(rows["value"]), np.isnan(rows["value"]).sum()) == (len(games.moves) - 30, 0)
    mixed = aw.selfplay(3, aw.AlphaBeta(2), opponent=aw.MCTS(4), labels=ALL, seed=0)
    folders = [aw.Dataset.write(tmp_path / n, g).paths[0] for n, g in [("a", games), ("b", mixed)]]
    parts = [
        batch
        for part in range(2)
        for batch in aw.Dataset(folders).batches(10**4, only_searched=True, part=(part, 2))
    ]
    assert not any(np.isnan(batch["score"]).any() for batch in parts)
    assert sum(len(batch["ply"]) for batch in parts) == (mixed.positions()["player"] == 0).sum()
    assert abs(len(parts[0]["ply"]) - len(parts[1]["ply"])) <= 1
    with pytest.raises(aw.ArgumentError, match="no searched row has the label 'score'"):
        games.positions("score", only_searched=True)
