"""Datasets and networks for PyTorch. It needs the `torch` extra."""

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, SupportsIndex

from awale._dataset.batches import Batches, Pass
from awale._dataset.dataset import Rows
from awale._networks.module import Network
from awale._runtime.args import integer, wrong_type
from awale._runtime.extras import require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "torch")

__all__ = ["Network", "PositionDataset"]

Network.__module__ = __name__

_OPTIONS = tuple(Rows.batches.__kwdefaults__ or ())


class PositionDataset(torch.utils.data.IterableDataset[dict[str, torch.Tensor]]):
    """Whole batches of tensors, for `DataLoader(..., batch_size=None, num_workers=...)`.

    Each iteration is one pass: the loader's workers share the rows out, and each ends on a short
    batch of its own unless `drop_last` is set.

    Args:
        dataset: An `aw.Dataset`, or a side of its `split`.
        batch_size: Rows to a batch.
        **batch_options: Those of `Dataset.batches`. `part=(rank, world_size)` gives each rank its
            own rows. Without a `seed` every pass is shuffled afresh; with one, call `set_epoch`.
    """

    def __init__(self, dataset: Rows, batch_size: SupportsIndex, **batch_options: Any) -> None:
        if not isinstance(dataset, Rows):
            raise wrong_type("dataset", "an aw.Dataset or a side of its split", dataset)
        self.dataset, self.batch_size = dataset, integer("batch_size", batch_size, low=1)
        for name in batch_options:
            if name not in _OPTIONS:
                raise TypeError(f"there is no option {name!r}: use {', '.join(_OPTIONS)}")
        options = Pass.checked(dataset.rules, dataset._selection, batch_size, **batch_options)
        self._options: dict[str, Any] = batch_options | {"fields": options.fields}
        # A split is counted here once, and not by every worker in every epoch.
        self._rows = sum(options.selection.rows())
        # Shared, so that persistent workers see it change.
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # type: ignore[no-untyped-call]

    def set_epoch(self, epoch: SupportsIndex) -> None:
        """Gives the next seeded pass an order of its own."""
        self._epoch.fill_(integer("epoch", epoch))

    def __iter__(self) -> Iterator[dict[str, torch.Tensor]]:
        dataset, worker = self.dataset, torch.utils.data.get_worker_info()
        options = Pass.checked(dataset.rules, dataset._selection, self.batch_size, **self._options)
        if worker is not None and worker.num_workers > 1:
            parts = (*options.parts, (worker.id, worker.num_workers))
            options = dataclasses.replace(options, parts=parts)
        for batch in Batches(options, int(self._epoch)):
            yield {name: torch.from_numpy(array) for name, array in batch.items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # A loader's pickling keeps it shared, and any other kind does not.
        self._epoch.share_memory_()

    def __repr__(self) -> str:
        return f"<PositionDataset: {self._rows:,} rows in batches of {self.batch_size:,}>"
