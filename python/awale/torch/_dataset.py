"""A dataset's batches for PyTorch's loaders."""

import dataclasses
import os
import weakref
from collections.abc import Iterator, Mapping
from typing import Any, SupportsIndex

import torch

from awale._common.args import integer, wrong_type
from awale._common.errors import ArgumentError
from awale._dataset.batches import Batches, Pass
from awale._dataset.dataset import Rows

_OPTIONS = tuple(Rows.batches.__kwdefaults__ or ())
# Flags: whether a loader's workers ran the latest pass, and whether each has resumed yet.
_USED_BY_WORKERS, _RESUMED, _MOST_WORKERS = 0, 1, 4096
_STATE_KEYS = {"epoch", "seed", "batches", "rows", "batch_size"}
_DATASETS: "weakref.WeakSet[PositionDataset]" = weakref.WeakSet()


def _flags() -> torch.Tensor:
    return torch.zeros(_RESUMED + _MOST_WORKERS, dtype=torch.bool)


def _in_a_worker() -> bool:
    return torch.utils.data.get_worker_info() is not None


def _require_readers(saved: tuple[int, ...], now: tuple[int, int], taken: int) -> None:
    """Other ranks or workers would share the rows out anew, and so repeat some and skip others."""
    if taken and all(saved) and saved != now:
        raise ArgumentError(
            "that pass was shared among {} ranks of {} workers, not {} of {}: resume with as "
            "many, or call set_epoch to begin the next".format(*saved, *now)
        )


class PositionDataset(torch.utils.data.IterableDataset[dict[str, torch.Tensor]]):
    """Whole batches of tensors, for `DataLoader(..., batch_size=None, num_workers=...)`.

    Each iteration is one pass: the loader's workers share the rows out, and each ends on a short
    batch of its own unless `drop_last` is set. So it has no `len`.

    Args:
        dataset: An `aw.Dataset`, or a side of its `split`.
        batch_size: Rows to a batch.
        **batch_options: Those of `Dataset.batches`. `part="auto"` gives each rank of the running
            process group its own rows; among several ranks, `part` is required. Without a `seed`
            every pass is shuffled afresh; with one, call `set_epoch`. `torch.manual_seed` plays
            no part.
    """

    # The rank and the world's size, once a process group has been seen.
    _rank = (0, 1)
    # The seed of the latest pass in this process, and the batches that it has given.
    _position: tuple[int, int] | None = None
    # The same, for the next pass to start from.
    _resume: tuple[int, int] | None = None
    # How many ranks, and workers in each, shared out the pass to resume. Zeros if it is not known.
    _resume_readers: tuple[int, ...] = (0, 0)
    # The epoch of the latest pass, and whether that pass reached its end.
    _pass_epoch, _is_finished = 0, False
    # A state that this worker gave, and has been handed back, as `StatefulDataLoader` does.
    _worker_state: Mapping[str, Any] | None = None
    # The process that shares `_epoch`, `_shared` and `_readers` with its loaders' workers.
    _owner: int | None = None

    def __init__(self, dataset: Rows, batch_size: SupportsIndex, **batch_options: Any) -> None:
        if not isinstance(dataset, Rows):
            raise wrong_type("dataset", "an aw.Dataset or a side of its split", dataset)
        self.dataset, self.batch_size = dataset, integer("batch_size", batch_size, low=1)
        for name in batch_options:
            if name not in _OPTIONS:
                raise TypeError(f"there is no option {name!r}: use {', '.join(_OPTIONS)}")
        self._options: dict[str, Any] = batch_options
        self._selection = dataset._selection
        self._shared, self._readers = _flags(), torch.tensor([0, 0])
        self._epoch = torch.tensor(0)
        _DATASETS.add(self)
        options = self._pass()
        # Rows are counted here once, and not by every worker in every epoch.
        self._selection, self._rows = options.selection, sum(options.selection.rows())
        self._options = batch_options | {"fields": options.fields}

    def set_epoch(self, epoch: SupportsIndex) -> None:
        """Gives the next seeded pass an order of its own."""
        self._take_over()
        if integer("epoch", epoch) != int(self._epoch):
            self._epoch.fill_(int(epoch))
            self._position = None

    def state_dict(self, batches: SupportsIndex | None = None) -> dict[str, int | None]:
        """Its position in the current pass, in plain numbers that `torch.load` opens.

        A loader's workers read ahead in other processes. With those, give it a `seed`, and pass
        the `batches` that you have taken in this pass; or use torchdata's `StatefulDataLoader`,
        which asks each worker.
        """
        self._take_over()
        seed, given = self._position or self._resume or (self._options.get("seed"), 0)
        if batches is None and self._position is None and self._shared[_USED_BY_WORKERS]:
            raise ArgumentError(
                "a loader's workers read this dataset: "
                "pass state_dict(batches=n), for the n that you have taken"
            )
        given = given if batches is None else integer("batches", batches)
        if seed is None and given:
            raise ArgumentError("a pass that workers read can be resumed only with a seed")
        ranks, workers = self._readers.tolist()
        return {
            "epoch": self._pass_epoch if _in_a_worker() else int(self._epoch),
            "seed": None if seed is None else int(seed),
            "batches": given,
            "rows": self._rows,
            "batch_size": self.batch_size,
            "ranks": ranks,
            "workers": workers,
            "finished": self._position is not None and self._is_finished,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next pass goes on from there. Call it before the loader starts its workers."""
        if not (isinstance(state, Mapping) and state.keys() >= _STATE_KEYS):
            raise wrong_type("state", "a dict from state_dict()", state)
        if (state["rows"], state["batch_size"]) != (self._rows, self.batch_size):
            raise ArgumentError(
                f"that state is of {state['rows']:,} rows in batches of {state['batch_size']:,}, "
                f"not of {self!r}"
            )
        if _in_a_worker():
            self._worker_state = state
            return
        # `StatefulDataLoader` loads a state late, when the next epoch may already have been set.
        self.set_epoch(max(state["epoch"], int(self._epoch) if state.get("finished") else 0))
        self._position, self._shared[_RESUMED:] = None, 0
        self._resume = None if state["seed"] is None else (state["seed"], state["batches"])
        self._resume_epoch = state["epoch"]
        self._resume_readers = state.get("ranks", 0), state.get("workers", 0)
        self._readers.copy_(torch.tensor(self._resume_readers))

    def __iter__(self) -> Iterator[dict[str, torch.Tensor]]:
        # Not a generator: a loader may ask for the state of a pass before its first batch.
        options, info = self._pass(), torch.utils.data.get_worker_info()
        worker, workers = (0, 1) if info is None else (info.id, info.num_workers)
        self._shared[_USED_BY_WORKERS] = info is not None
        seed, epoch, given, slot = options.seed, int(self._epoch), 0, _RESUMED + worker
        readers = options.parts[0][1], workers
        if state := self._worker_state:
            _require_readers((state["ranks"], state["workers"]), readers, state["batches"])
            seed, epoch, given = state["seed"], state["epoch"], state["batches"]
            self._worker_state = None
        elif self._resume and self._resume_epoch == epoch and not self._shared[slot]:
            _require_readers(self._resume_readers, readers, self._resume[1])
            # A loader takes from its workers in turn, and always starts with the first.
            self._shared[slot], (seed, taken) = True, self._resume
            worker = (worker + taken) % workers
            given = (taken + workers - 1 - worker) // workers
        self._readers.copy_(torch.tensor(readers))
        parts = (*options.parts, (worker, workers)) if workers > 1 else options.parts
        batches = Batches(dataclasses.replace(options, seed=seed, parts=parts), epoch, given)
        self._position, self._pass_epoch, self._is_finished = (batches.seed, given), epoch, False
        return self._tensors(batches, given)

    def _tensors(self, batches: Batches, given: int) -> Iterator[dict[str, torch.Tensor]]:
        for count, batch in enumerate(batches, given + 1):
            self._position = batches.seed, count
            yield {name: torch.from_numpy(array) for name, array in batch.items()}
        self._is_finished = True

    def _pass(self) -> Pass:
        self._take_over()
        options = dict(self._options)
        if "part" not in options and self._rank[1] > 1:
            raise ArgumentError(
                f'there are {self._rank[1]} ranks: pass part="auto" to share the rows out among '
                "them, as training wants, or part=(0, 1) to give this rank every row"
            )
        if isinstance(options.get("part"), str) and options["part"] == "auto":
            options["part"] = self._rank
        return Pass.checked(self.dataset.rule_sets[0], self._selection, self.batch_size, **options)

    def _take_over(self) -> None:
        """Makes it this process's own, unless this is a loader's worker.

        A process shares its epoch and its flags with its workers. Ranks get a dataset as workers
        do, by a fork or a pickle that keeps memory shared, but must not share with each other.
        """
        if _in_a_worker():
            return
        if self._owner != os.getpid():
            self._epoch, self._shared, self._readers = (
                tensor.clone().share_memory_()  # type: ignore[no-untyped-call]
                for tensor in (self._epoch, self._shared, self._readers)
            )
            self._owner, self._rank = os.getpid(), (0, 1)
        if (group := torch.distributed).is_available() and group.is_initialized():
            self._rank = group.get_rank(), group.get_world_size()

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker is in no process group, and learns its rank from this.
        self._take_over()
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Older pickles lack these.
        self._selection = state["dataset"]._selection
        self._shared, self._readers = _flags(), torch.tensor([0, 0])
        vars(self).update(state)
        self._owner = None
        _DATASETS.add(self)

    def __repr__(self) -> str:
        return f"<PositionDataset: {self._rows:,} rows in batches of {self.batch_size:,}>"


def _before_fork() -> None:
    for dataset in list(_DATASETS):
        dataset._take_over()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork)
