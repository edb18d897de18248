"""Reading records: the rate, its growth with the file's size, and refusals past the limits."""

import functools
import io
import time

import awale as aw

from benches.measure import Report, Yardstick, best_rate, per_second

_GAMES = 20_000
_GROWTH = 8


def run(report: Report, yardstick: Yardstick) -> None:
    games = aw.selfplay(_GAMES, seed=0)
    plies = int(games.plies.sum())
    ogn = io.BytesIO()
    aw.write_games(ogn, games)
    files = {
        "OGN": ogn.getvalue(),
        "OGN in UTF-16 with CRLF": ogn.getvalue().decode().replace("\n", "\r\n").encode("utf-16"),
        "move lists": "".join(f"{game.notation}\n" for game in games).encode(),
    }
    for name, data in files.items():
        rate = plies * _files_per_second(data)
        report.at_least(
            f"read {name}, plies", per_second(rate), rate / yardstick.plain, 0.1, "plain"
        )

    def write() -> int:
        aw.write_games(io.BytesIO(), games)
        return plies

    report.note("write OGN, plies", per_second(best_rate(write)))

    for name, unit, count in (
        ("games", games[0].to_ogn(), 2_500),
        ("comments on one line", "{a b} (F) ", 45_000),
    ):
        small, large = (
            _files_per_second(f"1. F {unit * n}".encode()) for n in (count, count * _GROWTH)
        )
        what = f"time per byte with {_GROWTH} times the {name}"
        report.at_most(what, f"{1 / large:.3f} s", small / large / _GROWTH, 2, "the smaller file's")

    for name, data in ("long line", b"F " * 50_000_000), ("deep nest", b"F " + b"(" * 1_000_000):
        report.note(
            f"refuse a {name}, {len(data) / 1e6:.0f} MB", f"{_seconds_to_refuse(data):.3f} s"
        )


def _files_per_second(data: bytes) -> float:
    return best_rate(functools.partial(_read_once, data))


def _read_once(data: bytes) -> int:
    aw.read_games(io.BytesIO(data))
    return 1


def _seconds_to_refuse(data: bytes) -> float:
    started = time.perf_counter()
    try:
        _read_once(data)
    except aw.ParseError:
        return time.perf_counter() - started
    raise AssertionError("input past a limit was accepted")
