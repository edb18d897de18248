"""`awale train`."""

import argparse
import sys

from awale._cli import common
from awale._common.errors import Interrupted
from awale._networks.train import train

ABOUT = "train a network for any rules, from its own games"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_rules(parser)
    parser.add_argument(
        "--out",
        metavar="FILE",
        required=True,
        help="saved after each generation, as safetensors; run it again to resume",
    )
    parser.add_argument(
        "--effort", type=float, default=1.0, help="1 is half a minute on one core (default: 1)"
    )
    parser.add_argument("--start-from", metavar="NETWORK", help="a file or a shipped name")
    common.add_seed(parser)
    common.add_threads(parser)


def run(options: argparse.Namespace) -> None:
    try:
        network = train(
            options.rules,
            effort=options.effort,
            seed=options.seed,
            start_from=options.start_from,
            path=options.out,
            threads=options.threads,
        )
    except Interrupted:
        print("awale: run the same command again to resume", file=sys.stderr)
        raise
    print(network.history.to_string(index=False, float_format="{:.3f}".format))
    print(f"\nSaved {network.name} for {network.rules}, seed {network.seed}, in {options.out}")
