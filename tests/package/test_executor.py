"""The scheduler behind every long run."""

import dataclasses
import operator
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import awale as aw
import numpy as np
import pytest
from awale._common.long_call import LongCall
from awale._runs.executor import Workers
from awale._runs.run import Run
from awale._runs.unit import Unit
from clusters import dask_client
from support import wait_for


@dataclasses.dataclass
class Call(Unit):
    function: object
    number: int
    size, identity = 1, None

    def work(self, state, seconds, call):
        return self.function(self.number)

    def is_finished(self, state):
        return True


def map_in_order(executor, function, numbers, bar=None):
    with Run(None, False, executor=executor) as run:
        yield from run.results((Call(function, number) for number in numbers), bar or LongCall())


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

    class Interrupting(LongCall):
        def report(self, done):
            if started:
                raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            next(map_in_order(pool, task, range(10), Interrupting()))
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
            assert Workers(executor).count == 2
            assert list(map_in_order(executor, operator.neg, [2, 3, 2])) == [-2, -3, -2]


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


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_dask_trains_and_plays_an_agent_for_each_of_many_variants(monkeypatch):
    variants = aw.Rules("awale_ci pits=2").vary(min_seeds=range(6))
    agents = [aw.expert(depth=2, effort=0.001, seed=77), lambda r: aw.AlphaBeta(1 + r.min_seeds)]
    with dask_client(2) as client, monkeypatch.context() as patch:
        patch.setattr("awale._core.Training.generation", None)
        remote = aw.compare(variants, agents, 40, seed=0, executor=client)
    monkeypatch.setattr("awale._networks.recipe._remembered", {})
    assert remote == aw.compare(variants, agents, 40, seed=0)


def test_a_cluster_that_starts_empty_is_kept_full_as_it_grows(tmp_path):
    with dask_client(0, processes=False) as client, ThreadPoolExecutor(1) as background:
        done = background.submit(aw.generate, tmp_path, 200, aw.AlphaBeta(1), executor=client)
        wait_for(lambda: len(client.cluster.scheduler.tasks) > 40)
        client.cluster.scale(3)
        dataset = done.result()
    assert dataset.games() == aw.selfplay(200, aw.AlphaBeta(1), seed=dataset.seed)


def test_other_things_are_not_executors():
    with pytest.raises(TypeError, match="executor must be a concurrent.futures.Executor or a Dask"):
        Workers(4)
