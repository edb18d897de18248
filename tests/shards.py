"""What the tests of datasets share."""

import hashlib
import json

import numpy as np


def snapshot(folder):
    """Every file's content and time of writing."""
    found = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): (path.read_bytes(), path.stat().st_mtime_ns)
        for path in found
    }


def file_bytes(folder):
    return {name: data for name, (data, _) in snapshot(folder).items()}


def shard_paths(folder):
    return sorted((folder / "shards").glob("*.npz"))


def joined(batches):
    batches = list(batches)
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def in_order(rows):
    order = np.lexsort((rows["ply"], rows["game"]))
    return {name: array[order] for name, array in rows.items()}


def row_ids(batches):
    return [
        pair
        for batch in batches
        for pair in zip(batch["game"].tolist(), batch["ply"].tolist(), strict=True)
    ]


def assert_same_rows(found, expected):
    assert list(found) == list(expected)
    for name, array in expected.items():
        np.testing.assert_array_equal(found[name], array, err_msg=name, strict=True)


def edit_manifest(folder, change):
    path = folder / "manifest.json"
    manifest = json.loads(path.read_text())
    change(manifest)
    path.write_text(json.dumps(manifest))


def rewrite(path, change, save=np.savez):
    """Changes a shard's arrays, with its header as a dict, and saves it with numpy."""
    with np.load(path) as stored:
        arrays = dict(stored)
    arrays["header"] = json.loads(arrays["header"].tobytes())
    change(arrays)
    arrays["header"] = np.frombuffer(json.dumps(arrays["header"]).encode(), np.uint8)
    with path.open("wb") as file:
        save(file, **arrays)


def bless(folder, index):
    """Makes the manifest vouch for a shard as it now is."""
    data = shard_paths(folder)[index].read_bytes()
    facts = {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    edit_manifest(folder, lambda manifest: manifest["shards"][index].update(facts))
