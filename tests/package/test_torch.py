"""`awale.torch` with PyTorch's own tools, and with torchdata."""

import io
import json
import multiprocessing
import pickle
import subprocess
import sys

import awale as aw
import numpy as np
import pytest
import torch
from awale.torch import Network, PositionDataset
from torch.nn.utils import parametrizations, prune
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

FIELDS = ("game", "ply")
needs_fork = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="forks its workers"
)

# Two ranks get one dataset from their parent, which has already loaded a state into it.
RANKS = """
import json, sys, torch, awale as aw
from awale.torch import PositionDataset
from torch.utils.data import DataLoader

def ids(positions, workers=0):
    context = "fork" if workers else None
    loader = DataLoader(positions, None, num_workers=workers, multiprocessing_context=context)
    return [(1000 * batch["game"] + batch["ply"]).tolist() for batch in loader]

def rank(number, folder, shared, unshared, alone):
    group = torch.distributed
    group.init_process_group("gloo", f"file://{folder}/group", rank=number, world_size=2)
    found = {}
    # In turn, so that the second would find whatever the first had changed.
    for turn in 0, 1:
        if turn == number:
            found["resumed"], found["whole"] = ids(shared, 2), ids(shared, 2)
            shared.set_epoch(7)
        group.barrier()
    found["alone"] = ids(alone)
    reads = {"made": lambda: PositionDataset(shared.dataset, 9), "sent": unshared.__iter__}
    for name, read in reads.items():
        try:
            read()
        except aw.ArgumentError as error:
            found[name] = str(error)
    json.dump(found, open(f"{folder}/{number}.json", "w"))
    torch.save(shared, f"{folder}/{number}.pt")
    group.destroy_process_group()

if __name__ == "__main__":
    folder = sys.argv[1]
    make = lambda **part: PositionDataset(aw.Dataset(sys.argv[2]), 100, seed=1, **part)
    shared = make(part="auto")
    shared.load_state_dict(shared.state_dict(3))
    torch.multiprocessing.spawn(rank, (folder, shared, make(), make(part=(0, 1))), nprocs=2)
"""


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return aw.generate(tmp_path_factory.mktemp("games"), 20, seed=0)


def ids(batches):
    return [(1000 * batch["game"] + batch["ply"]).tolist() for batch in batches]


def rows(batches):
    return sorted(row for batch in batches for row in batch)


@needs_fork
def test_spawned_ranks_each_resume_and_need_a_part(dataset, tmp_path):
    (script := tmp_path / "ranks.py").write_text(RANKS)
    subprocess.run([sys.executable, script, tmp_path, dataset.paths[0]], check=True, timeout=300)
    ranks = [json.loads((tmp_path / f"{number}.json").read_text()) for number in (0, 1)]
    every_row = rows(ids(dataset.batches(100)))
    assert rows(ranks[0]["whole"] + ranks[1]["whole"]) == every_row
    for found in ranks:
        assert found["resumed"] == found["whole"][3:] != []
        assert rows(found["alone"]) == every_row
        for error in found["made"], found["sent"]:
            assert 'part="auto"' in error
            assert "part=(0, 1)" in error
    # Outside the group, a rank's checkpoint is no longer that rank's share.
    assert rows(ids(torch.load(tmp_path / "1.pt", weights_only=False))) == every_row


@needs_fork
@pytest.mark.filterwarnings("ignore:.*set_vital", "ignore:This DataLoader will create")
@pytest.mark.parametrize("seed", [1, None])
@pytest.mark.parametrize(("workers", "persistent"), [(0, False), (2, False), (2, True)])
def test_torchdata_resumes_anywhere_in_a_pass(dataset, workers, persistent, seed):
    def loader(epoch, state=None):
        positions = PositionDataset(dataset, 400, fields=FIELDS, seed=seed)
        options = {"num_workers": workers, "persistent_workers": persistent}
        context = "fork" if workers else None
        made = StatefulDataLoader(positions, None, multiprocessing_context=context, **options)
        if state is not None:
            made.load_state_dict(torch.load(io.BytesIO(state)))
        positions.set_epoch(epoch)
        return made

    def saved(loader):
        torch.save(loader.state_dict(), file := io.BytesIO())
        return file.getvalue()

    first, whole = loader(3), []
    states = [saved(first)]
    for batch in first:
        whole += ids([batch])
        states.append(saved(first))
    assert rows(whole) == rows(ids(dataset.batches(400)))
    for taken in 0, 1, 2, len(whole) - 1, len(whole):
        second = loader(3, states[taken])
        assert ids(second) == whole[taken:]
    second.dataset.set_epoch(4)
    following, after_the_end = ids(second), ids(loader(4, saved(first)))
    assert rows(following) == rows(after_the_end) == rows(whole)
    assert following != whole
    assert seed is None or following == after_the_end == ids(loader(4))


@needs_fork
def test_a_pass_is_not_resumed_by_other_readers(dataset):
    first = PositionDataset(dataset, 100, seed=0)
    next(iter(first))
    for part, workers in ((0, 2), 0), ((0, 1), 2):
        second = PositionDataset(dataset, 100, seed=0, part=part)
        second.load_state_dict(first.state_dict())
        context = "fork" if workers else None
        loader = DataLoader(second, None, num_workers=workers, multiprocessing_context=context)
        with pytest.raises(aw.ArgumentError, match="resume with as many"):
            next(iter(loader))


@pytest.fixture
def module():
    torch.manual_seed(0)
    return Network("awale_ci", (32, 16))


@pytest.fixture(scope="module")
def obs():
    return torch.from_numpy(aw.selfplay(2, rules="awale_ci", seed=0).positions()["obs"])


def test_export_under_autocast():
    module = Network.from_native(net := aw.Network.load("awale_ci-1"))
    with torch.autocast("cpu", torch.bfloat16):
        assert module.export() == net


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)])
def test_the_module_compiles_whole(module, obs, backend):
    compiled = torch.compile(module, fullgraph=True, backend=backend)
    for given in (obs,), (obs[:7], torch.arange(7)):
        torch.testing.assert_close(compiled(*given), module(*given))
    compiled(obs)[2].sum().backward()
    assert module.embedding.weight.grad.any()
    assert compiled.export() == module.export()


@pytest.mark.parametrize("strict", [True, False])
def test_torch_export_takes_any_batch_size(module, obs, strict):
    sizes = ({0: torch.export.Dim("rows")},)
    program = torch.export.export(module, (obs[:5],), dynamic_shapes=sizes, strict=strict)
    torch.testing.assert_close(program.module()(obs), module(obs))


@pytest.mark.filterwarnings("ignore:.*weight_norm.* is deprecated")
@pytest.mark.parametrize(
    "change",
    [
        parametrizations.weight_norm,
        torch.nn.utils.weight_norm,
        lambda layer: prune.l1_unstructured(layer, "weight", 0.3),
    ],
    ids=["weight_norm", "older weight_norm", "pruning"],
)
def test_export_takes_the_weights_that_the_module_uses(module, obs, change):
    for layer in module.layers:
        change(layer)
    optimiser = torch.optim.Adam(module.parameters(), 0.03)
    before = module(obs)[2]
    before.sum().backward()
    optimiser.step()
    exported = Network.from_native(module.export())
    with torch.no_grad():
        assert (module(obs)[2] - before).abs().max() > 0.2
        np.testing.assert_allclose(exported(obs)[2], module(obs)[2], atol=1e-4)


def test_a_pickle_names_the_public_module(module, obs):
    # Release 0.2.0 kept neither of these.
    expected = module(obs)
    del module._layout["pits"], module._layout["total_seeds"]
    data = pickle.dumps(module)
    assert b"awale.torch._" not in data
    torch.testing.assert_close(pickle.loads(data)(obs), expected)
