"""What users' text, and the libraries beside us, may rely on."""

import csv
import io
import re
import tomllib
import xml.etree.ElementTree as ET

import awale as aw
import numpy as np
import pytest
from support import ROOT, run_python

ODD = "red\x1b[31m\x07"


@pytest.mark.parametrize("label", ["first\r", "a\rb", "a\r\nb", "a\n", 'a,"b'])
def test_a_label_stays_in_its_cell_of_the_csv(label, tmp_path):
    study = aw.compare({label: "abapa", "other": "wari"}, games=50, seed=0)
    study.to_csv(tmp_path / "study.csv")
    with (tmp_path / "study.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert {len(row) for row in rows} == {len(header)}
    assert [row[0] for row in rows] == list(study.table()["variant"])


def named():
    return aw.Player(lambda games: [game.legal_moves()[0] for game in games], name=ODD)


SHOWN = {
    "Duel": lambda folder: aw.duel(named(), aw.Random(), 2, seed=0),
    "Tournament": lambda folder: aw.tournament({ODD: aw.Greedy(), "b": aw.Random()}, 2, seed=0),
    "Matches": lambda folder: aw.play_matches(named(), aw.Random(), 2, seed=0),
    "Study": lambda folder: aw.compare({ODD: "abapa", "b": "ouri"}, {ODD: aw.Random()}, 20, seed=0),
    "Dataset": lambda folder: aw.generate(folder, 2, seed=0),
    "Split": lambda folder: aw.generate(folder, 20, seed=0).split(0.5, by="game")[0],
    "Tablebase": lambda folder: aw.Tablebase.build(2, "abapa", path=folder),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", SHOWN)
def test_no_escape_character_reaches_the_terminal(name, tmp_path):
    shown = SHOWN[name](tmp_path / ODD)
    assert r"red\x1b[31m\x07" in str(shown)
    assert str(shown).replace("\n", "").isprintable()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("kind", "variants"),
    [("estimates", 2), ("contrasts", 2), ("distributions", 2), ("estimates", 30)],
)
def test_a_plot_s_svg_is_valid_whatever_its_labels(kind, variants):
    plt = pytest.importorskip("matplotlib.pyplot")
    rules = {f"{ODD} {plies}": f"abapa max_plies={plies + 20}" for plies in range(variants)}
    agents = {ODD: aw.Random(), "greedy": aw.Greedy()}
    figure, file = aw.compare(rules, agents, 20, seed=0).plot(kind), io.StringIO()
    figure.savefig(file, format="svg")
    plt.close(figure)
    ET.fromstring(file.getvalue())
    assert "red\ufffd" in file.getvalue()


def test_a_progress_bar_leaves_the_start_method_open():
    code = """
import multiprocessing, awale as aw
aw.selfplay(10, progress=True)
multiprocessing.set_start_method("spawn")
print(multiprocessing.get_start_method())
"""
    assert run_python(code) == "spawn\n"


def lead(obs, mask):
    return np.zeros(mask.shape), np.tanh((obs[:, -2] - obs[:, -1].astype(float)) / 8)


def test_an_array_that_changes_during_a_call_changes_no_result():
    obs = aw.selfplay(20, seed=0).positions()["obs"]
    expected = aw.label(obs, aw.Policy(lead, batch_size=4), "abapa", seed=0)

    def scribbles(rows, mask):
        obs[:] = 0
        return lead(rows, mask)

    found = aw.label(obs, aw.Policy(scribbles, batch_size=4), "abapa", seed=0)
    np.testing.assert_equal(found, expected)


def test_moves_that_change_during_a_call_change_no_label():
    games = aw.selfplay(20, seed=0)
    expected = games.relabel(aw.Policy(lead, batch_size=4), seed=0).positions()["value"]
    moves = games.moves.copy()

    def scribbles(rows, mask):
        games.moves[:] = 100
        return lead(rows, mask)

    found = games.relabel(aw.Policy(scribbles, batch_size=4), seed=0)
    found.moves[:] = moves
    np.testing.assert_equal(found.positions()["value"], expected)


def test_workers_do_not_read_the_environment(monkeypatch):
    monkeypatch.setenv("AWALE_SIMD", "auto")

    def meddles(games):
        monkeypatch.setenv("AWALE_SIMD", "which")
        return [game.legal_moves()[0] for game in games]

    assert len(aw.selfplay(2, aw.Player(meddles), opponent=aw.MCTS(4), seed=0)) == 2
    with pytest.raises(aw.ArgumentError, match="AWALE_SIMD"):
        aw.selfplay(2, aw.MCTS(4), seed=0)


def test_an_evaluator_that_returns_three_arrays_is_told_so():
    with pytest.raises(aw.ArgumentError, match=r"a pair \(logits, value\), not 3 items"):
        aw.Policy(lambda obs, mask: (*lead(obs, mask), obs)).choose(aw.Game())


@pytest.mark.parametrize(
    "use",
    [lambda env: env.game(0), lambda env: env.obs, lambda env: env.step([0]), aw.VecEnv.reset],
)
def test_an_evaluator_that_uses_its_environment_is_told_so(use):
    env = aw.VecEnv(1, opponent=aw.Policy(lambda obs, mask: use(env)))
    env.reset()
    with pytest.raises(aw.ArgumentError, match="in the middle of a step"):
        env.step([0])
    assert env.game(0).moves == []


def test_a_dataset_of_games_points_to_write():
    with pytest.raises(TypeError, match=r"Dataset\.write"):
        aw.Dataset(aw.selfplay(2, seed=0))


def test_the_package_s_description_needs_no_other_file():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    text = (ROOT / project["readme"]).read_text(encoding="utf-8")
    assert re.findall(r"""(?:\]\(|(?:src|href)=["'])(?!https://)\S+""", text) == []
    code, printed = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", text, re.DOTALL).groups()
    assert run_python(code) == printed
