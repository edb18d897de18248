import random
import threading

import awale as aw
import numpy as np
import pytest
from support import SHORT_CYCLES, random_rules


def flat(obs, mask):
    return np.zeros(mask.shape), np.zeros(len(mask))


def by_captures(obs, mask):
    """Judges each row alone, so that it does not depend on the batch."""
    pits = mask.shape[1]
    return obs[:, :pits] / 8, (obs[:, -2].astype(int) - obs[:, -1]) / 128


def solved(game):
    """South's result with best play."""
    if game.outcome is not None:
        return int(np.sign(game.outcome.margin))
    results = []
    for move in game.legal_moves():
        results.append(solved(game.play(move)))
        game.undo()
    return (max, min)[game.position.player](results)


@pytest.mark.parametrize("evaluator", [None, flat])
def test_proven_results_are_the_true_ones(evaluator):
    rng, proofs = random.Random(0), []
    for seed in range(150):
        rules = random_rules(rng, pits=rng.randint(2, 3), seeds_per_pit=2, max_plies=14)
        game = aw.selfplay(1, rules=rules, seed=seed)[0]
        if not game.moves:
            continue
        for _ in range(min(len(game.moves), 6)):
            game.undo()
        found = aw.MCTS(500, evaluator=evaluator).analyse(game, seed=seed)
        if found.nodes < 500:
            sign, truth = 1 - 2 * game.position.player, solved(game)
            assert (found.value, solved(game.play(found.move))) == (sign * truth, truth), rules
            proofs.append(found.value)
    assert len(proofs) > 80
    assert set(proofs) == {-1, 0, 1}


@pytest.mark.parametrize("rules", SHORT_CYCLES)
def test_proofs_see_the_repetitions_of_the_game_so_far(rules):
    games, proofs = aw.selfplay(40, rules=f"{rules} max_plies=18", seed=0), 0
    for game in games[games.reason == aw.Reason.repetition]:
        for _ in range(min(len(game.moves), 3)):
            game.undo()
        found = aw.MCTS(2000).analyse(game, seed=0)
        proofs += found.proven
        assert not found.proven or found.value == solved(game) * (1 - 2 * game.position.player)
    assert proofs > 5


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        (aw.MCTS(20), aw.Random()),
        (aw.MCTS(100), aw.MCTS(20)),
        (aw.MCTS(60, evaluator=by_captures, exploration=0.1), aw.Policy(by_captures)),
    ],
    ids=repr,
)
@pytest.mark.parametrize("rules", ["abapa", "ouri", "kalah", "namnam"])
def test_more_simulations_win_more(stronger, weaker, rules):
    assert aw.duel(stronger, weaker, 100, rules=rules, seed=0).elo_interval[0] > 30


def test_visits_follow_the_priors_when_values_are_flat():
    priors = np.array([0.05, 0.1, 0.15, 0.2, 0.25, 0.25])

    def evaluator(obs, mask):
        return np.tile(np.log(priors), (len(obs), 1)), np.zeros(len(obs))

    found = aw.MCTS(400, evaluator=evaluator).analyse(aw.Game(), seed=0)
    assert found.policy == pytest.approx(priors, abs=0.01)
    assert found.nodes == 400


def test_noise_has_the_spread_of_a_dirichlet():
    obs = np.tile(aw.Position().observation(), (400, 1))
    agent = aw.MCTS(200, evaluator=flat, noise=0.5, noise_alpha=0.5)
    policy = aw.label(obs, agent, "abapa", seed=0)["policy"]
    assert policy.std() == pytest.approx(0.5 * np.sqrt(1 / 6 * 5 / 6 / (6 * 0.5 + 1)), rel=0.1)


def test_temperature_holds_only_for_its_plies():
    rows = aw.selfplay(200, aw.MCTS(20, temperature_plies=6), seed=0).positions()
    chosen, early = rows["policy"][np.arange(len(rows["ply"])), rows["action"]], rows["ply"] < 6
    assert (chosen == rows["policy"].max(axis=1))[~early].all()
    expected = (rows["policy"][early] ** 2).sum(axis=1).mean()
    assert chosen[early].mean() == pytest.approx(expected, abs=0.02)


def test_batches_gather_games_on_the_calling_thread_and_change_nothing():
    calls = []

    def play(batch_size, threads):
        def evaluator(obs, mask):
            calls.append((len(obs), threading.get_ident()))
            return by_captures(obs, mask)

        calls.clear()
        agent = aw.MCTS(
            8, evaluator=evaluator, noise=0.25, temperature_plies=4, batch_size=batch_size
        )
        games = aw.selfplay(150, agent, rules="ouri max_plies=12", seed=0, threads=threads)
        assert max(rows for rows, _ in calls) == min(batch_size, 150)
        assert {thread for _, thread in calls} == {threading.get_ident()}
        return games

    assert play(7, 1) == play(64, 2) == play(1000, 3)


def test_policy_samples_the_softmax_of_the_legal_logits():
    def evaluator(obs, mask):
        return np.where(mask, np.log([1, 2, 3, 4, 5, 5]), np.nan), np.full(len(obs), 0.25)

    def first_moves(temperature):
        agent = aw.Policy(evaluator, temperature=temperature)
        rows = aw.selfplay(4000, agent, rules="abapa max_plies=3", seed=0).positions()
        assert rows["policy"][0] == pytest.approx(np.array([1, 2, 3, 4, 5, 5]) / 20)
        assert (rows["value"] == 0.25).all()
        return np.bincount(rows["action"][rows["ply"] == 0], minlength=6) / 4000

    assert first_moves(1) == pytest.approx(np.array([1, 2, 3, 4, 5, 5]) / 20, abs=0.025)
    assert first_moves(0.5) == pytest.approx(np.array([1, 4, 9, 16, 25, 25]) / 80, abs=0.025)
    assert first_moves(0) == pytest.approx([0, 0, 0, 0, 0.5, 0.5], abs=0.025)


NETWORK_AGENTS = [lambda evaluator: aw.MCTS(5, evaluator=evaluator), aw.Policy]


@pytest.mark.parametrize("make", NETWORK_AGENTS)
@pytest.mark.parametrize("filler", [-np.inf, np.inf, np.nan, np.finfo(float).min])
def test_logits_of_illegal_moves_are_ignored(make, filler):
    def masked(obs, mask):
        return np.where(mask, 0, filler), np.zeros(len(obs))

    assert aw.selfplay(3, make(masked), seed=0) == aw.selfplay(3, make(flat), seed=0)


@pytest.mark.parametrize("make", NETWORK_AGENTS)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda logits, value: logits, "a pair"),
        (lambda logits, value: (logits[:, 1:], value), r"logits must have the shape \(4, 6\)"),
        (lambda logits, value: (logits, value[:, None]), "value must have the shape.*last axis"),
        (lambda logits, value: (logits * np.nan, value), "logits must"),
        (lambda logits, value: (logits - np.inf, value), "logits must"),
        (lambda logits, value: (logits, value * np.nan), "value must be from -1 to 1.*NaN"),
        (lambda logits, value: (logits, value + 3), "value must be from -1 to 1.* 3"),
        (lambda logits, value: (logits.astype(str), value), "logits must hold real numbers"),
    ],
)
def test_a_bad_answer_names_the_array(make, spoil, message):
    with pytest.raises(aw.ArgumentError, match=message):
        aw.selfplay(4, make(lambda obs, mask: spoil(*flat(obs, mask))))


@pytest.mark.parametrize("make", NETWORK_AGENTS)
def test_an_evaluator_that_raises_keeps_its_traceback(make):
    def broken(obs, mask):
        raise ZeroDivisionError("in the network")

    with pytest.raises(ZeroDivisionError, match="in the network") as caught:
        aw.selfplay(4, make(broken))
    assert caught.traceback[-1].name == "broken"
    assert len(aw.selfplay(4, make(flat))) == 4


def test_ctrl_c_inside_an_evaluator_keeps_the_finished_games():
    calls = iter(range(1000))

    def impatient(obs, mask):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return flat(obs, mask)

    with pytest.raises(aw.Interrupted) as caught:
        aw.selfplay(1000, aw.Policy(impatient, batch_size=4), seed=0)
    done = caught.value.partial
    assert 10 < len(done) < 1000
    assert done == aw.selfplay(len(done), aw.Policy(flat), seed=0)


@pytest.mark.parametrize(
    ("evaluator", "plies"),
    [(None, [91, 115, 165, 78, 106, 56]), (by_captures, [27, 147, 106, 53, 130, 65])],
)
def test_seeded_games_are_pinned(evaluator, plies):
    """A change here must come with a new `revision`."""
    agent = aw.MCTS(30, evaluator=evaluator, noise=0.25, temperature_plies=8)
    assert (agent.revision, aw.selfplay(6, agent, seed=0).plies.tolist()) == (1, plies)
