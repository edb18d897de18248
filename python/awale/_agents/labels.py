"""What an agent can say about a position. The one list of labels is in `src/games/columns.rs`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from awale import _core

USUAL: tuple[str, ...] = ("policy", "value")
# Labels are float32 results of sums and divisions, so they may pass their bounds by a little.
_SLACK = 1.001


class Label(NamedTuple):
    """A column with a row per move. `blank` fills the rows that no agent searched."""

    per_pit: bool
    is_flag: bool
    blank: float
    bounds: list[float]

    @property
    def dtype(self) -> type[np.generic]:
        return np.bool_ if self.is_flag else np.float32

    def shape(self, pits: int) -> tuple[int, ...]:
        return (pits,) if self.per_pit else ()

    def blank_rows(self, rows: int, pits: int) -> NDArray[Any]:
        return np.full((rows, *self.shape(pits)), self.blank, self.dtype)

    def out_of_range(self, array: NDArray[Any]) -> NDArray[np.bool_]:
        faulty: NDArray[np.bool_] = array < _SLACK * self.bounds[0]
        faulty |= array > _SLACK * self.bounds[1]
        return faulty if np.isnan(self.blank) else faulty | np.isnan(array)


LABELS: dict[str, Label] = {row[0]: Label(*row[1:]) for row in _core.describe_labels()}
