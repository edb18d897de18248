import awale as aw
import numpy as np
import pytest

NET = aw.Network.load("awale_ci-1")


class Counting:
    def __init__(self):
        self.batches = []

    def __call__(self, obs, mask):
        self.batches.append(len(obs))
        return NET(obs, mask)


@pytest.mark.parametrize("options", [{}, {"leaves": 5}, {"gumbel": True}])
def test_the_cache_saves_rows_and_changes_nothing(options):
    plain, cached = Counting(), Counting()
    games = [
        aw.selfplay(
            8, aw.MCTS(100, evaluator=e, cache=e is cached, **options), opening_plies=4, seed=0
        )
        for e in (plain, cached)
    ]
    assert games[0] == games[1]
    assert sum(cached.batches) < 0.7 * sum(plain.batches)


def test_the_cache_is_empty_in_the_next_call():
    env = aw.VecEnv(1, opponent=aw.MCTS(30, evaluator=(count := Counting()), cache=True), seed=0)
    for _ in range(3):
        env.reset()
        count.batches.clear()
        env.step([0])
        assert sum(count.batches) > 20


def test_a_network_s_cache_knows_the_ply_limit():
    net = aw.train("abapa pits=3 seeds_per_pit=2 max_plies=40", effort=0.002, seed=0)
    games = [
        aw.selfplay(
            20, aw.MCTS(50, evaluator=net, cache=c), rules=net.rules, opening_plies=3, seed=0
        )
        for c in (None, False)
    ]
    assert games[0] == games[1]


def test_leaves_fill_a_batch_from_one_position():
    found = aw.MCTS(2000, evaluator=(count := Counting()), leaves=32).analyse(aw.Game(), seed=0)
    assert (found.nodes, sum(count.batches), max(count.batches)) == (2000, 2001, 32)
    assert len(count.batches) < 100
    agent = aw.MCTS(2000, evaluator=(count := Counting()), leaves=32, batch_size=5)
    assert agent.analyse(aw.Game(), seed=0) == found
    assert max(count.batches) == 5


def test_fast_moves_are_cheap_and_unlabelled():
    agent = aw.MCTS(50, evaluator=(count := Counting()), fast=(0.75, 5), noise=0.25)
    rows = aw.selfplay(20, agent, seed=0).positions()
    assert rows["searched"].mean() == pytest.approx(0.25, abs=0.04)
    assert not rows["policy"][~rows["searched"]].any()
    assert sum(count.batches) <= np.where(rows["searched"], 51, 6).sum()
    assert {agent.analyse(aw.Game(), seed=seed).nodes for seed in range(8)} == {50}
    with pytest.raises(aw.ArgumentError, match="simulations in fast"):
        agent.replace(fast=(0.5, 51))


def test_gumbel_samples_the_priors_when_the_values_say_nothing():
    priors = np.array([0.05, 0.1, 0.15, 0.2, 0.2, 0.3])
    agent = aw.MCTS(
        12, evaluator=lambda obs, mask: (np.log(priors) + 0 * mask, 0 * obs[:, 0]), gumbel=True
    )
    assert agent.analyse(aw.Game()).policy == pytest.approx(priors, abs=0.01)
    games = aw.selfplay(1500, agent, rules="abapa max_plies=30", seed=0)
    assert np.bincount(games.moves[games.offsets[:-1]]) / 1500 == pytest.approx(priors, abs=0.035)


@pytest.mark.parametrize(
    "options", [{"gumbel": True}, {"leaves": 8}, {"gumbel": True, "leaves": 8}]
)
def test_a_search_improves_on_its_network(options):
    agents = aw.MCTS(64, evaluator=NET, **options), aw.Policy(NET, temperature=0)
    assert aw.duel(*agents, 100, rules="awale_ci", seed=0).score > 0.75


@pytest.mark.parametrize("evaluator", [None, NET])
def test_playing_for_points_keeps_the_bonus(evaluator):
    table = aw.Tablebase.build(9, "awale_ci")
    obs = table.sample(600, seed=0, seeds=9)
    obs[:, -2:] = 30, 9
    low, high, mask = table.move_values(obs)
    usable = (low == high).all(axis=1) & (mask.sum(axis=1) > 1)

    def given_away(objective):
        agent = aw.MCTS(1000, evaluator=evaluator, objective=objective)
        moves = aw.label(obs[usable], agent, "awale_ci", seed=0)["policy"].argmax(axis=1)
        return (low[usable].max(axis=1) - low[usable][np.arange(len(moves)), moves]).mean()

    assert given_away("points") < 0.5 * given_away("win")


def test_points_are_the_ivorian_advantage_over_the_largest_possible():
    for game in aw.selfplay(20, rules="awale_ci", seed=0):
        game.undo()
        found = aw.MCTS(500, objective="points").analyse(game, all_moves=True, seed=0)
        mover, last = game.position.player, None
        for move in game.legal_moves():
            if (end := game.play(move).outcome) and not np.isnan(found.move_results[move]):
                totals = np.add(end.points, end.bonus)
                last = (totals[mover] - totals[1 - mover]) / 36
                assert found.move_results[move] == pytest.approx(last)
            game.undo()
        assert last is not None or found.value == 1


def test_a_table_helps_in_the_endgame():
    rules = aw.Rules("awari pits=4 seeds_per_pit=2")
    agents = aw.MCTS(20, tablebase=aw.Tablebase.build(12, rules)), aw.MCTS(20)
    assert aw.duel(*agents, 300, rules=rules, seed=0, opening_plies=2).score_interval[0] > 0.5
    with pytest.raises(aw.RulesError, match="does not serve"):
        agents[0].choose(aw.Game())
