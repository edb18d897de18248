"""Positions with right and wrong moves, as a table."""

from __future__ import annotations

import contextlib
import itertools
import math
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from awale._agents.base import Agent, checked_agent, labels_for, rules_for
from awale._agents.expert import expert, prepared
from awale._agents.label import label
from awale._agents.search import AlphaBeta
from awale._common.args import integer, mixed_seed, seed_or_entropy
from awale._common.errors import ArgumentError, AwaleError
from awale._common.long_call import LongCall
from awale._core import Rules, check_memory
from awale._games.columns import start_text
from awale._games.selfplay import selfplay
from awale._runs.run import Run
from awale._tables.tablebase import Tablebase

if TYPE_CHECKING:
    import pandas as pd

PHASES = ("opening", "middlegame", "endgame")

_JUDGE_DEPTH, _MOST_BOARDS_IN_TABLE, _DEEPEST_MATERIAL = 14, 10_000_000, 8
_LABELS = ("move_scores", "move_results", "proven")
# In seeds: the most that a right move loses, and the least that a wrong one does.
_SMALL_LOSS, _LARGE_LOSS = 0.5, 2.0
_PLAYER, _GAMES_AT_ONCE = AlphaBeta(4, epsilon=0.05), 256
# A phase is given up after so many lots of games without a new puzzle.
_PATIENCE = 3


def puzzles(
    rules: Rules | str | None,
    n: SupportsIndex,
    *,
    agent: Agent | None = None,
    seed: SupportsIndex | None = None,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Distinct positions in which some legal move gives away the result, or two seeds or more.

    | column | |
    |---|---|
    | `rules`, `position` | as text |
    | `best` | the moves that keep the result and lose at most half a seed, the first choice first |
    | `move_scores`, `move_results`, `proven` | the judge's labels |
    | `seeds` | on the board |
    | `difficulty` | the least depth from which a material search stays right, up to 8; else 9 |

    After Ctrl-C, the exception's `partial` holds those found so far.

    Args:
        agent: The judge. `None` is an expert of depth 14, with an endgame table if one serves.
        seed: `None` draws one, which the table records in `attrs`.
    """
    rules = rules_for(rules, None if agent is None else checked_agent("agent", agent))
    count, seed, run = integer("n", n, low=1), seed_or_entropy(seed), Run(threads, progress)
    check_memory(f"{count:,} puzzles", 2000 * count, "ask for fewer")
    judge = agent or expert(rules, _JUDGE_DEPTH).replace(tablebase=_table(rules, run.threads))
    labels_for(_LABELS, judge)
    with run:
        (judge,) = prepared(run, [(judge._steady(), rules)])
    found: list[list[dict[str, Any]]] = [[] for _ in PHASES]
    seen, failures = set[bytes](), [0] * len(PHASES)

    def table(_: object = None) -> pd.DataFrame:
        import pandas as pd

        # The phases take turns, so that any first rows are a fair suite.
        frame = pd.DataFrame([row for rows in itertools.zip_longest(*found) for row in rows if row])
        frame.attrs.update(seed=seed, judge=judge._settings())
        return frame

    with LongCall(threads, progress, total=count, unit="puzzles", partial=table) as bar:
        for lot in itertools.count():
            if not (missing := count - sum(map(len, found))):
                break
            if not (open_phases := [p for p, failed in enumerate(failures) if failed < _PATIENCE]):
                raise ArgumentError(
                    f'the rules "{rules}" gave only {count - missing:,} different puzzles: ask for '
                    "no more than that"
                )
            phase, lot_seed = min(open_phases, key=lambda p: len(found[p])), mixed_seed(seed, lot)
            wanted = -(-missing // len(open_phases))
            rows = _candidates(rules, phase, seen, lot_seed, run.threads)
            new = _judged(rows[: 2 * wanted + 16], judge, rules, lot_seed, run.threads)[:wanted]
            failures[phase] = 0 if new else failures[phase] + 1
            found[phase] += new
            bar.advance(len(new))
    return table()


def phase_of(seeds: NDArray[Any], rules: Rules) -> NDArray[np.int64]:
    """By the thirds of the seeds that have left the board."""
    return np.clip(2 - (3 * seeds.astype(np.int64) - 1) // rules.total_seeds, 0, 2)


def _table(rules: Rules, threads: int | None) -> Tablebase | None:
    def boards(seeds: int) -> int:
        return math.comb(seeds + 2 * rules.pits, seeds)

    seeds = max(n for n in range(rules.total_seeds + 1) if boards(n) <= _MOST_BOARDS_IN_TABLE)
    with contextlib.suppress(AwaleError):
        return Tablebase.build(seeds, rules, threads=threads, progress=False)
    return None


def _candidates(rules: Rules, phase: int, seen: set[bytes], seed: int, threads: int | None) -> Any:
    """Observations, each followed by its mover: at most one from a game, and none twice."""
    quietly: dict[str, Any] = {"threads": threads, "progress": False}
    games = selfplay(_GAMES_AT_ONCE, _PLAYER, rules=rules, seed=seed, opening_plies=4, **quietly)
    rows = games.positions(["obs", "mask", "player", "game", "ply"], **quietly)
    obs, fresh = rows["obs"], {}
    is_open = (rows["mask"].sum(axis=1) > 1) & (obs[:, -2:].max(axis=1) <= rules.total_seeds // 2)
    fit = np.flatnonzero(is_open & (phase_of(obs[:, :-2].sum(axis=1), rules) == phase))
    for index in sorted(fit.tolist(), key=lambda index: mixed_seed(seed, index)):
        if rows["game"][index] not in fresh and (key := obs[index].tobytes()) not in seen:
            fresh[rows["game"][index]] = index
            seen.add(key)
    chosen = list(fresh.values())
    return np.column_stack([obs[chosen], rows["player"][chosen]])


def _judged(
    rows: NDArray[np.int8], judge: Agent, rules: Rules, seed: int, threads: int | None
) -> list[dict[str, Any]]:
    quietly: dict[str, Any] = {"seed": seed, "threads": threads, "progress": False}
    found = label(rows[:, :-1], judge, rules, labels=_LABELS, **quietly)
    scores, results = found["move_scores"], found["move_results"]
    legal, certain = ~np.isnan(scores), np.nan_to_num(np.trunc(results), nan=-2)
    keeps = certain == certain.max(axis=1, keepdims=True)
    kept_scores = np.where(keeps & legal, scores, -np.inf)
    loss = kept_scores.max(axis=1, keepdims=True) - scores
    signs = np.nan_to_num(np.sign(results), nan=-2)
    gives_away = legal & ~keeps & (signs < np.where(keeps, signs, -2).max(axis=1, keepdims=True))
    # A move that looks as good as a proven one may be as good, and must not count as wrong.
    is_unclear = (legal & ~keeps & ~gives_away & (loss <= _SMALL_LOSS)).any(axis=1)
    if isinstance(judge, AlphaBeta) and (judge.depth or 0) > 2:
        # A choice that has only just appeared often goes again in a deeper search.
        shallower = judge.replace(depth=(judge.depth or 0) - 2)
        before = label(rows[:, :-1], shallower, rules, labels="move_scores", **quietly)
        first = kept_scores.argmax(axis=1)
        lost = np.nanmax(each := before["move_scores"], axis=1) - each[range(len(rows)), first]
        is_unclear |= (lost > _SMALL_LOSS) & ~found["proven"]
    chosen = np.flatnonzero((gives_away | (loss >= _LARGE_LOSS)).any(axis=1) & ~is_unclear)
    best, difficulty = (keeps & (loss <= _SMALL_LOSS))[chosen], np.ones(len(chosen), int)
    for depth in range(1, _DEEPEST_MATERIAL + 1):
        policy = label(rows[chosen, :-1], AlphaBeta(depth), rules, **quietly)["policy"]
        difficulty[((policy > 0) & ~best).any(axis=1)] = depth + 1
    return [
        {
            "rules": str(rules),
            "position": _text(rows[at]),
            "best": np.array(sorted(np.flatnonzero(right), key=lambda pit: loss[at, pit])),
            **{name: found[name][at] for name in _LABELS},
            "seeds": int(rows[at, :-3].sum()),
            "difficulty": depth,
        }
        for at, right, depth in zip(chosen, best, difficulty.tolist(), strict=True)
    ]


def _text(row: NDArray[np.int8]) -> str:
    """From an observation and its mover."""
    pits, captured, mover = row[:-3], row[-3:-1], int(row[-1])
    seen_by_south = np.roll(pits, mover * len(pits) // 2), np.roll(captured, mover), row[-1:]
    return start_text(np.concatenate(seen_by_south))
