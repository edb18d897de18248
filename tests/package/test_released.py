"""What the first release stored opens whole, and its agents still play the same games."""

import copy
import dataclasses
import json
import pickle
import shutil

import awale as aw
import numpy as np
import pytest
import released
from awale._agents.stored import with_defaults
from support import as_released

PICKLES = pickle.loads((released.FOLDER / "pickles.pickle").read_bytes())


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(released.FOLDER, tmp_path / "copy"))


def old(name):
    return pickle.loads(PICKLES[name])


@pytest.mark.filterwarnings("ignore:.*was trained")
def test_every_agent_plays_as_it_did():
    """But for those that revision 2 of `AlphaBeta` changed on purpose."""
    before = json.loads((released.FOLDER / "play.json").read_text())
    changed = {
        n.partition(" under")[0] for n, h in released.fingerprints().items() if h != before[n]
    }
    assert changed == {"AlphaBeta, abapa-1", "AlphaBeta, nodes", "AlphaBeta, table"}


def findings(made):
    """Without what the first release did not have: these revisions, and a score."""
    if isinstance(made, aw.Study):
        return [as_released(table).to_csv() for table in (made.table(), made.contrasts())]
    if isinstance(made, aw.Tournament):
        return made.duels
    if isinstance(made, aw.Analysis):
        return dataclasses.replace(made, score=np.nan)
    return made


def test_pickles_equal_what_is_made_today():
    for name, fresh in released.objects().items():
        for loaded in old(name), pickle.loads(pickle.dumps(old(name))):
            assert type(loaded) is type(fresh), name
            assert repr(findings(loaded)) == repr(findings(fresh)), name
            assert findings(loaded) == findings(fresh), name


def test_pickled_agents_play():
    for name, fresh in released.agents().items():
        assert aw.selfplay(2, old(name), seed=1) == aw.selfplay(2, fresh, seed=1), name


def test_pickles_of_a_dataset_read_on():
    fresh = released.readers(aw.Dataset("alphabeta"))
    assert old("Dataset").games() == fresh["Dataset"].games()
    assert old("Report") == fresh["Report"]
    np.testing.assert_equal(*(list(s.batches(64, seed=0)) for s in (old("Split"), fresh["Split"])))
    np.testing.assert_equal(list(old("Batches")), list(fresh["Batches"]))
    ours, theirs = (
        next(iter(d))["obs"] for d in (old("PositionDataset"), fresh["PositionDataset"])
    )
    assert ours.equal(theirs)


def test_pickled_environments_play_on():
    actions = {"AwaleEnv": 0, "AwaleVectorEnv": np.array([0, 0]), "aec_env": 0}
    for name, fresh in released.environments().items():
        loaded = old(name)
        np.testing.assert_equal(loaded.step(actions[name]), fresh.step(actions[name]))
        if name == "aec_env":
            np.testing.assert_equal(loaded.last(), fresh.last())


def test_pickles_that_name_private_classes():
    assert old("Games, interrupted") == released.objects()["Games"]
    assert isinstance(old("NotFoundError"), FileNotFoundError)
    np.testing.assert_equal(old("Step"), aw.VecEnv(2, seed=0).step([0, 1]))
    assert old("board").game == aw.Game().play("F f")


def test_a_saved_study():
    assert aw.Study.load("study.json").table().equals(as_released(released.study().table()))


@pytest.mark.parametrize("name", ["alphabeta", "mcts"])
def test_a_dataset_of_another_revision_opens_but_is_not_extended(name):
    with pytest.raises(aw.ArgumentError, match="revision is 1, not 2.*only the release that began"):
        released.generate(name, 6, name)
    assert aw.Dataset(name).verify()
    assert len(aw.Dataset(name).games()) == 4


def without(settings, *names):
    if not isinstance(settings, dict):
        return settings
    return {key: without(value, *names) for key, value in settings.items() if key not in names}


def test_an_absent_setting_means_its_default():
    manifest = aw.Dataset("mcts").paths[0] / "manifest.json"
    stored = json.loads(manifest.read_text())
    older = without(copy.deepcopy(stored), "exploration", "temperature_plies", "selective")
    assert older != stored
    assert with_defaults(older) == with_defaults(stored)
    assert with_defaults(without(stored, "noise")) != with_defaults(stored)
