"""What several test files share."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import awale as aw

ROOT = Path(__file__).parent.parent
PRESETS = list(aw.Rules.presets())


def cases(name):
    lines = (ROOT / "tests" / "cases" / name).read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def rules_of(case):
    return aw.Rules(case["preset"], **case["options"])


def shared_file(name):
    """Other people's data, which this repository does not hold."""
    path = ROOT.parent / "shared" / "cases" / name
    if not path.exists():
        pytest.skip(f"../shared/cases/{name} is absent")
    return path


def random_rules(rng, **fixed):
    """Rules with every option drawn from a `random.Random`, but for those in `fixed`."""
    while True:
        options = {
            "pits": rng.randint(2, 8),
            "seeds_per_pit": rng.choice([1, 2, 3, 4, 4, 5, 7]),
            "skip_origin": rng.random() < 0.7,
            "capture_on": rng.choice([(2, 3), (2, 3), (2, 3, 4), (1,), (2, 4, 6), (4,), (1, 2, 3)]),
            "chain": rng.choice(["matching", "any", "none"]),
            "grand_slam": rng.choice(
                ["no_capture", "capture", "spare_first", "spare_last", "forfeit", "play_again"]
            ),
            "allow_grand_slam": rng.choice(["always", "if_forced", "never"]),
            "must_feed": rng.random() < 0.7,
            "feed_with_last_seed": rng.random() < 0.3,
            "avoid_singles": rng.random() < 0.3,
            "stop_at_majority": rng.random() < 0.5,
            "repetitions": rng.choice([2, 2, 3, None]),
            "ignore_one_sided_repeats": rng.random() < 0.3,
            "three_seed_end": rng.random() < 0.3,
            "no_capture_end": rng.random() < 0.3,
            "min_seeds": rng.choice([0, 0, 0, 3, 6]),
            "max_quiet_plies": rng.choice([None, None, 9, 150]),
            "max_plies": rng.choice([None, None, 25, 300]),
            "leftovers": rng.choice(["owner", "split", "nobody"]),
            "unfed_takes_rest": rng.random() < 0.3,
        }
        options |= fixed
        if options["repetitions"] or options["max_quiet_plies"] or options["max_plies"]:
            return aw.Rules(**options)


def run_python(code, *, env=None, timeout=120):
    """The output of `code` in a fresh interpreter."""
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=env, timeout=timeout
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_cli(*arguments, stdin=""):
    command = [sys.executable, "-m", "awale", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=120)
