"""The helper behind every `executor=`."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from awale._runtime.executor import checked_executor, count_workers, run_in_order
from awale._runtime.long_call import LongCall
from clusters import dask_client


def map_in_order(executor, function, tasks, **options):
    return run_in_order(executor, lambda task, _: function(task), zip(tasks), LongCall(), **options)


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


def test_dask_takes_tasks_that_look_like_its_own():
    tasks = [(len, "ab"), [1, 2, 3], {"a": 1}, (len, "ab")]
    with dask_client(2, processes=False) as client:
        for executor in client, client.get_executor():
            assert count_workers(checked_executor(executor)) == 2
            with contextlib.closing(map_in_order(executor, len, tasks)) as results:
                assert list(results) == [2, 3, 1, 2]


def test_other_things_are_not_executors():
    with pytest.raises(TypeError, match="executor must be a concurrent.futures.Executor or a Dask"):
        checked_executor(4)
