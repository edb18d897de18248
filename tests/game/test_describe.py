"""Rules and positions in words, and positions from arrays."""

import random

import awale as aw
import numpy as np
import pytest
from support import CONDITIONS, PRESETS, random_position, random_rules


def test_rules_that_play_differently_are_described_differently():
    rng, alike = random.Random(0), 0
    for _ in range(150):
        rules = random_rules(rng, house=0.7, max_plies=200)
        for option, (_, value) in rules.diff(random_rules(rng, house=1)).items():
            try:
                other = rules.replace(**{option: value})
            except aw.RulesError:
                continue
            if rules.describe(other).startswith("They play alike"):
                alike += 1
                ours, theirs = (aw.selfplay(50, rules=each, seed=0) for each in (rules, other))
                assert np.array_equal(ours.moves, theirs.moves), (rules, option)
                assert np.array_equal(ours.final_seeds, theirs.final_seeds), (rules, option)
    assert alike > 10


def test_only_the_differences():
    assert aw.Rules().describe("abapa") == "These are the same rules."
    assert aw.Rules().describe("awale_es").splitlines() == [
        "Only under abapa",
        "- The end: A player has captured more than half of the 48 seeds: 25 or more.",
        "",
        "Only under awale_es",
        "- Legal moves: You may not play a grand slam, unless every move left to you is one.",
    ]


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_described_without_the_names_of_options(name):
    heading, _, text = aw.Rules(name).describe().partition("\n")
    assert heading == f"The rules: {name}"
    assert "_" not in text


@pytest.mark.parametrize("option", CONDITIONS)
def test_a_condition_is_quoted_and_its_names_are_explained(option):
    rules = aw.Rules(relays=1, **{option: " + ".join([*CONDITIONS[option], "own[0]"])})
    assert f'"{getattr(rules, option)}"' in rules.describe()
    for name in [*CONDITIONS[option], "own, opponent"]:
        assert f"\n- {name}: " in rules.describe()


def test_a_position_in_words():
    assert aw.Position("0-2-1-3-0-4-9-5-N", "pits=3 stop_at_majority=false").describe() == (
        "South has 0 in A, 2 in B and 1 in C, and has captured 9.\n"
        "North has 3 in a, 0 in b and 4 in c, and has captured 5.\n"
        "North is to move, and may play a or c."
    )
    over = aw.Position("0-0-1-1-9-5-S", "pits=2").describe()
    assert over.endswith("The game is over: South wins, 9-7 (majority).")


def test_an_observation_gives_its_position_with_south_to_move():
    rng = random.Random(0)
    for _ in range(100):
        position = random_position(rng, random_rules(rng))
        obs = position.observation()
        for form in obs, obs.tolist(), obs.astype(np.float32):
            found = aw.Position(form, position.rules)
            assert (found.player, found.observation().tolist()) == (0, obs.tolist())
            assert found.legal_moves() == position.legal_moves()
    with pytest.raises(aw.ArgumentError, match="an observation is 14 numbers, not 12"):
        aw.Position([4] * 12)
    with pytest.raises(TypeError, match="each of an observation must be an integer, not float"):
        aw.Position([3.5, 4.5, *[4] * 10, 0, 0])


def test_each_row_may_be_followed_by_its_store():
    board = [4, 4, 0, 5, 5, 5, 1, 4, 4, 4, 4, 4, 4, 0]
    position = aw.Position.from_pits(board, rules="kalah", with_stores=True)
    assert position == aw.Position(rules="kalah").play("C") != aw.Position(board, "kalah")
    with pytest.raises(aw.ArgumentError, match="pass with_stores=True"):
        aw.Position.from_pits(board, rules="kalah")
    with pytest.raises(aw.ArgumentError, match="leave out captured"):
        aw.Position.from_pits(board, captured=(1, 0), with_stores=True)
    with pytest.raises(aw.ArgumentError, match="14 numbers, not 12"):
        aw.Position.from_pits([4] * 12, with_stores=True)
