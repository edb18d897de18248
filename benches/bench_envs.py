"""Stepping environments on one thread, and their memory over a long run."""

import random
from collections.abc import Callable

import awale as aw
import numpy as np
from awale.envs import AwaleVectorEnv
from numpy.typing import NDArray

from benches.measure import Report, Yardstick, best_rate, peak_bytes, per_second

GAMES, STEPS = 4096, 600

LONG_RUN = """
import numpy as np
env, weights = aw.VecEnv({games}), np.random.default_rng(0).random((61, {games}, 6), np.float32)
mask = env.mask
for step in range({steps}):
    mask = env.step((weights[step % 61] + mask).argmax(axis=1)).mask
"""


def random_actions(env: aw.VecEnv) -> list[NDArray[np.int64]]:
    """Legal actions for the games of seed 0, drawn beforehand so that only stepping is timed."""
    rng, (_, mask), script = np.random.default_rng(0), env.reset(seed=0), []
    for _ in range(STEPS):
        script.append((rng.random(mask.shape) + mask).argmax(axis=1))
        mask = env.step(script[-1]).mask
    return script


def step_rate(env: aw.VecEnv | AwaleVectorEnv, script: list[NDArray[np.int64]]) -> float:
    def replay() -> int:
        env.reset(seed=0)
        for actions in script:
            env.step(actions)
        return GAMES * STEPS

    return best_rate(replay, repeats=7)


def row_rate(call: Callable[[], object]) -> float:
    return best_rate(lambda: (call(), GAMES)[1], repeats=50)


def open_spiel_rate() -> float:
    import pyspiel

    game, rng = pyspiel.load_game("oware"), random.Random(0)

    def play(steps: int = 100_000) -> int:
        state = game.new_initial_state()
        for _ in range(steps):
            state.observation_tensor()
            state.apply_action(rng.choice(state.legal_actions()))
            if state.is_terminal():
                state = game.new_initial_state()
        return steps

    return best_rate(play)


def run(report: Report, yardstick: Yardstick) -> None:
    def note(what: str, rate: float) -> None:
        report.note(what, per_second(rate), f"{rate / yardstick.plain:.3g} x plain")

    def both_rates(opponent: aw.Agent | None) -> tuple[float, float]:
        env = aw.VecEnv(GAMES, opponent=opponent)
        script = random_actions(env)
        return step_rate(env, script), step_rate(AwaleVectorEnv(GAMES, opponent=opponent), script)

    native, wrapped = both_rates(None)
    what = f"`VecEnv.step`, {GAMES:,} games"
    report.at_least(what, per_second(native), native / yardstick.plain, 1.5, "plain")
    report.at_least("`AwaleVectorEnv.step`", per_second(wrapped), wrapped / native, 0.5, "`VecEnv`")
    peer = open_spiel_rate()
    report.note(
        "OpenSpiel stepped from Python", per_second(peer), f"1/{native / peer:.0f} of `VecEnv`"
    )

    native, wrapped = both_rates(aw.Random())
    note("`VecEnv.step` against `Random`, two plies a step", native)
    what = "`AwaleVectorEnv.step` against `Random`"
    report.at_least(what, per_second(wrapped), wrapped / native, 0.5, "`VecEnv`")
    for rules in "awale_es", "awale_ci":
        env = aw.VecEnv(GAMES, rules)
        note(f"`VecEnv.step`, `{rules}`", step_rate(env, random_actions(env)))

    rows = aw.selfplay(GAMES, seed=0).positions(["obs", "action"])
    obs, actions = rows["obs"][:GAMES], rows["action"][:GAMES]
    calls: dict[str, Callable[[], object]] = {
        "`legal_mask`": lambda: aw.legal_mask(obs),
        "`apply_moves`": lambda: aw.apply_moves(obs, actions),
        "`encode`, one-hot": lambda: aw.encode(obs, encoding="one_hot"),
    }
    for name, call in calls.items():
        note(f"{name}, {GAMES:,} rows", row_rate(call))

    short, long = (
        peak_bytes(LONG_RUN.format(games=GAMES, steps=steps // GAMES + 1))
        for steps in (10_000_000, 100_000_000)
    )
    what = "peak memory after 100 million steps"
    report.at_most(what, f"{long / 1e6:.1f} MB", long / short, 1.1, "that after 10 million")
