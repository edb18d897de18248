"""Writing datasets: resuming, extending, repairing and refusing."""

import errno
import itertools
import json
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import awale as aw
import pytest
from awale._common.long_call import LongCall
from awale._dataset.folder import DatasetFolder
from awale._dataset.manifest import Manifest
from clusters import dask_client
from shards import edit_manifest, file_bytes, shard_paths, snapshot
from support import run_cli, wait_for

STARTS = [str(aw.Position().play(a).play(b)) for a in range(6) for b in range(5)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rules": "ouri", "first_id": 2**63 - 30, "opening_plies": 3, "opponent": aw.Greedy()},
        {"rules": "awale_ci pits=3", "agent": aw.Greedy(epsilon=0.2)},
        {"start": STARTS},
        {"start": "0-0-0-0-0-0-1-0-0-0-0-0-25-22-S"},
    ],
)
def test_it_holds_the_games_of_selfplay(tmp_path, options):
    folder = tmp_path / "mes données" / "Côte d'Ivoire"
    dataset = aw.generate(folder, 30, seed=2**64 - 1, shard_games=7, **options)
    expected = aw.selfplay(30, seed=2**64 - 1, **options)
    assert dataset.games() == expected
    assert dataset.games().settings == expected.settings
    assert (len(dataset), dataset.rows) == (30, len(expected.moves))
    assert dataset.verify()
    assert sorted(path.name for path in folder.iterdir()) == ["manifest.json", "shards"]
    assert dataset.manifests == [json.loads((folder / "manifest.json").read_text())]
    assert aw.Rules(**dataset.manifests[0]["rules"]) == dataset.rules == expected.rules


def test_no_games(tmp_path):
    dataset = aw.generate(tmp_path, 0, seed=1)
    assert dataset.games() == aw.selfplay(0, seed=1)
    assert list(dataset.batches(8, part=(1, 2))) == []
    assert "0 games" in repr(dataset.report())
    assert aw.generate(tmp_path, 5).games() == aw.selfplay(5, seed=1)


def test_random_games_take_little_more_than_a_byte_a_ply(tmp_path):
    dataset = aw.generate(tmp_path, 5000, seed=0)
    assert sum(map(len, file_bytes(tmp_path).values())) < 1.15 * dataset.rows


def test_extending_keeps_the_seed_and_every_shard(tmp_path):
    first = aw.generate(tmp_path, 25, shard_games=10)
    before = snapshot(tmp_path / "shards")
    longer = aw.generate(tmp_path, 47)
    assert longer.games() == aw.selfplay(47, seed=first.seed)
    assert [shard["games"] for shard in longer.manifests[0]["shards"]] == [10, 10, 5, 5, 10, 7]
    assert before.items() <= snapshot(tmp_path / "shards").items()
    assert first.games() == longer.games()[:25]

    before = snapshot(tmp_path)
    assert aw.generate(tmp_path, 47) == longer
    assert snapshot(tmp_path) == before


def test_extending_needs_the_same_first_starts(tmp_path):
    aw.generate(tmp_path, 11, start=STARTS[:11], seed=0, shard_games=5)
    with pytest.raises(aw.ArgumentError, match="start sha256"):
        aw.generate(tmp_path, 30, start=STARTS[::-1])
    longer = aw.generate(tmp_path, 30, start=STARTS)
    assert longer.games() == aw.selfplay(30, start=STARTS, seed=0)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"seed": 1}, "its seed is 0, not 1"),
        ({"rules": "awale_es"}, 'under the rules "abapa", not "awale_es"'),
        ({"agent": aw.Random()}, 'its agent is "Greedy", not "Random"'),
        ({"agent": aw.Greedy(epsilon=0.5)}, "its agent epsilon is 0.0, not 0.5"),
        ({"opponent": aw.Random()}, "its opponent is null"),
        ({"first_id": 5}, "first_id"),
        ({"opening_plies": 2}, "opening_plies"),
        ({"start": STARTS[0]}, "start"),
        ({"games": 19}, "already holds 20 games"),
        ({"keep_moves": False}, "needs its moves"),
    ],
)
def test_other_settings_are_refused(tmp_path, change, words):
    settings = {"games": 20, "agent": aw.Greedy(), "seed": 0}
    aw.generate(tmp_path, **settings)
    before = snapshot(tmp_path), tmp_path.stat().st_mtime_ns
    with pytest.raises(aw.AwaleError, match=words):
        aw.generate(tmp_path, **settings | {"games": 30} | change)
    assert (snapshot(tmp_path), tmp_path.stat().st_mtime_ns) == before


def test_another_revision_is_refused(tmp_path, monkeypatch):
    aw.generate(tmp_path, 5, aw.Greedy())
    monkeypatch.setattr(aw.Greedy, "revision", 2)
    with pytest.raises(aw.ArgumentError, match="its agent revision is 1, not 2"):
        aw.generate(tmp_path, 10, aw.Greedy())


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json", "shards/000000000000.npz"])
def test_a_folder_of_something_else_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    before = snapshot(tmp_path)
    with pytest.raises(aw.AwaleError, match="not a dataset|format"):
        aw.generate(tmp_path, 5)
    with pytest.raises(aw.ArgumentError, match="is a file"):
        aw.generate(tmp_path / name, 5)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"shard_games": 0}, aw.ArgumentError),
        ({"start": STARTS}, aw.ArgumentError),
        ({"first_id": 2**63 - 4}, aw.ArgumentError),
        ({"threads": 0}, aw.ArgumentError),
        ({"executor": 2}, TypeError),
        ({"agent": "mcts"}, TypeError),
    ],
)
def test_bad_arguments_make_no_folder(tmp_path, options, error):
    with pytest.raises(error):
        aw.generate(tmp_path / "new", 5, **options)
    assert not list(tmp_path.iterdir())


def test_a_run_that_fails_at_once_changes_nothing(tmp_path):
    with ThreadPoolExecutor(1) as closed:
        pass
    aw.generate(tmp_path / "old", 5)
    before = file_bytes(tmp_path)
    for name in "old", "new/deeper":
        with pytest.raises(RuntimeError, match="shutdown"):
            aw.generate(tmp_path / name, 10, executor=closed)
    assert file_bytes(tmp_path) == before
    assert not (tmp_path / "new").exists()


def test_only_damaged_shards_are_rebuilt(tmp_path):
    aw.generate(tmp_path, 30, shard_games=5, start=STARTS)
    sound, paths = file_bytes(tmp_path), shard_paths(tmp_path)
    paths[0].unlink()
    paths[2].write_bytes(paths[2].read_bytes()[:-1])
    paths[5].write_bytes(paths[5].read_bytes()[::-1])
    (tmp_path / "notes.txt").write_text("mine")
    times = [paths[at].stat().st_mtime_ns for at in (1, 3, 4)]
    aw.generate(tmp_path, 30, start=STARTS)
    assert file_bytes(tmp_path) == sound | {"notes.txt": b"mine"}
    assert [paths[at].stat().st_mtime_ns for at in (1, 3, 4)] == times


def test_an_altered_manifest_costs_no_shard(tmp_path):
    aw.generate(tmp_path, 10, seed=0)
    edit_manifest(tmp_path, lambda manifest: manifest.update(seed=1))
    before = snapshot(tmp_path)
    with pytest.raises(aw.CorruptDataError, match="its seed is not.*manifest.json was altered"):
        aw.generate(tmp_path, 10)
    assert snapshot(tmp_path) == before


def test_shards_that_the_manifest_had_not_listed_yet_are_kept_if_sound(tmp_path):
    aw.generate(tmp_path / "other", 50, seed=1, shard_games=10)
    folder = tmp_path / "run"
    aw.generate(folder, 20, seed=0, shard_games=10)
    early = (folder / "manifest.json").read_bytes()
    aw.generate(folder, 50)
    sound, paths = snapshot(folder), shard_paths(folder)
    (folder / "manifest.json").write_bytes(early)
    paths[3].write_bytes(shard_paths(tmp_path / "other")[3].read_bytes())
    (folder / "shards" / ".awale-tmp-0123").write_text("half a shard")
    aw.generate(folder, 50)
    assert file_bytes(folder) == {name: data for name, (data, _) in sound.items()}
    assert paths[2].stat().st_mtime_ns == sound["shards/000000000020.npz"][1]


def test_ctrl_c_keeps_the_finished_shards(tmp_path, monkeypatch):
    def report(call, done):
        if call.done_before >= 40:
            wait_for(lambda: len(shard_paths(tmp_path / "run")) >= 3)
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(LongCall, "report", report)
        with pytest.raises(aw.Interrupted) as stop:
            aw.generate(tmp_path / "run", 100, shard_games=10, threads=1)
    partial = stop.value.partial
    assert len(partial) == 10 * len(shard_paths(tmp_path / "run")) >= 40
    assert not partial.complete
    assert "unfinished" in repr(partial)
    assert aw.generate(tmp_path / "run", 100).complete
    aw.generate(tmp_path / "unbroken", 100, shard_games=10, seed=partial.seed)
    assert file_bytes(tmp_path / "run") == file_bytes(tmp_path / "unbroken")


@pytest.mark.parametrize("room", range(1, 16, 2))
def test_it_resumes_after_a_full_disk(tmp_path, monkeypatch, room):
    syncs, sync = [], os.fsync

    def filling_up(descriptor):
        syncs.append(descriptor)
        if len(syncs) > room:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling_up)
        with pytest.raises(OSError, match="No space left.*run"):
            aw.generate(tmp_path / "run", 200, seed=3, shard_games=10)
    assert not list(tmp_path.rglob(".awale*"))
    aw.generate(tmp_path / "run", 200, seed=3, shard_games=10)
    aw.generate(tmp_path / "unbroken", 200, seed=3, shard_games=10)
    assert file_bytes(tmp_path / "run") == file_bytes(tmp_path / "unbroken")


def test_a_second_writer_is_refused_until_the_first_is_killed(tmp_path):
    code = "import awale, sys; awale.generate(sys.argv[1], 10**9, shard_games=50, threads=1)"
    with subprocess.Popen([sys.executable, "-c", code, tmp_path]) as writer:
        try:
            wait_for(lambda: len(shard_paths(tmp_path)) >= 5)
            with pytest.raises(aw.ArgumentError, match="another writer"):
                aw.generate(tmp_path, 10**9)
        finally:
            writer.kill()
    assert aw.Dataset(tmp_path).verify()
    games = 50 * len(shard_paths(tmp_path)) + 120
    dataset = aw.generate(tmp_path, games)
    assert dataset.games() == aw.selfplay(games, seed=dataset.seed)
    assert not list(tmp_path.rglob(".awale*"))


def test_a_second_writer_in_the_same_process_is_refused(tmp_path):
    release = threading.Event()
    with ThreadPoolExecutor(1) as busy, ThreadPoolExecutor(1) as background:
        busy.submit(release.wait, 60)
        first = background.submit(aw.generate, tmp_path, 5, executor=busy)
        try:
            wait_for(lambda: busy._work_queue.qsize() and (tmp_path / ".awale-lock").exists())
            with pytest.raises(aw.ArgumentError, match="another writer"):
                aw.generate(tmp_path, 5)
        finally:
            release.set()
    assert len(first.result()) == 5


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_worker_does_not_keep_the_lock(tmp_path):
    from awale._common.files import LOCK, sole_writer

    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        with sole_writer(tmp_path):
            worker = pool.submit(os.getpid).result()
        descriptors = (tmp_path / f"/proc/{worker}/fd").iterdir()
        assert not any(LOCK in str(link.readlink()) for link in descriptors)


def test_executors_write_the_same_files(tmp_path):
    options = {"seed": 4, "shard_games": 4, "start": STARTS, "opponent": aw.Greedy()}
    aw.generate(tmp_path / "local", 30, **options)
    spawned = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    for name, pool in ("threads", ThreadPoolExecutor(3)), ("processes", spawned):
        with pool:
            aw.generate(tmp_path / name, 30, executor=pool, **options)
        assert file_bytes(tmp_path / name) == file_bytes(tmp_path / "local")


def test_a_worker_of_another_revision_is_refused(tmp_path, monkeypatch):
    class Upgraded(ThreadPoolExecutor):
        def submit(self, task):
            monkeypatch.setattr(aw.Greedy, "revision", 2)
            return super().submit(task)

    with Upgraded(1) as pool, pytest.raises(aw.ArgumentError, match="same release"):
        aw.generate(tmp_path, 5, aw.Greedy(), executor=pool)


def test_a_dask_worker_may_die(tmp_path, monkeypatch):
    psutil = pytest.importorskip("psutil")
    aw.generate(tmp_path / "local", 6000, seed=5, shard_games=100)
    with dask_client(workers=2) as client:
        victim, put = psutil.Process(min(client.run(os.getpid).values())), DatasetFolder.store

        def killing(folder, unit, part):
            if unit.first == 1000:
                victim.kill()
            put(folder, unit, part)

        monkeypatch.setattr(DatasetFolder, "store", killing)
        aw.generate(tmp_path / "cluster", 6000, seed=5, shard_games=100, executor=client)
        wait_for(lambda: not victim.is_running())
    assert file_bytes(tmp_path / "cluster") == file_bytes(tmp_path / "local")


def test_the_manifest_is_not_rewritten_for_every_shard_once_that_is_slow(tmp_path, monkeypatch):
    writes, write = [], Manifest.as_text
    monkeypatch.setattr(
        Manifest, "as_text", lambda m: (writes.append(time.sleep(0.3)), write(m))[1]
    )
    assert len(aw.generate(tmp_path, 12, shard_games=1)) == 12
    assert len(writes) < 12


def test_the_command(tmp_path):
    done = run_cli("selfplay", 40, "--out", tmp_path, "--agent", "greedy", "--shard-games", 16)
    assert "Games   40" in done.stdout
    done = run_cli("selfplay", 60, "--out", tmp_path, "--agent", "greedy", "--json")
    seed = json.loads(done.stdout)["seed"]
    assert aw.Dataset(tmp_path).games() == aw.selfplay(60, aw.Greedy(), seed=seed)
    edit_manifest(tmp_path, lambda manifest: manifest.update(format_version=3))
    done = run_cli("selfplay", 60, "--out", tmp_path)
    assert (done.returncode, "format version 3" in done.stderr) == (2, True)


def test_a_file_that_is_briefly_held_open_is_replaced_as_on_windows(tmp_path, monkeypatch):
    replace, refusals = Path.replace, itertools.cycle([True, True, False])

    def held_open(source, target):
        if next(refusals):
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", held_open)
    monkeypatch.setattr("awale._common.files._SECONDS_OF_PATIENCE", 5.0)
    assert aw.generate(tmp_path, 30, shard_games=10, seed=0).games() == aw.selfplay(30, seed=0)
