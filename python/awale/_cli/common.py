"""Arguments that several subcommands take."""

import argparse


def add_rules(parser: argparse.ArgumentParser) -> None:
    about = 'a preset and changes to it, as in "awale_es chain=any"'
    parser.add_argument("--rules", help=f"{about} (default: an agent's own, else abapa)")


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, help="makes the run repeatable (default: a fresh one)")


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="(default: every core)")


def add_start(parser: argparse.ArgumentParser) -> None:
    about = "where the games start; repeat it for several, which they go through in turn"
    parser.add_argument("--start", action="append", metavar="POSITION", help=about)


def add_opening_plies(parser: argparse.ArgumentParser, default: int) -> None:
    parser.add_argument(
        "--opening-plies",
        type=int,
        default=default,
        metavar="N",
        help="random plies at the start of each game (default: %(default)s)",
    )
