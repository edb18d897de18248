"""The native network's twin in PyTorch. It must compute what `src/network/` does."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, SupportsIndex

import numpy as np
import torch

from awale import _core
from awale._common.args import wrong_type
from awale._common.arrays import checked_observations, integer_array
from awale._common.errors import ArgumentError
from awale._core import Position, Rules
from awale._games.selfplay import selfplay
from awale._networks import network

# A stage's outputs are the board's worth, two terms of the value, and then the logits.
_OUTPUTS_BEFORE_LOGITS = 3
_TOLERANCES = {"move probabilities": 0.02, "value": 0.02, "score": 0.2}
_CHECKED_GAMES, _CHECKED_PLIES = 20, 300


class Network(torch.nn.Module):
    """A module to train in your own loop, which `export` turns into an `aw.Network`.

    `module(obs)` gives the logits `(n, pits)`, the value `(n,)` and the score `(n,)` in seeds.

    Args:
        rules: A `Rules` or its text. `None` is `abapa`.
        hidden: The widths of one to four hidden layers, each of at most 1,024 units.
    """

    def __init__(
        self, rules: Rules | str | None = None, hidden: Iterable[SupportsIndex] = (128, 64)
    ) -> None:
        super().__init__()
        self.rules = Rules(rules)
        self.hidden = network.checked_hidden(hidden, self.rules)
        self._layout = layout = _layout(self.rules, self.hidden)
        pits, limits = self.rules.pits, layout["limit_rows"]
        rows = 2 * pits * layout["pit_rows"] + layout["seed_rows"] + limits
        self.embedding = torch.nn.EmbeddingBag(rows, self.hidden[0], mode="sum")
        widths = *self.hidden, layout["stages"] * (_OUTPUTS_BEFORE_LOGITS + pits)
        self.layers = torch.nn.ModuleList(
            itertools.starmap(torch.nn.Linear, itertools.pairwise(widths))
        )
        torch.nn.init.normal_(self.embedding.weight, std=(2 * pits + 1) ** -0.5)
        # A limit that training never comes near must mean nothing.
        torch.nn.init.zeros_(self.embedding.weight[-limits:])

    def forward(
        self, obs: Any, plies_to_limit: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """`plies_to_limit` is as for `aw.Network`."""
        layout, pits = self._layout, 2 * self._layout["pits"]
        device = next(self.parameters()).device
        if not isinstance(obs, torch.Tensor):
            obs = checked_observations(obs, self.rules)
        obs = _whole_numbers("obs", obs, device)
        if obs.ndim != 2 or obs.shape[1] != pits + 2:
            raise ArgumentError(f"obs must have the shape (n, {pits + 2}), not {tuple(obs.shape)}")
        seeds, first_seed_row = obs[:, :pits].sum(1), pits * layout["pit_rows"]
        first_rows = torch.arange(0, first_seed_row, layout["pit_rows"], device=device)
        rows = first_rows + obs[:, :pits].clamp(max=layout["pit_rows"] - 1)
        units = self.embedding(
            torch.column_stack([rows, first_seed_row + seeds.clamp(max=layout["seed_rows"] - 1)])
        )
        if plies_to_limit is not None:
            plies = _whole_numbers("plies_to_limit", plies_to_limit, device)
            if plies.shape != seeds.shape:
                raise ArgumentError(f"plies_to_limit must have the shape ({len(obs)},)")
            units = units + self._limit_units(plies)
        for layer in self.layers:
            units = layer(units.clamp(0, layout["clip"]))
        stage = (seeds * layout["stages"] // (layout["total_seeds"] + 1)).clamp(
            max=layout["stages"] - 1
        )
        outputs = units.unflatten(1, (layout["stages"], -1))[
            torch.arange(obs.shape[0], device=device), stage
        ]
        worth, offset, slope = outputs[:, :_OUTPUTS_BEFORE_LOGITS].unbind(1)
        # No board is worth more than its seeds. The gradient passes, so that an excess is unlearnt.
        worth = worth + (worth.clamp(-seeds, seeds) - worth).detach()
        score = obs[:, pits] - obs[:, pits + 1] + worth
        value = torch.tanh(offset + (1 + slope) * score / layout["value_seeds"])
        return outputs[:, _OUTPUTS_BEFORE_LOGITS:], value, score

    def __setstate__(self, state: dict[str, Any]) -> None:
        layout = _layout(state["rules"], state["hidden"])
        super().__setstate__(state | {"_layout": layout})  # type: ignore[no-untyped-call]

    def _limit_units(self, plies: torch.Tensor) -> torch.Tensor:
        count = self._layout["limit_rows"]
        step = torch.minimum(plies, 15 + plies // 8)
        return self.embedding.weight[step.clamp(0, count - 1) - count] * (step < count)[:, None]

    def export(self) -> network.Network:
        """The native network, with value and move probabilities within 0.02, and score within 0.2.

        Weights that are not finite, or that the integers cannot follow so closely, are refused.
        """
        device = next(self.parameters()).device.type
        with (
            torch.no_grad(),
            torch.autocast(device, enabled=False),
            torch.autocast("cpu", enabled=False),
        ):
            arrays = {name: t.detach().cpu().float().numpy() for name, t in self._weights()}
            tensors = [(n, list(a.shape), a.astype("<f4").tobytes()) for n, a in arrays.items()]
            native = network.as_network(_core.NativeNetwork(self.rules, tensors), {})
            self.from_native(native)._require_close(native)
        return native

    def _weights(self) -> Iterator[tuple[str, torch.Tensor]]:
        """Those that `forward` uses. Under `weight_norm` or pruning, `state_dict` has others."""
        # Pruning and the older `weight_norm` work a weight out only when their layer is called.
        self(Position(rules=self.rules).observation()[None])
        yield "embedding.weight", self.embedding.weight
        for number, layer in enumerate(self.layers):
            yield from ((f"layers.{number}.{n}", getattr(layer, n)) for n in ("weight", "bias"))

    @staticmethod
    def from_native(net: network.Network) -> Network:
        """A module with a native network's weights, to train further."""
        if not isinstance(net, network.Network):
            raise wrong_type("net", "an aw.Network", net)
        # Its random first weights must not advance the user's generator.
        with torch.random.fork_rng(devices=[]), torch.device("cpu"):
            module = Network(net.rules, net._native.hidden).float()
        tensors = net._native.tensors()
        module.load_state_dict(
            {n: torch.tensor(np.frombuffer(b, "<f4").reshape(s)) for n, s, b in tensors}
        )
        return module

    def _require_close(self, native: network.Network) -> None:
        rules = self.rules.replace(max_plies=_CHECKED_PLIES, stop_at_majority=False)
        rows = selfplay(_CHECKED_GAMES, rules=rules, seed=0, threads=1).positions(threads=1)
        illegal, obs = torch.from_numpy(~rows["mask"]), rows["obs"]
        ours, theirs = list(self(obs)), list(map(torch.from_numpy, native._outputs(obs, None)))
        for outputs in ours, theirs:
            outputs[0] = outputs[0].masked_fill(illegal, -torch.inf).softmax(1)
        for (name, tolerance), a, b in zip(_TOLERANCES.items(), ours, theirs, strict=True):
            if (gap := (a - b).abs().numpy().max(initial=0)) > tolerance:
                raise ArgumentError(
                    f"the weights are too large for 16-bit integers, which miss the {name} by "
                    f"{gap:.3f}: train with weight decay or a lower learning rate"
                )


def _layout(rules: Rules, hidden: tuple[int, ...]) -> dict[str, int]:
    """With the rules' sizes as plain numbers, since `torch.compile` cannot look inside `Rules`."""
    sizes = {"pits": rules.pits, "total_seeds": rules.total_seeds}
    return _core.network_layout(rules, hidden) | sizes


def _whole_numbers(name: str, given: Any, device: torch.device) -> torch.Tensor:
    if not isinstance(given, torch.Tensor):
        given = torch.from_numpy(np.array(integer_array(name, given), np.int64, order="C"))
    numbers: torch.Tensor = given.to(device, torch.int64)
    return numbers
