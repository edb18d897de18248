"""Keeps old pickles loading: they name private classes by the module that held them then."""

import importlib
import sys
from types import ModuleType

# The old module, the new one, and each old name with its new one.
_MOVED = [
    ("_errors", "_common.errors", {"NotFoundError": "NotFoundError"}),
    ("_runtime.errors", "_common.errors", {n: n for n in ("FileError", "NotFoundError")}),
    ("_sitting", "_display.human_game", {"Sitting": "HumanGame"}),
    ("_study.tally", "_stats.sums", {"Tally": "Sums"}),
    ("_unjoined", "_games.games", {"Unjoined": "Games"}),
    ("_widget", "_display.widget", {"_restored": "_restored"}),
]


def _forward(old: str, new: str, renamed: dict[str, str]) -> None:
    def find(name: str) -> object:
        if name not in renamed:
            raise AttributeError(name)
        return getattr(importlib.import_module(f"awale.{new}"), renamed[name])

    module = sys.modules[f"awale.{old}"] = ModuleType(f"awale.{old}")
    vars(module)["__getattr__"] = find


for _move in _MOVED:
    _forward(*_move)
