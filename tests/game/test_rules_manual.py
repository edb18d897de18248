"""The tables of `docs/rules.md` say what the code does."""

import awale as aw
from awale import _core
from support import ROOT


def table(first_heading):
    page = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8")
    rows = page.partition(f"\n| {first_heading} |")[2].partition("\n\n")[0].splitlines()[2:]
    return [[cell.strip().replace("`", "") for cell in row.split("|")[1:-1]] for row in rows]


def test_options():
    rows = table("option")
    described = [(name, takes, meaning) for name, _, takes, meaning in rows]
    assert described == _core.describe_options()
    defaults = " ".join(f"{name}={default}" for name, default, *_ in rows)
    assert aw.Rules(defaults) == aw.Rules()


def test_presets():
    documented = {name: aw.Rules(f"abapa {changes}") for name, changes, _ in table("preset")}
    assert documented == aw.Rules.presets()


def test_reasons():
    assert [row[:2] for row in table("number")] == [[str(r.value), str(r)] for r in aw.Reason]
