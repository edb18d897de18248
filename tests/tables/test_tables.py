"""The values in a table, and the ways of asking for them."""

import copy
import csv
import json
import math
import pickle
import random

import awale as aw
import numpy as np
import pytest
from support import cases, ctrl_c, rules_of, run_cli, shared_file
from table_oracles import (
    every_board,
    fixed_point,
    game_on,
    searched_value,
    tiny_house_rules,
    tiny_rules,
)


@pytest.fixture(scope="module")
def table():
    return aw.Tablebase.build(7)


@pytest.mark.parametrize(
    "case",
    cases("endgames.jsonl") + cases("family_endgames.jsonl"),
    ids=lambda case: str(rules_of(case)),
)
def test_the_shared_cases(case):
    table = aw.Tablebase.build(case["max_seeds"], rules_of(case))
    histograms = [table.histogram(seeds) for seeds in range(table.max_seeds + 1)]
    rows = [[seeds, *key, n] for seeds, found in enumerate(histograms) for key, n in found.items()]
    assert rows == case["histogram"]
    boards, low, high = map(list, zip(*case["boards"], strict=True))
    assert [bound.tolist() for bound in table.values(boards)] == [low, high]


def test_awari_equals_the_published_histograms():
    lines = shared_file("lincke_awari_histograms.csv").read_text(encoding="utf-8").splitlines()
    rows = [list(map(int, row)) for row in csv.reader(lines[2:])]
    table = aw.Tablebase.build(12, "awari")
    for seeds in range(13):
        assert table.histogram(seeds) == {(v, v): n for size, v, n in rows if size == seeds}


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("draw", [tiny_rules, tiny_house_rules])
def test_it_is_the_fixed_point_of_the_definition(draw, seed):
    rules = draw(random.Random(seed))
    most = {2: 8, 3: 5}[rules.pits]
    expected = fixed_point(rules, most)
    low, high = aw.Tablebase.build(most, rules).values(list(expected))
    assert dict(zip(expected, zip(low, high, strict=True), strict=True)) == expected


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("draw", [tiny_rules, tiny_house_rules])
def test_a_search_with_real_history_falls_within_the_bounds(draw, seed):
    rules = draw(random.Random(1000 + seed))
    most = {2: 5, 3: 3}[rules.pits]
    table = aw.Tablebase.build(most, rules)
    for board in (board for seeds in range(most + 1) for board in every_board(rules, seeds)):
        game = game_on(rules, board)
        probe = table.probe(game)
        assert probe.low <= searched_value(game) <= probe.high, (rules, board)
        assert probe.exact or rules.leftovers == "owner"


@pytest.mark.parametrize("pits", [4, 5, 7, 8])
@pytest.mark.parametrize("preset", ["awari", "ouri"])
def test_a_board_is_worth_its_best_move(preset, pits):
    table = aw.Tablebase.build(6, aw.Rules(preset, pits=pits))
    obs = table.boards(6)
    low, high, mask = table.move_values(obs)
    running = mask.any(axis=1)
    for bound, by_move in zip(table.values(obs), (low, high), strict=True):
        assert np.array_equal(bound[running], by_move.max(axis=1)[running])
    assert set(low[~mask]) == set(high[~mask]) == {-128}


@pytest.mark.parametrize("rules", ["awale_ci", 'abapa again_if="count == 1"'])
def test_threads_change_no_byte(rules):
    tables = [aw.Tablebase.build(8, rules, playable=True, threads=n) for n in (1, 5)]
    assert pickle.dumps(tables[0]) == pickle.dumps(tables[1])


def test_the_look_ups_agree_with_probe(table):
    obs = table.sample(300, seed=1)
    values, outcomes, moves = table.values(obs), table.outcomes(obs), table.move_values(obs)
    assert {array.dtype for array in (obs, *values, *outcomes, *moves[:2])} == {np.dtype(np.int8)}
    for row, observation in enumerate(obs):
        # The mover's own row comes first in an observation, and second in North's position.
        pits, captured = np.roll(observation[:12], 6), observation[:11:-1]
        position = aw.Position.from_pits(pits, captured=captured, player=1)
        probe, lead = table.probe(str(position)), observation[12] - observation[13]
        assert (probe.low, probe.high) == (values[0][row], values[1][row])
        assert [np.sign(lead + probe.low), np.sign(lead + probe.high)] == [o[row] for o in outcomes]
        assert probe.moves == {m: (moves[0][row, m], moves[1][row, m]) for m in probe.moves}
        assert list(probe.moves) == position.legal_moves() == list(np.flatnonzero(moves[2][row]))


def test_outcomes_count_the_captured_seeds(table):
    pits = [0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1]
    obs = [[*pits, won, 45 - won] for won in range(46)]
    for value, outcome in zip(table.values([pits]), table.outcomes(obs), strict=True):
        assert outcome.tolist() == [np.sign(2 * won - 45 + value[0]) for won in range(46)]


def test_any_integer_layout_is_read(table):
    obs = table.sample(5000, seed=2)
    forms = [np.asfortranarray(obs), obs.astype(">u4"), obs[:, :12], np.repeat(obs, 2, 0)[::2]]
    for form in [*forms, obs.tolist()]:
        assert np.array_equal(table.values(form), table.values(obs))
    assert table.values(obs[:0])[0].shape == table.covers(obs[:0]).shape == (0,)
    assert table.move_values(obs[:0])[2].shape == (0, 6)


def test_boards_lists_each_once(table):
    obs = table.boards(5)
    assert sorted(map(tuple, obs[:, :12].tolist())) == sorted(every_board(table.rules, 5))
    assert set(map(tuple, obs[:, 12:].tolist())) == {(21, 22)}
    assert np.array_equal(table.boards(5, 100, 130), obs[100:130])
    assert np.array_equal(table.boards(5, 4000, 10**12), obs[4000:])
    assert len(table.boards(5, 10**12)) == len(table.boards(5, 9, 3)) == 0
    assert (table.count(5), table.count()) == (len(obs), math.comb(19, 12))


def test_samples_are_even_and_repeatable():
    table = aw.Tablebase.build(6, "abapa pits=2 seeds_per_pit=1")
    obs = table.sample(70_000, seed=3)
    counts = np.unique(obs, axis=0, return_counts=True)[1]
    assert set(obs.sum(axis=1)) == {4}
    assert len(counts) == 70
    assert 850 < counts.min() < counts.max() < 1150
    assert np.array_equal(table.sample(9000, seed=3, threads=1), obs[:9000])
    assert not np.array_equal(table.sample(50), table.sample(50))
    assert set(table.sample(50, seeds=3)[:, :4].sum(axis=1)) == {3}


def test_too_many_seeds_are_an_error(table):
    obs = np.vstack([table.boards(7, 0, 5000), aw.Position().observation()])
    assert table.covers(obs).tolist() == [True] * 5000 + [False]
    for look_up in table.values, table.outcomes, table.move_values:
        with pytest.raises(aw.ArgumentError, match=r"obs\[5000\].*at most 7 seeds, not 48"):
            look_up(obs)
    with pytest.raises(aw.ArgumentError, match="at most 7 seeds, not 48"):
        table.probe(aw.Position())
    for ask in table.boards, table.histogram, table.count:
        with pytest.raises(aw.ArgumentError, match="at most 7"):
            ask(8)


@pytest.mark.parametrize(
    ("obs", "error"),
    [
        (np.zeros((2, 13), int), aw.ArgumentError),
        (np.zeros((2, 14)), TypeError),
        ([[-1, 2, *[0] * 12]], aw.ArgumentError),
        ([[257, *[0] * 13]], aw.ArgumentError),
        ([[64] * 4 + [0] * 10], aw.ArgumentError),
        (None, TypeError),
    ],
)
def test_bad_rows_are_refused(table, obs, error):
    for look_up in table.values, table.outcomes, table.move_values, table.covers:
        with pytest.raises(error, match="obs"):
            look_up(obs)


def test_outcomes_need_the_captured_seeds(table):
    with pytest.raises(aw.ArgumentError, match=r"\(n, 14\)"):
        table.outcomes(table.boards(2)[:, :12])


@pytest.mark.parametrize(
    ("own", "change"),
    [
        ("abapa", "seeds_per_pit=3 stop_at_majority=false"),
        ("abapa", "repetitions=5 ignore_one_sided_repeats=true min_seeds=1"),
        ("awari", "leftovers=nobody"),
        ("wari", "grand_slam=forfeit"),
    ],
)
def test_it_serves_rules_that_give_the_same_values(own, change):
    table, twin = aw.Tablebase.build(5, own), aw.Tablebase.build(5, f"{own} {change}")
    assert np.array_equal(table.values(table.boards(5)), twin.values(table.boards(5)))
    position = aw.Position.from_pits(table.boards(5)[900, :12], rules=twin.rules)
    assert table.serves(twin.rules)
    assert table.probe(position) == twin.probe(position)


@pytest.mark.parametrize(
    "change", ["chain=any", "leftovers=split", "min_seeds=2", "must_feed=false", "max_plies=90"]
)
def test_it_refuses_other_rules(table, change):
    position = aw.Position.from_pits([1] + [0] * 10 + [1], rules=f"abapa {change}")
    assert not table.serves(position.rules)
    with pytest.raises(aw.RulesError, match=change.partition("=")[0]):
        table.probe(position)


def test_a_ply_limit_is_refused_by_name():
    with pytest.raises(aw.RulesError, match="max_plies"):
        aw.Tablebase.build(3, "codingame")
    with pytest.raises(aw.RulesError, match="max_quiet_plies"):
        aw.solve("abapa max_quiet_plies=50")


@pytest.mark.parametrize(("seeds", "rules"), [(60, "abapa"), (126, "awari pits=8")])
def test_what_cannot_fit_is_refused_with_its_size(seeds, rules, tmp_path):
    with pytest.raises(MemoryError, match=r"[TP]B of memory"):
        aw.Tablebase.build(seeds, rules, path=tmp_path / "table")
    assert not (tmp_path / "table").exists()


def test_the_estimate_comes_first(capsys):
    estimate = aw.Tablebase.estimate(6, playable=True)
    table = aw.Tablebase.build(6, playable=True, progress=True)
    assert (estimate.boards, estimate.disk_bytes) == (table.count(), table.nbytes)
    shown = capsys.readouterr().err
    assert shown.startswith("18,564 boards to solve")
    assert "100%" in shown


def test_ctrl_c_leaves_the_finished_seed_counts(tmp_path):
    with ctrl_c() as caught:
        aw.Tablebase.build(18, "awari", path=tmp_path)
    partial = caught.value.partial
    assert partial == aw.Tablebase.open(tmp_path)
    assert partial.histogram(2) == {(-2, -2): 40, (0, 0): 13, (2, 2): 25}
    assert len(list(tmp_path.iterdir())) == partial.max_seeds + 1 < 19


def test_values_pickle_copy_and_show_themselves(table):
    probe = table.probe("0-0-0-0-0-1-1-0-0-0-0-1-22-23-S")
    for value in table, probe, aw.Tablebase.estimate(3):
        assert pickle.loads(pickle.dumps(value)) == copy.deepcopy(value) == value
    assert pickle.loads(pickle.dumps(table)).histogram(7) == table.histogram(7)
    assert repr(table) == "<Tablebase for abapa: up to 7 seeds, bounds>"
    assert "50,388" in table._repr_html_()
    bounds = aw.Probe(probe.position, -1, 3, {5: (-1, 3), 0: (-1, -1)})
    assert repr(bounds) == (
        "<Probe: from -1 to +3 for South (-2 to +2 with the seeds already captured); "
        "F: -1 to +3, A: -1>"
    )


def test_solve_agrees_with_a_search():
    rules = aw.Rules("awari pits=2 seeds_per_pit=2")
    solved = aw.solve(rules)
    assert solved.low == solved.high == searched_value(aw.Game(rules))
    assert solved.moves == {0: (solved.low, solved.high)}  # B would be a grand slam


def test_the_command(tmp_path):
    rules = "abapa pits=3 seeds_per_pit=2"
    solved, text = aw.solve(rules), run_cli("solve", "--rules", rules, "--path", tmp_path).stdout
    assert ("(exact)" in text) == solved.exact
    facts = json.loads(run_cli("solve", "--rules", rules, "--path", tmp_path, "--json").stdout)
    assert (facts["low"], facts["high"]) == (solved.low, solved.high)
    assert facts["moves"] == {str(move): list(bounds) for move, bounds in solved.moves.items()}
    assert "2 78 65" in " ".join(run_cli("solve", "--max-seeds", 2).stdout.split())
    refused = run_cli("solve")
    assert refused.returncode == 2
    assert "of memory" in refused.stderr
