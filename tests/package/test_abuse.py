"""Every public callable, given what it does not expect. `abuse.py` holds the tables."""

import os
import pickle
import subprocess
import sys

import awale as aw
import numpy as np
import pytest
from support import ROOT, run_python


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_every_call_works_or_raises_a_clear_error(tmp_path):
    (folder := tmp_path / "calls").mkdir()
    # Each arena of glibc's allocator would take 64 MB of the cap.
    env = os.environ | {"MPLBACKEND": "agg", "MALLOC_ARENA_MAX": "2", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, ROOT / "tests" / "abuse.py"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    latest = [path.read_text() for path in tmp_path.glob("latest.txt")]
    assert done.returncode == 0, f"at {latest}:\n{done.stderr[-3000:]}"
    assert done.stdout.splitlines() == []


def test_a_missing_extra_names_the_command_to_run(tmp_path):
    code = f"""
import importlib, sys
for name in "matplotlib", "anywidget", "pyarrow", "gymnasium", "torch":
    sys.modules[name] = None
import awale as aw
for attempt in [
    aw.compare(["abapa"], games=9, seed=0).plot,
    aw.board,
    lambda: aw.generate({str(tmp_path / "a")!r}, 1).to_parquet({str(tmp_path / "b")!r}),
    lambda: importlib.import_module("awale.envs"),
    lambda: importlib.import_module("awale.torch"),
]:
    try:
        attempt()
    except ImportError as error:
        print(str(error).partition(": ")[2])
"""
    extras = "notebook", "notebook", "parquet", "rl", "torch"
    assert run_python(code).splitlines() == [f'pip install "awale[{extra}]"' for extra in extras]


def test_an_evaluator_may_return_unaligned_arrays():
    def evaluate(obs, mask):
        zeros = np.frombuffer(bytes(1 + 4 * mask.size), np.float32, offset=1)
        return zeros.reshape(mask.shape), zeros[: len(obs)]

    assert aw.Policy(evaluate).analyse(aw.Game()).policy == pytest.approx([1 / 6] * 6)


def test_an_engine_pickles_without_private_names():
    assert b"awale._" not in pickle.dumps(aw.Engine("awale uci"))


def test_one_of_a_thing_is_singular(tmp_path):
    dataset = aw.generate(tmp_path, 1, seed=0)
    values = dataset, dataset.report(), dataset.games(), aw.VecEnv(1).step([0])
    for value in *values, aw.compare(["abapa"], games=1):
        assert "1 game" in str(value)
        assert "1 games" not in str(value)
    assert "1 match of" in repr(aw.play_matches(aw.Random(), aw.Random(), 1))


def test_a_variant_is_found_by_the_text_of_its_rules():
    variants = {"a": "abapa", "b": "abapa chain=any"}
    study = aw.compare(variants, games=9, baseline="abapa,chain=any", seed=0, keep_games=True)
    assert (study.baseline, study.games("abapa")) == ("b", study.games("a"))


# Megabytes to spare, what is made before the cap, and a call that needs more.
TOO_LARGE = {
    "label": (100, "o = np.tile(aw.Position().observation(), (10**7, 1))", "aw.label(o, R, None)"),
    "read_games": (200, "f = io.BytesIO(b'FfCb\\n' * 10**6)", "aw.read_games(f)"),
    "from_games": (100, "g = [aw.selfplay(1, seed=0)[0]] * 2 * 10**6", "aw.Games.from_games(g)"),
    "list of games": (70, "g = aw.selfplay(50_000, seed=0)", "list(g)"),
    "long games": (
        100,
        "r = 'abapa repetitions=none max_plies=1000000 capture_on=15 seeds_per_pit=1'",
        "aw.selfplay(200, rules=r, threads=1)",
    ),
    "batch_size": (160, "a = aw.Policy(print, batch_size=10**5)", "aw.selfplay(10**5, a)"),
    "starts": (100, "s = [aw.Position()] * 3 * 10**6", "aw.selfplay(len(s), start=s)"),
    "report": (20, "d = aw.generate(tempfile.mkdtemp(), 60_000)", "d.report()"),
    "moves": (100, "t = 'F' * 10**8", "aw.Game().play(t)"),
    "table": (1, "t = aw.Tablebase.build(13, 'awari')", "pickle.loads(pickle.dumps([t] * 9))"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_memory_cap_is_met_with_an_error(name, tmp_path):
    megabytes, setup, call = TOO_LARGE[name]
    code = f"""
import io, pickle, resource, tempfile, numpy as np, awale as aw
R = aw.Random()
{setup}
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + {megabytes} * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
try:
    {call}
except MemoryError:
    print("refused")
"""
    env = os.environ | {"MALLOC_ARENA_MAX": "1", "TMPDIR": str(tmp_path)}
    assert run_python(code, env=env) == "refused\n"


def test_a_refusal_suggests_only_arguments_that_the_call_has(tmp_path):
    with pytest.raises(MemoryError, match=r"play fewer games$"):
        aw.duel(aw.Random(), aw.Greedy(), 10**13)
    with pytest.raises(MemoryError, match="smaller shard_games"):
        aw.generate(tmp_path, 10**13, shard_games=10**13)
