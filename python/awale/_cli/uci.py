"""`awale uci`."""

import argparse
import sys

from awale._cli import common
from awale._core import Rules
from awale._tables.tablebase import Tablebase


def register(commands: common.Commands) -> None:
    about = "run the strongest player as a UCI engine"
    parser = commands.add_parser(
        "uci", help=about, description="Run the strongest player as a UCI engine, as for Aualé."
    )
    common.add_rules(parser)
    parser.add_argument("--tablebase", metavar="DIR", help="an endgame table to use")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from awale._agents.uci.server import Server

    table = Tablebase.open(options.tablebase) if options.tablebase else None
    Server(Rules(options.rules), table, sys.stdout.buffer).serve(sys.stdin.buffer)
