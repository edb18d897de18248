"""`awale compare`."""

import argparse
import itertools
import json
import warnings
from pathlib import Path
from typing import Any

from awale._cli import agents, common
from awale._common.args import choice
from awale._common.errors import ArgumentError, warn
from awale._common.extras import require
from awale._common.files import writable_path
from awale._study.compare import compare
from awale._study.study import Study


class _Counts(argparse.Action):
    """Takes the numbers after `--games`. Any words after those are rules."""

    def __call__(self, parser: Any, options: Any, words: Any, flag: str | None = None) -> None:
        numbers = list(itertools.takewhile(lambda word: not word[:1].isalpha(), words)) or words
        try:
            options.games = [int(number) for number in numbers]
        except ValueError:
            parser.error(f"argument --games: expected whole numbers, not {' '.join(numbers)!r}")
        options.variants = [*(options.variants or []), *words[len(numbers) :]]


def register(commands: common.Commands) -> None:
    about = "measure how rule variants differ"
    parser = commands.add_parser("compare", help=about, description=f"{about.capitalize()}.")
    parser.add_argument(
        "variants",
        nargs="*",
        action="extend",
        metavar="RULES",
        help='a preset and changes to it, as in awale_ci or "abapa grand_slam=capture"',
    )
    parser.add_argument(
        "--agent",
        action="append",
        dest="agents",
        metavar="AGENT",
        help=f"{agents.HELP}; repeat it for several (default: random)",
    )
    parser.add_argument(
        "--games",
        action=_Counts,
        nargs="+",
        default=[10_000],
        metavar="N",
        help="games under each variant: one count, or one for each agent (default: 10000)",
    )
    parser.add_argument(
        "--metrics",
        default="default",
        metavar="NAMES",
        help="default, all, research, or names apart by commas",
    )
    parser.add_argument(
        "--baseline",
        metavar="RULES",
        help="what the others are tested against (default: the first)",
    )
    common.add_start(parser)
    common.add_opening_plies(parser, default=0)
    common.add_seed(parser)
    common.add_threads(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--csv", action="store_true", help="print CSV instead of tables")
    form.add_argument("--json", action="store_true", help="print JSON instead of tables")
    parser.add_argument("--out", type=Path, metavar="FILE", help="save the study, for Study.load")
    parser.add_argument(
        "--path", metavar="DIR", help="keep checkpoints; run it again to resume or extend"
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw it, as .png, .svg or .pdf")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    if not options.variants:
        raise ArgumentError("name the rules to compare, as in: awale compare abapa awale_ci")
    texts = options.agents or ["random"]
    players = {text: agents.parse(text) for text in texts}
    if len(players) < len(texts):
        raise ArgumentError(f"the agent {max(texts, key=texts.count)!r} is given twice")
    _check_outputs(options)
    try:
        # The study's warnings are printed with it, without Python's file and line.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            warnings.filterwarnings("default", "the network")
            study = compare(
                options.variants,
                players,
                options.games[0] if len(options.games) == 1 else options.games,
                metrics=[name.strip() for name in options.metrics.split(",")],
                baseline=options.baseline,
                seed=options.seed,
                opening_plies=options.opening_plies,
                start=options.start,
                path=options.path,
                threads=options.threads,
            )
    except BaseException as stop:
        if partial := getattr(stop, "partial", None):
            _deliver(partial, options)
        raise
    with options.stop.saving():
        _deliver(study, options)


def _check_outputs(options: argparse.Namespace) -> None:
    """Refuses now what would fail after the games were played."""
    options.out = options.out and writable_path("--out", options.out)
    if options.plot:
        options.plot = writable_path("--plot", options.plot)
        choice("kind of picture", options.plot.suffix.lower(), (".png", ".svg", ".pdf"))
        require("matplotlib", "notebook").use("agg")


def _deliver(study: Study, options: argparse.Namespace) -> None:
    try:
        if options.out:
            study.save(options.out)
        if options.plot:
            study.plot().savefig(options.plot, dpi=150)
    finally:
        warn(*study.warnings)
        if options.csv:
            print(study.to_csv(), end="")
        else:
            print(json.dumps(study.to_dict(), indent=2) if options.json else study)
