"""Starts, random openings and pools of opponents."""

import pickle

import awale as aw
import awale.envs
import numpy as np
import pytest

STARTS = ["3-4-4-4-4-4-4-4-4-4-4-4-1-0-S", "0-0-0-0-0-1-0-0-0-0-0-1-23-23-N"]
FIRST, LAST = (
    aw.Player(lambda games, at=at: [g.legal_moves()[at] for g in games]) for at in (0, -1)
)


def advance(env, steps, rng):
    for _ in range(steps):
        games = [env.game(i) for i in range(len(env))]
        assert np.array_equal([game.position.observation() for game in games], env.obs)
        yield games, env.step((rng.random(env.mask.shape) * env.mask).argmax(axis=1))


def follows(game, player, at):
    """Whether all of a player's moves were its first legal one, or its last."""
    replay = aw.Game(game.rules, game.start)
    for move in game.moves:
        if replay.position.player == player and move != replay.legal_moves()[at]:
            return False
        replay.play(move)
    return True


@pytest.mark.parametrize("opponent", [None, aw.Random(), [aw.Greedy(), aw.AlphaBeta(1)]])
def test_games_draw_their_starts_and_openings(opponent):
    options = {
        "opponent": opponent,
        "seat": "random" if opponent else 0,
        "start": STARTS,
        "opening_plies": 3,
        "seed": 0,
    }
    env, rng, seen = aw.VecEnv(12, **options), np.random.default_rng(0), set()
    assert np.array_equal(aw.VecEnv(3, **options).obs, env.obs[:3])
    for games, _ in advance(env, 60, rng):
        assert min(len(game.moves) for game in games) >= 3
        seen |= {(str(game.start), game.notation[:3]) for game in games}
    assert {start for start, _ in seen} == set(STARTS)
    assert len(seen) > 8
    copies = env, pickle.loads(pickle.dumps(env))
    ours, theirs = ([step for _, step in advance(e, 40, np.random.default_rng(1))] for e in copies)
    np.testing.assert_equal(ours, theirs)


def test_a_step_says_which_of_the_pool_it_was_played_against():
    env, counts = aw.VecEnv(10, "abapa pits=4", opponent=[FIRST, LAST], seed=0), np.zeros(2)
    for games, step in advance(env, 50, np.random.default_rng(0)):
        assert all(
            follows(game, 1, -int(at)) for game, at in zip(games, step.opponent, strict=True)
        )
        counts += np.bincount(step.opponent, minlength=2)
    assert counts.min() > 100


def test_a_new_opponent_takes_over_as_games_end():
    adapter = awale.envs.AwaleVectorEnv(10, "abapa pits=4", opponent=FIRST)
    adapter.reset(seed=0)
    env, rng, ended = adapter._games, np.random.default_rng(0), np.zeros(10, bool)
    for _, step in advance(env, 2, rng):
        assert not step.terminated.any()
    adapter.opponent = LAST
    for games, step in advance(env, 120, rng):
        assert all(follows(game, 1, -int(new)) for game, new in zip(games, ended, strict=True))
        assert np.array_equal(step.opponent, ended - 1)
        ended |= step.terminated
    assert ended.all()
    with pytest.raises(aw.ArgumentError, match="always or never"):
        env.opponent = None


def test_the_other_adapters_take_starts():
    single, aec = (
        awale.envs.AwaleEnv(start=STARTS[0]),
        awale.envs.aec_env(start=STARTS[1], opening_plies=1),
    )
    single.reset(seed=0)
    aec.reset(seed=0)
    assert (str(single.game.start), aec.unwrapped.game.notation) == (STARTS[0], "f")
    with pytest.raises(aw.RulesError, match="over before it starts"):
        aw.VecEnv(1, start="0-0-0-0-0-1-0-0-0-0-0-1-25-21-N")
    with pytest.raises(aw.RulesError, match="fewer opening_plies"):
        aw.VecEnv(1, opening_plies=10**6)


def test_maskable_ppo_learns_on_sb3_env_and_its_opponent_can_be_set():
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.evaluation import evaluate_policy

    env = awale.envs.sb3_env(8, "abapa pits=3 seeds_per_pit=2", encoding="one_hot", seed=0)
    model = MaskablePPO("MlpPolicy", env, n_steps=32, batch_size=64, seed=0, device="cpu").learn(
        512
    )
    assert {episode["r"] for episode in model.ep_info_buffer} <= {-1, 0, 1}
    assert len(model.ep_info_buffer) > 10
    asked = []
    env.set_attr("opponent", aw.Player(lambda games: asked.append(1) or FIRST.function(games)))
    assert -1 <= evaluate_policy(model, env, n_eval_episodes=16)[0] <= 1
    assert asked
