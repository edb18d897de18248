"""What several test files share."""

import contextlib
import json
import random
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


_OF_A_POSITION = ["pits", "own_captured", "opponent_captured"]
_OF_A_PIT = [*_OF_A_POSITION, "origin", "lifted", "pit", "mine", "count"]
_OF_A_MOVE = [*_OF_A_PIT, "left", "taken", "gain", "slam"]
# The names that each condition has, besides the rows.
CONDITIONS = {
    "move_if": _OF_A_MOVE,
    "prefer": _OF_A_MOVE,
    "sow_if": [*_OF_A_PIT, "hand"],
    "relay_if": _OF_A_PIT,
    "capture_if": [*_OF_A_PIT, "chained", "left"],
    "again_if": _OF_A_MOVE,
    "end_if": _OF_A_POSITION,
}


def random_number(rng, names, depth):
    """An expression with parentheses left out at random, so that precedence decides."""
    row = rng.choice(["own", "opponent"])
    if depth == 0:
        total = f"{rng.choice(['sum', 'min', 'max'])}({row})"
        return rng.choice([*rng.choices(names, k=4), str(rng.randint(0, 5)), total])
    a, b = (random_number(rng, names, rng.randrange(depth)) for _ in "ab")
    divided = f"{a} {rng.choice(['//', '%'])} {rng.randint(1, 4)}"
    truth = f"({random_condition(rng, names, depth - 1)})"
    text = rng.choice([f"{a} {rng.choice('+-*')} {b}", divided, f"-{a}", f"{row}[{a}]", truth])
    return rng.choice([text, f"({text})"])


def random_condition(rng, names, depth=1):
    a, b, c = (random_number(rng, names, rng.randint(0, depth)) for _ in "abc")
    first, second = rng.choices(["<", "<=", ">", ">=", "==", "!="], k=2)
    member = f"{a} {rng.choice(['in', 'not in'])} {tuple(rng.sample(range(-1, 5), 2))}"
    forms = [f"{a} {first} {b}", f"{a} {first} {b} {second} {c}", member, f"{a} % 2"]
    if depth > 0:
        p, q = (random_condition(rng, names, depth - 1) for _ in "pq")
        forms += [f"{p} and {q}", f"{p} or {q}", f"not {p}"]
    return rng.choice(forms)


def house_options(rng, pits, with_table=False):
    """One to three house rules. `with_table` keeps to those that an endgame table allows."""
    options = {
        "layout": [1, *(rng.randint(0, 6) for _ in range(2 * pits - 2)), 3],
        "komi": rng.choice([-3, -1, 1, 2]),
        "first_seed": "origin",
        "misere": True,
        "capture_on": rng.choice(["even", "any", (2, 3, 17)]),
    }
    for option, names in CONDITIONS.items():
        names = [name for name in names if not (with_table and "captured" in name)]
        options[option] = random_condition(rng, names)
    # Most games should get under way.
    options["move_if"] += " or origin % 2"
    options["end_if"] = f"({options['end_if']}) and sum(own) == 2"
    allowed = [option for option in options if not (with_table and option == "sow_if")]
    return {option: options[option] for option in rng.sample(allowed, rng.randint(1, 3))}


def random_rules(rng, house=1 / 3, **fixed):
    """Rules with every option drawn from a `random.Random`, but for those in `fixed`.

    Half of them are Awalé's own, which the single board and the lanes play by a shorter path.
    A share `house` has house rules too, if a ply limit is allowed: a condition can make games long.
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
            break
    aside = random.Random(repr(options))
    if aside.random() < house and fixed.get("max_plies", 1):
        limit = {"max_plies": options["max_plies"] or 300}
        options |= house_options(aside, options["pits"]) | limit | fixed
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


def as_released(table):
    """A study's table, without the ending and the column that no stored study has."""
    rows = table[table["metric"] != "ends_by_condition"] if "metric" in table else table
    return rows.drop(columns="rule_arose", errors="ignore").reset_index(drop=True)
