import functools
import pickle
import random
import warnings
from collections import Counter
from typing import NamedTuple

import awale as aw
import gymnasium
import numpy as np
import pytest
from awale.envs import AwaleEnv, AwaleVectorEnv, aec_env, sb3_env
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from pettingzoo.test import api_test, render_test, seed_test
from pettingzoo.utils.wrappers import TerminateIllegalWrapper
from support import run_python

ID = "awale/Awale-v0"
SMALL = "ouri pits=3 seeds_per_pit=2"
RELATIVES = ["kalah", "congkak pits=3 seeds_per_pit=3", "namnam"]


class Ending(NamedTuple):
    reward: float
    obs: np.ndarray
    reason: int


class Native:
    """Each driver plays both sides of one game, and starts another when it ends."""

    def __init__(self, rules):
        self.env = aw.VecEnv(1, rules)
        obs, mask = self.env.reset()
        self.shown = obs[0], mask[0], self.env.player[0]

    def step(self, action):
        step = self.env.step([action])
        self.shown = step.obs[0], step.mask[0], step.player[0]
        return step.terminated[0] and Ending(step.reward[0], step.final_obs[0], step.reason[0])


class Single:
    def __init__(self, rules):
        self.env = gymnasium.make(ID, rules=rules, opponent=None)
        self.show(*self.env.reset(seed=0))

    def show(self, obs, info):
        assert obs in self.env.observation_space
        assert np.array_equal(self.env.unwrapped.action_masks(), info["action_mask"])
        self.shown = obs, info["action_mask"], info["player"]

    def step(self, action):
        obs, reward, terminated, truncated, info = self.env.step(action)
        assert not truncated
        assert not info["illegal"]
        self.show(*self.env.reset() if terminated else (obs, info))
        return terminated and Ending(reward, obs, info["reason"])


class Vector:
    def __init__(self, rules, mode):
        self.env = gymnasium.make_vec(ID, 1, rules=rules, opponent=None, autoreset_mode=mode)
        self.show(*self.env.reset(seed=0))

    def show(self, obs, info):
        assert obs in self.env.observation_space
        assert np.array_equal(self.env.action_masks(), info["action_mask"])
        self.shown = obs[0], info["action_mask"][0], info["player"][0]

    def step(self, action):
        obs, reward, terminated, truncated, info = self.env.step(np.array([action]))
        assert not truncated.any()
        self.show(obs, info)
        if not terminated[0]:
            return False
        if self.env.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP:
            return Ending(reward[0], info["final_obs"][0], info["final_info"]["reason"][0])
        first, nothing, terminated, _, first_info = self.env.step(np.array([99]))
        assert (nothing[0], terminated[0]) == (0, False)
        self.show(first, first_info)
        return Ending(reward[0], obs[0], info["reason"][0])


class Aec:
    def __init__(self, rules):
        self.env = aec_env(rules)
        self.env.reset()

    @property
    def shown(self):
        obs, player = self.env.last()[0], self.env.agents.index(self.env.agent_selection)
        assert not self.env.observe(self.env.agents[1 - player])["action_mask"].any()
        return obs["observation"], obs["action_mask"], player

    def step(self, action):
        mover, endings = self.env.agent_selection, {}
        self.env.step(action)
        if not self.env.terminations[mover]:
            return False
        for agent in self.env.agent_iter():
            obs, reward, terminated, truncated, info = self.env.last()
            assert (terminated, truncated) == (True, False)
            endings[agent] = Ending(reward, obs["observation"], info["reason"])
            self.env.step(None)
        assert [sum(ending.reward for ending in endings.values()), len(endings)] == [0, 2]
        self.env.reset()
        return endings[mover]


DRIVERS = {
    "VecEnv": Native,
    "AwaleEnv": Single,
    "same step": functools.partial(Vector, mode=AutoresetMode.SAME_STEP),
    "next step": functools.partial(Vector, mode=AutoresetMode.NEXT_STEP),
    "aec_env": Aec,
}


@pytest.mark.parametrize("make", DRIVERS.values(), ids=DRIVERS)
def test_the_contract(make):
    """Every environment is `Game`, refuses an illegal action harmlessly, and pickles mid-game."""
    rng, seen = random.Random(0), Counter()
    for rules in [SMALL, "awale_ci", "codingame max_plies=30", "awale_es pits=2", *RELATIVES]:
        driver, game = make(rules), aw.Game(rules)
        for ply in range(400):
            if ply % 37 == 0:
                driver = pickle.loads(pickle.dumps(driver))
            legal, pits = game.legal_moves(), game.rules.pits
            with pytest.raises(aw.IllegalMoveError):
                driver.step(rng.choice([pit for pit in range(-1, pits + 1) if pit not in legal]))
            obs, mask, player = driver.shown
            assert obs.tolist() == game.position.observation().tolist()
            assert (np.flatnonzero(mask).tolist(), player) == (legal, game.position.player)

            ending = driver.step(action := rng.choice(legal))
            outcome = game.play(action).outcome
            assert bool(ending) == (outcome is not None)
            seen["again"] += not ending and game.position.player == player
            if ending:
                seats = [player, 1 - player]
                rows, captured = game.position.pits.reshape(2, -1), np.array(game.position.captured)
                assert ending.obs.tolist() == [*rows[seats].flat, *captured[seats]]
                assert ending.reward == {player: 1, None: 0, 1 - player: -1}[outcome.winner]
                assert ending.reason == outcome.reason
                seen[str(outcome.reason)] += 1
                game = aw.Game(rules)
    assert all(seen[name] for name in ["again", "ply_limit", "repetition", "majority"])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rules": "awale_ci", "opponent": aw.MCTS(8), "seat": "random", "encoding": "one_hot"},
        {"rules": "ouri", "opponent": aw.Greedy(), "seat": 1, "encoding": "scaled"},
        {"rules": "congkak", "opponent": aw.Random(), "seat": "random", "encoding": "one_hot"},
    ],
)
def test_gymnasium_s_checker_has_nothing_to_say(options):
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(ID, illegal="lose", **options).unwrapped)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options", [{}, {"rules": SMALL, "encoding": "one_hot"}, {"rules": "kalah"}]
)
def test_pettingzoo_s_checkers_have_nothing_to_say(options):
    make = functools.partial(aec_env, **options)
    api_test(make(), num_cycles=500)
    seed_test(make)
    render_test(make)


@pytest.mark.parametrize("encoding", [None, "one_hot"])
@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP])
def test_the_vector_environment_equals_gymnasium_s_own(mode, encoding):
    """Gymnasium has no checker for vector environments, so `SyncVectorEnv` is the reference."""
    options = {"rules": SMALL, "opponent": None, "illegal": "lose", "encoding": encoding}
    ours = gymnasium.make_vec(ID, 5, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(ID, 5, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(ours, AwaleVectorEnv)
    assert ours.metadata["autoreset_mode"] == mode
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    ours, theirs = map(gymnasium.wrappers.vector.DictInfoToList, (ours, theirs))
    (_, infos), rng, endings = ours.reset(seed=0), np.random.default_rng(0), Counter()
    theirs.reset(seed=0)
    for _ in range(200):
        actions = np.argmax([info["action_mask"] + 1.5 * rng.random(3) for info in infos], axis=1)
        (*arrays, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions)
        assert all(map(np.array_equal, arrays, expected))
        for info, their_info in zip(infos, their_infos, strict=True):
            final, their_final = info.pop("final_info", {}), their_info.pop("final_info", {})
            assert final.items() <= {k: v for k, v in their_final.items() if k in final}.items()
            assert bool(final) == bool(their_final)
            # Ours has `illegal` in every step, where a reset game's `info` would lack it.
            illegal = info["illegal"] if "illegal" in their_info else info.pop("illegal")
            assert info.keys() == their_info.keys()
            assert all(np.array_equal(info[key], their_info[key]) for key in info)
            assert illegal == (their_final | their_info).get("illegal", False)
            endings[bool(illegal)] += "reason" in final | info
    assert min(endings[True], endings[False]) > 10


def test_gymnasium_s_vector_wrappers_work():
    wrappers = gymnasium.wrappers.vector
    env = AwaleVectorEnv(4, SMALL, autoreset_mode="NextStep", illegal="lose", encoding="scaled")
    env = wrappers.RecordEpisodeStatistics(wrappers.NormalizeObservation(env))
    env.reset(seed=0)
    for _ in range(50):
        env.step(env.unwrapped.action_masks().argmax(axis=1))
    assert env.episode_count > 10
    assert set(env.return_queue) <= {-1, 0, 1}


@pytest.mark.parametrize("options", [{}, {"autoreset_mode": "NextStep"}])
def test_recorded_statistics_are_those_of_the_games(options):
    game = aw.Game(SMALL)
    while game.outcome is None:
        game.play(game.legal_moves()[0])
    reward = np.sign(game.outcome.margin) * (-1 if game.notation[-1].islower() else 1)
    env = gymnasium.make_vec(ID, 2, rules=SMALL, opponent=None, **options)
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(env)
    env.reset(seed=0)
    while env.episode_count < 6:
        env.step(env.unwrapped.action_masks().argmax(axis=1))
    assert list(env.length_queue) == [len(game.moves)] * 6
    assert list(env.return_queue) == [reward] * 6


def test_a_gymnasium_that_would_miscount_is_refused(monkeypatch):
    monkeypatch.setattr(gymnasium, "__version__", "1.3.0")
    with pytest.raises(ImportError, match="gymnasium>=1.4"):
        gymnasium.make_vec(ID, 2)
    assert gymnasium.make_vec(ID, 2, autoreset_mode="NextStep").num_envs == 2


@pytest.mark.parametrize("make", [AwaleEnv, AwaleVectorEnv])
def test_a_generator_that_is_set_decides_the_next_games(make):
    def openings(seed):
        env = make(opening_plies=10)
        env.reset(seed=None if seed is None else 0)
        if seed is not None:
            env.np_random = np.random.default_rng(seed)
        return [env.reset()[0].tolist() for _ in range(3)]

    assert openings(1) == openings(1) != openings(2)
    assert openings(1)[0] != openings(1)[1]
    assert openings(None) != openings(None)


@pytest.mark.parametrize("rules", [SMALL, *RELATIVES])
def test_the_adapters_play_the_games_of_a_vec_env(rules):
    options = {"rules": rules, "opponent": aw.AlphaBeta(1), "seat": "random"}
    native, single = aw.VecEnv(3, seed=4, **options), AwaleEnv(**options)
    vector, sb3 = AwaleVectorEnv(3, **options), sb3_env(3, seed=4, **options)
    assert np.array_equal(sb3.reset(), native.obs)
    assert np.array_equal(vector.reset(seed=4)[0], native.obs)
    obs, _ = single.reset(seed=4)
    for _ in range(60):
        assert np.array_equal(obs, native.obs[0])
        actions = native.mask.argmax(axis=1)
        step, (obs, reward, terminated, _, _) = native.step(actions), single.step(actions[0])
        assert data_equivalence(vector.step(actions)[:3], (step.obs, step.reward, step.terminated))
        assert data_equivalence(sb3.step(actions)[:3], (step.obs, step.reward, step.terminated))
        assert (reward, terminated) == (step.reward[0], step.terminated[0])
        obs = single.reset()[0] if terminated else obs


def test_an_illegal_action_loses_when_asked_to():
    env = AwaleEnv(illegal="lose", opponent=None, render_mode="ansi")
    env.reset()
    env.step(0)
    before = env.step(np.array(0))[0]
    with pytest.raises(aw.IllegalMoveError, match="no pit 6"):
        env.step(6)
    obs, reward, terminated, truncated, info = env.step(0)
    assert (reward, terminated, truncated, info["illegal"]) == (-1, True, False, True)
    assert (info["reason"], info["margin"]) == (aw.Reason.resignation, -48)
    assert np.array_equal(obs, before)
    env = pickle.loads(pickle.dumps(env))
    assert env.game == aw.Game().play("Aa").resign(0)
    assert env.render() == env.game.diagram()
    with pytest.raises(aw.IllegalMoveError, match=r"call reset\(\)"):
        env.step(1)


def test_pettingzoo_s_wrapper_turns_an_illegal_action_into_a_loss():
    env, rewards = TerminateIllegalWrapper(aec_env(), illegal_reward=-1), {}
    env.reset()
    for agent in env.agent_iter():
        _, rewards[agent], terminated, _, _ = env.last()
        env.step(None if terminated else 0)
    assert (rewards, env.unwrapped.game.notation) == ({"player_0": -1, "player_1": 0}, "Aa")


def test_rendering(capsys):
    start = aw.Game().diagram()
    env = AwaleEnv(render_mode="human")
    env.reset(seed=0)
    env.step(2)
    assert capsys.readouterr().out == f"{start}\n\n{env.game.diagram()}\n\n"
    assert AwaleVectorEnv(2, render_mode="ansi").render() == (start, start)
    with pytest.warns(UserWarning, match="render_mode"):
        assert AwaleEnv().render() is None


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: AwaleEnv(illegal="ignore"), aw.ArgumentError, "raise, lose"),
        (lambda: AwaleEnv(encoding="raw"), aw.ArgumentError, "unknown encoding"),
        (lambda: AwaleEnv(render_mode="rgb_array"), aw.ArgumentError, "ansi, human"),
        (lambda: AwaleEnv().step(1.0), TypeError, "action must be an integer"),
        (lambda: AwaleEnv().reset(seed=-1), aw.ArgumentError, "seed"),
        (
            lambda: AwaleVectorEnv(2).reset(options={"reset_mask": 1}),
            aw.ArgumentError,
            "reset_mask",
        ),
        (lambda: AwaleVectorEnv(2).step([0, 7]), aw.IllegalMoveError, "environment 1"),
        (lambda: AwaleVectorEnv(autoreset_mode="Disabled"), aw.ArgumentError, "autoreset_mode"),
        (lambda: aec_env("abapa min_seeds=49"), aw.RulesError, "over before it starts"),
    ],
)
def test_bad_input_is_refused(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_a_missing_extra_says_what_to_install():
    code = """
import sys
sys.modules["pettingzoo"] = sys.modules["gymnasium"] = None
for attempt in range(2):
    try:
        import awale.envs
        awale.envs.aec_env()
    except ImportError as error:
        print(error)
    sys.modules.pop("gymnasium")
"""
    assert run_python(code).splitlines() == [
        f'{name} is needed for this: pip install "awale[rl]"'
        for name in ["gymnasium", "pettingzoo"]
    ]


def test_stable_baselines_checks_and_trains_it():
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common import env_checker

    env_checker.check_env(AwaleEnv(illegal="lose"))
    # Under the default, `illegal="raise"`, one unmasked action would fail the test.
    env = gymnasium.make(ID, rules=SMALL, seat="random", encoding="one_hot")
    model = MaskablePPO("MlpPolicy", env, n_steps=128, n_epochs=1, seed=0, device="cpu").learn(256)
    assert len(model.ep_info_buffer) > 5


@pytest.mark.slow
def test_maskable_ppo_learns_to_beat_random_play():
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.evaluation import evaluate_policy
    from stable_baselines3.common.env_util import make_vec_env

    options = {"opponent": aw.Random(), "seat": "random", "encoding": "one_hot"}
    envs = make_vec_env(AwaleEnv, n_envs=16, seed=0, env_kwargs=options)
    model = MaskablePPO("MlpPolicy", envs, n_steps=128, batch_size=256, seed=0, device="cpu")
    model.learn(total_timesteps=100_000)
    assert evaluate_policy(model, envs, n_eval_episodes=400)[0] > 0.3
