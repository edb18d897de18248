"""Solving games with stores, by a search down into a table."""

import csv
import functools
import json
import random
import signal
import subprocess
import sys

import awale as aw
import pytest
from support import (
    ctrl_c,
    house_options,
    random_position,
    random_rules,
    run_cli,
    shared_file,
    wait_for,
)
from table_oracles import lead


def test_kalah_has_its_published_values():
    lines = shared_file("kalah_values.csv").read_text(encoding="utf-8").splitlines()
    rows = [row for row in csv.DictReader(lines[1:]) if is_quick(row)]
    assert len(rows) > 35
    for row in rows:
        margin, _ = int(row.pop("margin")), row.pop("source")
        probe = aw.solve("kalah " + " ".join(map("=".join, row.items())))
        assert (probe.low, probe.high) == (margin, margin), row


def is_quick(row):
    return int(row["seeds_per_pit"]) <= {"4": 4, "5": 3, "6": 2}.get(row["pits"], 6)


def rules_with_stores(rng, pits, seeds_per_pit):
    rules = random_rules(
        rng,
        pits=pits,
        seeds_per_pit=seeds_per_pit,
        stores=rng.choice(["sow", "play_again"]),
        relays=0,
        capture_while_sowing=False,
        empty_row=rng.choice(["plays_on", "ends"]),
        stop_at_majority=False,
        repetitions=2,
        max_plies=None,
        max_quiet_plies=None,
    )
    options = house_options(rng, pits, with_table=True) if rng.random() < 0.5 else {}
    layout = [rng.randint(1, seeds_per_pit) for _ in range(2 * pits)]
    return rules.replace(**options | ({"layout": layout} if "layout" in options else {}))


@pytest.mark.parametrize("seed", range(60))
def test_it_equals_minimax(seed):
    rng = random.Random(seed)
    rules = rules_with_stores(rng, *rng.choice([(2, 2), (2, 4), (2, 5), (3, 1), (3, 2), (4, 1)]))

    @functools.cache
    def margin(position):
        if position.outcome is not None:
            return position.outcome.margin
        best = min if position.player else max
        return best(margin(position.play(move)) for move in position.legal_moves())

    for start in aw.Position(rules=rules), random_position(rng, rules):
        probe, sign = aw.solve(start=start), -1 if start.player else 1
        assert probe.low == probe.high == sign * (margin(start) - lead(start)), rules
        moves = {m: sign * (margin(start.play(m)) - lead(start)) for m in start.legal_moves()}
        assert probe.moves == {move: (value, value) for move, value in moves.items()}, rules


@pytest.mark.parametrize("seed", range(30))
def test_it_equals_the_whole_table_on_any_threads(seed):
    rng = random.Random(100 + seed)
    rules = rules_with_stores(rng, *rng.choice([(2, 12), (3, 4), (4, 2), (5, 1), (6, 1)]))
    expected = aw.Tablebase.build(rules.total_seeds, rules).probe(aw.Position(rules=rules))
    assert aw.solve(rules, threads=1) == aw.solve(rules, threads=5) == expected, rules


@pytest.mark.parametrize(
    "options",
    [
        "",
        "capture_opposite=always",
        "stores=sow",
        "first_seed=origin",
        "skip_origin=true",
        "empty_row=plays_on",
        "empty_row=plays_on must_feed=true",
        "avoid_singles=true",
        "min_seeds=4",
        "leftovers=nobody",
        "leftovers=split",
    ],
)
def test_seeds_that_the_mover_is_sure_to_store_bound_every_kind_of_kalah(options):
    rules, rng = aw.Rules(f"kalah pits=4 seeds_per_pit=2 {options}"), random.Random(0)
    table = aw.Tablebase.build(rules.total_seeds, rules)
    for start in aw.Position(rules=rules), *(random_position(rng, rules) for _ in range(40)):
        assert aw.solve(start=start, threads=1) == table.probe(start), start


def test_the_printout_says_whose_value_it_is():
    rules = "awari pits=3 seeds_per_pit=2"
    assert repr(aw.solve(rules)) == "<Probe: exactly +3 for South; A: -2, B: +3, C: 0>"
    assert "+3 for South (-1 with the seeds already captured)" in repr(aw.solve(f"{rules} komi=4"))
    assert "+3 for North;" in repr(aw.solve(rules, start="2-2-2-2-2-2-0-0-N"))
    # Only the seeds on the board need a table.
    assert aw.solve("awale_es", start="1-0-0-0-2-1-1-0-0-0-1-0-21-21-S").moves[0] == (-6, -6)


def test_one_table_serves_every_layout_and_komi():
    rules = aw.Rules("awari pits=2", layout=[3, 0, 1, 2], komi=-1)
    table = aw.Tablebase.build(6, "awari pits=2")
    assert table.probe(aw.Position(rules=rules)) == aw.solve(rules)
    for change in {"misere": True}, {"first_seed": "origin"}, {"prefer": "pit"}:
        assert not table.serves(rules.replace(**change))


def test_the_table_is_kept_and_used_again(tmp_path):
    rules = "kalah seeds_per_pit=2"
    probe = aw.solve(rules, path=tmp_path)
    assert 2 < aw.Tablebase.open(tmp_path).max_seeds < 24
    assert aw.solve(rules, path=tmp_path) == probe
    with pytest.raises(aw.RulesError, match="capture_opposite"):
        aw.solve(f"{rules} capture_opposite=always", path=tmp_path)


def test_ctrl_c_gives_what_is_proved(capsys):
    with ctrl_c(1) as stop:
        aw.solve("kalah seeds_per_pit=5 capture_opposite=always", progress=True)
    probe = stop.value.partial
    # Irving, Donkers and Uiterwijk found 12.
    assert -60 < probe.low <= 12 <= probe.high < 60
    assert not probe.exact
    assert probe.low == max(low for low, _ in probe.moves.values())
    assert "positions" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_the_stopped_command_prints_its_bounds(tmp_path):
    command = [sys.executable, "-m", "awale", "solve", "--rules", "kalah seeds_per_pit=6", "--json"]
    with subprocess.Popen([*command, "--path", tmp_path], stdout=subprocess.PIPE) as process:
        wait_for((tmp_path / "seeds-006.values").exists)
        process.send_signal(signal.SIGTERM)
        found = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode != 0
    assert -72 <= found["low"] < found["high"] <= 72


def test_the_command_solves_any_position():
    position = "1-0-2-0-2-1-1-0-0-3-1-0-20-17-N"
    found = json.loads(
        run_cli("solve", "--rules", "kalah", "--position", position, "--json").stdout
    )
    probe = aw.Tablebase.build(11, "kalah").probe(position)
    assert (found["low"], found["high"]) == (probe.low, probe.high)


@pytest.mark.parametrize(
    ("rules", "option"),
    [
        ("congkak", "relays"),
        ("ayoayo pits=2", "relays"),
        ("kalah empty_row=passes", "empty_row"),
        ("kalah max_plies=50", "max_plies"),
        ("kalah capture_on=4 capture_while_sowing=true", "capture_while_sowing"),
        ('kalah sow_if="count < 9"', "with sow_if set, the solver does not apply"),
        ('awari pits=2 end_if="own_captured > 5"', "with end_if set, .* the captured seeds"),
        ('kalah prefer="gain > opponent_captured"', "with prefer set, .* the captured seeds"),
    ],
)
def test_rules_without_a_solution_are_refused_by_name(rules, option):
    for call in aw.solve, functools.partial(aw.Tablebase.build, 3):
        with pytest.raises(aw.RulesError, match=option):
            call(rules)


def test_a_board_too_large_to_number_is_refused():
    with pytest.raises(aw.ArgumentError, match=r"at most \d+ seeds with pits=8, not 112"):
        aw.solve("kalah pits=8 seeds_per_pit=7")
