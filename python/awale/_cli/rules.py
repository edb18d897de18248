"""`awale rules`."""

import argparse
import re
import textwrap

from awale import _core
from awale._core import Rules

ABOUT = "list the presets and options"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "rules", nargs="*", metavar="RULES", help="describe these rules, and show every option"
    )


def run(options: argparse.Namespace) -> None:
    if options.rules:
        # The shell has taken the quotes off an argument such as capture_if="pit != 0".
        words = (re.sub(r"""^(\w+_if|prefer)=([^"']+)$""", r'\1="\2"', w) for w in options.rules)
        rules = Rules(" ".join(words))
        for line in rules.describe().splitlines():
            print(textwrap.fill(line, 80, subsequent_indent="  "))
        print("\nOptions")
        for name in rules.to_dict():
            print(f"  {name}={rules._option_text(name)}")
        return
    abapa = Rules()
    print("Presets, with their differences from the defaults")
    for name, about in _core.describe_presets():
        changes = [f"{option}={Rules(name)._option_text(option)}" for option in abapa.diff(name)]
        _print_entry(name, about, " ".join(changes))
    print("\nOptions, with their defaults")
    for name, accepts, meaning in _core.describe_options():
        _print_entry(f"{name}={abapa._option_text(name)}", meaning, f"Takes {accepts}.")
    print('\nRules are a preset, then changes: --rules "awale_es chain=any capture_on=2+3+4"')
    print("A condition goes in quotes: --rules 'awale_ci capture_if=\"pit != 0\" komi=1'")


def _print_entry(heading: str, *paragraphs: str) -> None:
    print(f"  {heading}")
    for paragraph in filter(None, paragraphs):
        print(textwrap.indent(textwrap.fill(paragraph, 74), " " * 6))
