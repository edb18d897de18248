"""Many games stepped together."""

import dataclasses
from typing import Any, Literal, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from awale import _core
from awale._agents.base import Agent, checked_agent
from awale._core import Game, Rules
from awale._runtime.args import integer, seed_or_entropy
from awale._runtime.arrays import checked_actions
from awale._runtime.errors import ArgumentError, CorruptDataError, Interrupted
from awale._runtime.lock import ForkSafeLock
from awale._runtime.long_call import LongCall
from awale._runtime.text import counted

Seat = SupportsIndex | Literal["random"]

_PICKLE_VERSION = 1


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
    """

    margin: NDArray[np.int16]
    reason: NDArray[np.int8]

    def _replace(self, **changes: Any) -> Self:
        extras = {name: changes.pop(name, value) for name, value in vars(self).items()}
        step = super()._replace(**changes)
        vars(step).update(extras)
        return step

    def __repr__(self) -> str:
        games = counted(len(self.obs), "game")
        return f"<Step of {games}, {self.terminated.sum():,} terminated>"


def _step(view: tuple[Any, Any, Any], endings: tuple[Any, Any, Any, Any, Any]) -> Step:
    step = Step(*view, *endings[:3])
    step.margin, step.reason = endings[3:]
    return step


@dataclasses.dataclass(frozen=True)
class EnvSettings:
    """The checked settings of an environment. The core reads its attributes."""

    rules: Rules
    opponent: Agent | None
    seat: int | Literal["random"]
    seed: int
    # These two are for the Gymnasium adapters.
    illegal_loses: bool = False
    restart_next_step: bool = False

    @classmethod
    def checked(
        cls,
        rules: Rules | str | None,
        opponent: Agent | None,
        seat: Seat,
        seed: SupportsIndex | None,
        **modes: bool,
    ) -> Self:
        if not isinstance(seat, str):
            seat = integer("seat", seat, high=1)
        elif seat != "random":
            raise ArgumentError(f'seat must be 0 (South), 1 (North) or "random", not {seat[:80]!r}')
        if opponent is not None:
            checked_agent("opponent", opponent)
        elif seat != 0:
            raise ArgumentError(f"seat={seat!r} needs an opponent: without one you play both sides")
        return cls(Rules(rules), opponent, seat, seed_or_entropy(seed), **modes)

    @property
    def native_opponent(self) -> _core.NativeAgent | None:
        return None if self.opponent is None else self.opponent._native(self.rules)

    @property
    def fixed_seat(self) -> int | None:
        return None if self.seat == "random" else self.seat


class VecEnv:
    """`n` games that take one action each per step, and restart as they end.

    Environment `i` depends only on the settings, the seed, `i` and its own actions. A call that
    raises has changed no game. It pickles and copies in mid-game. Threads that share one take
    turns.

    Args:
        n: How many games run at once.
        rules: A `Rules` or its text. `None` is `abapa`.
        opponent: An agent that replies within each step. Without one you play both sides.
        seat: Yours against the opponent: 0 (South), 1 (North), or `"random"` for each game.
        seed: For the opponent and the seats. `None` draws one, which `env.seed` records.
        threads: For an opponent that searches. `None` is every core that this process may use.
    """

    def __init__(
        self,
        n: SupportsIndex,
        rules: Rules | str | None = None,
        *,
        opponent: Agent | None = None,
        seat: Seat = 0,
        seed: SupportsIndex | None = None,
        threads: SupportsIndex | None = None,
    ) -> None:
        self._start(n, EnvSettings.checked(rules, opponent, seat, seed), threads)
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
                settings = dataclasses.replace(self._settings, seed=seed_or_entropy(seed))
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
    def opponent(self) -> Agent | None:
        return self._settings.opponent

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
                "settings": dict(vars(self._settings)),
                "threads": self._call.threads,
                "unseen": self._unseen,
                "games": self._native.save(),
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != _PICKLE_VERSION:
            raise CorruptDataError("this VecEnv was pickled by a newer awale: upgrade to load it")
        self._settings, self._call = EnvSettings(**state["settings"]), LongCall(state["threads"])
        self._native = _core.NativeVecEnv.restore(self._settings, *state["games"])
        self._n, self._unseen = len(state["games"][0]), state["unseen"]
        self._lock = ForkSafeLock("VecEnv")
