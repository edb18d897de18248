"""Calls each public callable with each argument in turn replaced by each odd value.

`test_abuse.py` runs this in an empty folder, and reads the faults from its output. It is a process
of its own so that memory can be capped, and so that an abort or a hang is a fault like any other.
"""

import copy
import faulthandler
import functools
import inspect
import io
import itertools
import pickle
import pkgutil
import re
import resource
import shutil
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import awale as aw
import awale.envs
import awale.torch
import less_work  # noqa: F401
import matplotlib.pyplot as plt
import numpy as np
import psutil
from public_api import PINNED

SPARE_MEMORY = 1 << 30
SECONDS_A_CALLABLE = 120
ENDGAME = "1-0-0-0-0-1-1-0-0-0-0-0-22-23-S"
OBS = np.stack([aw.Position(ENDGAME).observation()] * 2)
ENGINE = [sys.executable, "-m", "awale", "uci"]


def uniform(obs, mask):
    return np.zeros(mask.shape), np.zeros(len(obs))


def first_moves(games):
    return [game.legal_moves()[0] for game in games]


def started(env):
    env.reset(seed=0)
    return env


table = functools.cache(lambda: aw.Tablebase.build(3, playable=True))
games = functools.cache(lambda: aw.selfplay(2, seed=0))
dataset = functools.cache(lambda: aw.generate("../dataset", 2, seed=0))
engine = functools.cache(lambda: aw.Engine(ENGINE, seconds=0.001))
network = functools.cache(lambda: aw.Network.load("abapa-2"))
tournament = functools.cache(lambda: aw.tournament([aw.Random(), aw.Greedy()], 2))
GRID = ["abapa", "abapa chain=any"]
study = functools.cache(lambda: aw.compare(GRID, games=4, seed=0, keep_games=True))

# Whose methods are called. Any other class is made from ARGUMENTS.
RECEIVERS = {
    "Agent": aw.Random,
    "AwaleEnv": lambda: started(awale.envs.AwaleEnv(render_mode="ansi")),
    "AwaleVectorEnv": lambda: started(awale.envs.AwaleVectorEnv(2, render_mode="ansi")),
    "Dataset": dataset,
    "Duel": lambda: aw.duel(aw.Random(), aw.Random(), 2),
    "Engine": engine,
    "Game": lambda: aw.Game().play("Ff"),
    "Games": games,
    "Matches": lambda: aw.play_matches(aw.Random(), aw.Random(), 2),
    "Study": study,
    "Tablebase": table,
    "Tournament": tournament,
    "awale.Network": network,
}

# Good values, by parameter or by callable and parameter. A callable here makes its value afresh.
ARGUMENTS = {
    **dict.fromkeys(["a", "b"], aw.Random()),
    **dict.fromkeys(["batch_size", "depth", "games", "matches", "n", "seeds", "simulations"], 2),
    **dict.fromkeys(["action", "epoch", "index", "key", "move"], 1),
    **dict.fromkeys(["folder", "path", "path_or_file"], "new"),
    **dict.fromkeys(["game_or_position", "position"], ENDGAME),
    **dict.fromkeys(["other", "variant", "label.rules", "serves.rules"], "abapa"),
    **dict.fromkeys(["Match.games", "from_games.games", "write_games.games"], lambda: [*games()]),
    "actions": np.zeros(2, np.int64),
    "agents": (aw.Random(), aw.Greedy()),
    "by": "game",
    "command": ENGINE,
    "dataset": dataset,
    "evaluator": lambda: uniform,
    "fraction": 0.5,
    "function": lambda: first_moves,
    "net": network,
    "path_or_name": "abapa-2",
    "max_seeds": 2,
    "obs": OBS,
    "parts": lambda: [games()],
    "path_or_paths": lambda: dataset().paths,
    "pits": [4] * 12,
    "size": 2,
    "tablebase": table,
    "variants": ["abapa"],
    "AlphaBeta.tablebase": None,
    "expert.effort": 0.001,
    "expert.rules": "abapa pits=2 seeds_per_pit=1",
    "train.effort": 0.001,
    "train.rules": "abapa pits=2 seeds_per_pit=1",
    **dict.fromkeys(["ladder.rules", "puzzles.rules"], "abapa pits=3 seeds_per_pit=2"),
    "assess.agent": aw.Random(),
    "suite": functools.cache(lambda: aw.puzzles("abapa", 2, agent=aw.AlphaBeta(2), seed=0)),
    "puzzles.agent": aw.AlphaBeta(2),
    "candidates": ["abapa pits=2 seeds_per_pit=1", "abapa pits=2 seeds_per_pit=2"],
    "targets": {"plies": "max"},
    "find_rules.agent": aw.Random(),
    "examples.variant": "abapa chain=any",
    "where.function": lambda: lambda rows: rows["ply"] > 1,
    "relabel.agent": aw.AlphaBeta(1),
    "load_state_dict.state": lambda: awale.torch.PositionDataset(dataset(), 2).state_dict(),
    "Tournament.load.path": "../tournament.json",
    "from_ogn.text": "F f",
    "Games.load.path": "../games.npz",
    "label.agent": aw.AlphaBeta(1),
    "open.path": "../table",
    "plot.metrics": "plies",
    "read_games.path_or_file": "../games.ogn",
    "solve.rules": "abapa pits=2 seeds_per_pit=1",
    "Study.load.path": "../study.json",
}
# What `**options` stands for.
KEYWORDS = {
    "options": list(aw.Rules().to_dict()),
    "batch_options": ["shuffle", "seed", "part", "drop_last", "fields", "only_searched", "unique"],
    # These names are the constructors' own, and the user's.
    "changes": [],
    "arrays": ["mine"],
}
# Results, which hold whatever they are given, and classes that only this package makes.
NOT_FOR_USERS_TO_MAKE = {
    *("Analysis", "Duel", "Matches", "Probe", "Step", "TableEstimate", "Tournament"),
    *("Agent", "Games", "Study", "Tablebase"),
}
# These work in bounded memory, so a huge count is a long job and no mistake.
UNBOUNDED = {"compare.games", "find_rules.games", "generate.games"}


def odd_values():
    """Afresh each time, since a call may use one up."""
    closed = io.StringIO()
    closed.close()
    return [
        *(object(), None, True, 1j, b"x", aw.Random, aw.Random(), aw.Game(), aw.Position(), closed),
        *(-1, 0, 2**31, 10**12, 2**63 - 1, 2**64 - 1, 10**400, -(10**400), np.int8(-128)),
        *(0.5, -1e308, float("nan"), float("inf"), np.uint64(2**64 - 1)),
        *("", "x", "\0", "\ud800", "é" * 10_000, "..", "no/such/folder", "../games.npz/x"),
        *([], [None], [-1, 2], [[1], [1, 2]], [10**400] * 6, {}, {"x": None}, {1: 2}),
        *(range(10**12), itertools.repeat(0.5), slice(None, None, 0), slice(0, 10**30, 10**30)),
        *(np.array(1), np.empty(0), np.empty((0, 14), np.int8), np.empty((2, 0), np.int8)),
        *(np.full((2, 14), 127), np.full((2, 14), 100), OBS.astype(float), np.array(["x", "y"])),
        *(np.broadcast_to(OBS[0], (10**12, 14)), np.broadcast_to(0, 10**12)),
    ]


def equivalents(value):
    """Other ways to give a good value, which must be accepted too."""
    if type(value) is int:
        return [np.int64(value), np.uint16(value)]
    if isinstance(value, np.ndarray):
        unaligned = np.frombuffer(b"\0" + value.astype(np.int64).tobytes(), np.int64, offset=1)
        strided, backwards = np.repeat(value, 2, axis=-1)[..., ::2], value[::-1]
        others = value.astype(">u8"), np.asfortranarray(value), value.tolist()
        return [unaligned.reshape(value.shape), strided, backwards, *others]
    if not isinstance(value, str):
        return []
    if value == ENDGAME:
        return [aw.Position(value)]
    if value.startswith(("new", "../")):
        return [Path(value)]
    return [aw.Rules(value)] if value in ("abapa", "awale_ci") else []


def public_callables():
    return re.findall(r"^([\w.]+)\(", PINNED.read_text(encoding="utf-8"), re.MULTILINE)


def bound(path):
    owner, _, name = path.rpartition(".")
    parent = pkgutil.resolve_name(owner)
    if inspect.isclass(parent):
        make = RECEIVERS.get(owner) or RECEIVERS.get(
            parent.__name__, lambda: parent(**good_arguments(owner))
        )
        return getattr(make(), name)
    return getattr(parent, name)


@functools.cache
def parameters(path):
    return list(inspect.signature(bound(path)).parameters.values())


def good_arguments(path):
    good = {}
    for parameter in parameters(path):
        *_, owner, name = path.split(".")
        keys = [f"{owner}.{name}.{parameter.name}", f"{name}.{parameter.name}"]
        if parameter.default is parameter.empty or parameter.name in ("depth", "games"):
            keys.append(parameter.name)
        if key := next((key for key in keys if key in ARGUMENTS), None):
            value = ARGUMENTS[key]
            good[parameter.name] = value() if callable(value) else value
    return good


def call(path, /, **changes):
    """Calls it in an empty folder, and uses the result enough to bring out a late failure."""
    for left in Path().iterdir():
        shutil.rmtree(left) if left.is_dir() else left.unlink()
    result = bound(path)(**good_arguments(path) | changes)
    repr(result)
    if isinstance(result, Iterator):
        next(result, None)
    plt.close("all")
    return result


def is_clear(error, path):
    if isinstance(error, TypeError):
        # Python's own, such as "'int' object is not iterable", name no argument.
        return " must " in str(error) or hasattr(error, "__notes__")
    if isinstance(error, IndexError):
        return path.endswith("__getitem__")
    if isinstance(error, aw.AwaleError):
        return isinstance(error, ValueError) and len(str(error)) < 1000
    return isinstance(error, MemoryError) and bool(str(error))


def faults_of_call(path, changes, *, may_work=True, may_fail=True):
    shown = f"{path} with {' '.join(ascii(changes).split())[:100]}"
    Path("../latest.txt").write_text(shown, encoding="ascii")
    try:
        call(path, **changes)
    except BaseException as error:  # a Rust panic is not an Exception
        if not (may_fail and is_clear(error, path)):
            yield f"{shown}: {ascii(error)[:200]}"
    else:
        if not may_work:
            yield f"{shown}: accepted"


def is_left_out(argument, value):
    if argument.endswith(".effort") and isinstance(value, float) and value == 0.5:
        return True
    return argument in UNBOUNDED and type(value) is int and 2**31 <= value < 2**63


def faults_of_arguments(path):
    good = good_arguments(path)
    for parameter in parameters(path):
        is_keywords = parameter.kind is parameter.VAR_KEYWORD
        for name in KEYWORDS[parameter.name] if is_keywords else [parameter.name]:
            for value in equivalents(good.get(name, parameter.default)):
                yield from faults_of_call(path, {name: value}, may_fail=False)
            for value in odd_values():
                if not is_left_out(f"{path.rpartition('.')[2]}.{name}", value):
                    may_work = type(value) is not object
                    yield from faults_of_call(path, {name: value}, may_work=may_work)


def faults_of_value(path, value):
    kind = type(value)
    if not kind.__module__.startswith("awale") or isinstance(value, Iterator):
        return
    if " at 0x" in repr(value):
        yield f"{path}: the default repr"
    if getattr(aw, kind.__name__, None) is kind and kind.__module__ != "awale":
        yield f"{path}: pickles under {kind.__module__}"
    if kind.__name__ == "Board":  # a widget belongs to its page
        return
    for twin in pickle.loads(pickle.dumps(value)), copy.copy(value), copy.deepcopy(value):
        compares = kind.__eq__ not in (object.__eq__, tuple.__eq__)
        if repr(twin) != repr(value) or (compares and twin != value):
            yield f"{path}: a copy differs"


def faults_of_sizes():
    """Jobs that may fit the machine, and do not fit under the cap."""
    many = np.broadcast_to(OBS[0], (2_000_000, 14))
    for path, changes in [
        ("awale.selfplay", {"games": 50_000_000}),
        ("awale.duel", {"games": 50_000_000}),
        ("awale.VecEnv", {"n": 20_000_000}),
        ("awale.encode", {"obs": many}),
        ("awale.Tablebase.sample", {"n": 200_000_000}),
        ("awale.Tablebase.build", {"max_seeds": 29}),
    ]:
        yield from faults_of_call(path, changes, may_work=False)


def faults():
    for path in public_callables():
        faulthandler.dump_traceback_later(SECONDS_A_CALLABLE, exit=True)
        if path == "awale.Network" or path.rpartition(".")[2] in NOT_FOR_USERS_TO_MAKE:
            continue
        if failed := list(faults_of_call(path, {}, may_fail=False)):
            yield from failed
            continue
        yield from faults_of_value(path, call(path))
        yield from faults_of_arguments(path)
    yield from faults_of_sizes()


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    games().save("../games.npz")
    aw.write_games("../games.ogn", games())
    study().save("../study.json")
    tournament().save("../tournament.json")
    table().save("../table")
    cap = psutil.Process().memory_info().vms + SPARE_MEMORY
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    for fault in faults():
        print(fault, flush=True)
