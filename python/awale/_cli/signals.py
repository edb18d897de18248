"""Stopping a command: a scheduler's signal acts as Ctrl-C, and none cuts the saving short."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator

# SIGTERM is from Slurm, `docker stop` and `kill`; SIGHUP from a terminal that closes.
_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# After this, another signal stops a command that hangs.
_SECONDS_TO_SAVE = 10


class Stop:
    """The first signal raises `KeyboardInterrupt`, and those soon after it do not."""

    def __init__(self) -> None:
        self.signal: int = signal.SIGINT
        self._heard_at, self._is_saving = -float("inf"), False

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        with contextlib.ExitStack() as restore:
            if threading.current_thread() is threading.main_thread():
                for number in _SIGNALS:
                    # `nohup`, or a shell's `&`, has ordered that some be ignored.
                    if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                        restore.callback(signal.signal, number, signal.signal(number, self._hear))
            yield

    @contextlib.contextmanager
    def saving(self) -> Iterator[None]:
        """Even the first signal waits for this block."""
        heard_at, self._is_saving = self._heard_at, True
        try:
            yield
        finally:
            self._is_saving = False
        if self._heard_at != heard_at:
            raise KeyboardInterrupt

    def _hear(self, number: int, _: object) -> None:
        if time.monotonic() - self._heard_at >= _SECONDS_TO_SAVE:
            self.signal, self._heard_at = number, time.monotonic()
            is_saving, self._is_saving = self._is_saving, False
            if not is_saving:
                raise KeyboardInterrupt
        # `print` may be what the signal interrupted, and cannot be entered twice.
        with contextlib.suppress(OSError):
            os.write(2, b"awale: saving what was finished; wait a moment\n")
