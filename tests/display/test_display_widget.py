"""`aw.board`, without a browser."""

import copy
import pickle
import sys

import awale as aw
import pytest


def send(board, action, value=0, revision=None):
    revision = board._view["revision"] if revision is None else revision
    board._handle_custom_msg({"action": action, "value": value, "revision": revision}, [])
    return board._view


def test_replay_leaves_the_game_alone():
    game = aw.Game.from_ogn("F f {fine} C b {loose} E d")
    board = aw.board(game)
    assert board.ply == 0
    assert send(board, "step", 2)["comment"] == "fine"
    assert board._view["svg"] == game.svg(ply=2)
    assert "Play from here" in send(board, "play", 0)["problem"]
    assert send(board, "undo")["plies"] == 6
    send(board, "branch")
    send(board, "play", 1)
    assert (board.game.notation, board.game.comments) == ("FfB", {2: "fine"})
    assert game.notation == "FfCbEd"
    assert send(board, "seek", 99)["ply"] == 3
    with pytest.raises(aw.ArgumentError, match="at most 3"):
        board.ply = 4


@pytest.mark.parametrize("rules", ["awale_ci", "ouri pits=3 seeds_per_pit=2"])
@pytest.mark.parametrize("seat", [0, 1])
def test_whole_games_against_an_agent(rules, seat):
    agent = aw.AlphaBeta(2)
    board, turns = aw.board(opponent=agent, rules=rules, seat=seat, seed=5), []
    while (game := board.game).outcome is None:
        assert game.position.player == seat
        turns.append(game)
        send(board, "play", board._view["playable"][-1])
    assert str(game.outcome) in board._view["status"]
    replay = aw.Game(rules)
    for move in game.moves:
        assert replay.position.player == seat or move == agent.choose(replay, seed=5)
        replay.play(move)
    for earlier in reversed(turns):
        board.undo()
        assert board.game == earlier
    assert "no move of yours" in send(board, "undo")["problem"]


def test_a_double_click_plays_once():
    board = aw.board(opponent=aw.Random(), seed=0)
    for _ in range(2):
        send(board, "play", 0, revision=0)
    assert len(board.game.moves) == 2


def test_hints_endings_and_a_new_game():
    board = aw.board("0-0-0-0-1-1-1-1-0-0-0-3-20-21-S", adviser=aw.Greedy())
    assert board.hint().move == 5
    assert board._view["status"] == "Hint: F"
    assert "A is empty" in send(board, "play", 0)["problem"]
    assert "(agreement)" in send(board, "agree")["status"]
    send(board, "restart")
    assert "North wins" in send(board, "resign")["status"]


def test_a_failing_opponent_is_reported_and_can_be_asked_again():
    broken = [True]

    def evaluator(obs, mask):
        if broken:
            raise RuntimeError("out of memory")
        return mask * 1.0, obs[:, 0] * 0.0

    board = aw.board(opponent=aw.Policy(evaluator))
    assert "out of memory" in send(board, "play", 0)["problem"]
    assert "opponent's turn" in send(board, "play", 1)["problem"]
    broken.clear()
    assert send(board, "answer")["plies"] == 2


def test_the_picture_is_saved_with_the_notebook():
    data, _ = aw.board()._repr_mimebundle_()
    assert data["image/svg+xml"] == aw.Game().svg()
    assert "application/vnd.jupyter.widget-view+json" in data


def test_bad_arguments(monkeypatch):
    with pytest.raises(aw.RulesError):
        aw.board(aw.Game("ouri"), rules="abapa")
    with pytest.raises(TypeError, match="opponent must be an agent"):
        aw.board(opponent="greedy")
    with pytest.raises(aw.ParseError, match="one move"):
        aw.board().play("Ff")
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(ImportError, match=r"awale\[notebook\]"):
        aw.board()


def test_a_board_copies_and_pickles():
    board = aw.board(opponent=aw.Greedy(), seed=3)
    board.play("F")
    board.ply = 1
    for other in copy.copy(board), copy.deepcopy(board), pickle.loads(pickle.dumps(board)):
        assert (other.game, other.ply, other.seed) == (board.game, 1, 3)
        other.play("A")
        assert (len(other.game.moves), len(board.game.moves)) == (4, 2)
