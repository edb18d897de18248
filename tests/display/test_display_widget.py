"""`aw.board`, without a browser."""

import copy
import pickle
import re
import sys
from html import unescape

import awale as aw
import numpy as np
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


@pytest.mark.parametrize("rules", ["kalah", "congkak"])
def test_the_caption_keeps_your_whole_turn_and_the_whole_reply(rules):
    board = aw.board(opponent=aw.Greedy(), rules=rules, seed=1)
    longest = 0
    while board.game.outcome is None:
        board.play(board._view["playable"][0])
        notation = board.game.notation
        turns = filter(None, re.search(r"([A-Z]+)([a-z]*)$", notation).groups())
        told = re.findall(r"th played ((?:\b[a-gA-G…]\b ?|… )+)", board._view["svg"].description)
        for turn, letters in zip(turns, told, strict=True):
            longest = max(longest, len(turn))
            assert letters.split() == list(turn if len(turn) <= 8 else f"{turn[:6]}…{turn[-1]}")
    assert longest > 1
    rows = ["".join(m["letter"] for t in row["turns"] for m in t) for row in board._view["moves"]]
    assert rows == re.findall(r"[A-Z]+[a-z]*", notation)


def test_the_move_list_of_a_long_game_holds_the_move_on_show():
    games = aw.selfplay(50, rules="abapa capture_on=15 repetitions=none max_plies=900", seed=1)
    game = games[int(games.plies.argmax())]
    board = aw.board(game)
    assert len(game.moves) == 900
    for ply in 1, 299, 300, 301, 400, 401, 900:
        rows = send(board, "seek", ply)["moves"]
        assert len(rows) <= 200
        assert ply in [move["ply"] for row in rows for turn in row["turns"] for move in turn]


def test_every_replaced_game_can_be_had_back():
    board = aw.board(aw.Game().play("FfCb"))
    board.ply = 2
    board.branch()
    board.play("A")
    board.restart()
    board.play("B")
    for notation in "FfA", "FfCb", "B", "FfA":
        board.back()
        assert board.game.notation == notation
    with pytest.raises(aw.IllegalMoveError, match="no earlier game"):
        aw.board().back()


@pytest.mark.parametrize("rules", ["awale_ci", "kalah"])
def test_a_review_gives_the_scores_of_relabel(rules):
    adviser, games = aw.AlphaBeta(4), aw.selfplay(1, rules=rules, seed=2)
    rows = games.relabel(adviser, labels=["score", "move_scores"]).positions()
    played = rows["move_scores"][np.arange(len(rows["action"])), rows["action"]]
    blunders = np.nanmax(rows["move_scores"], axis=1) - played >= 3

    board = aw.board(games[0], adviser=adviser).review()
    listed = [move for row in board._view["moves"] for turn in row["turns"] for move in turn]
    assert [float(move["score"]) for move in listed] == pytest.approx(played, abs=0.051)
    assert [move["blunder"] for move in listed] == blunders.tolist()
    for ply in [*np.flatnonzero(blunders) + 1] * 2:
        assert send(board, "blunder")["ply"] == ply
        assert board._view["verdict"].endswith(": a blunder")

    # The graph is from South's side, whoever moves, and ends at the result.
    points = re.search(r'<polyline points="(.*?)"', board._view["graph"])[1].split()
    heights = [float(point.split(",")[1]) for point in points]
    south = [*rows["score"] * (1 - 2 * rows["player"]), games.margin[0]]
    assert np.corrcoef(heights, south)[0, 1] < -0.999


def test_a_review_needs_moves_and_an_adviser_that_scores():
    with pytest.raises(aw.ArgumentError, match="no move to review"):
        aw.board().review()
    # A network alone scores the position but not the moves, so it could find no blunder.
    for adviser in aw.Random(), aw.Policy(aw.Network.load("abapa-2")):
        view = send(aw.board(aw.Game().play("Ff"), adviser=adviser), "review")
        assert "gives moves no score in seeds" in view["problem"]
        assert "review" in view["enabled"]


class Counted(aw.AlphaBeta):
    """Notes the games that it analyses, and is interrupted once at the ply `stop`."""

    seen, stop = None, None

    def analyse(self, game, **options):
        if len(game.moves) == Counted.stop:
            Counted.stop = None
            raise KeyboardInterrupt
        Counted.seen.append(game.notation)
        return super().analyse(game, **options)


def scores(board):
    moves = (move for row in board._view["moves"] for turn in row["turns"] for move in turn)
    return [move["score"] for move in moves if move["score"]]


def test_no_position_is_reviewed_twice():
    game = aw.Game().play("FfCbEdAa")
    whole = aw.board(game, adviser=aw.AlphaBeta(3)).review()
    Counted.seen, Counted.stop = [], 5
    board = aw.board(game, adviser=Counted(3))
    with pytest.raises(KeyboardInterrupt):
        board.review()
    assert scores(board) == scores(whole)[:5]
    assert send(board, "seek", 7)["verdict"] == ""
    assert scores(board.review()) == scores(whole)
    assert "review" not in board._view["enabled"]

    board.ply = 3
    board.branch()
    assert scores(board) == scores(whole)[:3]
    board.play("a")
    assert scores(board.review()) == scores(aw.board(board.game, adviser=aw.AlphaBeta(3)).review())
    board.restart()
    assert board._view["graph"] == ""
    for _ in range(2):
        board.back()
    assert (board.game, scores(board)) == (game, scores(whole))
    assert Counted.seen == [*(game.notation[:ply] for ply in range(9)), "FfCa"]


def test_a_review_forgets_a_move_that_is_taken_back():
    board = aw.board(aw.Game().play("FfCb"), adviser=aw.AlphaBeta(3)).review()
    for change in board.undo, lambda: board.play("a"), board.resign, board.undo, board.agree:
        change()
        fresh = aw.board(board.game, adviser=aw.AlphaBeta(3)).review()
        fresh.ply = board.review().ply
        assert (scores(board), board._view["graph"]) == (scores(fresh), fresh._view["graph"])


@pytest.mark.parametrize("end", [aw.Game.agree, aw.Game.resign, lambda game: game])
def test_the_saved_output_holds_code_that_makes_the_game(end):
    game = end(aw.Game("kalah", aw.Game("kalah").play("A").position).play("bB"))
    html = aw.board(game)._view["saved"]["data"]["text/html"]
    assert eval(unescape(re.search("<pre>(.*)</pre>", html)[1]), {"aw": aw}) == game


def test_the_agents_bring_their_own_rules():
    ivorian, spanish = (aw.Policy(aw.Network.load(f"awale_{name}-1")) for name in ("ci", "es"))
    for board in aw.board(opponent=ivorian), aw.board(str(aw.Position()), adviser=ivorian):
        assert board.game.rules == aw.Rules("awale_ci")
    assert aw.board(aw.Game(), ivorian).game.rules == aw.Rules()
    with pytest.raises(aw.RulesError, match="pass rules="):
        aw.board(opponent=ivorian, adviser=spanish)
