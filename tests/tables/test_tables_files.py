"""Tables on disk."""

import os
import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import awale as aw
import numpy as np
import pytest
from support import ROOT, run_python

VERSION_1 = ROOT / "tests" / "fixtures" / "tables_v1"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def read_all(table):
    obs = np.vstack([table.boards(seeds) for seeds in range(table.max_seeds + 1)])
    policy = aw.label(obs, aw.Perfect(table), table.rules)["policy"] if table.playable else None
    return np.array(table.values(obs)).tolist(), np.array(policy).tolist()


def flip(file, at):
    with file.open("r+b") as stream:
        stream.seek(at)
        byte = stream.read(1)[0]
        stream.seek(at)
        stream.write(bytes([byte ^ 1 << at % 8]))


@pytest.mark.parametrize(
    ("name", "seeds", "rules", "playable"),
    [("exact", 12, "awari pits=4", False), ("bounds", 4, "awale_ci", True)],
)
def test_version_1_opens(name, seeds, rules, playable):
    stored = aw.Tablebase.open(VERSION_1 / name)
    fresh = aw.Tablebase.build(seeds, rules, playable=playable)
    stored.verify()
    assert stored == fresh
    assert read_all(stored) == read_all(fresh)


def test_a_build_extends_and_resumes(tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "a" / "pärts"
    table = aw.Tablebase.build(7, path=whole)
    aw.Tablebase.build(4, path=str(parts))
    kept = (parts / "seeds-004.values").stat().st_mtime_ns
    (parts / "seeds-005.values.77-0.draft").write_bytes(b"left by a killed build")
    (parts / "seeds-002.values").unlink()
    left = aw.Tablebase.estimate(7, path=parts).boards
    assert left == sum(map(table.count, (2, 5, 6, 7)))
    assert aw.Tablebase.build(7, path=parts) == table
    assert contents(parts) == contents(whole)
    assert (parts / "seeds-004.values").stat().st_mtime_ns == kept
    assert aw.Tablebase.build(3, path=parts).max_seeds == 3
    assert aw.Tablebase.open(parts).max_seeds == 7
    assert sum(map(len, contents(whole).values())) == table.nbytes < 2 * table.count()


def test_moves_are_added_and_then_kept(tmp_path):
    assert not aw.Tablebase.build(4, path=tmp_path).playable
    assert aw.Tablebase.build(5, path=tmp_path, playable=True).playable
    aw.Tablebase.build(6, "abapa seeds_per_pit=3", path=tmp_path)
    assert read_all(aw.Tablebase.open(tmp_path)) == read_all(aw.Tablebase.build(6, playable=True))


def test_builds_may_share_a_folder(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(lambda _: aw.Tablebase.build(7, path=tmp_path), range(4)))
    assert all(table.histogram(7) == aw.Tablebase.build(7).histogram(7) for table in tables)
    assert len(contents(tmp_path)) == 8


def test_save_writes_what_a_build_does(tmp_path):
    saved = aw.Tablebase.build(5, playable=True).save(tmp_path / "saved")
    assert saved == aw.Tablebase.build(5, playable=True, path=tmp_path / "built")
    assert contents(saved.path) == contents(tmp_path / "built")


def test_another_table_is_never_overwritten(tmp_path):
    aw.Tablebase.build(3, "awari", path=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(aw.RulesError, match="leftovers"):
        aw.Tablebase.build(5, path=tmp_path)
    with pytest.raises(aw.RulesError, match="leftovers"):
        aw.Tablebase.build(5).save(tmp_path)
    assert contents(tmp_path) == before


def test_it_pickles_by_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = aw.Tablebase.build(6, path="table")
    pickled = pickle.dumps(table)
    aw.Tablebase.build(7, path="table")
    monkeypatch.chdir(ROOT)
    assert len(pickled) < 1000
    assert pickle.loads(pickled) == table
    assert read_all(pickle.loads(pickled)) == read_all(table)


def test_a_full_disk_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2_000_000))
    with pytest.raises(aw.ArgumentError, match=r"20\.6 MB of disk.*2\.0 MB is free") as refusal:
        aw.Tablebase.build(16, "awari", path=tmp_path / "table")
    assert isinstance(refusal.value, OSError)
    assert contents(tmp_path) == {}


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files")
def test_a_disk_that_fills_during_a_build(tmp_path):
    code = f"""
import awale as aw, errno, resource
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
try:
    aw.Tablebase.build(9, path={str(tmp_path)!r})
except aw.ArgumentError as error:
    print(isinstance(error, OSError), errno.errorcode[error.errno])
"""
    assert run_python(code) == "True EFBIG\n"


def test_paths_that_hold_no_table(tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("mine")
    with pytest.raises(FileNotFoundError):
        aw.Tablebase.open(tmp_path / "absent")
    for path in tmp_path, file:
        with pytest.raises(aw.CorruptDataError, match="not a folder that holds"):
            aw.Tablebase.open(path)
    with pytest.raises(aw.ArgumentError, match="is a file"):
        aw.Tablebase.build(2, path=file)
    with pytest.raises(TypeError, match="path"):
        aw.Tablebase.open(3)


@pytest.mark.parametrize("name", ["seeds-002.values", "seeds-002.moves"])
def test_every_altered_byte_and_every_cut_is_caught(tmp_path, name):
    aw.Tablebase.build(3, playable=True, path=tmp_path)
    file = tmp_path / name
    sound = file.read_bytes()
    for at in range(len(sound)):
        altered = sound[:at] + bytes([sound[at] ^ 1 << at % 8]) + sound[at + 1 :]
        for damaged in altered, sound[:at], sound + bytes(at + 1):
            file.write_bytes(damaged)
            with pytest.raises(aw.CorruptDataError, match=name):
                read_all(aw.Tablebase.open(tmp_path))


def test_files_out_of_place_are_caught(tmp_path):
    aw.Tablebase.build(4, path=tmp_path / "ours")
    aw.Tablebase.build(4, "wari", path=tmp_path / "theirs")
    target = tmp_path / "ours" / "seeds-003.values"
    for source in "theirs/seeds-003.values", "ours/seeds-002.values", None:
        target.unlink()
        if source:
            shutil.copy(tmp_path / source, target)
        with pytest.raises(aw.CorruptDataError, match="seeds-003"):
            aw.Tablebase.open(tmp_path / "ours")


def test_a_later_format_says_so(tmp_path):
    aw.Tablebase.build(0, path=tmp_path)
    flip(tmp_path / "seeds-000.values", 9)
    with pytest.raises(aw.CorruptDataError, match=r"version 513.*upgrade"):
        aw.Tablebase.open(tmp_path)


def test_blocks_are_checked_only_as_they_are_read(tmp_path):
    aw.Tablebase.build(8, "awari", path=tmp_path)
    flip(tmp_path / "seeds-008.values", 45_000)
    table = aw.Tablebase.open(tmp_path)
    assert len(table.values(table.boards(8, 0, 30_000))[0]) == 30_000
    readers = [
        table.verify,
        lambda: table.histogram(8),
        lambda: table.values(table.boards(8)),
        lambda: table.save(tmp_path / "copy"),
        lambda: aw.Tablebase.build(10, "awari", path=tmp_path),
    ]
    for read in readers:
        with pytest.raises(aw.CorruptDataError, match="block 2"):
            read()


@pytest.mark.skipif(os.name == "nt", reason="Windows locks a mapped file")
def test_damage_to_an_open_table_is_caught(tmp_path):
    table = aw.Tablebase.build(7, path=tmp_path)
    file, obs = tmp_path / "seeds-007.values", table.boards(7)
    table.values(obs)
    flip(file, 9000)
    os.utime(file, (1, 1))  # as a coarse clock might not
    with pytest.raises(aw.CorruptDataError, match="checksum"):
        table.values(obs)
    os.truncate(file, 100)
    position = aw.Position.from_pits(obs[-1, :12])
    for read in lambda: table.values(obs), lambda: table.probe(position), table.verify:
        with pytest.raises(aw.CorruptDataError, match="size changed"):
            read()
