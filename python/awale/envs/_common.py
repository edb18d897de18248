"""What the adapters share: spaces, rendering, and a `VecEnv` seeded as Gymnasium expects."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray

from awale import _core
from awale._agents.base import Agent
from awale._common.args import choice, integer, wrong_type
from awale._common.errors import ArgumentError
from awale._core import Game, Position, Rules
from awale._vec_env.settings import EnvSettings, Opponent
from awale._vec_env.stateless import ENCODINGS, Encoding
from awale._vec_env.vec_env import VecEnv

Illegal = Literal["raise", "lose"]

RENDERING = {"render_modes": ["ansi", "human"], "render_fps": 2}


class Observer:
    """Observations as an environment presents them: counts, or an encoding."""

    def __init__(self, rules: Rules, encoding: Encoding | None) -> None:
        self._rules = rules
        self._encoding = None if encoding is None else choice("encoding", encoding, ENCODINGS)

    def __call__(self, obs: NDArray[np.int8]) -> NDArray[Any]:
        if self._encoding is None:
            return obs
        return _core.encode(obs, self._rules, self._encoding == "one_hot", None, None)

    def space(self) -> gymnasium.spaces.Box:
        example = self(Position(rules=self._rules).observation()[None])[0]
        high = self._rules.total_seeds if self._encoding is None else 1
        return gymnasium.spaces.Box(0, high, example.shape, example.dtype)


class NoPicturesError(ArgumentError, TypeError):
    """Stable-Baselines3 asks for "rgb_array" first, and does without it after a `TypeError`."""


def checked_render_mode(mode: str | None) -> str | None:
    if isinstance(mode, str) and mode == "rgb_array":
        raise NoPicturesError("unknown render_mode 'rgb_array': choose from ansi, human")
    return None if mode is None else choice("render_mode", mode, ("ansi", "human"))


def render(games: list[Game], mode: str | None) -> list[str] | None:
    """The boards as text for `"ansi"`; `"human"` prints them."""
    if mode is None:
        gymnasium.logger.warn('render() needs a render_mode: "ansi" or "human"')
    elif mode == "ansi":
        return [game.diagram() for game in games]
    else:
        print(*(game.diagram() for game in games), sep="\n\n", end="\n\n")
    return None


def new_games(
    n: SupportsIndex,
    settings: EnvSettings,
    illegal: Illegal,
    *,
    restart_next_step: bool,
    threads: SupportsIndex | None,
) -> VecEnv:
    loses = choice("illegal", illegal, ("raise", "lose")) == "lose"
    settings = dataclasses.replace(
        settings, illegal_loses=loses, restart_next_step=restart_next_step
    )
    return VecEnv._from_settings(n, settings, threads)


class HasGames:
    """The attributes that an adapter takes from its `VecEnv`."""

    _games: VecEnv

    @property
    def rules(self) -> Rules:
        return self._games.rules

    @property
    def opponent(self) -> Agent | list[Agent] | None:
        """Setting it takes effect from each environment's next game on."""
        return self._games.opponent

    @opponent.setter
    def opponent(self, opponent: Opponent) -> None:
        self._games.opponent = opponent


def checked_reset(seed: SupportsIndex | None, options: dict[str, Any] | None) -> int | None:
    """The seed. Options that would be ignored in silence are refused."""
    if not isinstance(options, Mapping | None):
        raise wrong_type("options", "a dict", options)
    if options:
        raise ArgumentError(f"reset takes no options, and was given {', '.join(map(str, options))}")
    return None if seed is None else integer("seed", seed, high=2**64 - 1)


def games_seed(
    env: gymnasium.Env[Any, Any] | VectorEnv[Any, Any, Any], seed: int | None
) -> int | None:
    """Without a seed, one is drawn from a generator that the user set as `env.np_random`."""
    is_the_user_s = seed is None and env.np_random_seed == -1
    return int(env.np_random.integers(2**63)) if is_the_user_s else seed


def one_action(action: Any) -> int:
    """An integer, which libraries also pass as an array without dimensions."""
    return integer("action", action, low=-(2**63))
