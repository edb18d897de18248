"""The manual's tables of options, presets and recipes say what the code does."""

import re

import awale as aw
from awale import _core
from support import ROOT


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def table(first_heading):
    """The rows under this heading, on all three pages."""
    pages = map(page, ["rules", "family", "house-rules"])
    tables = (text.partition(f"\n| {first_heading} |")[2].partition("\n\n")[0] for text in pages)
    rows = (row for text in tables for row in text.splitlines()[2:])
    return [[cell.strip().replace("`", "") for cell in row.split("|")[1:-1]] for row in rows]


def values(text):
    filler = "a whole number numbers from to or one of set count for each pit condition true false"
    return set(re.findall(r"-?\w+", text)) - set(filler.split())


def test_options():
    rows = table("option")
    for row, (name, takes, meaning) in zip(rows, _core.describe_options(), strict=True):
        assert (row[0], row[3]) == (name, meaning)
        assert values(takes) - {row[1]} <= values(row[2]) <= values(takes), name
    defaults = " ".join(f"{name}={default}" for name, default, *_ in rows)
    assert aw.Rules(defaults) == aw.Rules()


def test_presets():
    documented = {name: aw.Rules(f"abapa {changes}") for name, changes, _ in table("preset")}
    assert documented == aw.Rules.presets()


def test_reasons():
    documented = re.findall(r"`(\w+)` \((\d+)\)", page("rules"))
    assert dict(documented) == {str(reason): str(reason.value) for reason in aw.Reason}


def test_each_recipe_plays_a_game_of_its_own():
    recipes = ["abapa", *(text for _, text in table("the rule"))]
    margins = {aw.selfplay(200, rules=text, seed=0).margin.tobytes() for text in recipes}
    assert len(margins) == len(recipes) > 10
