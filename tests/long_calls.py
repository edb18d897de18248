"""Every long call. As a script, it prints the CPU seconds that each one takes to hear Ctrl-C."""

import contextlib
import functools
import io
import json
import os
import shutil
import sys
import tempfile
import time

import awale as aw
import numpy as np
from support import ctrl_c

# With one worker, the process's CPU time stands for the time on an idle machine.
ONE = {"threads": 1}
SEEDED = {"seed": 0, **ONE}
START = aw.Position().observation()
ENGINE = [sys.executable, "-m", "awale", "uci"]
PAIR = aw.AlphaBeta(2), aw.Greedy()


def uniform(obs, mask):
    return np.zeros(mask.shape, np.float32), np.zeros(len(obs), np.float32)


@functools.cache
def table():
    return aw.Tablebase.build(6, playable=True)


@functools.cache
def games(count):
    return aw.selfplay(count, seed=0)


@functools.cache
def dataset(copies):
    """A window of folders that share their files."""
    folders = [f"{copies}-{copy}" for copy in range(copies)]
    aw.generate(folders[0], 50 if copies == 1 else 60_000, seed=0)
    for folder in folders[1:]:
        shutil.copytree(folders[0], folder, copy_function=os.link)
    return aw.Dataset(folders)


@functools.cache
def records(copies):
    return written(games(50)).encode() * copies


def rows(count):
    return np.tile(START, (count, 1))


def texts(count):
    return [str(aw.Position())] * count


def generated(count):
    return aw.generate(tempfile.mkdtemp(dir="."), count, **SEEDED).games()


def exported(data):
    return len(list(data.to_parquet(tempfile.mkdtemp(dir=".")).iterdir()))


def written(many):
    aw.write_games(file := io.StringIO(), many)
    return file.getvalue()


def stepped(depth):
    return aw.VecEnv(4, opponent=aw.AlphaBeta(depth), **SEEDED).step([0, 1, 2, 3])


def selfplay(agent, many=100_000):
    return lambda count: aw.selfplay(count, agent(), **SEEDED), int, 4, many


def reading(read):
    return read, dataset, 1, 40


# The call, what makes its argument from a size, a size that is soon done, and one that is not.
CALLS = {
    "selfplay, Random": selfplay(aw.Random, 5_000_000),
    "selfplay, Greedy": selfplay(aw.Greedy, 5_000_000),
    "selfplay, AlphaBeta": selfplay(lambda: aw.AlphaBeta(4)),
    "selfplay, MCTS": selfplay(lambda: aw.MCTS(20)),
    "selfplay, MCTS with a network": selfplay(lambda: aw.MCTS(4, evaluator=uniform)),
    "selfplay, Policy": selfplay(lambda: aw.Policy(uniform), 1_000_000),
    "selfplay, Perfect": selfplay(lambda: aw.Perfect(table(), fallback=aw.AlphaBeta(4))),
    "selfplay, native MCTS": selfplay(lambda: aw.MCTS(20, evaluator="abapa-2", gumbel=True)),
    "train": (lambda effort: aw.train(effort=effort, **SEEDED), float, 0.001, 100),
    "Network.scores": (aw.Network.load("abapa-2").scores, rows, 3, 10**7),
    "AlphaBeta.analyse": (lambda n: aw.AlphaBeta(n).analyse(aw.Game(), seed=0), int, 4, 100),
    "MCTS.analyse": (lambda n: aw.MCTS(n).analyse(aw.Game(), seed=0), int, 50, 10**7),
    "label": (lambda n: aw.label([START] * 3, aw.AlphaBeta(n), None, **SEEDED), int, 4, 100),
    "label, many rows": (lambda obs: aw.label(obs, aw.Greedy(), None, **SEEDED), rows, 3, 10**6),
    "legal_mask": (aw.legal_mask, rows, 20_000, 3 * 10**7),
    "apply_moves": (lambda obs: aw.apply_moves(obs, obs[:, 0]), rows, 20_000, 10**7),
    "encode": (lambda obs: aw.encode(obs).sum(axis=0), rows, 20_000, 10**6),
    "selfplay, many starts": (lambda s: aw.selfplay(len(s), start=s, **SEEDED), texts, 4, 10**6),
    "Games.from_games": (aw.Games.from_games, lambda n: [games(1)[0]] * n, 4, 3 * 10**6),
    "perft": (lambda depth: aw.perft(depth, **ONE), int, 6, 30),
    "positions": (lambda many: many.positions(["mask"], **ONE), games, 50, 500_000),
    "generate": (generated, int, 50, 10**9),
    "Dataset.games": reading(lambda data: data.games()),
    "Dataset.batches": reading(lambda data: [b["ply"][0] for b in data.batches(10**5, seed=0)]),
    "Dataset.split": reading(lambda data: data.split(0.5, by="board")[0].rows),
    "Dataset.verify": reading(lambda data: data.verify(**ONE)),
    "Dataset.report": reading(lambda data: data.report(**ONE)),
    "Dataset.to_parquet": reading(exported),
    "compare": (lambda n: aw.compare(["abapa"], games=n, metrics="all", **SEEDED), int, 50, 10**9),
    "duel": (lambda n: aw.duel(*PAIR, n, **SEEDED), int, 10, 10**6),
    "duel, sprt": (lambda n: aw.duel(*PAIR, n, sprt=(0, 0.001), **SEEDED), int, 10, 10**9),
    "tournament": (lambda n: aw.tournament(PAIR, n, **SEEDED), int, 10, 10**6),
    "play_matches": (lambda n: aw.play_matches(*PAIR, n, **SEEDED), int, 4, 10**6),
    "Tablebase.build": (lambda n: aw.Tablebase.build(n, **ONE).histogram(n), int, 5, 20),
    "solve": (lambda n: aw.solve(f"kalah seeds_per_pit={n}", **ONE), int, 1, 6),
    "VecEnv.step": (stepped, int, 4, 100),
    "read_games": (lambda data: aw.read_games(io.BytesIO(data)), records, 1, 2_000),
    "write_games": (written, games, 50, 500_000),
}


def delay(name, work=0.08):
    call, make, _, size = CALLS[name]
    argument, began = make(size), time.process_time()
    with ctrl_c(work):
        call(argument)
    return time.process_time() - began - work


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print(json.dumps({name: delay(name) for name in CALLS}))
