"""Every long call stops for Ctrl-C, works after `fork`, and runs on several threads at once."""

import io
import itertools
import multiprocessing
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import awale as aw
import numpy as np
import pytest
from long_calls import CALLS, ENGINE, SEEDED, dataset, games, records, uniform
from support import ctrl_c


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
def test_ctrl_c_is_heard(name):
    call, make, _, size = CALLS[name]
    before, argument = short(name), make(size)
    with ctrl_c(0.08) as stop:
        call(argument)
    pickle.dumps(stop.value)
    np.testing.assert_equal(short(name), before)


def stopped_late(call, work):
    with ctrl_c(work) as stop:
        call()
    return stop.value.partial


def test_a_late_ctrl_c_keeps_the_games_that_were_read():
    file = io.BytesIO(b"FfCb\n" * 2_000_000)
    read = stopped_late(lambda: aw.read_games(file), 0.6)
    assert 0 < len(read) < 2_000_000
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
