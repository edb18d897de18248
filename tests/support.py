"""What several test files share."""

import contextlib
import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import awale as aw
import pytest

ROOT = Path(__file__).parent.parent
PRESETS = list(aw.Rules.presets())
FAMILY = ["kalah", "bohnenspiel", "ayoayo", "namnam", "congkak"]
# With relays a position can recur at once, and with passes the players do not alternate.
SHORT_CYCLES = [
    "namnam pits=2 seeds_per_pit=2 capture_on=15 last_seeds=0 relays=2",
    "namnam pits=2 seeds_per_pit=1 capture_on=15 last_seeds=0 must_feed=false empty_row=passes",
    "bohnenspiel pits=2 seeds_per_pit=1 capture_on=15 empty_row=passes",
]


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


def wider_options(rng):
    """The seven options of the wider family. Each is often at its default, so few hide the rest."""
    options = {
        "stores": rng.choice(["none", "none", "sow", "play_again"]),
        "relays": rng.choice([0, 0, 0, 0, 0, 1, 3, 50]),
        "capture_side": rng.choice(["opponent", "own", "either"]),
        "capture_opposite": rng.choice(["none", "none", "both", "always", "alone"]),
        "capture_while_sowing": rng.random() < 0.2,
        "last_seeds": rng.choice([0, 0, 2, 5]),
        "empty_row": rng.choice(["plays_on", "plays_on", "ends", "passes"]),
    }
    return options | ({"capture_on": ()} if rng.random() < 0.2 else {})


def random_rules(rng, **fixed):
    """Rules with every option drawn from a `random.Random`, but for those in `fixed`.

    Half of them are Awalé's own, which the single board and the lanes play by a shorter path.
    """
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
        options |= (wider_options(rng) if rng.random() < 0.5 else {}) | fixed
        ends = options["repetitions"] or options["max_quiet_plies"] or options["max_plies"]
        ways = {options.get("stores", "none"), options.get("capture_opposite", "none")}
        if ends and (options["capture_on"] or ways != {"none"}):
            return aw.Rules(**options)


def random_position(rng, rules):
    """Any position, reachable or not: sparse boards, heaps and ended games included."""
    total = rules.total_seeds
    seeds = rng.choice([rng.randint(0, min(total, 8)), rng.randint(0, total), total])
    used = rng.sample(range(2 * rules.pits), rng.randint(1, 2 * rules.pits))
    pits = [0] * (2 * rules.pits)
    for pit in rng.choices(used, k=seeds):
        pits[pit] += 1
    south = rng.choice([(total - seeds) // 2, rng.randint(0, total - seeds)])
    captured = south, total - seeds - south
    return aw.Position.from_pits(pits, captured=captured, player=rng.randint(0, 1), rules=rules)


@contextlib.contextmanager
def ctrl_c(after_cpu_seconds=0.3):
    """Expects `Interrupted` from a Ctrl-C that comes once the block has worked for so long."""
    deadline, over = time.process_time() + after_cpu_seconds, threading.Event()

    def press():
        while not over.wait(0.01):
            if time.process_time() > deadline:
                return signal.raise_signal(signal.SIGINT)

    finger = threading.Thread(target=press)
    finger.start()
    try:
        with pytest.raises(aw.Interrupted) as caught:
            yield caught
    finally:
        over.set()
        finger.join()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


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
