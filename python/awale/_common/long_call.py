"""What every long call takes: `threads` and `progress`."""

import functools
import sys
import time
from collections.abc import Callable
from typing import Any, Self, SupportsIndex

from awale._common.args import flag, integer
from awale._common.errors import Interrupted, about_partial
from awale._core import Pool

_MAX_THREADS = 1024
_SECONDS_BEFORE_BAR = 1.0


class LongCall:
    """The threads and the progress bar of one call, as a context manager.

    The core reads `threads` and calls `report`. Ctrl-C inside the block becomes `Interrupted`,
    whose `partial` is passed through `partial`; any other exception gets `partial(None)`. A call of
    several steps calls `advance` after each.
    """

    def __init__(
        self,
        threads: SupportsIndex | None = None,
        progress: bool | None = False,
        *,
        total: int | None = None,
        unit: str = "games",
        title: str = "",
        partial: Callable[[Any], object] | None = None,
    ) -> None:
        self.threads = None if threads is None else integer("threads", threads, 1, _MAX_THREADS)
        # Threads that it shares with other calls, in place of its own.
        self.pool: Pool | None = None
        self.done_before = 0
        self._total, self._unit, self._title, self._partial = total, unit, title, partial
        self._bar: Any = None
        self._started = time.monotonic()
        if progress is None:
            self._delay = _SECONDS_BEFORE_BAR if someone_is_watching() else float("inf")
        else:
            self._delay = 0.0 if flag("progress", progress) else float("inf")

    def report(self, done: int) -> None:
        done += self.done_before
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._started >= self._delay:
            self._bar = _new_bar(self._total, unit=f" {self._unit}", initial=done, desc=self._title)

    def advance(self, units: int) -> None:
        """Counts a step that has finished."""
        self.done_before += units
        self.report(0)

    def remark(self, text: str) -> None:
        """Shows this at the end of the progress bar."""
        if self._bar is not None:
            self._bar.set_postfix_str(text, refresh=False)

    def __enter__(self) -> Self:
        self.report(0)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._bar is not None:
            if error is None and self._total is not None:
                self._bar.update(self._total - self._bar.n)
            self._bar.close()
        if kind in (KeyboardInterrupt, Interrupted):
            stop = error if isinstance(error, Interrupted) else Interrupted()
            stop.partial = stop.partial if self._partial is None else self._partial(stop.partial)
            raise stop from None
        if isinstance(error, Exception) and self._partial is not None:
            vars(error)["partial"] = found = self._partial(None)
            is_empty = isinstance(found, list) and not found
            if found is not None and not is_empty:
                error.add_note(about_partial(found))


def someone_is_watching() -> bool:
    if "ipykernel" in sys.modules:
        return True
    try:
        return sys.stderr.isatty()
    except (AttributeError, ValueError):
        return False


def _new_bar(total: int | None, **options: Any) -> Any:
    # Scaled, 40 games would read 40.0.
    return _bar_class()(total=total, unit_scale=total is None or total >= 1000, **options)


@functools.cache
def _bar_class() -> Any:
    # The text bar also works in notebooks, where `tqdm.auto` warns unless ipywidgets is installed.
    from tqdm.std import TqdmDefaultWriteLock, tqdm  # type: ignore[attr-defined]

    # tqdm's usual lock also has a `multiprocessing` half, and making that fixes the start method.
    bar: Any = type("Bar", (tqdm,), {})
    bar.set_lock(TqdmDefaultWriteLock.th_lock)
    return bar
