"""The players."""

import abc
import dataclasses
from typing import Any, ClassVar

from awale import _core
from awale._args import real, wrong_type


@dataclasses.dataclass(frozen=True, repr=False)
class Agent(abc.ABC):
    """The base of this package's agents, for type hints and `isinstance`.

    Agents are immutable. `revision` goes up in a release that changes an agent's seeded play.
    """

    revision: ClassVar[int] = 1

    @abc.abstractmethod
    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        """The agent as the core plays it. Raises if it cannot play under these rules."""

    def _settings(self) -> dict[str, Any]:
        """All that decides its play, ready for JSON."""
        options = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return {"type": type(self).__name__, "revision": self.revision, **options}

    def _keep(self, **checked: object) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        values = [(field, getattr(self, field.name)) for field in dataclasses.fields(self)]
        shown = [f"{field.name}={value!r}" for field, value in values if value != field.default]
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclasses.dataclass(frozen=True, repr=False)
class Random(Agent):
    """Plays every legal move equally often."""

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        return _core.NativeAgent.random()


@dataclasses.dataclass(frozen=True, repr=False, kw_only=True)
class Greedy(Agent):
    """Plays the largest immediate capture, ties at random; with chance `epsilon`, any move."""

    epsilon: float = 0.0

    def __post_init__(self) -> None:
        self._keep(epsilon=real("epsilon", self.epsilon, high=1))

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        return _core.NativeAgent.greedy(self.epsilon)


def checked_agent(name: str, value: object) -> Agent:
    if isinstance(value, type) and issubclass(value, Agent):
        raise TypeError(f"{name} must be an agent, not its class: write aw.{value.__name__}()")
    if not isinstance(value, Agent):
        raise wrong_type(name, "an agent, such as aw.Random() or aw.Greedy()", value)
    return value
