"""An engine's process, as lines in and lines out."""

import collections
import contextlib
import itertools
import os
import queue
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import IO

_LONGEST_LINE = 1 << 16
_MOST_UNREAD_LINES = 1024
# Windows delivers Ctrl-C only between waits.
_LONGEST_WAIT = 0.1


class EngineFault(Exception):
    """What an engine did wrong, in words that follow its name."""


class Process:
    """It is killed when it is closed or dropped, or Python exits.

    So is whatever it started, except on Windows, where those are only sent `quit`.
    """

    def __init__(self, command: Sequence[str]) -> None:
        if sys.platform == "win32" and command[0].lower().endswith((".bat", ".cmd")):
            raise EngineFault("is a batch file, which only a shell can run")
        pipe = subprocess.PIPE
        try:
            # In a session of its own, a launcher script and its children can be killed together.
            self._child = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise EngineFault(f"cannot be started: {error}") from None
        self._commands: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._replies: queue.Queue[str | None] = queue.Queue(_MOST_UNREAD_LINES)
        self._complaints: collections.deque[str] = collections.deque(maxlen=3)
        self.close = weakref.finalize(self, _kill, self._child, self._commands, os.getpid())
        # No pipe is touched on the calling thread, so an engine that is stuck cannot block it.
        _start(_write, self._child.stdin, self._commands)
        _start(_read_replies, self._child.stdout, self._replies, self.close)
        self._complaint_reader = _start(_read_complaints, self._child.stderr, self._complaints)

    def send(self, line: str) -> None:
        self._commands.put(line)

    def read_until(self, word: str, seconds: float) -> list[list[str]]:
        """The words of each line up to the first that starts with `word`, or the last of them."""
        deadline = time.monotonic() + seconds
        lines: collections.deque[list[str]] = collections.deque(maxlen=_MOST_UNREAD_LINES)
        while (left := deadline - time.monotonic()) > 0:
            try:
                line = self._replies.get(timeout=min(left, _LONGEST_WAIT))
            except queue.Empty:
                continue
            if line is None:
                raise EngineFault(self._last_words())
            if words := line.split():
                lines.append(words)
                if words[0] == word:
                    return list(lines)
        raise EngineFault(f"did not answer with {word} within {seconds:g} seconds")

    def _last_words(self) -> str:
        self._complaint_reader.join(0.5)
        self.close()
        said = f", saying {' '.join(self._complaints)[-300:]!r}" if self._complaints else ""
        return f"exited with status {self._child.returncode}{said}"


def _start(target: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread


def _write(pipe: IO[bytes], commands: "queue.SimpleQueue[str | None]") -> None:
    with contextlib.suppress(OSError), pipe:
        for line in iter(commands.get, None):
            unwritten = f"{line}\n".encode(errors="replace")
            while unwritten:
                unwritten = unwritten[pipe.write(unwritten) :]


def _lines(pipe: IO[bytes]) -> Iterator[str]:
    with pipe, open(pipe.fileno(), "rb", closefd=False) as buffered:
        while line := buffered.readline(_LONGEST_LINE):
            yield line.decode(errors="replace").strip()


def _read_replies(
    pipe: IO[bytes], replies: "queue.Queue[str | None]", close: "weakref.finalize[..., Process]"
) -> None:
    for line in itertools.chain(_lines(pipe), [None]):
        while close.alive:
            with contextlib.suppress(queue.Full):
                replies.put(line, timeout=_LONGEST_WAIT)
                break


def _read_complaints(pipe: IO[bytes], complaints: "collections.deque[str]") -> None:
    for line in _lines(pipe):
        complaints.append(line)


def _kill(
    child: "subprocess.Popen[bytes]", commands: "queue.SimpleQueue[str | None]", owner: int
) -> None:
    if os.getpid() != owner:
        return  # a forked copy of the process that started it
    commands.put("quit")
    commands.put(None)
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(0.1)
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()
