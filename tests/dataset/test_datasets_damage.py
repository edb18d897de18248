"""`Games.save`, and files that are damaged or made to mislead."""

import contextlib
import json
import os
import random
import shutil
import zipfile

import awale as aw
import numpy as np
import pytest
from shards import bless, edit_manifest, rewrite, shard_paths, snapshot

READERS = {
    "verify": lambda dataset: dataset.verify(),
    "games": lambda dataset: dataset.games(),
    "batches": lambda dataset: list(dataset.batches(100)),
    "split": lambda dataset: dataset.split(0.5, by="board")[0].rows,
    "report": lambda dataset: dataset.report(),
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return aw.generate(tmp_path_factory.mktemp("data"), 9, seed=0, shard_games=3).paths[0]


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "data")


def unusual_games():
    played = aw.selfplay(12, rules="awale_ci", seed=0, first_id=5)
    other = aw.Position(rules="awale_ci").play(2)
    chosen = [aw.Game("awale_ci").play("A a").resign(), aw.Game(start=other).agree(), played[0]]
    return [
        played,
        played[::-3],
        played[2:5],
        played[:0],
        aw.Games.from_games(chosen),
        aw.Games.from_games(chosen)[:0],
        aw.selfplay(5, keep_moves=False),
    ]


@pytest.mark.parametrize("games", unusual_games())
def test_games_come_back_as_they_were_saved(tmp_path, games):
    path = tmp_path / "parties d'été"
    games.save(path)
    loaded = aw.Games.load(str(path))
    assert loaded == games
    assert loaded.settings == games.settings
    assert list(tmp_path.iterdir()) == [path]
    with np.load(path, allow_pickle=False) as stored:
        assert np.array_equal(stored["plies"], games.plies)


def test_a_shard_is_a_saved_games(original, tmp_path):
    games = aw.selfplay(3, seed=0, first_id=3)
    games.save(tmp_path / "saved.npz")
    assert (tmp_path / "saved.npz").read_bytes() == shard_paths(original)[1].read_bytes()
    assert aw.Games.load(shard_paths(original)[1]) == games


def test_paths_that_hold_no_games(tmp_path):
    games = aw.selfplay(1)
    np.savez(tmp_path / "other.npz", weights=np.zeros(3))
    with pytest.raises(aw.CorruptDataError, match="other.npz: it has no array header"):
        aw.Games.load(tmp_path / "other.npz")
    for call in games.save, aw.Games.load:
        with pytest.raises(aw.ArgumentError, match="is a folder"):
            call(tmp_path)
        with pytest.raises(aw.ArgumentError, match="there is no"):
            call(tmp_path / "absent" / "games.npz")


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("damage", ["missing", "truncated", "altered", "swapped"])
def test_a_damaged_shard_is_named(folder, damage, reader):
    first, path, _ = shard_paths(folder)
    data = path.read_bytes()
    path.unlink()
    altered = data[:-700] + bytes([data[-700] ^ 1]) + data[-699:]
    if damage != "missing":
        contents = {"truncated": data[:-9], "altered": altered, "swapped": first.read_bytes()}
        path.write_bytes(contents[damage])
    with pytest.raises(aw.CorruptDataError, match=path.name):
        READERS[reader](aw.Dataset(folder))


@pytest.mark.parametrize("reader", READERS)
def test_the_quick_checksum_never_overrules_sha256(folder, reader):
    def change(index, **facts):
        edit_manifest(folder, lambda manifest: manifest["shards"][index].update(facts))

    change(0, xxh3="0" * 16)
    edit_manifest(folder, lambda manifest: manifest["shards"][1].pop("xxh3"))
    READERS[reader](aw.Dataset(folder))
    change(2, sha256="0" * 64)
    with pytest.raises(aw.CorruptDataError, match=f"{shard_paths(folder)[2].name}.*checksum"):
        READERS[reader](aw.Dataset(folder))


def test_only_verify_needs_sha256(folder, monkeypatch):
    hashed = []
    monkeypatch.setattr("awale._dataset.manifest._sha256", hashed.append)
    assert len(aw.Dataset(folder).games()) == 9
    assert not hashed
    with pytest.raises(aw.CorruptDataError, match="checksum"):
        aw.Dataset(folder).verify()


def test_verify_names_every_damaged_shard(folder):
    paths = shard_paths(folder)
    paths[0].unlink()
    paths[2].write_bytes(b"")
    with pytest.raises(aw.CorruptDataError, match=f"{paths[0].name}.*\n.*{paths[2].name}"):
        aw.Dataset(folder).verify()


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a shard was unpickled",)


def put(name, index, value):
    return lambda arrays: arrays[name].__setitem__(index, value(arrays[name][index]))


def one_ply_short(arrays):
    arrays["plies"][-1] -= 1
    arrays["moves"] = arrays["moves"][:-1]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda a: a.update(moves=np.array([Trap()])), "moves is not a plain array"),
        (lambda a: a.update(moves=a["moves"].astype(np.int64)), "not a plain array of int8"),
        (lambda a: a.update(moves=a["moves"][1:]), "moves cannot have the shape"),
        (lambda a: a.update(starts=a["starts"].repeat(2, 0)), "neither one start nor"),
        (lambda a: a.pop("moves"), "not those that its header lists"),
        (lambda a: a["header"].update(format_version=7), "format version 7, which is newer"),
        (lambda a: a["header"]["rules"].update(pits=99), "rules are not valid"),
        (put("moves", 0, lambda _: 6), "moves must be from 0 to 5"),
        (put("moves", slice(0, 3), lambda _: 0), "illegal"),
        (put("plies", 0, lambda _: -1), "plies must be"),
        (put("starts", (0, 0), lambda _: 5), "not a position"),
        (put("final_seeds", (1, 0), lambda seeds: seeds ^ 1), "game 1 do not lead to its ending"),
        (put("result", 2, lambda result: -result or 1), "game 2 do not lead"),
        (put("reason", 0, lambda _: aw.Reason.AGREEMENT), "game 0 do not lead"),
        (one_ply_short, "game 2 do not lead|not those that manifest.json lists"),
    ],
)
def test_a_forged_shard_is_refused_even_with_its_checksum(folder, change, words):
    path = shard_paths(folder)[1]
    rewrite(path, change)
    bless(folder, 1)
    for read in aw.Dataset(folder).verify, lambda: aw.Games.load(path):
        with pytest.raises(aw.CorruptDataError, match=f"{path.name}.*({words})"):
            read()


def test_a_game_may_not_run_past_its_end(tmp_path):
    aw.selfplay(3, rules="abapa max_plies=9", seed=0).save(tmp_path / "games.npz")
    rewrite(tmp_path / "games.npz", lambda arrays: arrays["header"]["rules"].update(max_plies=8))
    with pytest.raises(aw.CorruptDataError, match="do not lead to its ending"):
        aw.Games.load(tmp_path / "games.npz")


def test_numpy_can_write_a_shard_but_not_a_compressed_one(folder):
    path = shard_paths(folder)[0]
    rewrite(path, lambda arrays: None)
    assert aw.Games.load(path) == aw.selfplay(3, seed=0)
    rewrite(path, lambda arrays: None, np.savez_compressed)
    with pytest.raises(aw.CorruptDataError, match="compressed"):
        aw.Games.load(path)


@pytest.mark.parametrize("shape", [(2**62,), (10**12,), (0, 10**18)])
def test_a_claimed_shape_is_not_allocated(tmp_path, shape):
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as file, file.open("header.npy", "w") as npy:
        header = {"descr": "|u1", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(npy, header)
    with pytest.raises(aw.CorruptDataError, match="shape"):
        aw.Games.load(tmp_path / "huge.npz")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda m: m.update(format_version=3, shards=None), "format version 3, which is newer"),
        (lambda m: m.update(format_version="1"), "format_version"),
        (lambda m: m.update(seed=1), "its seed is not the one in manifest.json"),
        (lambda m: m["rules"].update(chain="any"), "its rules are not those"),
        (lambda m: m["rules"].update(spec="wari"), "rules"),
        (lambda m: m["shards"].pop(), "do not add up"),
        (lambda m: m["shards"].reverse(), "in shard 0"),
        (lambda m: m["shards"][0].update(rows=10**18), "rows"),
        (lambda m: m["shards"][0].update(searched_rows=0), "not those that manifest.json lists"),
        (lambda m: m["shards"][0].update(file="../elsewhere.npz"), "its file must be shards/"),
        (lambda m: m["shards"][0].update(file="shards/../../elsewhere.npz"), "its file must be"),
    ],
)
def test_an_altered_manifest_is_refused(folder, change, words):
    shutil.copy(shard_paths(folder)[0], folder.parent / "elsewhere.npz")
    edit_manifest(folder, change)
    with pytest.raises(aw.CorruptDataError, match=words):
        aw.Dataset(folder).games()


@pytest.mark.parametrize(
    "text", [b"", b"{", b"[]", b"\xff\xfe\x00", b"[" * 10**5, b"9" * 10**4], ids=len
)
def test_a_manifest_that_is_not_one(folder, text):
    (folder / "manifest.json").write_bytes(text)
    with pytest.raises(aw.CorruptDataError, match="manifest.json"):
        aw.Dataset(folder)


def test_a_manifest_may_pass_through_an_editor(folder):
    path = folder / "manifest.json"
    text = json.dumps(json.loads(path.read_text()), indent=4, sort_keys=True)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert aw.generate(folder, 10).games() == aw.selfplay(10, seed=0)


@pytest.mark.skipif(os.name != "posix", reason="makes links and pipes")
def test_links_and_pipes(folder, tmp_path):
    (tmp_path / "link").symlink_to(folder)
    assert aw.Dataset(tmp_path / "link").verify()

    first, second, _ = shard_paths(folder)
    (tmp_path / "outside").mkdir()
    first.symlink_to(first.rename(tmp_path / "outside" / "shard.npz"))
    second.unlink()
    os.mkfifo(second)
    before = snapshot(tmp_path / "outside")
    with pytest.raises(aw.CorruptDataError, match="^[^\n]*3.npz: it is not a regular file[^\n]*$"):
        aw.Dataset(folder).verify()
    assert aw.generate(folder, 9).verify()
    assert snapshot(tmp_path / "outside") == before

    (folder / "shards").symlink_to((folder / "shards").rename(tmp_path / "moved"))
    with pytest.raises(aw.CorruptDataError, match="nothing is written through"):
        aw.generate(folder, 12)


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(data))
        data[at : at + rng.choice([1, 1, 1, 1, 0, 4])] = rng.choice(
            [rng.randbytes(1), bytes([data[at] ^ 1 << rng.randrange(8)]), b"\xff" * 4, b"9", b""]
        )
    return bytes(data)


ODD_VALUES = [None, True, -1, 0, 1, 2**63, 2**64, 1.5, float("nan"), "", "\ud800", [], [[]], {}]


def mutate_json(value, rng):
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], dict | list) and value[key] and rng.random() < 0.8:
        mutate_json(value[key], rng)
    elif rng.random() < 0.15:
        del value[key]
    elif isinstance(value, dict) and rng.random() < 0.1:
        value[rng.choice(["", "\ud800", "spec", "self"])] = value.pop(key)
    else:
        value[key] = rng.choice(ODD_VALUES)


def mutate_arrays(arrays, rng):
    name = rng.choice(list(arrays))
    if name == "header":
        mutate_json(arrays[name], rng)
    elif rng.random() < 0.3:
        arrays[name] = rng.choice([np.ravel, np.transpose, np.atleast_2d, np.unique])(arrays[name])
    else:
        arrays[name].flat[rng.randrange(arrays[name].size)] = rng.choice([-1, 0, 1, 2, 5, 9, 127])


ROUNDS = [150, pytest.param(8000, marks=pytest.mark.slow)]


@pytest.mark.parametrize("rounds", ROUNDS)
def test_a_changed_file_is_refused_or_holds_the_same_games(original, tmp_path, rounds):
    rng, path = random.Random(rounds), tmp_path / "games.npz"
    data, games = shard_paths(original)[0].read_bytes(), aw.selfplay(3, seed=0)
    refused = 0
    for _ in range(4 * rounds):
        path.write_bytes(mutated(data, rng))
        try:
            assert aw.Games.load(path) == games
        except aw.CorruptDataError:
            refused += 1
    assert refused > 2 * rounds


@pytest.mark.parametrize("rounds", ROUNDS)
def test_forged_datasets_raise_nothing_but_corrupt_data(folder, rounds):
    rng, path = random.Random(rounds), shard_paths(folder)[0]
    sound = {file: file.read_bytes() for file in (path, folder / "manifest.json")}
    opened = 0
    for _ in range(rounds):
        for file, data in sound.items():
            file.write_bytes(data)
        if rng.random() < 0.5:
            edit_manifest(folder, lambda manifest: mutate_json(manifest, rng))
        else:
            rewrite(path, lambda arrays: mutate_arrays(arrays, rng))
            bless(folder, 0)
        with contextlib.suppress(aw.CorruptDataError):
            dataset = aw.Dataset(folder)
            opened += 1
            repr(dataset), dataset._repr_html_(), dataset.manifests
            rng.choice(list(READERS.values()))(dataset)
            dataset.games().summary(), list(dataset.games())
    assert rounds / 3 < opened < rounds
