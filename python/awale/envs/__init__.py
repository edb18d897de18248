"""Gymnasium and PettingZoo environments. Importing this registers `"awale/Awale-v0"`.

They need the `rl` extra: `pip install "awale[rl]"`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

from awale._agents.base import Random
from awale._common.extras import require
from awale._vec_env.settings import EnvSettings
from awale._vec_env.vec_env import VecEnv

_gymnasium = require("gymnasium", "rl")

from awale.envs import _common  # noqa: E402
from awale.envs._single import AwaleEnv  # noqa: E402
from awale.envs._vector import AwaleVectorEnv  # noqa: E402

if TYPE_CHECKING:
    from awale._core import Rules
    from awale._games.starts import Start
    from awale._vec_env.settings import Opponent, Seat
    from awale._vec_env.stateless import Encoding
    from awale.envs._aec import AwaleAECEnv
    from awale.envs._sb3 import AwaleSB3Env

__all__ = ["AwaleEnv", "AwaleVectorEnv", "aec_env", "sb3_env"]

_ID = "awale/Awale-v0"

if _ID not in _gymnasium.registry:
    _gymnasium.register(
        _ID, entry_point="awale.envs:AwaleEnv", vector_entry_point="awale.envs:AwaleVectorEnv"
    )


def aec_env(
    rules: Rules | str | None = None,
    *,
    start: Start = None,
    opening_plies: SupportsIndex = 0,
    encoding: Encoding | None = None,
    render_mode: str | None = None,
) -> AwaleAECEnv:
    """A PettingZoo AEC environment for `"player_0"` (South) and `"player_1"` (North).

    An observation is a dict: `"observation"`, from the side of the agent that observes, and
    `"action_mask"`, all zero unless that agent is to move. An illegal action raises
    `IllegalMoveError` and changes nothing. `env.unwrapped.game` is a copy of the game so far.

    Args:
        rules: A `Rules` or its text. `None` is `abapa`.
        start, opening_plies: As for `awale.VecEnv`.
        encoding: `None` for int8 counts, or one of `awale.encode`'s.
        render_mode: `"ansi"` returns the board as text, and `"human"` prints it.
    """
    require("pettingzoo", "rl")
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper

    from awale.envs._aec import AwaleAECEnv

    games = VecEnv(1, rules, start=start, opening_plies=opening_plies)
    env: AwaleAECEnv = OrderEnforcingWrapper(AwaleAECEnv(games, encoding, render_mode))
    return env


def sb3_env(
    n: SupportsIndex,
    rules: Rules | str | None = None,
    *,
    opponent: Opponent = Random(),
    seat: Seat = 0,
    start: Start = None,
    opening_plies: SupportsIndex = 0,
    illegal: _common.Illegal = "raise",
    encoding: Encoding | None = None,
    seed: SupportsIndex | None = None,
    threads: SupportsIndex | None = None,
) -> AwaleSB3Env:
    """`n` games in one `awale.VecEnv`, as Stable-Baselines3 and `MaskablePPO` take them.

    The arguments are those of `AwaleVectorEnv` and `awale.VecEnv`. It needs `stable-baselines3`.
    """
    from awale.envs._sb3 import AwaleSB3Env

    settings = EnvSettings.checked(rules, opponent, seat, seed, start, opening_plies)
    games = _common.new_games(n, settings, illegal, restart_next_step=False, threads=threads)
    return AwaleSB3Env(games, encoding)
