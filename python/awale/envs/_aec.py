"""One game between two agents, for PettingZoo."""

import copy
from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import AECEnv

from awale._common.args import choice
from awale._core import Game
from awale._vec_env.stateless import Encoding
from awale._vec_env.vec_env import VecEnv
from awale.envs import _common

_AGENTS = ("player_0", "player_1")


class AwaleAECEnv(AECEnv):  # type: ignore[misc]
    """See `aec_env`."""

    metadata = _common.RENDERING | {"name": "awale_v0", "is_parallelizable": False}

    def __init__(self, games: VecEnv, encoding: Encoding | None, render_mode: str | None) -> None:
        super().__init__()
        # It checks the settings, and draws each game's start and opening.
        self._openings, self._game = games, games.game(0)
        self.rules = self._game.rules
        self.render_mode = _common.checked_render_mode(render_mode)
        self._observe = _common.Observer(self.rules, encoding)
        self.possible_agents = list(_AGENTS)
        spaces, pits = gymnasium.spaces, self.rules.pits
        self.action_spaces = {agent: spaces.Discrete(pits) for agent in _AGENTS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=self._observe.space(), action_mask=spaces.Box(0, 1, (pits,), np.int8)
            )
            for agent in _AGENTS
        }

    @property
    def game(self) -> Game:
        """A copy of the game so far."""
        return copy.copy(self._game)

    def observation_space(self, agent: str) -> gymnasium.spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a new game. The seed decides its start and its opening, if those vary."""
        self._openings.reset(seed=seed)
        self._game = self._openings.game(0)
        self.agents = list(_AGENTS)
        self.rewards = dict.fromkeys(_AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(_AGENTS, 0.0)
        self.terminations = dict.fromkeys(_AGENTS, False)
        self.truncations = dict.fromkeys(_AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in _AGENTS}
        self._skip_agent_selection = None
        self._pass_turn()

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        position, pits = self._game.position, self.rules.pits
        obs, mask = position.observation(), np.zeros(pits, np.int8)
        if choice("agent", agent, _AGENTS) == _AGENTS[position.player]:
            mask[self._game.legal_moves()] = 1
        else:
            obs = np.concatenate([obs[pits:-2], obs[:pits], obs[:-3:-1]])
        return {"observation": self._observe(obs[None])[0], "action_mask": mask}

    def step(self, action: SupportsIndex | None) -> None:
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        outcome = self._game.play(_common.one_action(action)).outcome
        if outcome is not None:
            for agent, margin in zip(_AGENTS, (outcome.margin, -outcome.margin), strict=True):
                self.rewards[agent], self.terminations[agent] = float(np.sign(margin)), True
                self.infos[agent] = {"margin": margin, "reason": outcome.reason}
            self._accumulate_rewards()
        self._pass_turn()

    def render(self) -> str | None:
        boards = _common.render([self._game], self.render_mode)
        return None if boards is None else boards[0]

    def close(self) -> None:
        """There is nothing to release."""

    def __repr__(self) -> str:
        return f"aec_env({str(self.rules)!r})"

    def _pass_turn(self) -> None:
        self.agent_selection = _AGENTS[self._game.position.player]
        if self.render_mode == "human":
            self.render()
