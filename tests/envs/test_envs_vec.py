import _thread
import copy
import gc
import pickle
import random
import threading
import weakref
from collections import Counter

import awale as aw
import numpy as np
import pytest
from support import PRESETS, ROOT, SHORT_CYCLES, random_rules


def random_actions(mask, rng):
    return (rng.random(mask.shape) + mask).argmax(axis=1)


def seen_by(game, seat):
    rows = game.position.pits.reshape(2, -1).tolist()
    captured = game.position.captured
    return [*rows[seat], *rows[1 - seat], captured[seat], captured[1 - seat]]


def assert_shows(game, obs, mask, player):
    assert game.outcome is None
    assert obs.tolist() == game.position.observation().tolist()
    assert np.flatnonzero(mask).tolist() == game.legal_moves()
    assert player == game.position.player


def assert_ended(step, index, game, seat):
    outcome = game.outcome
    assert step.reward[index] == {seat: 1, None: 0, 1 - seat: -1}[outcome.winner]
    assert step.margin[index] == outcome.final_seeds[seat] - outcome.final_seeds[1 - seat]
    assert step.reason[index] == outcome.reason
    assert step.final_obs[index].tolist() == seen_by(game, seat)


def replay_both_sides(rules, n, steps, seed):
    """Steps an environment beside plain games, and counts what came up."""
    env, rng, seen = aw.VecEnv(n, rules), np.random.default_rng(seed), Counter()
    games, (_, mask) = [aw.Game(rules) for _ in range(n)], env.reset()
    for _ in range(steps):
        actions = random_actions(mask, rng)
        step = env.step(actions)
        for index, game in enumerate(games):
            mover = game.position.player
            game.play(actions[index])
            assert step.terminated[index] == (game.outcome is not None)
            if game.outcome:
                assert_ended(step, index, game, mover)
                seen[str(game.outcome.reason)] += 1
                seen["longest"] = max(seen["longest"], len(game.moves))
                games[index] = aw.Game(rules)
            else:
                assert (step.reward[index], step.margin[index], step.reason[index]) == (0, 0, -1)
                assert not step.final_obs[index].any()
                seen["again"] += step.player[index] == mover
            assert_shows(games[index], step.obs[index], step.mask[index], step.player[index])
        mask = step.mask
    assert [env.game(index) for index in range(n)] == games
    return seen


def playable_rules(rng, **fixed):
    while True:
        rules = random_rules(rng, **fixed)
        if aw.Position(rules=rules).outcome is None:
            return rules


def test_every_step_equals_a_game_under_random_options():
    rng, seen = random.Random(0), Counter()
    for seed, rules in enumerate([*PRESETS, *(playable_rules(rng) for _ in range(120))]):
        seen += replay_both_sides(rules, 4, 300, seed)
    endings = [str(reason) for reason in aw.Reason if reason < aw.Reason.agreement]
    assert [name for name in [*endings, "again"] if seen[name] < 10] == []


@pytest.mark.parametrize(
    ("rules", "longest"),
    [
        ("abapa pits=2 seeds_per_pit=1 capture_on=15", 8),
        ("abapa pits=2 seeds_per_pit=2 capture_on=15 repetitions=5", 100),
        ("abapa pits=3 seeds_per_pit=2 capture_on=15", 160),
        ("abapa pits=2 seeds_per_pit=3 capture_on=15 repetitions=20 skip_origin=false", 600),
        ("playstrategy pits=3 seeds_per_pit=1", 40),
    ],
)
def test_repetition_is_exact_in_runs_of_any_length(rules, longest):
    seen = replay_both_sides(rules, 8, 1500, 0)
    assert seen["repetition"] > 0
    assert seen["longest"] >= longest


def test_repetition_agrees_with_a_naive_count():
    """With relays a cycle can take a ply or two, and with passes the players do not alternate."""
    rng, draws, cycles = random.Random(0), np.random.default_rng(0), Counter()
    plain = {"max_plies": None, "max_quiet_plies": None, "ignore_one_sided_repeats": False}
    plain |= {"stores": "none", "stop_at_majority": False, "min_seeds": 0}
    drawn = [
        playable_rules(
            rng,
            **plain,
            pits=rng.randint(2, 3),
            seeds_per_pit=rng.randint(1, 3),
            capture_on=rng.choice([(15,), (4,)]),
            repetitions=rng.choice([2, 3]),
            relays=rng.choice([0, 1, 2, 50]),
            empty_row=rng.choice(["plays_on", "passes"]),
        )
        for _ in range(150)
    ]
    for rules in [*map(aw.Rules, SHORT_CYCLES * 3), *drawn]:
        env, start = aw.VecEnv(3, rules), aw.Position(rules=rules)
        lines = [[start] for _ in range(3)]
        for _ in range(100):
            actions = random_actions(env.mask, draws)
            for line, action, reason in zip(lines, actions, env.step(actions).reason, strict=True):
                now = line[-1].play(action)
                stuck = now.outcome is not None and now.outcome.reason == aw.Reason.no_move
                repeated = 1 + line.count(now) >= rules.repetitions and not stuck
                assert (reason == aw.Reason.repetition) == repeated, rules
                if repeated:
                    length = line[::-1].index(now) + 1
                    cycles["short" if length <= 2 else "odd" if length % 2 else "even"] += 1
                line[:] = [start] if reason >= 0 else [*line, now]
    assert min(cycles[kind] for kind in ("short", "odd", "even")) > 10, cycles


@pytest.mark.parametrize("rules", ["ouri", "kalah", "congkak stores=sow"])
def test_a_player_may_move_again(rules):
    assert replay_both_sides(rules, 40, 300, 0)["again"] > 0


def count_seeds(obs, mask):
    return obs[:, : mask.shape[1]].astype(np.float32), np.tanh(obs[:, -2] - obs[:, -1] * 1.0)


OPPONENTS = [
    aw.Random(),
    aw.Greedy(),
    aw.Greedy(epsilon=0.3),
    aw.AlphaBeta(2),
    aw.MCTS(6),
    aw.MCTS(4, evaluator=count_seeds),
    aw.Policy(count_seeds),
]


def endings_of_turn(game, seat):
    """Every way for the opponent's turn to end the game."""
    if game.outcome is not None:
        yield game
    elif game.position.player != seat:
        for move in game.legal_moves():
            yield from endings_of_turn(copy.copy(game).play(move), seat)


@pytest.mark.parametrize("seat", [0, 1, "random"])
@pytest.mark.parametrize("opponent", OPPONENTS, ids=repr)
def test_a_step_includes_the_whole_reply(opponent, seat):
    rng, draws, seen = random.Random(1), np.random.default_rng(0), Counter()
    options = [playable_rules(rng, pits=4, seeds_per_pit=3) for _ in range(2)]
    family = ["kalah pits=3 seeds_per_pit=2", "congkak pits=3 seeds_per_pit=2", "namnam pits=4"]
    for rules in ["ouri pits=3 seeds_per_pit=2", "awale_ci pits=4", *family, *options]:
        env = aw.VecEnv(8, rules, opponent=opponent, seat=seat, seed=0, threads=1)
        _, mask = env.reset()
        for _ in range(40):
            games, seats = [env.game(index) for index in range(8)], env.player.tolist()
            actions = random_actions(mask, draws)
            step = env.step(actions)
            for index, (game, ours) in enumerate(zip(games, seats, strict=True)):
                now = env.game(index)
                assert_shows(now, step.obs[index], step.mask[index], step.player[index])
                seen[ours] += 1
                game.play(actions[index])
                if step.terminated[index]:
                    final = step.final_obs[index].tolist()
                    ends = [e for e in endings_of_turn(game, ours) if seen_by(e, ours) == final]
                    assert_ended(step, index, ends[0], ours)
                    seen["ended by reply"] += game.outcome is None
                    continue
                for move in now.moves[len(game.moves) :]:
                    assert game.position.player != ours
                    game.play(move)
                assert (game, step.player[index], step.reward[index]) == (now, ours, 0)
            mask = step.mask
    assert seen["ended by reply"] > 0
    assert (seen[0] > 0, seen[1] > 0) == (seat != 1, seat != 0)


def trace(env, steps=60):
    """What the environment returns to a player of its first legal move."""
    results = []
    for _ in range(steps):
        step = env.step(env.mask.argmax(axis=1))
        results.append(np.column_stack([*step, step.margin, step.reason]))
    return np.array(results)


def test_the_opponent_plays_as_the_agent_it_is():
    def mean_reward(opponent):
        env, rng, rewards = aw.VecEnv(64, opponent=opponent, seed=0), np.random.default_rng(0), []
        for _ in range(150):
            step = env.step(random_actions(env.mask, rng))
            rewards.extend(step.reward[step.terminated])
        return np.mean(rewards)

    assert abs(mean_reward(aw.Random())) < 0.25
    assert mean_reward(aw.Greedy()) < -0.5
    assert mean_reward(aw.AlphaBeta(3)) < -0.9


@pytest.mark.parametrize("opponent", [aw.Random(), aw.MCTS(8)], ids=repr)
def test_an_environment_depends_on_the_seed_and_its_index_alone(opponent):
    def run(n, seed, threads=1):
        options = {"opponent": opponent, "seat": "random", "seed": seed, "threads": threads}
        return trace(aw.VecEnv(n, "awale_es pits=4", **options))

    many = run(9, 5)
    assert np.array_equal(many[:, :3], run(3, 5, threads=2))
    assert not np.array_equal(many[:, 0], many[:, 1])
    assert not np.array_equal(many, run(9, 6))


def test_seeds_and_resets():
    env = aw.VecEnv(16, opponent=aw.Random(), seat=1)
    first, _ = env.reset()
    played = trace(env)
    assert not np.array_equal(env.reset()[0], first)
    assert [len(env.game(index).moves) for index in range(-16, 16)] == [1] * 32
    assert np.array_equal(trace(aw.VecEnv(16, opponent=aw.Random(), seat=1, seed=env.seed)), played)
    assert np.array_equal(env.reset(seed=env.seed)[0], first)
    assert np.array_equal(trace(env), played)
    assert env.seed != aw.VecEnv(1).seed


def test_the_arrays_have_their_dtypes_and_are_never_reused():
    env = aw.VecEnv(3, "abapa pits=4")
    obs, mask = env.reset()
    step = env.step([0, 1, 2])
    arrays = [obs, mask, *step, step.margin, step.reason]
    assert [f"{array.dtype}{array.shape}" for array in arrays] == [
        *["int8(3, 10)", "bool(3, 4)"] * 2,
        *["int8(3,)", "float32(3,)", "bool(3,)", "int8(3, 10)", "int16(3,)", "int8(3,)"],
    ]
    kept, twin = copy.deepcopy(arrays), copy.copy(env)
    played = trace(env)
    assert all(map(np.array_equal, arrays, kept))
    twin.obs[:], twin.mask[:] = 0, True
    assert np.array_equal(trace(twin), played)
    assert np.array_equal(pickle.loads(pickle.dumps(step)).reason, step.reason)
    assert repr(step) == "<Step of 3 games, 0 terminated>"


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i4", "u8"])
def test_actions_may_have_any_integer_dtype_or_stride(dtype):
    actions = np.arange(6, dtype=dtype)[::-2]
    expected = [aw.Position().play(pit).observation().tolist() for pit in (5, 3, 1)]
    assert aw.VecEnv(3).step(actions).obs.tolist() == expected


@pytest.mark.parametrize(
    "opponent", [None, aw.Random(), aw.MCTS(4, evaluator=count_seeds)], ids=repr
)
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))]
)
@pytest.mark.parametrize("preset", ["ouri", "congkak"])
def test_it_pickles_and_copies_in_mid_game(opponent, clone, preset):
    seat = "random" if opponent else 0
    env = aw.VecEnv(12, f"{preset} pits=3 seeds_per_pit=2", opponent=opponent, seat=seat, threads=1)
    for _ in range(4):
        trace(env, 7)
        twin = clone(env)
        assert repr(twin) == repr(env)
        assert np.array_equal(trace(twin, 20), trace(env, 20))


def stored_environment():
    env = aw.VecEnv(4, "awale_ci", opponent=aw.Random(), seat="random", seed=7)
    trace(env, 100)
    return env


def test_a_stored_environment_and_its_seed_still_give_the_same_games():
    env = pickle.loads((ROOT / "tests" / "fixtures" / "vec_env-1.pickle").read_bytes())
    assert np.array_equal(trace(env, 200), trace(stored_environment(), 200))


def test_a_damaged_or_newer_pickle_is_refused():
    state = stored_environment().__getstate__()
    episodes, plies, resigned, moves, _ = state["games"]
    for games in [
        (episodes, plies, resigned, moves[:-1]),
        (episodes, plies, resigned, moves + b"\0"),
        (episodes, plies, resigned, b"\xff" * len(moves)),
        (episodes, plies[:-1], resigned, moves),
        (episodes, plies, [True] * 4, moves),
    ]:
        with pytest.raises(aw.CorruptDataError, match="do not replay"):
            aw.VecEnv(1).__setstate__(state | {"games": games})
    with pytest.raises(aw.CorruptDataError, match="newer"):
        aw.VecEnv(1).__setstate__(state | {"version": 3})


@pytest.mark.parametrize(
    ("actions", "error", "words"),
    [
        ([1, 1, 0], aw.IllegalMoveError, "environment 2, action 0: A is empty: play B"),
        ([1, 6, 1], aw.IllegalMoveError, "environment 1, action 6: there is no pit 6"),
        ([1, 1, -1], aw.IllegalMoveError, "environment 2, action -1: there is no pit"),
        ([1, 257, 1], aw.IllegalMoveError, "environment 1, action 257"),
        (np.array([1, 2**64 - 1, 1], "u8"), aw.IllegalMoveError, f"environment 1.*{2**64 - 1}"),
        ([1, 1], aw.ArgumentError, r"shape \(3,\), one for each environment, not \(2,\)"),
        ([[1], [1], [1]], aw.ArgumentError, r"not \(3, 1\)"),
        (1, aw.ArgumentError, r"not \(\)"),
        ([1.0, 1.0, 1.0], TypeError, "integer dtype, not float64"),
        ([True] * 3, TypeError, "not bool"),
        (None, TypeError, "not NoneType"),
    ],
)
def test_bad_actions_advance_no_game(actions, error, words):
    env = aw.VecEnv(3)
    env.step([0, 0, 0])
    env.step([0, 0, 0])
    before = pickle.dumps(env)
    with pytest.raises(error, match=words):
        env.step(actions)
    assert pickle.dumps(env) == before


@pytest.mark.parametrize("raised", [ZeroDivisionError, KeyboardInterrupt])
def test_an_opponent_that_fails_advances_no_game(raised):
    calls = Counter()

    def unreliable(obs, mask):
        calls["all"] += 1
        if calls["all"] % 7 == 0:
            raise raised
        return count_seeds(obs, mask)

    def make(evaluator):
        return aw.VecEnv(
            6, "abapa pits=3", opponent=aw.Policy(evaluator), seat=1, seed=0, threads=1
        )

    env, results = make(unreliable), []
    while len(results) < 60:
        try:
            results.extend(trace(env, 1))
        except raised:
            calls["failed"] += 1
    assert calls["failed"] > 8
    assert np.array_equal(results, trace(make(count_seeds), 60))


def test_ctrl_c_stops_a_slow_opponent():
    env = aw.VecEnv(2, opponent=aw.AlphaBeta(60), seed=0)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(aw.Interrupted) as stop:
        env.step([0, 0])
    assert stop.value.partial is None
    assert env.game(0).moves == []


def test_games_that_end_before_the_first_turn_are_skipped():
    rules = "abapa pits=2 seeds_per_pit=1 grand_slam=capture min_seeds=3"
    assert {aw.Game(rules).play(pit).outcome is None for pit in (0, 1)} == {True, False}
    env = aw.VecEnv(50, rules, opponent=aw.Random(), seat=1, seed=0)
    for _ in range(20):
        step = env.step(env.mask.argmax(axis=1))
        assert step.mask.any(axis=1).all()
        assert (step.player == 1).all()
    with pytest.raises(aw.RulesError, match="before North's first move"):
        aw.VecEnv(2, rules, opponent=aw.Greedy(), seat=1)
    assert not aw.VecEnv(50, "abapa max_plies=1", opponent=aw.Random(), seat="random").player.any()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"n": 0}, aw.ArgumentError, "n must be at least 1"),
        ({"n": 2.0}, TypeError, "n must be an integer"),
        ({"n": 4_000_000_000}, MemoryError, "use fewer"),
        ({"n": 10**15}, aw.ArgumentError, "n must be from 1 to"),
        ({"rules": "abapa min_seeds=49"}, aw.RulesError, "over before it starts"),
        ({"seat": 1}, aw.ArgumentError, "needs an opponent"),
        ({"seat": 2, "opponent": aw.Random()}, aw.ArgumentError, "seat must be at most 1"),
        ({"seat": "north", "opponent": aw.Random()}, aw.ArgumentError, '"random"'),
        ({"opponent": aw.Random}, TypeError, "not its class"),
        ({"seed": -1}, aw.ArgumentError, "seed"),
        (
            {"rules": "abapa max_plies=1", "seat": 1, "opponent": aw.MCTS(10**7)},
            aw.RulesError,
            "use seat=0",
        ),
    ],
)
def test_bad_settings_are_refused(options, error, words):
    with pytest.raises(error, match=words):
        aw.VecEnv(**{"n": 2} | options)


@pytest.mark.parametrize("agent", [aw.Policy, lambda network: aw.MCTS(2, evaluator=network)])
def test_a_trainer_that_is_its_own_opponent_is_collected(agent):
    class Trainer:
        def __init__(self):
            self.env = aw.VecEnv(2, opponent=agent(self.evaluate))

        def evaluate(self, obs, mask):
            return np.zeros(mask.shape), np.zeros(len(obs))

    trainer = Trainer()
    gc.collect()
    trainer.env.step([0, 1])
    assert len(trainer.env.game(0).moves) == 2
    alive = weakref.ref(trainer)
    del trainer
    gc.collect()
    assert alive() is None


def test_a_step_with_another_reward_keeps_the_rest():
    step = aw.VecEnv(2).step([0, 0])._replace(reward=5, margin=7)
    assert (step.reward, step.margin, step.reason.tolist()) == (5, 7, [-1, -1])
