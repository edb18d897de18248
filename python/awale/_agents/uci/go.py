"""One `go` command: its limits, and the search that answers it."""

import copy
import math
import threading
import time
from collections.abc import Callable

from awale import _core
from awale._agents.base import Agent
from awale._agents.search import DEEPEST, AlphaBeta
from awale._common.args import choice
from awale._common.errors import ParseError
from awale._core import Game

# The depth, the lead in seeds, whether it is decisive, the nodes and the line.
Report = tuple[int, float, bool, int, list[int]]

_NUMBERS = ("depth", "nodes", "movetime", "wtime", "btime", "winc", "binc", "movestogo")
_FLAGS = ("infinite", "ponder")
_MOVES_TO_PLAN_FOR = 30
_MILLISECONDS_IN_RESERVE = 20
_LONGEST_MILLISECONDS = 10**9


def parse_limits(words: list[str]) -> dict[str, int]:
    limits, rest = {}, iter(words)
    for word in rest:
        if choice("limit", word, _NUMBERS + _FLAGS) in _FLAGS:
            limits[word] = 1
            continue
        number = next(rest, "")
        if not (number.removeprefix("-").isdecimal() and len(number) < 19):
            raise ParseError(f"{word} needs a whole number, not {number[:20]!r}")
        limits[word] = int(number)
    return limits


def _seconds(limits: dict[str, int], player: int) -> float | None:
    clock, increment = (("wtime", "winc"), ("btime", "binc"))[player]
    allowed: list[float] = [limits["movetime"]] if "movetime" in limits else []
    if clock in limits:
        moves = max(1, limits.get("movestogo", _MOVES_TO_PLAN_FOR))
        share = limits[clock] / moves + limits.get(increment, 0)
        allowed.append(min(share, 0.9 * limits[clock] - _MILLISECONDS_IN_RESERVE))
    return min(max(1, min(allowed)), _LONGEST_MILLISECONDS) / 1000 if allowed else None


def _least(*limits: float | None) -> float | None:
    return min((limit for limit in limits if limit is not None), default=None)


def letters(game: Game, moves: list[int]) -> str:
    """`moves`, played on from `game`, as letters."""
    return copy.copy(game).play(moves).notation[len(game.moves) :]


class Go:
    """`run` searches, on its own thread. The other methods are for the thread that reads."""

    def __init__(self, game: Game, limits: dict[str, int], player: Agent) -> None:
        self._game, self._seconds = game, _seconds(limits, game.position.player)
        unlimited = self._seconds is None and not {"depth", "nodes"} & limits.keys()
        has_own_budget = not isinstance(player, AlphaBeta) or (
            player.depth,
            player.nodes,
            player.seconds,
        ) != (DEEPEST, None, None)
        self._infinite = "infinite" in limits or (unlimited and not has_own_budget)
        self._stop, self._may_answer = _core.StopFlag(), threading.Event()
        if not self._infinite and "ponder" not in limits:
            self._may_answer.set()
        self._player = player
        if isinstance(player, AlphaBeta):
            self._player = player.replace(
                depth=_least(player.depth, DEEPEST, max(1, limits.get("depth", DEEPEST))),
                nodes=_least(player.nodes, max(1, limits["nodes"]) if "nodes" in limits else None),
                seconds=_least(player.seconds, self._seconds if self.ends_by_itself else None),
            )

    @property
    def ends_by_itself(self) -> bool:
        return self._may_answer.is_set()

    def stop(self) -> None:
        self._stop.set()
        self._may_answer.set()

    def ponder_hit(self) -> None:
        if self._infinite or self.ends_by_itself:
            return
        self._may_answer.set()
        if self._seconds is not None:
            timer = threading.Timer(self._seconds, self.stop)
            timer.daemon = True
            timer.start()

    def run(
        self,
        engine_search: _core.EngineSearch,
        say: Callable[[str], None],
        complain: Callable[[object], None],
    ) -> None:
        started, line, verdict = time.monotonic(), "", ""

        def report(finding: Report) -> None:
            nonlocal line, verdict
            depth, lead, decisive, nodes, moves = finding
            # Aualé shows the score as seeds, so it holds nothing else.
            score, verdict = round(100 * lead), ("win" if lead > 0 else "loss") if decisive else ""
            line, spent = letters(self._game, moves), round(1000 * (time.monotonic() - started))
            say(f"info depth {depth} score cp {score} nodes {nodes} time {spent} pv {line}")

        try:
            player = self._player
            if self._game.outcome is not None:
                pass
            elif isinstance(player, AlphaBeta) and not (player.epsilon or player.temperature):
                engine_search.search(player, self._game, self._stop, report)
            else:
                found = player.analyse(self._game)
                lead = 0.0 if math.isnan(found.score) else found.score
                report((found.depth, lead, found.proven and lead != 0, found.nodes, found.line))
        except Exception as error:  # a user's function may raise anything
            complain(error)
        finally:
            if verdict:
                say(f"info string a {verdict} is certain")
            self._may_answer.wait()
            has_reply = len(line) > 1 and line[0].isupper() != line[1].isupper()
            say(f"bestmove {line[:1] or '0000'}" + (f" ponder {line[1]}" if has_reply else ""))
