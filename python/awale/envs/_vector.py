"""Many games against an agent, for Gymnasium."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from awale._agents.base import Random
from awale._common.args import choice
from awale._core import Game, Rules
from awale._games.starts import Start
from awale._reason import Reason
from awale._vec_env.settings import EnvSettings, Opponent, Seat
from awale._vec_env.stateless import Encoding
from awale._vec_env.vec_env import Step
from awale.envs import _common
from awale.envs._common import Illegal

Array = NDArray[Any]

# Their `RecordEpisodeStatistics` drops the step after each ending, whatever the mode. The `rl`
# extra rules them out, but one may have been installed by other means.
_MISCOUNTING = ("1.1.", "1.2.", "1.3.")


def _reported(where: NDArray[np.bool_], **entries: Any) -> dict[str, Any]:
    """Gymnasium pairs each entry of `info` with a mask of the environments that have it."""
    return entries | {f"_{key}": where.copy() for key in entries}


class AwaleVectorEnv(_common.HasGames, VectorEnv[Array, ArrayLike, Array]):
    """`num_envs` games like `AwaleEnv`'s, stepped together by `awale.VecEnv`.

    Args:
        num_envs: How many games run at once.
        rules, opponent, seat, start, opening_plies, illegal, encoding, render_mode: As for
            `AwaleEnv`.
        autoreset_mode: `SAME_STEP` restarts a game in the step that ends it, and puts the ending
            in `info["final_obs"]` and `info["final_info"]`. `NEXT_STEP` returns the ending, and
            ignores that game's next action.
        threads: For an opponent that searches. `None` is every core that this process may use.
    """

    __module__ = "awale.envs"

    metadata = _common.RENDERING | {"autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(
        self,
        num_envs: SupportsIndex = 1,
        rules: Rules | str | None = None,
        *,
        opponent: Opponent = Random(),
        seat: Seat = 0,
        start: Start = None,
        opening_plies: SupportsIndex = 0,
        illegal: Illegal = "raise",
        encoding: Encoding | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        threads: SupportsIndex | None = None,
    ) -> None:
        name = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        mode = AutoresetMode(choice("autoreset_mode", name, ("SameStep", "NextStep")))
        if mode == AutoresetMode.SAME_STEP and gymnasium.__version__.startswith(_MISCOUNTING):
            raise ImportError(
                f"Gymnasium {gymnasium.__version__} miscounts episodes under SAME_STEP: "
                'run pip install "gymnasium>=1.4", or pass autoreset_mode="NextStep"'
            )
        self.metadata = self.metadata | {"autoreset_mode": mode}
        self._next_step = mode == AutoresetMode.NEXT_STEP
        self.render_mode = _common.checked_render_mode(render_mode)
        settings = EnvSettings.checked(rules, opponent, seat, None, start, opening_plies)
        self._games = _common.new_games(
            num_envs,
            settings,
            illegal,
            restart_next_step=self._next_step,
            threads=threads,
        )
        self.num_envs = len(self._games)
        self._everywhere = np.ones(self.num_envs, np.bool_)
        self._observe = _common.Observer(self.rules, encoding)
        self.single_observation_space = self._observe.space()
        self.single_action_space = gymnasium.spaces.Discrete(self.rules.pits)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def game(self, index: SupportsIndex) -> Game:
        """A copy of the game in one environment."""
        return self._games.game(index)

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, bool `(num_envs, pits)`. All true for a game that has ended."""
        return self._games.mask

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        seed = _common.checked_reset(seed, options)
        obs, mask = self._games.reset(seed=_common.games_seed(self, seed))
        super().reset(seed=seed)
        return self._show(obs, mask, self._games.player)

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        step = self._games.step(actions)
        ended, illegal = step.terminated, step.reason == Reason.resignation.value
        obs, info = self._show(step.obs, step.mask, step.player, illegal=illegal)
        if ended.any():
            ending = _reported(ended, margin=step.margin, reason=step.reason)
            if self._next_step:
                info |= ending
            else:
                ending |= _reported(ended, illegal=illegal.copy())
                info |= _reported(ended, final_obs=self._final_obs(step), final_info=ending)
        return obs, step.reward, ended, np.zeros(self.num_envs, np.bool_), info

    def render(self) -> Any:
        """Each game's board as text under `render_mode="ansi"`."""
        games = [self.game(index) for index in range(self.num_envs)]
        boards = _common.render(games, self.render_mode)
        return boards and tuple(boards)

    def _show(
        self, obs: NDArray[np.int8], mask: NDArray[np.bool_], player: Array, **more: Array
    ) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = _reported(self._everywhere, action_mask=mask.view(np.int8), player=player, **more)
        return self._observe(obs), info

    def _final_obs(self, step: Step) -> Array:
        if self.single_observation_space.dtype == step.final_obs.dtype:
            return step.final_obs
        encoded = self._observe(step.final_obs[step.terminated])
        final_obs = np.zeros((self.num_envs, encoded.shape[1]), encoded.dtype)
        final_obs[step.terminated] = encoded
        return final_obs
