"""One game against an agent, for Gymnasium."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import NDArray

from awale._agents.base import Random
from awale._common.errors import IllegalMoveError
from awale._core import Game, Rules
from awale._games.starts import Start
from awale._reason import Reason
from awale._vec_env.settings import EnvSettings, Opponent, Seat
from awale._vec_env.stateless import Encoding
from awale.envs import _common
from awale.envs._common import Illegal


class AwaleEnv(_common.HasGames, gymnasium.Env[NDArray[Any], SupportsIndex]):
    """One game against an agent, whose reply is part of each step.

    The reward is +1, 0 or -1 when the game ends, and 0 before. `info` holds `action_mask` (int8)
    and `player`; after a step, `illegal`; and at the end, `margin` and `reason`.

    Args:
        rules: A `Rules` or its text. `None` is the opponent's own, or else `abapa`.
        opponent: Any agent, or a list from which each game draws one. With `None` you play both
            sides, and rewards go to whoever acted.
        seat: Yours: 0 (South), 1 (North), or `"random"` for each game.
        start, opening_plies: As for `awale.VecEnv`.
        illegal: What an action that the mask forbids does. `"raise"` raises `IllegalMoveError`
            and changes nothing. `"lose"` resigns the game, and sets `info["illegal"]`.
        encoding: `None` for int8 counts, or one of `awale.encode`'s.
        render_mode: `"ansi"` returns the board as text, and `"human"` prints it.
    """

    __module__ = "awale.envs"

    metadata = dict(_common.RENDERING)  # noqa: RUF012

    def __init__(
        self,
        rules: Rules | str | None = None,
        *,
        opponent: Opponent = Random(),
        seat: Seat = 0,
        start: Start = None,
        opening_plies: SupportsIndex = 0,
        illegal: Illegal = "raise",
        encoding: Encoding | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = _common.checked_render_mode(render_mode)
        # The finished game stays, to be rendered, until `reset`.
        settings = EnvSettings.checked(rules, opponent, seat, None, start, opening_plies)
        self._games = _common.new_games(1, settings, illegal, restart_next_step=True, threads=1)
        self._ended = False
        self._observe = _common.Observer(self.rules, encoding)
        self.observation_space = self._observe.space()
        self.action_space: gymnasium.Space[Any] = gymnasium.spaces.Discrete(self.rules.pits)

    @property
    def game(self) -> Game:
        """A copy of the game so far, which stays after it ends."""
        return self._games.game(0)

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, bool `(pits,)`. All true once the game has ended."""
        mask: NDArray[np.bool_] = self._games.mask[0]
        return mask

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        seed = _common.checked_reset(seed, options)
        obs, mask = self._games.reset(seed=_common.games_seed(self, seed))
        super().reset(seed=seed)
        self._ended = False
        return self._show(obs, mask, self._games.player)

    def step(self, action: SupportsIndex) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        if self._ended:
            raise IllegalMoveError("the game is over: call reset()")
        step = self._games.step(np.array([_common.one_action(action)], np.int64))
        self._ended, reason = bool(step.terminated[0]), int(step.reason[0])
        obs, info = self._show(step.obs, step.mask, step.player)
        info["illegal"] = reason == Reason.resignation
        if self._ended:
            info |= {"margin": int(step.margin[0]), "reason": Reason(reason)}
        return obs, float(step.reward[0]), self._ended, False, info

    def render(self) -> Any:
        """The board as text under `render_mode="ansi"`."""
        boards = _common.render([self.game], self.render_mode)
        return boards and boards[0]

    def _show(
        self, obs: NDArray[np.int8], mask: NDArray[np.bool_], player: NDArray[np.int8]
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": mask[0].view(np.int8), "player": int(player[0])}
        return self._observe(obs)[0], info

    def __repr__(self) -> str:
        games = self._games
        return f"AwaleEnv({str(self.rules)!r}, opponent={games.opponent!r}, seat={games.seat!r})"
