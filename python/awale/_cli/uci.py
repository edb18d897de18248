"""`awale uci`."""

import argparse
import contextlib
import sys

from awale._agents.base import rules_for
from awale._agents.search import AlphaBeta
from awale._cli import agents, common
from awale._tables.tablebase import Tablebase

ABOUT = "run the strongest player as a UCI engine, as for Aualé"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_rules(parser)
    parser.add_argument("--agent", help=f"{agents.HELP} (default: the strongest player)")
    parser.add_argument("--tablebase", metavar="DIR", help="an endgame table to use")


def run(options: argparse.Namespace) -> None:
    from awale._agents.uci.server import Server

    table = Tablebase.open(options.tablebase) if options.tablebase else None
    output = sys.stdout.buffer
    # What a user's own code prints must not reach the program that reads the moves.
    with contextlib.redirect_stdout(sys.stderr):
        agent = None if options.agent is None else agents.parse(options.agent)
        rules = rules_for(
            options.rules, agent or (AlphaBeta(1, tablebase=table) if table else None)
        )
        Server(rules, table, output, agent).serve(sys.stdin.buffer)
