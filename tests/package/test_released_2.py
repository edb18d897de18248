"""What release 0.2.0 stored opens whole, and its unfinished folders go on."""

import json
import pickle
import shutil

import awale as aw
import numpy as np
import pytest
import released
import released_2

PICKLES = pickle.loads((released_2.FOLDER / "pickles.pickle").read_bytes())
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(released_2.FOLDER, tmp_path / "copy"))


def old(name):
    return pickle.loads(PICKLES[name])


def calls_made(run):
    """The result of `run`, and how often it asked the player."""
    released_2.first_move.calls_left = 10**9
    return run(), 10**9 - released_2.first_move.calls_left


def test_agents_that_vary_by_themselves_keep_their_games():
    assert released_2.fingerprints() == json.loads((released_2.FOLDER / "play.json").read_text())


def test_pickles_equal_what_is_made_today():
    for name, fresh in released_2.objects().items():
        if name == "MCTS":
            fresh = fresh.replace(temperature=None, temperature_plies=None)
        assert old(name) == pickle.loads(pickle.dumps(old(name))) == fresh, name
    assert isinstance(old("NotFoundError"), FileNotFoundError)
    assert old("FileError").errno == 13
    assert old("board").game == aw.Game().play("F f")
    assert len(old("expert").evaluation.history) == 16
    assert aw.selfplay(2, old("expert")).rules == aw.Rules(released_2.SMALL)


def test_pickles_of_a_dataset_read_on():
    fresh = released.readers(aw.Dataset("written"))
    assert old("Dataset").games() == released_2.games()
    assert old("Report") == fresh["Report"]
    np.testing.assert_equal(*(list(s.batches(64, seed=0)) for s in (old("Split"), fresh["Split"])))
    np.testing.assert_equal(list(old("Batches")), list(fresh["Batches"]))
    ours, theirs = (next(iter(d)) for d in (old("PositionDataset"), fresh["PositionDataset"]))
    assert ours["obs"].equal(theirs["obs"])


def test_pickled_environments_play_on():
    for name, fresh in released_2.environments().items():
        action = fresh.mask.argmax(axis=1) if name == "VecEnv" else 0
        np.testing.assert_equal(old(name).step(action), fresh.step(action))


def test_saved_files():
    assert aw.Games.load("games.npz") == released_2.games()
    assert aw.Study.load("study.json") == released_2.study(keep_games=True)
    assert aw.Tournament.load("tournament.json") == released_2.tournament()
    assert len(aw.Study.load("expert-study.json").table()) == 32
    assert len(aw.Network.load("unfinished.safetensors").history) == 3


def test_finished_datasets_are_left_as_they_are(tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.glob("copy/*/shards/*")}
    assert released_2.write_dataset("written").games() == released_2.games()
    assert released_2.relabel("relabelled").games() == released_2.relabel("fresh").games()
    assert all(path.read_bytes() == data for path, data in before.items())
    unscored = aw.Dataset("unscored")
    assert unscored.verify()
    assert len(next(unscored.batches(10**4, only_searched=True))["ply"]) == unscored.rows


@pytest.mark.parametrize(
    ("folder", "run"),
    [
        ("generated", lambda path: released_2.generate(path).games()),
        ("half-relabelled", lambda path: released_2.relabel(path).games()),
        ("study", lambda path: released_2.study(path=path)),
        ("tournament", lambda path: released_2.tournament(path=path)),
    ],
)
def test_an_unfinished_run_goes_on(folder, run, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.glob(f"copy/{folder}/[ps]*/*.npz")}
    (resumed, few), (fresh, many) = calls_made(lambda: run(folder)), calls_made(lambda: run("new"))
    assert resumed == fresh
    assert few < many - 5
    assert all(path.read_bytes() == data for path, data in before.items())
    assert not list(tmp_path.glob(f"copy/{folder}/**/.*"))
    assert run(folder) == fresh


def test_a_run_under_the_old_defaults_says_how_to_go_on():
    agent = aw.MCTS(4, evaluator="awale_ci-1")
    with pytest.raises(aw.RulesError, match='under the rules "abapa"'):
        aw.generate("one-game", 3, agent)
    with pytest.raises(aw.ArgumentError, match="temperature_plies is 0, not 20"):
        aw.generate("one-game", 3, agent, rules="abapa")
    assert len(aw.generate("one-game", 3, agent.replace(temperature_plies=0), rules="abapa")) == 3
    with pytest.raises(aw.ArgumentError, match="revision is 1, not 2"):
        released_2.expert_study(path="expert-study")
