"""Stopping a command: a scheduler's signal acts as Ctrl-C, and none cuts the saving short."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator

# SIGTERM is from Slurm, `docker stop` and `kill`; SIGHUP from a terminal that closes.
_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# After this, another signal stops a command that hangs.
_SECONDS_TO_SAVE = 10
_SECONDS_BETWEEN_NUDGES = 0.05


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
                if sys.platform != "win32":
                    restore.enter_context(_waking())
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


@contextlib.contextmanager
def _waking() -> Iterator[None]:
    """Sees that a signal's handler runs, even while the main thread waits on input.

    Python only notes a signal, and runs its handler later. A signal ends a wait that has begun,
    but one that comes just before, or to another thread, would be heard only with the next line.
    So a thread follows each with SIGURG, which means nothing, until the handlers have run.
    """
    reader, writer = os.pipe()
    main, has_run = threading.get_ident(), False

    def note(*_: object) -> None:
        nonlocal has_run
        has_run = True

    def nudge() -> None:
        nonlocal has_run
        while number := os.read(reader, 1)[0]:
            has_run = number not in _SIGNALS
            while not has_run:
                signal.pthread_kill(main, signal.SIGURG)
                time.sleep(_SECONDS_BETWEEN_NUDGES)

    with contextlib.ExitStack() as undo:
        undo.callback(os.close, reader)
        undo.callback(os.close, writer)
        os.set_blocking(writer, False)
        undo.callback(signal.signal, signal.SIGURG, signal.signal(signal.SIGURG, note))
        (thread := threading.Thread(target=nudge, daemon=True)).start()
        undo.callback(thread.join)
        undo.callback(os.write, writer, b"\0")
        # Python writes each signal's number here at once.
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer))
        yield
