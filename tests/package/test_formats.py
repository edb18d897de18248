"""A file of each format that is newer than the first release opens whole."""

import pickle
import shutil

import awale as aw
import numpy as np
import pytest
from awale._study.measure import Measure
from support import ROOT, as_released

FOLDER = ROOT / "tests" / "fixtures" / "formats"
VARIANTS = aw.Rules().vary(chain=["matching", "any"], must_feed=[True, False])
AGENTS = {"greedy": aw.Greedy(), "versus": aw.Versus(aw.AlphaBeta(1), aw.Random())}
METRICS = ["south_score", "captures", "turns", {"long": lambda games: games.plies > 100}]


def study(**options):
    return aw.compare(VARIANTS, AGENTS, 4, metrics=METRICS, seed=0, **options)


def replicated(**options):
    variants = {"usual": "abapa", "house": 'abapa capture_if="pit != 0"'}
    agents = {"greedy": lambda rules, seed: aw.Greedy(epsilon=seed % 8 / 8)}
    return aw.compare(variants, agents, 4, metrics=METRICS, replicates=2, seed=0, **options)


def tournament():
    return aw.tournament([aw.Random(), aw.Greedy()], 4, seed=0)


def test_a_study_of_version_2():
    stored, fresh = aw.Study.load(FOLDER / "study-2.json"), study()
    for table in "table", "contrasts", "effects", "diversity":
        assert as_released(getattr(stored, table)()).equals(as_released(getattr(fresh, table)()))


def test_a_study_of_version_3():
    stored, fresh = aw.Study.load(FOLDER / "study-3.json"), replicated()
    for table in "table", "contrasts", "replicates", "openings":
        assert getattr(stored, table)().equals(getattr(fresh, table)())
    assert stored.examples("house") == fresh.examples("house") != []


def test_a_checkpoint_of_version_2(tmp_path, monkeypatch):
    folder, fresh = shutil.copytree(FOLDER / "checkpoint-2", tmp_path / "copy"), replicated()
    monkeypatch.setattr(Measure, "work", None)
    assert replicated(path=folder) == fresh


def test_a_tournament_of_version_1():
    assert aw.Tournament.load(FOLDER / "tournament-1.json").duels == tournament().duels


def test_a_checkpoint_of_version_1(tmp_path, monkeypatch):
    folder = shutil.copytree(FOLDER / "checkpoint-1", tmp_path / "copy")
    with pytest.raises(aw.ArgumentError, match="revision is 1, not 2"):
        study(path=folder)
    monkeypatch.setattr(aw.AlphaBeta, "revision", 1)
    before = {path: path.stat().st_mtime_ns for path in folder.glob("parts/*")}
    assert study(path=folder) == study()
    assert {path: path.stat().st_mtime_ns for path in folder.glob("parts/*")} == before


def environment():
    env = aw.VecEnv(4, opponent=[aw.Random(), aw.Greedy()], opening_plies=3, seed=0)
    env.step(env.mask.argmax(axis=1))
    env.opponent = aw.AlphaBeta(1)
    return env


def test_a_vec_env_pickle_of_version_2():
    stored, fresh = pickle.loads((FOLDER / "vec_env-2.pickle").read_bytes()), environment()
    for _ in range(150):
        np.testing.assert_equal(*(env.step(env.mask.argmax(axis=1)) for env in (stored, fresh)))
