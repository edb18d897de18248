"""The `awale` command. Each module here adds one subcommand."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence

from awale._cli import analyse, compare, duel, play, rules, selfplay, solve, train, uci
from awale._cli.signals import Stop
from awale._common.errors import AwaleError
from awale._core import __version__


def main(arguments: Sequence[str] | None = None) -> int:
    if sys.platform == "win32":
        # A pipe or a file would get the system's code page, which lacks most letters.
        for stream in sys.stdin, sys.stdout, sys.stderr:
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)
    parser = argparse.ArgumentParser(
        prog="awale", description="The research toolkit for Awalé (Oware)."
    )
    parser.add_argument("--version", action="version", version=f"awale {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in selfplay, train, compare, duel, solve, analyse, play, uci, rules:
        name, about = command.__name__.rpartition(".")[2], command.ABOUT
        own = commands.add_parser(name, help=about, description=f"{about[0].upper()}{about[1:]}.")
        own.set_defaults(run=command.run)
        command.add_arguments(own)
    options = parser.parse_args(arguments)
    options.stop = Stop()
    with options.stop.listening():
        return _run(options)


def _run(options: argparse.Namespace) -> int:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            try:
                options.run(options)
            finally:
                sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (AwaleError, ImportError, MemoryError, OSError) as error:
        print(f"awale: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("awale: interrupted", file=sys.stderr)
        return 128 + int(options.stop.signal)
    return 0


def _show_warning(message: object, *_: object, **__: object) -> None:
    print(f"awale: warning: {message}", file=sys.stderr)
