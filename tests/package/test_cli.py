"""The commands `awale selfplay` and `awale rules`."""

import json

import awale as aw
import pytest
from awale._cli import agents
from support import PRESETS, run_cli


def test_selfplay_prints_the_summary():
    done = run_cli("selfplay", 500, "--rules", "awale_es chain=any", "--seed", 3)
    games = aw.selfplay(500, rules="awale_es chain=any", seed=3)
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{games.summary()}\n", "")


def test_selfplay_takes_agents_and_prints_json():
    seats = "--agent", "greedy:epsilon=0.5", "--opponent", "random"
    done = run_cli("selfplay", 50, *seats, "--opening-plies", 2, "--seed", 0, "--json")
    games = aw.selfplay(50, aw.Greedy(epsilon=0.5), opponent=aw.Random(), opening_plies=2, seed=0)
    assert json.loads(done.stdout) == games.summary()


def test_agents_take_a_table_and_a_fallback(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = aw.Tablebase.build(3, path="3", playable=True)
    assert agents.parse("perfect:3") == aw.Perfect(table)
    assert agents.parse("alphabeta:2,tablebase=3") == aw.AlphaBeta(2, tablebase=table)
    both = aw.Perfect(table, fallback=aw.MCTS(9, noise=0.5))
    assert agents.parse("perfect:3,fallback=mcts:9,noise=0.5") == both
    with pytest.raises(aw.ArgumentError, match="there is no table"):
        agents.parse("perfect:4")


def test_rules_lists_presets_and_options():
    headings = [line.strip().partition("=")[0] for line in run_cli("rules").stdout.splitlines()]
    assert {*PRESETS, *aw.Rules().to_dict()} <= set(headings)


def test_rules_spells_out_a_rule_set():
    words, _, listed = run_cli("rules", "ouri", "pits=4").stdout.partition("\nOptions\n")
    assert words.split() == aw.Rules("ouri pits=4").describe().split()
    options = listed.splitlines()
    assert len(options) == len(aw.Rules().to_dict())
    assert aw.Rules(" ".join(options)) == aw.Rules("ouri pits=4")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["selfplay", 5, "--rules", "awale_ic"], 'did you mean "awale_ci"?'),
        (["selfplay", 5, "--agent", "gredy"], "did you mean 'greedy'?"),
        (["selfplay", 10**13], "TB of memory"),
        (["rules", "pits=1"], "from 2 to 8"),
        ([], "COMMAND"),
    ],
)
def test_errors_are_one_message_and_no_traceback(arguments, message):
    done = run_cli(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("agent", "message"),
    [("mcts", "as in mcts:200"), ("perfect", "perfect:FOLDER"), ("", "unknown")],
)
def test_an_incomplete_agent_is_refused(agent, message):
    done = run_cli("selfplay", 3, "--opponent", agent)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize("order", ["--games 10 abapa ouri", "abapa --games 10 ouri"])
def test_rules_may_follow_the_count_of_games(order):
    settings = json.loads(run_cli("compare", "--json", *order.split()).stdout)["settings"]
    assert (list(settings["variants"]), settings["games"]) == (["abapa", "ouri"], {"random": 10})
