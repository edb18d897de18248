"""The package as a whole."""

import pickle
import subprocess
import sys

import awale as aw
import public_api
import pytest
from support import ROOT, run_python


def test_import_loads_only_numpy():
    code = """
import sys, numpy
before = set(sys.modules)
import awale
awale.selfplay(10).positions()
loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
print(*loaded - sys.stdlib_module_names - {"numpy"})
"""
    assert run_python(code).split() == ["awale"]


def test_public_names_and_signatures_are_pinned():
    pinned = public_api.PINNED.read_text(encoding="utf-8").splitlines()
    hint = "if the change is deliberate, run: python tests/public_api.py"
    assert list(public_api.lines()) == pinned, hint


def test_the_stubs_match_the_extension():
    command = [sys.executable, "-m", "mypy.stubtest", "awale._core"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "kind",
    [aw.RulesError, aw.IllegalMoveError, aw.ParseError, aw.CorruptDataError, aw.ArgumentError],
)
def test_errors_are_value_errors_that_pickle(kind):
    error = pickle.loads(pickle.dumps(kind("the cause")))
    assert (type(error), str(error)) == (kind, "the cause")
    assert isinstance(error, aw.AwaleError)
    assert isinstance(error, ValueError)
