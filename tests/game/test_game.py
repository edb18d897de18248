"""`Position`, `Game`, `Outcome` and `Match`."""

import copy
import pickle
import random

import awale as aw
import numpy as np
import pytest
from support import random_position, random_rules

START = "4-4-4-4-4-4-4-4-4-4-4-4-0-0-S"


def finished(south, north):
    return aw.Game(
        "awale_ci", aw.Position.from_pits([0] * 12, captured=(south, north), rules="awale_ci")
    )


def test_seeds_are_conserved_and_undo_restores():
    rng = random.Random(0)
    for _ in range(300):
        rules = random_rules(rng)
        game, trail = aw.Game(start=random_position(rng, rules)), []
        while legal := game.legal_moves():
            position, move = game.position, rng.choice(legal)
            trail.append((position, legal))
            assert game.play(move).position == position.play(move)
            assert (
                sum(game.position.pits.tolist()) + sum(game.position.captured) == rules.total_seeds
            )
        if rules.leftovers == "owner":
            assert sum(game.outcome.final_seeds) == rules.total_seeds
        assert aw.Game(start=game.start).play(game.notation) == game
        ended, moves = copy.copy(game), game.moves
        for position, legal in reversed(trail):
            game.undo()
            assert (game.position, game.legal_moves(), game.outcome) == (position, legal, None)
        assert game.play(moves) == ended


def test_every_form_of_a_position_gives_it_back():
    rng = random.Random(1)
    for _ in range(500):
        rules = random_rules(rng)
        position = random_position(rng, rules)
        parts = {"captured": position.captured, "player": position.player, "rules": rules}
        for same in (
            aw.Position(str(position), rules),
            aw.Position.from_pits(position.pits, **parts),
            eval(repr(position), vars(aw).copy()),
            pickle.loads(pickle.dumps(position)),
        ):
            assert (same, hash(same)) == (position, hash(position))
        assert np.flatnonzero(position.mask()).tolist() == position.legal_moves()
        assert (position.outcome is None) == bool(position.legal_moves())


def test_an_observation_is_from_the_movers_side():
    position = aw.Position("1-2-3-4-5-6-0-0-7-0-0-1-9-10-N")
    assert position.observation().tolist() == [0, 0, 7, 0, 0, 1, 1, 2, 3, 4, 5, 6, 10, 9]
    assert position.observation().dtype == position.pits.dtype == np.int8
    assert (position.captured, position.player) == ((9, 10), 1)
    with pytest.raises(ValueError, match="read-only"):
        position.pits[0] = 3


def test_missing_seeds_are_shared_with_the_odd_one_to_north():
    assert aw.Position.from_pits([1, 1, 1] + [0] * 9).captured == (22, 23)


def test_diagram():
    assert aw.Game().play("F").diagram().splitlines() == [
        "   f    e    d    c    b    a",
        "+----+----+----+----+----+----+",
        "|  4 |  4 |  5 |  5 |  5 |  5 |  North: 0",
        "+----+----+----+----+----+----+",
        "|  4 |  4 |  4 |  4 |  4 |  0 |  South: 0",
        "+----+----+----+----+----+----+",
        "   A    B    C    D    E    F",
        "North to move",
    ]


@pytest.mark.parametrize("moves", ["FfB", "F f B", "F, f, B", [5, "f", 1], np.array([5, 5, 1])])
def test_ways_to_give_moves(moves):
    game = aw.Game().play(moves)
    assert (game.moves, game.notation, str(game.start)) == ([5, 5, 1], "FfB", START)


def test_resignation_loses_whatever_the_count():
    game = aw.Game(start="1-1-1-1-1-1-1-1-1-1-1-1-24-12-S")
    outcome = game.resign().outcome
    assert (outcome.winner, outcome.final_seeds, outcome.margin) == (1, (24, 24), 0)
    assert (outcome.points, outcome.bonus, str(outcome.reason)) == ((0, 12), (0, 0), "resignation")
    outcome = game.undo().resign(1).outcome
    assert (outcome.winner, outcome.final_seeds, outcome.bonus) == (0, (36, 12), (12, 0))


@pytest.mark.parametrize(
    ("leftovers", "seeds"), [("owner", (24, 24)), ("split", (22, 25)), ("nobody", (20, 23))]
)
def test_agreement_shares_by_leftovers(leftovers, seeds):
    game = aw.Game(f"leftovers={leftovers}", "4-0-0-0-0-0-1-0-0-0-0-0-20-23-S").agree()
    assert (game.outcome.final_seeds, game.outcome.reason) == (seeds, aw.Reason.agreement)
    assert game.undo().legal_moves() == [0]


def test_reasons_keep_their_numbers():
    names = "majority ply_limit no_move repetition three_seeds no_capture few_seeds quiet_limit"
    assert [str(aw.Reason(n)) for n in range(10)] == [*names.split(), "agreement", "resignation"]


def test_a_match_alternates_seats():
    games = [finished(30, 18), finished(24, 24), finished(22, 26)]
    match = aw.Match(games)
    assert (match.totals, match.advantage, match.finished) == ((24, 20), 4, True)
    match = aw.Match([finished(30, 18), finished(30, 18)])
    assert (match.totals, match.advantage, match.finished) == ((18, 18), 0, False)


def test_a_match_needs_finished_games_under_one_rule_set():
    for games in [], [finished(24, 24)] * 4:
        with pytest.raises(aw.ArgumentError, match="one to three games"):
            aw.Match(games)
    with pytest.raises(aw.ArgumentError, match="game 2 of the match is not finished"):
        aw.Match([finished(24, 24), aw.Game("awale_ci")])
    with pytest.raises(aw.RulesError, match='game 2 of the match is under the rules "abapa"'):
        aw.Match([finished(24, 24), aw.Game().agree()])


def test_values_pickle_and_copy():
    running = aw.Game("ouri").play("F f B")
    running.tags["Event"] = "Finale"
    resigned = copy.deepcopy(running).resign(0)
    ended = aw.selfplay(1, seed=0)[0]
    for value in running, resigned, ended, aw.Game().agree(), ended.outcome, aw.Match([ended]):
        for same in pickle.loads(pickle.dumps(value)), copy.copy(value), copy.deepcopy(value):
            assert (same, repr(same)) == (value, repr(value))
    assert (running.outcome, resigned.tags) == (None, {"Event": "Finale"})


@pytest.mark.parametrize(
    ("rules", "start", "move", "message"),
    [
        ("abapa", "4-4-0-4-4-4-4-4-4-4-4-4-2-2-S", "C", "C is empty"),
        ("abapa", "1-0-0-0-2-1-0-0-0-0-0-0-22-22-S", 0, "no seeds, so you must feed: play E or F"),
        ("wari", "1-0-0-0-0-1-1-0-0-0-0-0-22-23-S", "F", "F is a grand slam.*: play A"),
        ("awale_ci", "0-0-0-0-2-7-0-0-0-0-0-0-20-19-S", "F", "last seed must fall.*: play E"),
        ("ouri", "1-2-0-0-0-0-1-0-0-0-0-0-22-22-S", "A", "A holds a single seed.*: play B"),
        ("abapa", "1-0-0-0-0-0-1-0-0-0-0-0-25-21-S", "A", r"the game is over \(majority\)"),
        ("abapa", START, "a", "a is North's pit, but it is South's turn"),
        ("abapa", START, "G", "there is no pit G"),
        ("abapa", START, -1, "there is no pit -1"),
        ("abapa", START, 256, "there is no pit 256"),
        ("abapa", START, 10**30, "out of range"),
    ],
)
def test_an_illegal_move_says_why(rules, start, move, message):
    game = aw.Game(rules, start)
    for player in game, game.position:
        with pytest.raises(aw.IllegalMoveError, match=message):
            player.play(move)
    assert game == aw.Game(rules, start)


@pytest.mark.parametrize(
    ("moves", "error", "message"),
    [
        ("f B f", aw.IllegalMoveError, "move 3 of 3: f is empty"),
        ("a B 3", aw.ParseError, "cannot read '3'"),
        ([0, 1, 2.0], TypeError, "a move must be an integer, not float"),
        (True, TypeError, "not bool"),
        (b"a", TypeError, "not bytes"),
    ],
)
def test_moves_are_all_or_nothing(moves, error, message):
    game = aw.Game().play("A")
    with pytest.raises(error, match=message):
        game.play(moves)
    assert (game.notation, game.position) == ("A", aw.Position().play("A"))


def test_what_a_game_cannot_do():
    with pytest.raises(aw.IllegalMoveError, match="no move to undo"):
        aw.Game().undo()
    for action in aw.Game.resign, aw.Game.agree:
        with pytest.raises(aw.IllegalMoveError, match="the game is over"):
            action(finished(24, 24))
    with pytest.raises(aw.ArgumentError, match="player must be 0"):
        aw.Game().resign(2)
    with pytest.raises(aw.RulesError, match='under the rules "awari", not "abapa"'):
        aw.Game("abapa", aw.Position(rules="awari"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("4-4-4-4-4-4-4-4-4-4-4-4-1-0-S", "add up to 49, but the rules .abapa. have 48"),
        ("260-4-4-4-4-4-4-4-4-4-4-4-0-0-S", "add up to 304"),
        ("4-4-4-4-0-0-S", "need 15 fields, not 7"),
        ("4-4-4-4-4-4-4-4-4-4-4-4-0-0-W", "the mover is S or N"),
        ("4-4-4-4-4-4-4-4-4-4-4-x-0-0-S", '"x" is not a count of seeds'),
    ],
)
def test_a_bad_position_says_why(text, message):
    with pytest.raises(aw.ParseError, match=message):
        aw.Position(text)


@pytest.mark.parametrize(
    ("pits", "message"),
    [([5] * 12, "add up to 60"), ([4] * 11, "12 pits, not 11"), ([-1] + [4] * 11, "negative")],
)
def test_bad_pits_say_why(pits, message):
    with pytest.raises(aw.ArgumentError, match=message):
        aw.Position.from_pits(pits)
