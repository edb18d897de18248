"""Every notebook runs from top to bottom, at a tiny size, in an empty folder.

So do the calls that its text suggests.
"""

import re

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT

each_notebook = pytest.mark.parametrize(
    "path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.name
)


def prose(notebook):
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


@each_notebook
def test_it_runs(path, tmp_path, monkeypatch):
    monkeypatch.setenv("AWALE_NOTEBOOK_SIZE", "tiny")
    notebook = nbformat.read(path, as_version=4)
    suggested = re.findall(r"`((?:aw\.|awale\.|[A-Z])[\w.]*\([^`]*\))`", prose(notebook))
    notebook.cells += map(nbformat.v4.new_code_cell, suggested)
    client = NotebookClient(notebook, kernel_name="python3", timeout=600, startup_timeout=300)
    client.execute(cwd=tmp_path)


@each_notebook
def test_it_holds_the_outputs_of_one_clean_run(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert outputs
    assert [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"] == []


@each_notebook
def test_its_links_lead_to_files_and_headings(path):
    links = re.findall(r"\]\(([^)#:]+)#?([^)]*)\)", prose(nbformat.read(path, as_version=4)))
    assert links
    for target, anchor in links:
        text = (path.parent / target).read_text(encoding="utf-8")
        assert not anchor or re.search(rf"(?im)^#+ {anchor.replace('-', '.')}$", text), anchor
