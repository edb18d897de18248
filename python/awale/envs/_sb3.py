"""One `VecEnv` as Stable-Baselines3 takes it."""

import time
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common import vec_env

from awale._common.errors import ArgumentError
from awale._reason import Reason
from awale._vec_env.stateless import Encoding
from awale._vec_env.vec_env import VecEnv
from awale.envs import _common

_ATTRIBUTES = ("render_mode", "rules", "opponent", "action_masks")


class AwaleSB3Env(_common.HasGames, vec_env.VecEnv):
    """See `sb3_env`. Its games share one set of settings, so a change is made to them all."""

    def __init__(self, games: VecEnv, encoding: Encoding | None) -> None:
        self._games, self.render_mode = games, None
        self._observe = _common.Observer(games.rules, encoding)
        self._steps, self._started = np.zeros(len(games), np.int64), time.time()
        super().__init__(
            len(games), self._observe.space(), gymnasium.spaces.Discrete(games.rules.pits)
        )

    def reset(self) -> NDArray[Any]:
        obs, _ = self._games.reset(seed=self._seeds[0])
        self._reset_seeds()
        self._steps[:] = 0
        return self._observe(obs)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], list[dict[str, Any]]]:
        step = self._games.step(self._actions)
        self._steps += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        ended = np.flatnonzero(step.terminated)
        for index, final in zip(ended.tolist(), self._observe(step.final_obs[ended]), strict=True):
            # `episode` is what a `Monitor` would add, which the logs read.
            episode = {
                "r": float(step.reward[index]),
                "l": int(self._steps[index]),
                "t": time.time() - self._started,
            }
            infos[index] = {
                "terminal_observation": final,
                "TimeLimit.truncated": False,
                "episode": episode,
                "margin": int(step.margin[index]),
                "reason": Reason(step.reason[index]),
                "opponent": int(step.opponent[index]),
            }
        self._steps[ended] = 0
        return self._observe(step.obs), step.reward, step.terminated, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, bool `(num_envs, pits)`."""
        return self._games.mask

    def env_method(
        self, method_name: str, *method_args: Any, indices: Any = None, **method_kwargs: Any
    ) -> Any:
        if method_name != "action_masks":
            raise AttributeError(f"the games have no method {method_name!r}")
        return (
            self._games.mask
            if indices is None
            else self._games.mask[list(self._get_indices(indices))]
        )

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if attr_name not in _ATTRIBUTES:
            raise AttributeError(f"the games have no attribute {attr_name!r}")
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if attr_name != "opponent" or indices is not None:
            raise ArgumentError("only opponent can be set, and only for all the games at once")
        self.opponent = value

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""

    def __repr__(self) -> str:
        games = self._games
        return f"sb3_env({len(games)}, {str(games.rules)!r}, opponent={games.opponent!r})"
