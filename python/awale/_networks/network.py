"""A network that the workers evaluate themselves."""

from __future__ import annotations

import copy
import functools
import itertools
import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from awale import _core
from awale._common import files
from awale._common.args import integer, is_collection, wrong_type
from awale._common.arrays import as_array, checked_observations, integer_array
from awale._common.errors import ArgumentError, CorruptDataError, NotFoundError, warn
from awale._common.long_call import LongCall
from awale._common.text import counted
from awale._core import Rules

if TYPE_CHECKING:
    import pandas as pd

# Each name with the rules that it was trained under. For the same rules, the stronger is first.
SHIPPED = {
    "abapa-2": "abapa",
    "awale_es-1": "awale_es",
    "awale_ci-1": "awale_ci",
    "abapa-1": "abapa",
}
HISTORY = (
    "generation",
    "depth",
    "games",
    "positions",
    "score_error",
    "value_error",
    "policy_agreement",
)

_LARGEST_FILE = 64 << 20
_FAR_AWAY = 2**32 - 1

Floats = NDArray[np.float32]


class Network:
    """A policy, a value and a score in seeds, for the positions of one rule set.

    Make one with `aw.train`, `Network.load` or `awale.torch.Network.export`. It is immutable, and
    computes in integers, so its outputs are the same on every processor.
    """

    _native: _core.NativeNetwork
    # How `train` made it: `effort`, `seed`, `start_from` and `generations`. Otherwise empty.
    _training: dict[str, Any]

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("make a network with aw.train(rules) or aw.Network.load(path_or_name)")

    @staticmethod
    def load(path_or_name: files.StrPath) -> Network:
        """Reads a file that `save` wrote, or a shipped network such as `"awale_ci-1"`."""
        if isinstance(path_or_name, str) and path_or_name in SHIPPED:
            return _shipped(path_or_name)
        try:
            path = files.existing_file("path_or_name", path_or_name)
        except NotFoundError as error:
            raise NotFoundError(
                f"{error}, and the shipped networks are {', '.join(SHIPPED)}"
            ) from None
        with files.blaming(path), files.open_regular(path) as file:
            if path.stat().st_size > _LARGEST_FILE:
                raise CorruptDataError(f"a network is at most {_LARGEST_FILE:,} bytes")
            return Network._from_bytes(file.read())

    def _for(self, rules: Rules) -> Network:
        """As it plays under these rules."""
        return self

    @property
    def _rules(self) -> Rules | None:
        return self.rules

    @property
    def _setting(self) -> Any:
        """What stands for it in stored settings."""
        return self.name

    @property
    def _brief(self) -> str:
        return self.name

    @property
    def _amount(self) -> str:
        return counted(len(self._training["generations"]), "generation")

    def save(self, path: files.StrPath) -> None:
        """Writes a safetensors file, whole or not at all."""
        files.write_whole(files.writable_path("path", path), self._to_bytes())

    @property
    def rules(self) -> Rules:
        """The rules that it was trained under."""
        return self._native.rules

    @functools.cached_property
    def name(self) -> str:
        """A shipped network's own name; for any other, `net-` and a hash of its weights."""
        same = (
            n for n, rules in SHIPPED.items() if self.rules == Rules(rules) and self == _shipped(n)
        )
        return next(same, f"net-{self._native.digest:016x}")

    @property
    def seed(self) -> int | None:
        """The seed of its training; `None` if `aw.train` did not make it."""
        return self._training.get("seed")

    @property
    def history(self) -> pd.DataFrame:
        """A row per generation of its training. The errors are on games that it had not seen."""
        import pandas as pd

        table = pd.DataFrame(self._training.get("generations", []), columns=list(HISTORY))
        table.attrs.update({n: v for n, v in self._training.items() if n != "generations"})
        return table

    def __call__(
        self,
        obs: ArrayLike,
        mask: ArrayLike | None = None,
        *,
        plies_to_limit: ArrayLike | None = None,
    ) -> tuple[Floats, Floats]:
        """The logits, float32 `(n, pits)`, and the values, as from any evaluator.

        Illegal moves have logits too, which mean nothing. `plies_to_limit` holds the plies until
        `max_plies` or `max_quiet_plies` ends each game; `None` means that any limit is far away.
        """
        logits, value, _ = self._outputs(obs, plies_to_limit)
        if mask is not None and (shape := as_array("mask", mask).shape) != logits.shape:
            raise ArgumentError(f"mask must have the shape {logits.shape}, not {shape}")
        return logits, value

    def scores(self, obs: ArrayLike, *, plies_to_limit: ArrayLike | None = None) -> Floats:
        """float32 `(n,)`: the expected final margin in seeds, for the mover."""
        return self._outputs(obs, plies_to_limit)[2]

    def _outputs(self, obs: ArrayLike, limits: ArrayLike | None) -> tuple[Floats, Floats, Floats]:
        rows = checked_observations(obs, self.rules)
        with LongCall(threads=1) as call:
            return self._native.outputs(rows, checked_limits(limits, len(rows)), call)

    def _to_bytes(self) -> bytes:
        return self._native.to_bytes(json.dumps(self._training))

    @staticmethod
    def _from_bytes(data: bytes) -> Network:
        native, text = _core.NativeNetwork.from_bytes(data)
        try:
            training = json.loads(text or "{}")
        except (ValueError, RecursionError):
            training = None
        if not isinstance(training, dict):
            raise CorruptDataError("the record of its training is not a JSON object")
        return as_network(native, training)

    def __reduce__(self) -> tuple[Any, ...]:
        return Network._from_bytes, (self._to_bytes(),)

    def __eq__(self, other: object) -> bool:
        """The same weights for the same rules."""
        if not isinstance(other, Network):
            return NotImplemented
        return (self._native.digest, self.rules) == (other._native.digest, other.rules)

    def __hash__(self) -> int:
        return hash(self.rules)

    def __repr__(self) -> str:
        layers = " and ".join(map(str, self._native.hidden))
        return f"<Network {self.name} for {self.rules}: {layers} hidden units>"


# Pickles must not name this private module.
Network._from_bytes.__module__ = "awale"


def as_network(native: _core.NativeNetwork, training: dict[str, Any]) -> Network:
    network = Network.__new__(Network)
    network._native, network._training = native, copy.deepcopy(training)
    return network


def checked_hidden(hidden: Iterable[SupportsIndex], rules: Rules) -> tuple[int, ...]:
    if not is_collection(hidden):
        raise wrong_type("hidden", "a tuple of widths, such as (128, 64)", hidden)
    widths = tuple(integer("each of hidden", width, 1) for width in itertools.islice(hidden, 100))
    _core.network_layout(rules, widths)
    return widths


def checked_limits(given: ArrayLike | None, rows: int) -> NDArray[np.uint32] | None:
    if given is None:
        return None
    limits = integer_array("plies_to_limit", given)
    if limits.shape != (rows,):
        raise ArgumentError(f"plies_to_limit must have the shape ({rows},), not {limits.shape}")
    if rows and limits.min() < 0:
        raise ArgumentError(f"plies_to_limit cannot be negative, and one is {limits.min()}")
    return np.minimum(limits.astype(np.uint64), _FAR_AWAY).astype(np.uint32)


@functools.cache
def _shipped(name: str) -> Network:
    return Network.load(Path(__file__).with_name(f"{name}.safetensors"))


def nearest_shipped(rules: Rules) -> str | None:
    """`None` on another board, or with other sowing or captures: counting seeds plays better."""
    name = min(SHIPPED, key=lambda name: len(rules.diff(SHIPPED[name])))
    unlike = {"pits", "capture_on", "first_seed", "misere"}
    return None if unlike & rules.diff(SHIPPED[name]).keys() else name


def warn_of_other_rules(name: str, trained: Rules, played: Rules) -> None:
    if trained.pits == played.pits and (options := _core.deep_differences(trained, played)):
        warn(
            f'the network {name} was trained under "{trained}", which differs from "{played}" in '
            f"{', '.join(options)}, so it may play badly: aw.train makes one for these rules"
        )
