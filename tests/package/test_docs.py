"""The code in the README and the manual runs: a page at a time, in an empty folder."""

import os
import re
import subprocess
import sys

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SLOW, TESTS = pytest.mark.slow, str(ROOT / "tests")
# These take minutes. The quick tests give them tens of games for thousands, and shallow experts.
LONG = {"README.md", "guide-dataset.md", "guide-study.md", "judging.md"}


def program(page):
    """The page with all but its Python blanked, so that a traceback gives the page's lines."""
    text, code = page.read_text(encoding="utf-8"), ""
    for block in BLOCK.finditer(text):
        code += "\n" * (text.count("\n", 0, block.start(1)) - code.count("\n")) + block[1]
    return code


@pytest.mark.parametrize(
    ("page", "shrinks"),
    [
        *(pytest.param(p, p.name in LONG, id=p.name) for p in filter(program, PAGES)),
        *(
            pytest.param(p, False, id=f"whole-{p.name}", marks=SLOW)
            for p in PAGES
            if p.name in LONG
        ),
    ],
)
def test_the_code_runs(page, shrinks, tmp_path):
    script, code = tmp_path / f"page_{page.stem}.py", program(page)
    if shrinks:
        code = "import less_work" + re.sub(r"\b(\d)_000\b", r"\g<1>0", code)
    script.write_text(code, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, script],
        cwd=tmp_path,
        env={**os.environ, "MPLBACKEND": "agg", "PYTHONUTF8": "1", "PYTHONPATH": TESTS},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=3600,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)$", path.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
