"""`awale selfplay`."""

import argparse
import json
import sys
from typing import Any

from awale._cli import agents, common
from awale._common.errors import ArgumentError, Interrupted
from awale._dataset.dataset import Dataset
from awale._dataset.generate import generate
from awale._games.games import Games
from awale._games.selfplay import selfplay

ABOUT = "play many games, and print a summary or store them"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("games", type=int, metavar="N", help="how many games to play")
    common.add_rules(parser)
    parser.add_argument("--agent", default="random", help=f"{agents.HELP} (default: random)")
    parser.add_argument("--opponent", metavar="AGENT", help="plays North (default: --agent)")
    parser.add_argument("--start", metavar="POSITION", help="where every game starts")
    common.add_opening_plies(parser, default=0)
    parser.add_argument(
        "--labels",
        default="policy,value",
        metavar="NAMES",
        help="what to store of each search, apart by commas (default: %(default)s)",
    )
    common.add_seed(parser)
    common.add_threads(parser)
    parser.add_argument(
        "--first-id", type=int, default=0, metavar="N", help="the first game's id (default: 0)"
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        help="store the games as a dataset; run it again to resume, repair or extend one",
    )
    parser.add_argument(
        "--shard-games", type=int, metavar="N", help="games to a file (default: a few megabytes)"
    )
    parser.add_argument(
        "--json", action="store_true", help="print the summary, or the manifest, as JSON"
    )


def run(options: argparse.Namespace) -> None:
    if options.out is None and options.shard_games is not None:
        raise ArgumentError("--shard-games needs --out")
    agent = agents.parse(options.agent)
    settings: dict[str, Any] = {
        "opponent": None if options.opponent is None else agents.parse(options.opponent),
        "rules": options.rules,
        "seed": options.seed,
        "first_id": options.first_id,
        "start": options.start,
        "opening_plies": options.opening_plies,
        "labels": [name.strip() for name in options.labels.split(",")],
        "threads": options.threads,
    }
    played: Games | Dataset
    try:
        if options.out is None:
            played = selfplay(options.games, agent, **settings)
        else:
            played = generate(
                options.out, options.games, agent, shard_games=options.shard_games, **settings
            )
    except Interrupted as stop:
        if stop.partial:
            _print(stop.partial, options.json)
        if options.out is not None:
            print("awale: run the same command again to resume", file=sys.stderr)
        raise
    _print(played, options.json)


def _print(played: Games | Dataset, as_json: bool) -> None:
    if isinstance(played, Games):
        summary = played.summary()
        print(json.dumps(summary, indent=2) if as_json else summary)
    elif as_json:
        print(json.dumps(played.manifests[0], indent=2))
    else:
        print("\n".join(f"{label:<8}{value}" for label, value in played._facts()))
