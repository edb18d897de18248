"""Every notebook runs from top to bottom, at a tiny size, in an empty folder."""

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT

each_notebook = pytest.mark.parametrize(
    "path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.name
)


@each_notebook
def test_it_runs(path, tmp_path, monkeypatch):
    monkeypatch.setenv("AWALE_NOTEBOOK_SIZE", "tiny")
    notebook = nbformat.read(path, as_version=4)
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
