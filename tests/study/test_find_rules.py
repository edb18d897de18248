"""Screening rule sets for a goal."""

import concurrent.futures
import json

import awale as aw
import numpy as np
import pandas as pd
import pytest
from support import ctrl_c, run_cli

KALAH = aw.Rules("kalah pits=3 seeds_per_pit=3")
SMALL = aw.Rules("abapa pits=3 seeds_per_pit=2")
LIMITS = SMALL.vary(max_plies=range(2, 22))
FAIR = {"south_score": 0.5}


@pytest.mark.parametrize("rules", [KALAH, aw.Rules("kalah pits=4 seeds_per_pit=2")])
def test_the_fairest_komi_is_the_solved_value(rules):
    value = aw.solve(rules).low
    study = aw.find_rules(rules.vary(komi=range(-8, 9)), FAIR, aw.AlphaBeta(40), 8, seed=0)
    best, second, _ = study.variants.values()
    assert (best.komi, value != 0) == (value, True)
    assert f"komi={value}: South scores 50%. Solved: best play is a draw." in str(study)
    winner = "South" if second.komi < value else "North"
    assert f"Solved: {winner} wins by force, by {abs(second.komi - value)} seed" in str(study)


def test_a_start_that_cannot_be_solved_is_searched():
    study = aw.find_rules(["abapa", "abapa max_plies=4"], FAIR, aw.Random(), 20, seed=0)
    verdicts = study.settings["search"]["verdicts"]
    assert verdicts["abapa"].startswith("Not solved: a search of ")
    assert verdicts["abapa max_plies=4"] == "Proved by search: best play is a draw."


def test_the_result_is_an_ordinary_study_in_the_screenings_order(tmp_path):
    study = aw.find_rules(LIMITS, {"plies": "max"}, aw.Random(), 400, keep=2, seed=0)
    screening = study.screening
    assert list(screening["candidate"][:2]) == list(study.variants)
    assert list(screening["round"].value_counts().sort_index()) == [2, 12, 4, 2]
    assert min(rules.max_plies for rules in study.variants.values()) > 17
    plain = aw.compare(study.variants, games=400, seed=0)
    pd.testing.assert_frame_equal(study.table(), plain.table())
    assert plain.screening is None
    study.save(tmp_path / "s")
    pd.testing.assert_frame_equal(aw.Study.load(tmp_path / "s").screening, screening)


def test_several_targets_are_weighed_by_their_spread():
    targets = {"plies": 9, "draw_rate": "min"}
    table = aw.find_rules(LIMITS, targets, aw.Random(), 400, keep=20, seed=0).screening
    plies, draws = table["plies"], table["draw_rate"]
    wanted = abs(plies - 9) / plies.std(ddof=0) + (draws - draws.min()) / draws.std(ddof=0)
    assert list(table["distance"]) == pytest.approx(sorted(wanted))


def test_the_winners_interval_is_free_of_the_selection():
    """These rule sets part at once, and their scores differ by less than the noise."""
    candidates = aw.Rules("abapa max_plies=30").vary(pits=[5, 6, 7], seeds_per_pit=[4, 5, 6])
    truths = aw.compare(candidates, games=200_000, metrics="south_score", seed=10**6).table()
    truths, covered, flattery = truths.set_index("variant")["estimate"], [], []
    for seed in range(120):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("awale._study.find.verdict", lambda *_: "")
            study = aw.find_rules(
                candidates, {"south_score": "max"}, aw.Random(), 64, keep=1, seed=seed
            )
        row = study.table().iloc[0]
        covered.append(row["low"] <= truths[row["variant"]] <= row["high"])
        flattery.append(
            [study.screening["south_score"][0], row["estimate"]] - np.array(truths[row["variant"]])
        )
    screened, final = np.mean(flattery, axis=0)
    assert 0.92 <= np.mean(covered) <= 0.99
    assert abs(final) < 0.015 < 0.04 < screened


def test_bad_candidates_are_listed_with_the_reason():
    endless = "abapa capture_on=40 repetitions=none max_plies=1000000 must_feed=true"
    candidates = ["abapa pits=99", endless, "abapa pits=2", SMALL]
    study = aw.find_rules(candidates, FAIR, aw.Random(), 20, seed=0)
    reasons = study.screening.set_index("candidate")["reason"]
    assert "pits" in reasons["abapa pits=99"]
    assert "too long" in reasons[endless]
    assert set(study.variants) == {"abapa pits=2", str(SMALL)}
    with pytest.raises(aw.ArgumentError, match="no candidate can be played"):
        aw.find_rules(candidates[:2], FAIR, aw.Random())


def test_only_survivors_are_trained_and_finalists_afresh(tmp_path):
    agent = aw.expert(depth=2, effort=0.001)
    study = aw.find_rules(LIMITS, {"plies": 8}, agent, 24, keep=1, seed=0, path=tmp_path)
    trained = [aw.Network.load(path) for path in tmp_path.glob("round-*/networks/*")]
    assert (len(trained), len({network.rules for network in trained})) == (6, 2)
    (final,) = study.settings["networks"].popitem()[1].values()
    assert len(final) == 12
    assert not {each["name"] for each in final} & {network.name for network in trained}


def test_it_stops_resumes_and_runs_on_an_executor(tmp_path):
    call = LIMITS, {"plies": "max"}, aw.MCTS(100), 400
    with ctrl_c(0.5) as stop:
        aw.find_rules(*call, seed=0, path=tmp_path)
    assert set(stop.value.partial["candidate"]) == set(LIMITS)
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        shared = aw.find_rules(*call, seed=0, executor=pool)
    assert aw.find_rules(*call, path=tmp_path) == shared
    with pytest.raises(aw.ArgumentError, match="its keep is 3, not 2"):
        aw.find_rules(*call, keep=2, path=tmp_path)


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ({}, "targets is empty"),
        ({"score": 0.5}, "unknown metric 'score'"),
        ({"south_score": 50}, "must be from 0 to 1"),
        ({"plies": "most"}, "choose from max, min"),
        ({"drama": "max"}, "gives none of the metrics"),
    ],
)
def test_bad_targets(targets, message):
    with pytest.raises(aw.ArgumentError, match=message):
        aw.find_rules(LIMITS, targets, aw.Random())


def test_the_command_line():
    rules = [str(each) for each in LIMITS.values()]
    options = ["--target", "plies=min", "--agent", "random", "--games", "50", "--json"]
    found = json.loads(run_cli("compare", *rules, *options).stdout)
    assert list(found["settings"]["variants"]) == rules[:3]
