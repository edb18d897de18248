"""Games that outgrow the memory raise `MemoryError`, under a cap or in a job's control group."""

import os
import shutil
import subprocess
import sys

import pytest
from support import run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps the memory as Linux does")

ENDLESS = "abapa capture_on=15 repetitions=100"
CAPPED = """
import pickle, resource, numpy as np, awale as aw
rng = np.random.default_rng(0)

def step_for_ever(env):
    global before
    while True:
        before = env.obs
        env.step((rng.random(env.mask.shape, np.float32) + env.mask).argmax(axis=1))

{setup}
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + {megabytes} * 10**6,) * 2)
try:
    {call}
except MemoryError as error:
    print(error)
"""


def refusal(megabytes, call, setup="", afterwards=""):
    code = CAPPED.format(megabytes=megabytes, setup=setup, call=call) + afterwards
    return run_python(code, env=os.environ | {"MALLOC_ARENA_MAX": "1"})


@pytest.mark.parametrize(
    ("megabytes", "make"),
    [
        (1000, "aw.VecEnv(100_000, 'abapa capture_on=15', seed=0)"),
        (300, f"aw.VecEnv(1000, '{ENDLESS}', opponent=aw.Random(), seed=0)"),
        (200, f"aw.VecEnv(500, '{ENDLESS}', opponent=aw.Greedy(epsilon=0.9), seed=0)"),
    ],
)
def test_an_environment_refuses_a_step_and_changes_no_game(megabytes, make):
    afterwards = "assert (env.obs == before).all(); env.reset(); env.step(env.mask.argmax(axis=1))"
    said = refusal(megabytes, "step_for_ever(env)", f"env = {make}", afterwards)
    assert "max_quiet_plies" in said


@pytest.mark.parametrize(
    ("megabytes", "call"),
    [
        (500, f"aw.selfplay(10, rules='{ENDLESS}', seed=1)"),
        (200, f"aw.selfplay(10, aw.Greedy(epsilon=0.99), rules='{ENDLESS}', seed=1, threads=2)"),
        (200, f"aw.VecEnv(2000, '{ENDLESS}', opening_plies=20_000, seed=0)"),
    ],
)
def test_long_games_are_refused(megabytes, call):
    assert "max_quiet_plies" in refusal(megabytes, call)


def test_a_pickle_of_long_games_is_refused():
    setup = f"saved = pickle.dumps(aw.VecEnv(100, '{ENDLESS}', opening_plies=20_000, seed=0))"
    assert "max_quiet_plies" in refusal(150, "[pickle.loads(saved) for _ in range(9)]", setup)


# Files that stand for the control groups, seen only by this process: no real limit is touched.
IN_A_JOB = """
import pathlib, subprocess, sys, awale as aw

mounts = [line.split() for line in open("/proc/self/mountinfo")]
groups = [line.rstrip().split(":", 2) for line in open("/proc/self/cgroup")]
old = [path for _, controllers, path in groups if "memory" in controllers.split(",")]
kind, path = ("cgroup", old[0]) if old else ("cgroup2", groups[-1][2])
mount = next(m for m in mounts if m[-3] == kind and (not old or "memory" in m[-1].split(",")))
root = pathlib.Path(mount[4])
own = root / pathlib.Path(path).relative_to(mount[3])
subprocess.run(["mount", "-t", "tmpfs", "none", root], check=True)
own.mkdir(parents=True, exist_ok=True)
for folder in [own, *own.parents][: len(own.parts) - len(root.parts) + 1]:
    limit = 300_000_000 if folder == own else 2**62
    files = {"limit_in_bytes": limit, "max": limit, "usage_in_bytes": 0, "current": 0}
    for name, value in (files | {"stat": "anon 100000000\\ntotal_rss 100000000"}).items():
        (folder / f"memory.{name}").write_text(f"{value}\\n")
try:
    aw.selfplay(10_000_000, keep_moves=False)
except MemoryError as error:
    print(error)
"""


def test_a_job_s_own_limit_is_seen():
    apart = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*apart, "true"]).returncode:
        pytest.skip("cannot make a mount namespace")
    done = subprocess.run([*apart, sys.executable, "-c", IN_A_JOB], capture_output=True, text=True)
    assert "only 200.0 MB is free" in done.stdout, done.stderr
