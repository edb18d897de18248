"""`awale solve`."""

import argparse
import json

from awale._cli import common
from awale._common.errors import Interrupted
from awale._common.text import SEATS
from awale._core import Position, Rules
from awale._tables.probe import Probe, bounds_text
from awale._tables.solve import is_searched, search
from awale._tables.tablebase import Tablebase

ABOUT = "prove the value of a small game or an endgame, or build a table"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = 'example: awale solve --rules "awari pits=4 seeds_per_pit=3"'
    common.add_rules(parser)
    goal = parser.add_mutually_exclusive_group()
    goal.add_argument("--position", help="the position to solve (default: the start)")
    goal.add_argument(
        "--max-seeds", type=int, metavar="N", help="only build the table of up to N seeds"
    )
    parser.add_argument(
        "--path", metavar="FOLDER", help="keep the table here, and reuse what is here already"
    )
    parser.add_argument("--playable", action="store_true", help="also store what Perfect needs")
    parser.add_argument(
        "--estimate", action="store_true", help="print what the whole table would take, and stop"
    )
    common.add_threads(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(options: argparse.Namespace) -> None:
    rules = Rules(options.rules)
    position = Position(options.position, rules)
    seeds = int(position.pits.sum()) if options.max_seeds is None else options.max_seeds
    settings = {"path": options.path, "playable": options.playable, "threads": options.threads}
    if options.estimate:
        estimate = Tablebase.estimate(seeds, rules, **settings)
        facts, text = vars(estimate), str(estimate)
    elif options.max_seeds is None and is_searched(rules) and not options.playable:
        try:
            facts, text = _describe_probe(search(position, options.path, options.threads, None))
        except Interrupted as stop:
            _show(options, rules, *_describe_probe(stop.partial))
            raise
    elif options.max_seeds is None:
        facts, text = _describe_probe(Tablebase.build(seeds, rules, **settings).probe(position))
    else:
        facts, text = _describe_table(Tablebase.build(seeds, rules, **settings))
    _show(options, rules, facts, text)


def _show(options: argparse.Namespace, rules: Rules, facts: dict[str, object], text: str) -> None:
    print(json.dumps({"rules": str(rules), **facts}, indent=2) if options.json else text)


def _describe_probe(probe: Probe) -> tuple[dict[str, object], str]:
    position = probe.position
    facts = {
        "position": str(position),
        "low": probe.low,
        "high": probe.high,
        "exact": probe.exact,
        "moves": probe.moves,
    }
    lines = [
        f"{position} under {position.rules}",
        f"{SEATS[position.player]}'s margin in the seeds on the board: "
        f"{bounds_text(probe.low, probe.high)} ({'exact' if probe.exact else 'proven bounds'})",
        *([f"That is {probe._final_text()}"] if probe._final_text() else []),
        *(f"  {letter}  {text}" for letter, text in probe._move_texts().items()),
    ]
    return facts, "\n".join(lines)


def _describe_table(table: Tablebase) -> tuple[dict[str, object], str]:
    counts = [table.count(seeds) for seeds in range(table.max_seeds + 1)]
    known = [
        sum(count for (low, high), count in table.histogram(seeds).items() if low == high)
        for seeds in range(len(counts))
    ]
    lines = [f"Table for {table.rules}", f"{'seeds':>5}{'boards':>16}{'exact':>16}"]
    lines += [f"{seeds:>5}{count:>16,}{known[seeds]:>16,}" for seeds, count in enumerate(counts)]
    facts = {"max_seeds": table.max_seeds, "boards": counts, "exact_boards": known}
    return facts, "\n".join(lines)
