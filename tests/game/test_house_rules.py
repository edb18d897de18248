"""House rules are rule sets like any other. `test_rules_cases.py` has their worked games."""

import csv
import html
import io
import random
import warnings
import xml.etree.ElementTree as ET

import awale as aw
import numpy as np
import pytest
from support import CONDITIONS, house_options, random_condition, random_rules, run_cli

# Every kind of house rule at once, with an odd total, and conditions that name captured seeds.
HOUSE = aw.Rules(
    "awale_es pits=4 layout=3+4+5+2+4+0+4+5 komi=-2 first_seed=origin misere=true",
    capture_if="pit != 0 or own_captured < opponent_captured",
    prefer="origin != own_captured % 4",
    sow_if="count < 9",
    again_if="-taken < -2",
    end_if="own_captured >= 12",
)


def same_games(ours, theirs):
    return all(np.array_equal(getattr(ours, a), getattr(theirs, a)) for a in ("moves", "margin"))


def test_no_combination_loses_a_seed_or_never_ends():
    rng, reasons = random.Random(0), set()
    small = {"seeds_per_pit": 2, "max_plies": None, "max_quiet_plies": None, "repetitions": 2}
    for seed in range(400):
        rules = random_rules(rng, pits=rng.randint(2, 3), leftovers="owner", **small)
        chosen = rng.sample(list(CONDITIONS), rng.randint(1, 4))
        conditions = {option: random_condition(rng, CONDITIONS[option]) for option in chosen}
        rules = rules.replace(**conditions | house_options(rng, rules.pits))
        games = aw.selfplay(8, rules=rules, seed=seed)
        assert (games.final_seeds.sum(axis=1) == rules.total_seeds).all(), rules
        obs = games.positions()["obs"]
        assert (obs >= 0).all(), rules
        assert (obs.sum(axis=1) == rules.total_seeds).all(), rules
        reasons |= {str(aw.Reason(reason)) for reason in games.reason}
    assert {"condition", "repetition", "no_move", "majority"} <= reasons


def test_the_lanes_play_house_rules_as_one_board_does(monkeypatch):
    rng = random.Random(0)
    for seed in range(300):
        rules = random_rules(rng, house=0, relays=0, capture_while_sowing=False, max_plies=150)
        layout = [1] + [rng.randint(0, 6) for _ in range(2 * rules.pits - 1)]
        layout[rng.randrange(len(layout))] += rng.choice([3, 3, 123 - sum(layout)])
        counts = [rules.capture_on, "even", "any", rng.sample(range(1, 127), 50), range(2, 17)]
        rules = rules.replace(
            layout=layout,
            komi=rng.randint(-3, 3),
            first_seed=rng.choice(["next", "origin", "origin"]),
            capture_on=rng.choice(counts),
        )
        games = []
        for level in "auto", "off":
            monkeypatch.setenv("AWALE_SIMD", level)
            agent = aw.Greedy() if seed % 3 == 0 else aw.Random()
            games.append(aw.selfplay(100, agent, rules=rules, seed=seed, opening_plies=3))
        assert same_games(*games), rules


def test_a_sowing_that_no_pit_takes_is_the_usual_one():
    rules = aw.Rules("ayoayo", relays=10_000, max_plies=100)
    ours, theirs = (aw.selfplay(300, rules=r, seed=0) for r in (rules.replace(sow_if="0"), rules))
    assert same_games(ours, theirs)


@pytest.mark.parametrize(
    ("built_in", "written"),
    [
        ("avoid_singles=true", 'prefer="lifted > 1"'),
        ("chain=none", 'capture_if="chained == 0"'),
        ("allow_grand_slam=never", 'move_if="not slam"'),
        ("allow_grand_slam=if_forced", 'prefer="not slam"'),
        ("min_seeds=9", 'end_if="sum(own) + sum(opponent) < 9"'),
    ],
)
def test_a_built_in_option_can_be_written_as_a_condition(built_in, written):
    for size in "", "pits=3 seeds_per_pit=3", "pits=8 seeds_per_pit=2":
        for agent, count in (aw.Random(), 2000), (aw.Greedy(), 500), (aw.AlphaBeta(3), 20):
            ours, theirs, plain = (
                aw.selfplay(count, agent, rules=f"abapa {size} {change}", seed=1, opening_plies=4)
                for change in (written, built_in, "")
            )
            assert same_games(ours, theirs)
            assert count < 2000 or not same_games(ours, plain)


def test_komi_counts_in_the_total_and_an_odd_one_rules_out_draws():
    assert str(aw.Position(rules="komi=3")).endswith("4-4-0-3-S")
    assert str(aw.Position(rules="pits=2 layout=1+0+2+3 komi=-1")) == "1-0-2-3-1-0-S"
    games = aw.selfplay(5000, rules="awale_es komi=1", seed=0)
    plain = aw.selfplay(5000, rules="awale_es", seed=0)
    assert np.array_equal(games.margin, plain.margin - 1)
    assert (games.result != 0).all()
    assert np.array_equal(games.bonus.max(axis=1), games.final_seeds.max(axis=1) - 24)


def test_under_misere_greedy_gives_away_the_least_and_resigning_still_loses():
    start = aw.Position.from_pits([4, 0, 1, 2, 1, 5], captured=(6, 5), rules="pits=3 misere=true")
    assert [start.play(move).captured for move in (0, 2)] == [(6, 10), (6, 8)]
    games = aw.selfplay(20, aw.Greedy(), start=start, seed=0)
    assert {game.moves[0] for game in games} == {2}
    assert aw.Game(start=start).resign().outcome.final_seeds == (6, 18)


def test_an_illegal_move_names_its_condition():
    with pytest.raises(aw.IllegalMoveError, match='A does not meet move_if="origin > 3": play E'):
        aw.Game('move_if="origin > 3"').play("A")
    with pytest.raises(
        aw.IllegalMoveError, match='prefer="mine", and another move does: play A or'
    ):
        aw.Game("prefer=mine").play("F")


def test_conditions_vary_like_any_option():
    grid = aw.Rules("awale_ci").vary(capture_if=[None, "pit!=0"], komi=range(-1, 1))
    assert list(grid)[-1] == 'capture_if="pit != 0" komi=0'
    assert all(aw.Rules(f"awale_ci {label}") == rules for label, rules in grid.items())
    assert len({*grid.values(), aw.Rules("awale_ci", capture_if="(pit) != 0")}) == 4
    assert "layout=3+4+5+2+4+0+4+5 pits=4" in aw.Rules().steps_to(HOUSE)


@pytest.fixture(scope="module")
def network():
    return aw.train(HOUSE, effort=0.02, seed=0, progress=False)


def test_searches_beat_chance_whatever_the_threads(network):
    agents = [aw.AlphaBeta(4), aw.AlphaBeta(4, evaluation=network), aw.MCTS(60)]
    for agent in [*agents, aw.MCTS(60, evaluator=network)]:
        one, many = (aw.selfplay(40, agent, rules=HOUSE, seed=0, threads=n) for n in (1, 3))
        assert same_games(one, many)
        games = aw.selfplay(40, agent, opponent=aw.Random(), rules=HOUSE, seed=0)
        assert games.result.mean() > 0.5


def test_a_network_warns_only_if_seeds_move_otherwise():
    agent = aw.AlphaBeta(1, evaluation=aw.Network.load("abapa-2"))
    for change in "misere=true", "first_seed=origin", "sow_if=mine", "capture_if=pit", "again_if=0":
        with pytest.warns(UserWarning, match=f"in {change.partition('=')[0]}, so it may play"):
            agent.choose(aw.Game(change))
    with warnings.catch_warnings(action="error"):
        agent.choose(aw.Game("komi=1 prefer=taken end_if=0 layout=" + "+".join("345345345345")))


def test_they_go_into_datasets_and_records(tmp_path):
    games = aw.selfplay(30, rules=HOUSE, seed=0)
    dataset = aw.generate(tmp_path / "data", 30, rules=HOUSE, seed=0)
    assert aw.Dataset(tmp_path / "data").rules == HOUSE
    rows = games.positions(["obs", "mask", "gain"])
    batch = next(iter(dataset.batches(len(rows["obs"]), fields=["obs", "mask", "gain"], seed=0)))
    stored, played = (sorted(np.column_stack([*it.values()]).tolist()) for it in (batch, rows))
    assert stored == played
    aw.write_games(tmp_path / "games.ogn", games)
    assert list(aw.read_games(tmp_path / "games.ogn")) == list(games)


def test_a_condition_stays_text(tmp_path):
    rules = aw.Rules(end_if="-pits<own[0]>-1 or 1//2")
    assert html.escape(rules.end_if) in rules._repr_html_()
    assert rules.end_if in "".join(ET.fromstring(aw.Game(rules).svg()).itertext())
    variants = {"plain": "abapa", rules.end_if: rules, str(rules): rules.replace(komi=1)}
    with warnings.catch_warnings(action="ignore"):
        study = aw.compare(variants, games=50, seed=0, path=tmp_path / "study")
    assert "< own" not in study._repr_html_()
    cells = {cell for row in csv.reader(io.StringIO(study.to_csv())) for cell in row}
    assert str(rules) in cells
    assert not any(cell.startswith("-pits") for cell in cells)
    assert not any(set(path.name) & set('<>"') for path in tmp_path.rglob("*"))
    ended = study.table().query("metric == 'ends_by_condition'")
    assert ended["estimate"].tolist() == [0, 1, 1]


def test_they_go_over_uci_and_on_the_command_line():
    rules = 'abapa move_if="origin in (1, 9)"'
    commands = f"setoption name Rules value {rules}\nposition startpos\ngo depth 2\n"
    assert "bestmove B" in run_cli("uci", stdin=commands).stdout
    printed = run_cli("rules", "abapa", "move_if=origin in (1,9)").stdout
    assert printed.startswith(f"The rules: {rules}\n")
    assert '\n  move_if="origin in (1, 9)"\n' in printed
