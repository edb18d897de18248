"""`awale duel`."""

import argparse
import json

from awale._arena.duel import Duel, duel
from awale._cli import agents, common
from awale._common.errors import Interrupted

ABOUT = "measure how much stronger one agent is than another"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Each random opening is played from both seats."
    parser.add_argument("a", metavar="A", help=agents.HELP)
    parser.add_argument("b", metavar="B", help="its opponent")
    count = parser.add_mutually_exclusive_group()
    count.add_argument(
        "count",
        type=int,
        nargs="?",
        metavar="N",
        help="how many games, an even number; with --sprt, the most (default: 1000)",
    )
    count.add_argument("--games", type=int, default=1000, metavar="N", help="the same as N")
    common.add_rules(parser)
    common.add_start(parser)
    common.add_opening_plies(parser, default=4)
    parser.add_argument(
        "--sprt",
        type=float,
        nargs=2,
        metavar=("ELO0", "ELO1"),
        help="stop as soon as the games tell these two differences apart",
    )
    common.add_seed(parser)
    common.add_threads(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(options: argparse.Namespace) -> None:
    try:
        result = duel(
            agents.parse(options.a),
            agents.parse(options.b),
            options.games if options.count is None else options.count,
            rules=options.rules,
            seed=options.seed,
            opening_plies=options.opening_plies,
            start=options.start,
            sprt=options.sprt,
            threads=options.threads,
        )
    except Interrupted as stop:
        if stop.partial:
            _print(stop.partial, options.json)
        raise
    _print(result, options.json)


def _print(result: Duel, as_json: bool) -> None:
    print(json.dumps(result.to_dict(), indent=2) if as_json else result)
