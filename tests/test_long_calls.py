"""Every long call stops for Ctrl-C, works after `fork`, and runs on several threads at once."""

import functools
import gc
import io
import itertools
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import awale as aw
import numpy as np
import pytest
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
    "VecEnv.step": (stepped, int, 4, 100),
    "read_games": (lambda data: aw.read_games(io.BytesIO(data)), records, 1, 2_000),
    "write_games": (written, games, 50, 500_000),
}


@pytest.fixture(scope="module", autouse=True)
def _in_a_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("long"))
        yield
    for cached in games, dataset, records:
        cached.cache_clear()


def short(name):
    call, make, size, _ = CALLS[name]
    return call(make(size))


@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c_is_heard_within_a_fifth_of_a_second(name):
    call, make, _, size = CALLS[name]
    before, argument, work = short(name), make(size), 0.08
    began = time.process_time()
    with ctrl_c(work) as stop:
        call(argument)
    assert time.process_time() - began < work + 0.2
    pickle.dumps(stop.value)
    np.testing.assert_equal(short(name), before)


def stopped_late(call, work):
    gc.collect()  # or one that earlier tests made due would be timed too
    began = time.process_time()
    with ctrl_c(work) as stop:
        call()
    assert time.process_time() - began < work + 0.2
    return stop.value.partial


def test_a_late_ctrl_c_keeps_the_games_that_were_read():
    file = io.BytesIO(b"FfCb\n" * 2_000_000)
    read = stopped_late(lambda: aw.read_games(file), 0.6)
    assert len(read) > 10_000
    assert gc.isenabled()
    assert read[-1] == aw.Game().play("FfCb")


def test_a_late_ctrl_c_keeps_the_games_of_a_study():
    study = stopped_late(lambda: aw.compare(["abapa"], games=10**7, keep_games=True, **SEEDED), 1.5)
    kept = pickle.loads(pickle.dumps(study)).games("abapa")
    assert kept[-100:] == aw.selfplay(100, seed=0, first_id=len(kept) - 100)
    assert type(kept) is aw.Games
    assert kept == study.games("abapa")


def test_a_late_ctrl_c_keeps_the_matches():
    players = aw.Random(), aw.Random()
    matches = stopped_late(lambda: aw.play_matches(*players, 5 * 10**6, **SEEDED), 2)
    np.testing.assert_equal(matches.totals[:999], aw.play_matches(*players, 999, seed=0).totals)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_in_mid_step_is_told_so():
    entered, forked = threading.Event(), threading.Event()

    def slow(obs, mask):
        entered.set()
        forked.wait(60)
        return uniform(obs, mask)

    def child():
        assert idle.step([0]).obs.shape == (1, 14)
        with pytest.raises(aw.ArgumentError, match="forked"):
            busy.step([0])

    busy, idle = aw.VecEnv(1, opponent=aw.Policy(slow)), aw.VecEnv(1)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(busy.step, [0])
        entered.wait(60)
        process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
        process.start()
        forked.set()
    process.join(60)
    assert (process.exitcode, len(busy.game(0).moves)) == (0, 2)


@pytest.mark.parametrize("name", CALLS)
def test_threads_get_the_same_results(name):
    expected = short(name)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(short, [name] * 4)), [expected] * 4)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_during_a_long_call_gets_the_same_results():
    expected = [short(name) for name in CALLS]
    with ThreadPoolExecutor(1) as thread:
        thread.submit(aw.AlphaBeta(seconds=0.3).choose, aw.Game())
        time.sleep(0.05)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            np.testing.assert_equal(pool.map_async(short, CALLS).get(120), expected)


def test_threads_that_share_an_environment_take_turns():
    shared, alone = (aw.VecEnv(8, opponent=aw.AlphaBeta(6), seed=0) for _ in range(2))
    with ThreadPoolExecutor(1) as pool:
        stepping = pool.submit(shared.step, [0] * 8)
        while not stepping.done():
            assert (len(shared.obs), len(shared.game(0).moves) % 2) == (8, 0)
    np.testing.assert_equal(stepping.result(), alone.step([0] * 8))


def engine_games(engine):
    return len(aw.selfplay(1, engine, rules="abapa max_plies=4"))


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_engine_serves_threads_and_a_forked_child():
    with aw.Engine(ENGINE, seconds=0.001) as engine, ThreadPoolExecutor(3) as pool:
        assert list(pool.map(engine_games, itertools.repeat(engine, 3))) == [1] * 3
        child = multiprocessing.get_context("fork").Process(target=engine_games, args=[engine])
        child.start()
        child.join(120)
        assert (child.exitcode, engine_games(engine)) == (0, 1)


def test_ctrl_c_does_not_wait_for_an_engine():
    # This process idles meanwhile, so its CPU time cannot time the key.
    finger = threading.Timer(1, signal.raise_signal, [signal.SIGINT])
    with aw.Engine(ENGINE, seconds=600) as engine, ctrl_c(600):
        finger.start()
        aw.selfplay(1, engine)
