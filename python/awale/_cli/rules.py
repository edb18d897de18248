"""`awale rules`."""

import argparse
import textwrap

from awale import _core
from awale._cli import common
from awale._common.text import option_text
from awale._core import Rules


def register(commands: common.Commands) -> None:
    about = "list the presets and options"
    parser = commands.add_parser("rules", help=about, description=f"{about.capitalize()}.")
    parser.add_argument(
        "rules", nargs="*", metavar="RULES", help="show every option of these rules"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    if options.rules:
        rules = Rules(" ".join(options.rules))
        print(rules)
        for name, value in rules.to_dict().items():
            print(f"  {name}={option_text(value)}")
        return
    abapa = Rules()
    print("Presets, with their differences from the defaults")
    for name, about in _core.describe_presets():
        changes = [f"{option}={option_text(pair[1])}" for option, pair in abapa.diff(name).items()]
        _print_entry(name, about, " ".join(changes))
    print("\nOptions, with their defaults")
    for name, accepts, meaning in _core.describe_options():
        _print_entry(f"{name}={option_text(getattr(abapa, name))}", meaning, f"Takes {accepts}.")
    print('\nRules are a preset, then changes: --rules "awale_es chain=any capture_on=2+3+4"')


def _print_entry(heading: str, *paragraphs: str) -> None:
    print(f"  {heading}")
    for paragraph in filter(None, paragraphs):
        print(textwrap.indent(textwrap.fill(paragraph, 74), " " * 6))
