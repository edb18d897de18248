"""A Dask cluster for tests."""

import contextlib

import pytest


@contextlib.contextmanager
def dask_client(workers=2, processes=True):
    """A client of single-threaded workers that listen on loopback only."""
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=processes,
        host="127.0.0.1",
        protocol="tcp://",
        scheduler_port=0,
        dashboard_address=None,
        # The scheduler serves its health routes here even without a dashboard.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster) as client:
        yield client
