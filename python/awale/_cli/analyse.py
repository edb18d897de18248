"""`awale analyse`."""

import argparse
import json
import math

from awale._agents.base import rules_for
from awale._agents.search import strongest
from awale._agents.uci.go import letters
from awale._cli import agents, common
from awale._common.text import SEATS, letter
from awale._core import Game

ABOUT = "find the best move in a position"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "position",
        nargs="?",
        default="startpos",
        metavar="POSITION",
        help="as in 4-4-4-4-4-4-4-4-4-4-4-4-0-0-S (default: the start)",
    )
    parser.add_argument("--moves", help="played from the position first, as in FfBe")
    common.add_rules(parser)
    player = parser.add_mutually_exclusive_group()
    player.add_argument("--agent", help=f"{agents.HELP} (default: the strongest player)")
    player.add_argument(
        "--seconds", type=float, default=1.0, help="the strongest player's time (default: 1)"
    )
    common.add_seed(parser)
    parser.add_argument("--json", action="store_true", help="print the analysis as JSON")


def run(options: argparse.Namespace) -> None:
    agent = None if options.agent is None else agents.parse(options.agent)
    rules = rules_for(options.rules, agent)
    game = Game(rules, None if options.position == "startpos" else options.position)
    if options.moves:
        game.play(options.moves)
    agent = agent or strongest(rules, options.seconds)
    found = agent.analyse(game, seed=options.seed)
    line, mover = letters(game, found.line), game.position.player
    policy = {letter(mover, move): float(found.policy[move]) for move in game.legal_moves()}
    value = None if math.isnan(found.value) else found.value
    if options.json:
        facts = {"move": line[0], "value": value, "policy": policy, "line": line}
        print(json.dumps(facts | {"depth": found.depth, "nodes": found.nodes}, indent=2))
        return
    print(game.diagram(), end="\n\n")
    print(f"Best move  {line[0]}")
    if value is not None:
        print(f"Value      {value:+.3f} for {SEATS[mover]}")
    if not math.isnan(found.score):
        print(f"Score      {found.score:+.2f} seeds" + (", a certain result" * found.proven))
    print("Policy     " + "  ".join(f"{move} {share:.0%}" for move, share in policy.items()))
    print(f"Line       {' '.join(line)}")
    print(f"Search     depth {found.depth}, {found.nodes:,} nodes, by {agent!r}")
