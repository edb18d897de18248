"""`awale compare`."""

import argparse
import itertools
import json
import warnings
from pathlib import Path
from typing import Any, cast

from awale._cli import agents, common
from awale._common.args import choice
from awale._common.errors import ArgumentError, warn
from awale._common.extras import require
from awale._common.files import writable_path
from awale._study.compare import compare
from awale._study.find import find_rules
from awale._study.study import Study

ABOUT = "measure how rule variants differ"


class _Counts(argparse.Action):
    """Takes the numbers after `--games`. Any words after those are rules."""

    def __call__(self, parser: Any, options: Any, words: Any, flag: str | None = None) -> None:
        numbers = list(itertools.takewhile(lambda word: not word[:1].isalpha(), words)) or words
        try:
            options.games = [int(number) for number in numbers]
        except ValueError:
            parser.error(f"argument --games: expected whole numbers, not {' '.join(numbers)!r}")
        options.variants = [*(options.variants or []), *words[len(numbers) :]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
        help=f"{agents.HELP}; repeat it for several (default: random, or expert with --target)",
    )
    parser.add_argument(
        "--games",
        action=_Counts,
        nargs="+",
        metavar="N",
        help="games under each variant: one count, or one for each agent "
        "(default: 10000, or 2000 with --target)",
    )
    parser.add_argument(
        "--replicates",
        type=int,
        metavar="N",
        help="trainings of each variant's expert (default: 12)",
    )
    parser.add_argument(
        "--target",
        action="append",
        metavar="METRIC=VALUE",
        help="screen the rules for this value, max or min, and study the best three",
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
    parser.add_argument("--report", type=Path, metavar="FILE", help="write it up, as HTML")


def run(options: argparse.Namespace) -> None:
    if not options.variants:
        raise ArgumentError("name the rules to compare, as in: awale compare abapa awale_ci")
    texts = options.agents or ["expert" if options.target else "random"]
    players = {text: agents.parse(text) for text in texts}
    if len(players) < len(texts):
        raise ArgumentError(f"the agent {max(texts, key=texts.count)!r} is given twice")
    _check_outputs(options)
    try:
        # The study's warnings are printed with it, without Python's file and line.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            warnings.filterwarnings("default", "the network")
            study = _study(options, players)
    except BaseException as stop:
        if isinstance(partial := getattr(stop, "partial", None), Study):
            _deliver(partial, options)
        elif partial is not None:
            print(partial.to_string(index=False))
        raise
    with options.stop.saving():
        _deliver(study, options)


def _study(options: argparse.Namespace, players: dict[str, Any]) -> Study:
    given = {name: getattr(options, name) for name in ("seed", "path", "threads")}
    if counts := options.games:
        given["games"] = counts[0] if len(counts) == 1 else counts
    own = {n: getattr(options, n) for n in ("replicates", "baseline", "opening_plies", "start")}
    metrics = [name.strip() for name in options.metrics.split(",")]
    if not options.target:
        return compare(options.variants, players, metrics=metrics, **given, **own)
    if any(own.values()) or metrics != ["default"] or len(counts or ()) > 1:
        raise ArgumentError(
            "--target takes one count of --games, and no --replicates, --metrics, --baseline, "
            "--opening-plies or --start"
        )
    pairs = (text.partition("=") for text in options.target)
    targets: Any = {name.strip(): agents.parse_value(goal.strip()) for name, _, goal in pairs}
    return find_rules(options.variants, targets, cast(Any, players), **given)


def _check_outputs(options: argparse.Namespace) -> None:
    """Refuses now what would fail after the games were played."""
    options.out = options.out and writable_path("--out", options.out)
    if options.plot:
        options.plot = writable_path("--plot", options.plot)
        choice("kind of picture", options.plot.suffix.lower(), (".png", ".svg", ".pdf"))
    options.report = options.report and writable_path("--report", options.report)
    if options.plot or options.report:
        require("matplotlib", "notebook").use("agg")


def _deliver(study: Study, options: argparse.Namespace) -> None:
    try:
        if options.out:
            study.save(options.out)
        if options.plot:
            study.plot().savefig(options.plot, dpi=150)
        if options.report:
            study.report(options.report)
    finally:
        warn(*study.warnings)
        if options.csv:
            print(study.to_csv(), end="")
        else:
            print(json.dumps(study.to_dict(), indent=2) if options.json else study)
