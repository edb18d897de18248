"""The API page lists the public names, and no others."""

import re

import awale as aw
import public_api
from support import ROOT

PAGE = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
ROWS = dict(re.findall(r"^\| `((?:aw|awale)\.[\w.]+)(.*)$", PAGE, re.MULTILINE))
ROWS = {re.sub(r"^aw\.", "awale.", name): rest for name, rest in ROWS.items()}
PINNED = re.findall(r"^[\w.]+", public_api.PINNED.read_text(encoding="utf-8"), re.MULTILINE)


def test_every_public_name_has_a_row():
    in_submodules = {name for name in PINNED if re.fullmatch(r"awale\.(envs|torch)\.\w+", name)}
    assert set(ROWS) == {f"awale.{name}" for name in aw.__all__} | in_submodules


def test_every_member_is_in_its_row():
    missing = []
    for owner, _, member in (name.rpartition(".") for name in PINNED):
        if owner not in ROWS or member.startswith("_"):
            continue
        described_elsewhere = (
            owner == "awale.Reason"
            or (owner == "awale.Rules" and member in aw.Rules().to_dict())
            or (
                owner.startswith("awale.envs") and member in ("metadata", "render", "reset", "step")
            )
            or (owner != "awale.Agent" and f"awale.Agent.{member}" in PINNED)
        )
        if not described_elsewhere and not re.search(rf"[`( ]{member}[`(=,)]", ROWS[owner]):
            missing.append(f"{owner}.{member}")
    assert missing == []
