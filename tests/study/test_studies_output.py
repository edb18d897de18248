"""A study's files, exports, figures and command."""

import copy
import csv
import io
import json
import pickle

import awale as aw
import matplotlib
import matplotlib.pyplot as plt
import pandas as pd
import pytest
from awale._common.document import checksum
from support import ROOT, as_released, run_cli

matplotlib.use("agg")

FIXTURES = ROOT / "tests" / "fixtures"
AWKWARD = ["=1+1", "<script>é</script>", r"$\nonsense{$", "_hidden"]


@pytest.fixture(scope="module")
def study():
    grid = aw.Rules().vary(seeds_per_pit=[3, 4], must_feed=[True, False])
    variants = dict(zip(AWKWARD, grid.values(), strict=True))
    agents = {"@random": aw.Random(), "_$a^b^c$<i>": aw.Greedy()}
    return aw.compare(variants, agents, 200, metrics="all", seed=2**64 - 1, opening_plies=4)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_a_study_survives_saving_pickling_and_copying(study, tmp_path):
    study.save(path := tmp_path / "étude 1.json")
    for again in aw.Study.load(str(path)), pickle.loads(pickle.dumps(study)), copy.deepcopy(study):
        assert again == study
        assert again.contrasts().equals(study.contrasts())
    assert list(tmp_path.iterdir()) == [path]


def test_kept_games_are_saved_with_their_labels(tmp_path):
    study = aw.compare(["abapa", "wari"], aw.MCTS(4), 3, seed=0, keep_games=True)
    study.save(tmp_path / "study")
    assert aw.Study.load(tmp_path / "study").games("wari") == study.games("wari")


def test_format_version_1_still_opens():
    old = aw.Study.load(FIXTURES / "study-v1.json")
    agents = [aw.Random(), aw.Greedy()]
    new = aw.compare(["awale_es", "awale_ci"], agents, 12, metrics="all", seed=1, keep_games=True)
    pd.testing.assert_frame_equal(old.table(), as_released(new.table()))
    pd.testing.assert_frame_equal(as_released(old.contrasts()), as_released(new.contrasts()))
    assert old.contrasts()["rule_arose"].isna().all()
    assert old.games("awale_ci", "Greedy()") == new.games("awale_ci", "Greedy()")


def test_the_layout_of_the_json_does_not_matter(study, tmp_path):
    study.save(path := tmp_path / "study.json")
    text = json.dumps(json.loads(path.read_text()), indent=1, ensure_ascii=False, sort_keys=False)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert aw.Study.load(path) == study


def resealed(change):
    def edit(data):
        stored = json.loads(data)
        change(stored)
        stored["sha256"] = checksum(
            {k: stored[k] for k in ("settings", "order", "cells", "effects", "screening")}
        )
        return json.dumps(stored).encode()

    return edit


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-100], "is not a study, or is damaged"),
        (lambda data: b"", "is not a study, or is damaged"),
        (lambda data: pickle.dumps([1]), "is not a study, or is damaged"),
        (lambda data: b"[1]", "not a study that awale wrote"),
        (lambda data: data.replace(b'"games": 200', b'"games": 201'), "checksum"),
        (resealed(lambda s: s.update(format_version=4)), "format version 4.*upgrade"),
        (resealed(lambda s: s["settings"].pop("seed")), "lacks 'seed'"),
        (resealed(lambda s: s["cells"].pop(0)), "do not fit together"),
        (resealed(lambda s: s["cells"][0].update(games=0)), "do not fit together"),
        (resealed(lambda s: s["cells"][0].update(games="many")), "not a whole number"),
        (resealed(lambda s: s["cells"][0].update(kept="AAAA")), "is damaged"),
    ],
)
def test_a_damaged_file_is_refused_by_name(study, tmp_path, damage, message):
    study.save(path := tmp_path / "study.json")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(aw.CorruptDataError, match=f"study.json.*{message}"):
        aw.Study.load(path)


def test_a_label_that_no_table_can_hold_is_refused_before_playing():
    with pytest.raises(aw.ArgumentError, match="lone surrogate"):
        aw.compare({"odd \ud800": "abapa"}, games=10**12)


def test_csv_holds_the_settings_and_no_formula(study, tmp_path):
    text = study.to_csv(tmp_path / "study.csv")
    assert (tmp_path / "study.csv").read_text(encoding="utf-8") == text
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [float(row["estimate"]) for row in rows] == list(study.table().estimate)
    assert [float(row["p"]) for row in rows if row["p"]] == list(study.contrasts().p)
    first = rows[0]
    assert [first[name] for name in ("variant", "agent", "baseline")] == [
        "'=1+1",
        "'@random",
        "'=1+1",
    ]
    assert (first["seed"], first["version"]) == (str(2**64 - 1), aw.__version__)
    assert aw.Rules(first["rules"]) == aw.Rules(seeds_per_pit=3)
    assert json.loads(first["agent_settings"])["type"] == "Random"


def test_html_shows_labels_as_text(study):
    html = study._repr_html_()
    assert "&lt;script&gt;é" in html
    assert not any(tag in html for tag in ("<script", "<i>"))
    assert "ends_by_majority" in html
    assert "ends_by_resignation" not in html


@pytest.mark.parametrize(
    ("kind", "labels"),
    [
        ("estimates", [*AWKWARD, "_$a^b^c$<i>", "South's score"]),
        ("contrasts", [*AWKWARD[1:], "@random"]),
        ("distributions", [*AWKWARD, "_$a^b^c$<i>"]),
        ("grid", ["seeds_per_pit", "must_feed", "false", "_$a^b^c$<i>"]),
    ],
)
def test_plots_draw_labels_as_text(study, kind, labels):
    figure = study.plot(kind, metrics=["south_score", "plies"])
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert set(labels) <= {text.get_text() for text in figure.findobj(matplotlib.text.Text)}


def test_plots_show_the_tables_figures(study):
    rows = study.table().query("metric == 'plies' and agent == '@random'")
    panel = study.plot(metrics="plies").axes[0]
    assert list(panel.lines[0].get_xdata()) == list(rows.estimate)
    assert [list(bar[:, 0]) for bar in panel.collections[0].get_segments()] == (
        rows[["low", "high"]].to_numpy().tolist()
    )
    panel = study.plot("grid", metrics="plies").axes[0]
    assert list(panel.images[0].get_array().ravel()) == list(rows.estimate)
    assert (panel.get_ylabel(), panel.get_xlabel()) == ("seeds_per_pit", "must_feed")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "grid"}, "exactly two options"),
        ({"kind": "contrasts"}, "one variant"),
        ({"kind": "pie"}, "unknown kind of plot"),
        ({"metrics": "laps"}, "did not measure laps"),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_why(options, message):
    with pytest.raises(aw.ArgumentError, match=message):
        aw.compare("abapa", games=5).plot(**options)


def test_the_command_prints_json_csv_and_tables(tmp_path):
    command = ["compare", "awale_es", "awale_ci", "--agent", "greedy", "--games", 300, "--seed", 1]
    study = aw.compare(["awale_es", "awale_ci"], {"greedy": aw.Greedy()}, 300, seed=1)
    assert json.loads(run_cli(*command, "--json").stdout) == study.to_dict()
    assert run_cli(*command, "--csv").stdout == study.to_csv()
    done = run_cli(*command, "--out", tmp_path / "s.json", "--plot", tmp_path / "s.svg")
    assert done.stdout == f"{study}\n"
    assert aw.Study.load(tmp_path / "s.json") == study
    assert "<svg" in (tmp_path / "s.svg").read_text(encoding="utf-8")


def test_the_command_checks_its_output_before_playing(tmp_path):
    done = run_cli("compare", "abapa", "--games", 10**12, "--out", tmp_path / "absent" / "s.json")
    assert (done.returncode, "there is no folder" in done.stderr) == (2, True)
