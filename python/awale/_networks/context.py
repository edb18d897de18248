"""What a study asks of the networks that its agent functions train."""

import collections
import contextlib
import contextvars
import dataclasses
import hashlib
from collections.abc import Iterator
from pathlib import Path


@dataclasses.dataclass
class Context:
    threads: int | None = None
    progress: bool | None = None
    # Networks are looked for here, and saved here if `may_write`.
    folder: Path | None = None
    may_write: bool = False
    _unseeded: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)

    def file_for(self, run: str, seed: int | None) -> Path | None:
        """Runs without a seed are told apart by their order."""
        if self.folder is None:
            return None
        self._unseeded[run] += seed is None
        name = f"{run} {-self._unseeded[run] if seed is None else seed}"
        file = self.folder / f"{hashlib.sha256(name.encode()).hexdigest()[:16]}.safetensors"
        if self.may_write:
            self.folder.mkdir(exist_ok=True)
        return file if self.may_write or file.exists() else None

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        token = CURRENT.set(self)
        try:
            yield
        finally:
            CURRENT.reset(token)


CURRENT: contextvars.ContextVar[Context | None] = contextvars.ContextVar("training", default=None)
