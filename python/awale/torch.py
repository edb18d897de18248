"""Datasets and networks for PyTorch. It needs the `torch` extra."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, SupportsIndex

from awale._common.args import integer, wrong_type
from awale._common.errors import ArgumentError, warn
from awale._common.extras import require
from awale._dataset.batches import Batches, Pass
from awale._dataset.dataset import Rows
from awale._networks.module import Network

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "torch")

__all__ = ["Network", "PositionDataset"]

Network.__module__ = __name__

_OPTIONS = tuple(Rows.batches.__kwdefaults__ or ())
# Flags: whether a loader's workers ran the latest pass, and whether each has resumed yet.
_USED_BY_WORKERS, _RESUMED, _MOST_WORKERS = 0, 1, 4096


def _flags() -> Any:
    return torch.zeros(_RESUMED + _MOST_WORKERS, dtype=torch.bool).share_memory_()  # type: ignore[no-untyped-call]


class PositionDataset(torch.utils.data.IterableDataset[dict[str, torch.Tensor]]):
    """Whole batches of tensors, for `DataLoader(..., batch_size=None, num_workers=...)`.

    Each iteration is one pass: the loader's workers share the rows out, and each ends on a short
    batch of its own unless `drop_last` is set.

    Args:
        dataset: An `aw.Dataset`, or a side of its `split`.
        batch_size: Rows to a batch.
        **batch_options: Those of `Dataset.batches`. `part="auto"` gives each rank of the running
            process group its own rows. Without a `seed` every pass is shuffled afresh; with one,
            call `set_epoch`.
    """

    # The rank and the world's size, once a process group has been seen.
    _rank = (0, 1)
    # The seed of the latest pass in this process, and the batches that it has given.
    _position: tuple[int, int] | None = None
    # The same, for the next pass to start from.
    _resume: tuple[int, int] | None = None

    def __init__(self, dataset: Rows, batch_size: SupportsIndex, **batch_options: Any) -> None:
        if not isinstance(dataset, Rows):
            raise wrong_type("dataset", "an aw.Dataset or a side of its split", dataset)
        self.dataset, self.batch_size = dataset, integer("batch_size", batch_size, low=1)
        for name in batch_options:
            if name not in _OPTIONS:
                raise TypeError(f"there is no option {name!r}: use {', '.join(_OPTIONS)}")
        self._options: dict[str, Any] = batch_options
        self._selection = dataset._selection
        options = self._pass()
        # Rows are counted here once, and not by every worker in every epoch.
        self._selection, self._rows = options.selection, sum(options.selection.rows())
        self._options = batch_options | {"fields": options.fields}
        # Shared, so that workers and this process see each other's changes.
        self._shared = _flags()
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # type: ignore[no-untyped-call]

    def set_epoch(self, epoch: SupportsIndex) -> None:
        """Gives the next seeded pass an order of its own."""
        if integer("epoch", epoch) != int(self._epoch):
            self._epoch.fill_(int(epoch))
            self._position = None

    def state_dict(self, batches: SupportsIndex | None = None) -> dict[str, int | None]:
        """Its position in the current pass, in plain numbers that `torch.load` opens.

        A loader's workers read ahead in other processes. With those, give it a `seed`, and pass
        the `batches` that you have taken in this pass.
        """
        seed, given = self._position or self._resume or (self._options.get("seed"), 0)
        if batches is None and self._position is None and self._shared[_USED_BY_WORKERS]:
            raise ArgumentError(
                "a loader's workers read this dataset: "
                "pass state_dict(batches=n), for the n that you have taken"
            )
        given = given if batches is None else integer("batches", batches)
        if seed is None and given:
            raise ArgumentError("a pass that workers read can be resumed only with a seed")
        return {
            "epoch": int(self._epoch),
            "seed": None if seed is None else int(seed),
            "batches": given,
            "rows": self._rows,
            "batch_size": self.batch_size,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next pass goes on from there. Call it before the loader starts as many workers."""
        if not (isinstance(state, Mapping) and state.keys() >= self.state_dict(0).keys()):
            raise wrong_type("state", "a dict from state_dict()", state)
        if (state["rows"], state["batch_size"]) != (self._rows, self.batch_size):
            raise ArgumentError(
                f"that state is of {state['rows']:,} rows in batches of {state['batch_size']:,}, "
                f"not of {self!r}"
            )
        self.set_epoch(state["epoch"])
        self._position, self._shared[_RESUMED:] = None, 0
        self._resume = None if state["seed"] is None else (state["seed"], state["batches"])
        self._resume_epoch = state["epoch"]

    def __iter__(self) -> Iterator[dict[str, torch.Tensor]]:
        options, info = self._pass(), torch.utils.data.get_worker_info()
        worker, workers = (0, 1) if info is None else (info.id, info.num_workers)
        self._shared[_USED_BY_WORKERS] = info is not None
        given, slot = 0, _RESUMED + worker
        if self._resume and self._resume_epoch == int(self._epoch) and not self._shared[slot]:
            # A loader takes from its workers in turn, and always starts with the first.
            self._shared[slot], (seed, taken) = True, self._resume
            worker = (worker + taken) % workers
            options, given = (
                dataclasses.replace(options, seed=seed),
                (taken + workers - 1 - worker) // workers,
            )
        if workers > 1:
            options = dataclasses.replace(options, parts=(*options.parts, (worker, workers)))
        batches = Batches(options, int(self._epoch), given)
        self._position = batches.seed, given
        for count, batch in enumerate(batches, given + 1):
            self._position = batches.seed, count
            yield {name: torch.from_numpy(array) for name, array in batch.items()}

    def _pass(self) -> Pass:
        self._find_rank()
        options = dict(self._options)
        if isinstance(options.get("part"), str) and options["part"] == "auto":
            options["part"] = self._rank
        return Pass.checked(self.dataset.rule_sets[0], self._selection, self.batch_size, **options)

    def _find_rank(self) -> None:
        group = torch.distributed
        if group.is_available() and group.is_initialized() and self._rank == (0, 1):
            self._rank = group.get_rank(), group.get_world_size()
            if self._rank[1] > 1 and "part" not in self._options:
                warn(
                    f'each of the {self._rank[1]} ranks will get every row: pass part="auto" '
                    "them out, or part=(0, 1) if you mean it"
                )

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker is in no process group.
        self._find_rank()
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_selection": state["dataset"]._selection, "_shared": _flags()} | state)
        # A loader's pickling keeps these shared, and any other kind does not.
        self._epoch.share_memory_()
        self._shared.share_memory_()

    def __repr__(self) -> str:
        return f"<PositionDataset: {self._rows:,} rows in batches of {self.batch_size:,}>"
