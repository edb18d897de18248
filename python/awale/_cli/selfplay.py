"""`awale selfplay`."""

import argparse
import json

from awale._cli import common
from awale._errors import Interrupted
from awale._games import Games
from awale._selfplay import selfplay


def register(commands: common.Commands) -> None:
    about = "play many games and print a summary"
    parser = commands.add_parser("selfplay", help=about, description=f"{about.capitalize()}.")
    parser.add_argument("games", type=int, metavar="N", help="how many games to play")
    common.add_rules(parser)
    parser.add_argument("--agent", default="random", help=f"{common.AGENT_HELP} (default: random)")
    parser.add_argument("--opponent", metavar="AGENT", help="plays North (default: --agent)")
    parser.add_argument("--start", metavar="POSITION", help="where every game starts")
    common.add_opening_plies(parser, default=0)
    common.add_seed(parser)
    common.add_threads(parser)
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    try:
        games = selfplay(
            options.games,
            common.parse_agent(options.agent),
            opponent=common.parse_agent(options.opponent) if options.opponent else None,
            rules=options.rules,
            seed=options.seed,
            start=options.start,
            opening_plies=options.opening_plies,
            threads=options.threads,
        )
    except Interrupted as stop:
        if stop.partial:
            _print_summary(stop.partial, options.json)
        raise
    _print_summary(games, options.json)


def _print_summary(games: Games, as_json: bool) -> None:
    summary = games.summary()
    print(json.dumps(summary, indent=2) if as_json else summary)
