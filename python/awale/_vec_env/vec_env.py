"""Many games stepped together."""

import dataclasses
from typing import Any, Literal, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from awale import _core
from awale._agents.base import Agent
from awale._common.args import integer, seed_or_entropy
from awale._common.arrays import checked_actions
from awale._common.errors import ArgumentError, CorruptDataError, Interrupted
from awale._common.lock import ForkSafeLock
from awale._common.long_call import LongCall
from awale._common.text import counted
from awale._core import Game, Rules
from awale._games.starts import Start
from awale._vec_env.settings import EnvSettings, Opponent, Seat, checked_opponent

_PICKLE_VERSION = 2


class _StepTuple(NamedTuple):
    obs: NDArray[np.int8]
    mask: NDArray[np.bool_]
    player: NDArray[np.int8]
    reward: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    final_obs: NDArray[np.int8]


class Step(_StepTuple):
    """What `VecEnv.step` returns: a row per environment. It unpacks into the first six.

    Attributes:
        obs: int8 `(n, 2*pits + 2)`, from the side of `player`. After an ending, the new game's.
        mask: bool `(n, pits)`, the legal moves. No row is all false.
        player: int8, who moves next: 0 is South and 1 is North.
        reward: float32: +1, 0 or -1 for the player who just acted.
        terminated: bool, whether the game ended.
        final_obs: The finished game, from the side that just acted. Zeros where none ended.
        margin: int16, that side's final seeds minus the other's. 0 where none ended.
        reason: int8, the `Reason` that the game ended for. -1 where none ended.
        opponent: int16, the index in the pool of the opponent in the game that was just played in,
            ended or not. -1 if there is none, or it is no longer in the pool.
    """

    margin: NDArray[np.int16]
    reason: NDArray[np.int8]
    opponent: NDArray[np.int16]

    def _replace(self, **changes: Any) -> Self:
        extras = {name: changes.pop(name, value) for name, value in vars(self).items()}
        step = super()._replace(**changes)
        vars(step).update(extras)
        return step

    def __repr__(self) -> str:
        games = counted(len(self.obs), "game")
        return f"<Step of {games}, {self.terminated.sum():,} terminated>"


def _step(view: tuple[Any, Any, Any], endings: tuple[Any, ...]) -> Step:
    step = Step(*view, *endings[:3])
    step.margin, step.reason, step.opponent = endings[3:]
    return step


class VecEnv:
    """`n` games that take one action each per step, and restart as they end.

    Environment `i` depends only on the settings, the seed, `i` and its own actions. A call that
    raises has changed no game. It pickles and copies in mid-game. Threads that share one take
    turns.

    Args:
        n: How many games run at once.
        rules: A `Rules` or its text. `None` is those of `start`; else those of the opponent's
            network or table; else `abapa`.
        opponent: An agent that replies within each step, or a list from which each game draws one.
            Without one you play both sides.
        seat: Yours against the opponent: 0 (South), 1 (North), or `"random"` for each game.
        start: A position, or a list or array of them, from which each game draws one.
        opening_plies: How many plies after the start are random.
        seed: For all that is drawn. `None` draws one, which `env.seed` records.
        threads: For an opponent that searches. `None` is every core that this process may use.
    """

    def __init__(
        self,
        n: SupportsIndex,
        rules: Rules | str | None = None,
        *,
        opponent: Opponent = None,
        seat: Seat = 0,
        start: Start = None,
        opening_plies: SupportsIndex = 0,
        seed: SupportsIndex | None = None,
        threads: SupportsIndex | None = None,
    ) -> None:
        self._start(
            n, EnvSettings.checked(rules, opponent, seat, seed, start, opening_plies), threads
        )
        self._lock = ForkSafeLock("VecEnv")

    @classmethod
    def _from_settings(
        cls, n: SupportsIndex, settings: EnvSettings, threads: SupportsIndex | None
    ) -> Self:
        env = cls.__new__(cls)
        env._start(n, settings, threads)
        env._lock = ForkSafeLock("VecEnv")
        return env

    def _start(
        self, n: SupportsIndex, settings: EnvSettings, threads: SupportsIndex | None
    ) -> None:
        n, call = integer("n", n, low=1), LongCall(threads)
        self._native = _core.NativeVecEnv(settings, n, call)
        self._n, self._settings, self._call = n, settings, call
        # The first `reset` shows these games instead of starting others.
        self._unseen = True

    def reset(
        self, *, seed: SupportsIndex | None = None
    ) -> tuple[NDArray[np.int8], NDArray[np.bool_]]:
        """Start a new game everywhere, and return `obs` and `mask`.

        With a `seed`, it is as if the environment had just been made with that seed.
        """
        with self._lock():
            if seed is not None:
                settings = dataclasses.replace(
                    self._settings, seed=seed_or_entropy(seed), earlier=()
                )
                self._start(self._n, settings, self._call.threads)
            elif not self._unseen:
                self._native.reset(self._call)
            self._unseen = False
            return self._native.view()[:2]

    def step(self, actions: ArrayLike) -> Step:
        """Play `actions`, integers `(n,)`, and the opponent's replies.

        After Ctrl-C, the exception's `partial` is the step if it was completed, else `None`.
        """
        actions = checked_actions(actions, self._n, "environment")
        try:
            with self._lock():
                arrays = self._native.step(actions, self._call)
        except Interrupted as stop:
            if stop.partial is not None:
                stop.partial, self._unseen = _step(*stop.partial), False
            raise
        self._unseen = False
        return _step(*arrays)

    def game(self, index: SupportsIndex) -> Game:
        """A copy of the game that is running in one environment, with all its moves."""
        with self._lock():
            return self._native.game(integer("index", index, -self._n, self._n - 1) % self._n)

    @property
    def obs(self) -> NDArray[np.int8]:
        """The present observations, `(n, 2*pits + 2)`."""
        return self._view()[0]

    @property
    def mask(self) -> NDArray[np.bool_]:
        """The present legal moves, `(n, pits)`."""
        return self._view()[1]

    @property
    def player(self) -> NDArray[np.int8]:
        """Who is to move, `(n,)`. Against an opponent, that is your seat."""
        return self._view()[2]

    @property
    def n(self) -> int:
        return self._n

    @property
    def rules(self) -> Rules:
        return self._settings.rules

    @property
    def opponent(self) -> Agent | list[Agent] | None:
        """Setting it takes effect from each environment's next game on."""
        opponent = self._settings.opponent
        return list(opponent) if isinstance(opponent, tuple) else opponent

    @opponent.setter
    def opponent(self, opponent: Opponent) -> None:
        checked = checked_opponent(opponent)
        with self._lock():
            old = self._settings
            if (checked is None) != (old.opponent is None):
                raise ArgumentError(
                    "an environment has an opponent always or never: make a new one"
                )
            new = dataclasses.replace(old, opponent=checked, earlier=())
            if self._unseen:
                self._start(self._n, new, self._call.threads)
            if self._unseen or checked is None:
                return
            *games, playing = self._native.save()
            before, agents = (*old.pool, *old.earlier), list(new.pool)
            agents += [
                before[index] for index in sorted(set(playing)) if before[index] not in new.pool
            ]
            places = {index: agents.index(before[index]) for index in set(playing)}
            new = dataclasses.replace(new, earlier=tuple(agents[new.pool_size :]))
            self._restore(new, [*games, [places[index] for index in playing]])

    def _restore(self, settings: EnvSettings, games: list[Any]) -> None:
        self._native, self._settings = _core.NativeVecEnv.restore(settings, *games), settings

    @property
    def seat(self) -> int | Literal["random"]:
        return self._settings.seat

    @property
    def seed(self) -> int:
        return self._settings.seed

    def _view(self) -> tuple[NDArray[np.int8], NDArray[np.bool_], NDArray[np.int8]]:
        with self._lock():
            return self._native.view()

    def __len__(self) -> int:
        return self._n

    def __repr__(self) -> str:
        against = f", opponent={self.opponent!r}, seat={self.seat!r}" if self.opponent else ""
        return f"VecEnv({self._n}, {str(self.rules)!r}{against}, seed={self.seed})"

    def __getstate__(self) -> dict[str, Any]:
        with self._lock():
            return {
                "version": _PICKLE_VERSION,
                "settings": {
                    field.name: getattr(self._settings, field.name)
                    for field in dataclasses.fields(self._settings)
                },
                "threads": self._call.threads,
                "unseen": self._unseen,
                "games": self._native.save(),
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _PICKLE_VERSION:
            raise CorruptDataError("this VecEnv was pickled by a newer awale: upgrade to load it")
        # Version 1 had a single opponent.
        games = [*state["games"], [0] * len(state["games"][0])][:5]
        self._call = LongCall(state["threads"])
        self._restore(EnvSettings(**state["settings"]), games)
        self._n, self._unseen = len(state["games"][0]), state["unseen"]
        self._lock = ForkSafeLock("VecEnv")
