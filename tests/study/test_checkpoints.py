import functools
import subprocess
import sys
import time

import awale as aw
import numpy as np
import pytest
from awale._networks import recipe


class Counting:
    """A named player that counts its moves, and fails under some rules."""

    def __init__(self, fails_under=None):
        self.moves, self.fails_under = {}, fails_under

    def __call__(self, obs, mask):
        pits = mask.shape[1]
        self.moves[pits] = self.moves.get(pits, 0) + len(obs)
        if pits == self.fails_under:
            raise ZeroDivisionError
        return np.zeros(mask.shape), np.zeros(len(obs))

    @property
    def agent(self):
        return aw.Policy(self, name="even")


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*.*")}


def test_an_error_keeps_what_was_finished_and_the_same_call_goes_on(tmp_path):
    variants, options = (
        [f"abapa pits={pits}" for pits in (4, 5, 6)],
        {"seed": 0, "keep_games": True},
    )
    with pytest.raises(ZeroDivisionError) as caught:
        aw.compare(variants, Counting(fails_under=6).agent, 50, path=tmp_path, **options)
    assert caught.value.partial.table().equals(
        aw.compare(variants[:2], Counting().agent, 50, **options).table()
    )
    resumed = aw.compare(variants, (count := Counting()).agent, 50, path=tmp_path, keep_games=True)
    # It is asked about eight positions, to see that it is the same.
    assert (list(count.moves), count.moves[4]) == ([4, 6], 8)
    assert resumed == aw.compare(variants, Counting().agent, 50, **options)

    larger = [*variants, "abapa pits=7"]
    extended = aw.compare(larger, (count := Counting()).agent, 70, path=tmp_path, **options)
    assert count.moves[4] == extended.games(variants[0])[50:].plies.sum() + 8
    assert extended == aw.compare(larger, Counting().agent, 70, **options)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"metrics": "all"},
        {"opening_plies": 1},
        {"variants": ["abapa", "wari"]},
        {"agents": {"a": aw.Greedy()}},
        {"agents": {"b": aw.Random()}},
        {"start": "3-4-4-4-4-4-4-4-4-4-4-4-1-0-S"},
        {"agents": {"a": lambda rules: aw.Greedy()}},
    ],
)
def test_other_settings_are_refused_untouched(tmp_path, change):
    options = {
        "variants": ["abapa", "ouri"],
        "agents": {"a": aw.Random()},
        "games": 9,
        "seed": 0,
        "path": tmp_path,
    }
    aw.compare(**options)
    before = contents(tmp_path)
    with pytest.raises(aw.ArgumentError, match="checkpoint of other settings: its"):
        aw.compare(**options | change)
    with pytest.raises(aw.ArgumentError, match="checkpoint of other settings"):
        aw.tournament([aw.Random(), aw.Greedy()], 2, path=tmp_path)
    assert contents(tmp_path) == before


def test_a_path_that_cannot_serve_is_refused_before_any_game(tmp_path):
    (tmp_path / "file").write_text("mine")
    for path in tmp_path, tmp_path / "file", tmp_path / "file" / "below":
        with pytest.raises(aw.ArgumentError, match="file"):
            aw.compare(["abapa"], Counting(fails_under=6).agent, path=path)
    with pytest.raises(aw.ArgumentError, match="needs a name"):
        aw.compare(["abapa"], aw.Policy(Counting()), path=tmp_path / "new")


def test_a_checkpoint_keeps_its_networks(tmp_path, monkeypatch):
    def study(effort=0.001):
        agents = {"expert": functools.partial(aw.expert, depth=1, effort=effort)}
        monkeypatch.setattr(recipe, "_remembered", {})
        return aw.compare(["abapa pits=4", "abapa pits=5"], agents, 10, seed=0, path=tmp_path)

    first, before = study(), contents(tmp_path)
    assert len(list(tmp_path.rglob("*.safetensors"))) == 10
    monkeypatch.setattr(recipe.Recipe, "work", None)
    assert study() == first
    with pytest.raises(aw.ArgumentError, match="evaluation"):
        study(effort=0.002)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "call",
    [
        'aw.compare(["abapa", "abapa chain=any"], aw.AlphaBeta(3), 600, seed=0, path={!r})',
        "aw.tournament([aw.AlphaBeta(3), aw.Greedy(), aw.Random()], 600, seed=0, path={!r})",
    ],
)
def test_a_killed_run_resumes_to_the_figures_of_an_unbroken_one(tmp_path, call):
    code = f"import awale as aw; {call.format(str(tmp_path))}"
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        while len(list(tmp_path.glob("parts/*.npz"))) < 3 and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    assert eval(call.format(str(tmp_path))) == eval(call.format(None))


def test_a_tournament_saves_and_extends(tmp_path):
    agents = {"z": Counting().agent, "a": aw.Greedy()}
    aw.tournament(agents, 20, seed=0, path=tmp_path / "run")
    agents = agents | {"z": (count := Counting()).agent, "m": aw.Random()}
    result = aw.tournament(agents, 20, path=tmp_path / "run")
    rows = result.duels["z", "m"].games.positions()
    assert count.moves[6] == rows["searched"].sum() + 8
    assert result == aw.tournament(agents, 20, seed=0)
    result.save(path := tmp_path / "saved.json")
    assert aw.Tournament.load(path).to_dict() == result.to_dict()
    path.write_text(path.read_text().replace('"games": 20', '"games": 22'))
    with pytest.raises(aw.CorruptDataError, match="checksum"):
        aw.Tournament.load(path)
