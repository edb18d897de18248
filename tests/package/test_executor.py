"""The helper behind every `executor=`."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import awale as aw
import numpy as np
import pytest
from awale._common.executor import checked_executor, count_workers
from awale._common.long_call import LongCall
from awale._games.selfplay import Plan
from awale._runs.play import play_in_order
from awale._runs.task import Task
from clusters import dask_client


def map_in_order(executor, function, numbers, **options):
    """Each task plays the one game with that id."""
    plan = Plan.checked(aw.Random(), seed=0)
    tasks = (Task(plan.part(n, 1), 1, lambda g, _: function(int(g.ids[0]))) for n in numbers)
    return play_in_order(tasks, 100, LongCall(), executor, **options)


def test_results_come_in_order_with_few_in_flight():
    drawn = []

    def tasks():
        for number in range(30):
            drawn.append(number)
            yield number

    def slower_first(number):
        time.sleep(0.002 * (3 - number % 4))
        return -number

    with ThreadPoolExecutor(3) as pool:
        for number, result in enumerate(map_in_order(pool, slower_first, tasks())):
            assert result == -number
            assert len(drawn) <= number + 6
    assert number == 29


def test_ctrl_c_cancels_what_has_not_started():
    started, release = [], threading.Event()

    def task(number):
        started.append(number)
        release.wait(30)

    def interrupt():
        if started:
            raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            next(map_in_order(pool, task, range(10), while_waiting=interrupt))
        release.set()
    assert started == [0]


def test_a_failure_is_raised_in_its_turn():
    with ThreadPoolExecutor(2) as pool:
        results = map_in_order(pool, lambda number: 6 // number, [3, 2, 0, 1])
        assert [next(results), next(results)] == [2, 3]
        with pytest.raises(ZeroDivisionError):
            next(results)


def test_a_dask_client_and_its_executor_serve_alike():
    with dask_client(2, processes=False) as client:
        for executor in client, client.get_executor():
            assert count_workers(checked_executor(executor)) == 2
            assert list(map_in_order(executor, lambda number: -number, [2, 3, 2])) == [-2, -3, -2]


class Heavy:
    """An evaluator with 4 MB of weights, which notes its batches in this process."""

    rows: list[int] = []  # noqa: RUF012

    def __init__(self):
        self.weights = np.random.default_rng(0).bytes(4 << 20)

    def __call__(self, obs, mask):
        self.rows.append(len(obs))
        return np.zeros(mask.shape), np.zeros(len(obs))


def test_weights_travel_to_a_dask_worker_once(tmp_path):
    agent = aw.Policy(Heavy(), name="heavy")
    with dask_client(1, processes=False) as client, pytest.MonkeyPatch.context() as patch:
        from distributed.comm.tcp import TCP

        sent, write = [], TCP.write

        async def counting(*arguments, **options):
            sent.append(size := await write(*arguments, **options))
            return size

        patch.setattr(TCP, "write", counting)
        dataset = aw.generate(tmp_path, 24, agent, shard_games=2, seed=0, executor=client)
    assert dataset.games() == aw.selfplay(24, agent, seed=0)
    # To the scheduler, and from there to the worker.
    assert 2 <= sum(sent) / (4 << 20) < 3


def test_a_lone_worker_gets_full_batches(tmp_path):
    Heavy.rows.clear()
    with dask_client(1, processes=False) as client:
        aw.generate(tmp_path, 256, aw.Policy(Heavy(), name="heavy"), executor=client)
    assert max(Heavy.rows) == 256


def test_other_things_are_not_executors():
    with pytest.raises(TypeError, match="executor must be a concurrent.futures.Executor or a Dask"):
        checked_executor(4)
