"""Datasets and networks for PyTorch. It needs the `torch` extra."""

from awale._common.extras import require

require("torch", "torch")

from awale.torch._dataset import PositionDataset  # noqa: E402
from awale.torch._network import Network  # noqa: E402

__all__ = ["Network", "PositionDataset"]

# Pickles name them here.
Network.__module__ = PositionDataset.__module__ = __name__
