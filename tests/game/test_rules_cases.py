"""The rules against other implementations: worked cases, published counts and OpenSpiel."""

import csv
import random

import awale as aw
import pytest
from awale import _core
from support import cases, rules_of, shared_file

# As the Aalina engine counts them, from depth 1.
ABAPA_PERFT = [
    *(6, 36, 190, 1014, 5219, 27332),
    *(139157, 711414, 3592872, 18137964, 91558687, 460005710),
]


def test_every_worked_game():
    worked = cases("games.jsonl") + cases("family_games.jsonl") + cases("house_games.jsonl")
    assert max(len(case["moves"]) for case in worked) > 1000
    for case in worked:
        game = aw.Game(rules_of(case), case["start"])
        for move, legal in zip(case["moves"], case["legal"].split(), strict=True):
            assert game.outcome is None, case
            assert game.legal_moves() == ["abcdefgh".index(pit) for pit in legal.lower()], case
            game.play(move)
        assert game.legal_moves() == [], case
        assert (game.notation, str(game.position)) == (case["moves"], case["final"])
        assert str(game.outcome.reason) == case["reason"], case
        assert list(game.outcome.final_seeds) == case["final_seeds"], case


def test_every_worked_perft():
    for case in cases("perft.jsonl") + cases("family_perft.jsonl") + cases("house_perft.jsonl"):
        depths = range(1, len(case["counts"]) + 1)
        assert [aw.perft(d, case["start"], rules_of(case)) for d in depths] == case["counts"], case


def test_perft_to_depth_12():
    assert [aw.perft(depth) for depth in range(13)] == [1, *ABAPA_PERFT]


def test_playstrategy_games():
    lines = shared_file("playstrategy_games.tsv").read_text(encoding="utf-8").splitlines()
    rows = list(csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t"))
    assert len(rows) == 7
    for row in rows:
        game = aw.Game("playstrategy").play(row["moves"])
        seeds = int(row["south"]), int(row["north"])
        if row["reason"]:
            assert (str(game.outcome.reason), game.outcome.final_seeds) == (row["reason"], seeds)
        else:
            assert (game.outcome, game.position.captured) == (None, seeds)


def open_spiel_start(pits, seeds):
    pyspiel = pytest.importorskip("pyspiel")
    size = {"num_houses_per_player": pits, "num_seeds_per_house": seeds}
    return pyspiel.load_game("oware", size).new_initial_state()


def open_spiel_numbers(state):
    _, captured, pits = state.observation_string(0).split("|")
    return tuple(map(int, captured.split())), list(map(int, pits.split()))


SIZES = [(6, 4), (2, 2), (3, 3), (4, 1), (4, 6), (5, 4), (6, 10), (7, 3), (8, 7)]


@pytest.mark.parametrize(("pits", "seeds"), SIZES)
def test_move_for_move_with_open_spiel(pits, seeds):
    rng, rules = random.Random(pits * 100 + seeds), aw.Rules(pits=pits, seeds_per_pit=seeds)
    for _ in range(100):
        game, state = aw.Game(rules), open_spiel_start(pits, seeds)
        while not state.is_terminal():
            position = game.position
            assert (position.captured, position.pits.tolist()) == open_spiel_numbers(state)
            assert position.player == state.current_player()
            assert game.legal_moves() == state.legal_actions()
            move = rng.choice(game.legal_moves())
            game.play(move)
            state.apply_action(move)
        # After a majority OpenSpiel may leave the board unshared, so each side adds its own row.
        captured, board = open_spiel_numbers(state)
        totals = captured[0] + sum(board[:pits]), captured[1] + sum(board[pits:])
        assert game.outcome.final_seeds == totals


@pytest.mark.parametrize(("pits", "seeds"), SIZES)
def test_open_spiel_accepts_selfplay_games(pits, seeds):
    games = aw.selfplay(200, rules=aw.Rules(pits=pits, seeds_per_pit=seeds), seed=1)
    for game, result in zip(games, games.result, strict=True):
        state = open_spiel_start(pits, seeds)
        for move in game.moves:
            assert move in state.legal_actions()
            state.apply_action(move)
        assert state.is_terminal()
        assert state.returns()[0] == result


def test_kalah_move_for_move_with_open_spiel():
    mancala, rng = pytest.importorskip("pyspiel").load_game("mancala"), random.Random(0)
    for played in aw.selfplay(500, rules="kalah", seed=2):
        game, state = aw.Game("kalah"), mancala.new_initial_state()
        follows_selfplay = rng.random() < 0.5
        while not state.is_terminal():
            # OpenSpiel numbers the track from North's store: South's pits, South's store, North's.
            track = [int(count) for count in state.observation_tensor(0)[:14]]
            position, first = game.position, 1 + 7 * state.current_player()
            assert position.pits.tolist() == track[1:7] + track[8:]
            assert (position.captured, position.player) == ((track[7], track[0]), first // 7)
            assert game.legal_moves() == sorted(action - first for action in state.legal_actions())
            move = rng.choice(game.legal_moves())
            move = played.moves[len(game.moves)] if follows_selfplay else move
            game.play(move)
            state.apply_action(first + move)
        assert {0: 1, None: 0, 1: -1}[game.outcome.winner] == state.returns()[0]
        assert game == played or not follows_selfplay


def test_the_steps_of_a_move_add_up_to_it():
    kinds = set()
    for case in (
        cases("games.jsonl")[::20] + cases("family_games.jsonl") + cases("house_games.jsonl")
    ):
        position = aw.Position(case["start"], rules_of(case))
        for letter in case["moves"][:60]:
            move = "abcdefgh".index(letter.lower())
            pits, captured = position.pits.tolist(), list(position.captured)
            hand, mover = 0, 1 - position.player
            for kind, pit, seeds, player in _core.move_steps(position, move):
                kinds.add(kind)
                if kind == "lift":
                    stays = position.rules.first_seed == "origin" and pits[pit] > 1
                    assert (hand, pits[pit]) == (0, seeds + stays)
                    hand, pits[pit] = seeds, int(stays)
                elif kind == "leave":
                    assert pits[pit] == seeds == 1
                elif kind == "skip":
                    assert (hand > 0, seeds) == (True, 0)
                elif kind == "drop":
                    hand, pits[pit] = hand - 1, pits[pit] + 1
                elif kind == "store":
                    hand, captured[player] = hand - 1, captured[player] + 1
                elif kind in ("again", "pass"):
                    mover = player if kind == "again" else 1 - player
                else:
                    assert pits[pit] == seeds > 0
                    pits[pit], captured[player] = 0, captured[player] + seeds
            position = position.play(move)
            assert (hand, pits, mover) == (0, position.pits.tolist(), position.player)
            assert tuple(captured) == position.captured
    assert len(kinds) == 10
