import re
import threading

import awale as aw
import numpy as np
import pytest
from support import run_cli

START = re.escape(str(aw.Position()))


def first_moves(games):
    return [game.legal_moves()[0] for game in games]


def test_it_gets_its_own_games_on_the_calling_thread():
    threads, sizes = set(), []

    def choose(games):
        threads.add(threading.get_ident())
        sizes.append(len(games))
        moves = first_moves(games)
        games.pop().resign()
        return np.array(moves, np.uint8)

    games = aw.selfplay(10, aw.Player(choose), opening_plies=3, seed=0)
    rows = games.positions()
    assert (rows["action"] == rows["mask"].argmax(axis=1))[rows["ply"] >= 3].all()
    assert not rows["searched"].any()
    assert (threads, sizes[0]) == ({threading.get_ident()}, 10)


def test_its_labels_are_recorded(tmp_path):
    def choose(games):
        masks = np.array([game.position.mask() for game in games])
        return {"move": first_moves(games), "policy": masks / masks.sum(axis=1, keepdims=True)}

    with pytest.raises(aw.ArgumentError, match="needs a name"):
        aw.generate(tmp_path, 2, aw.Player(choose))
    rows = aw.generate(tmp_path, 2, aw.Player(choose, name="even"), seed=0).games().positions()
    assert rows["searched"].all()
    assert np.array_equal(rows["policy"] > 0, rows["mask"])
    found = aw.Player(lambda _: {"move": [2], "score": [3.5], "proven": [True]}).analyse(aw.Game())
    assert (found.move, found.score, found.proven) == (2, 3.5, True)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([0, 6], r"chose 6 in games\[1\], at {}, but there is no pit 6"),
        ([0, -1], r"chose -1 in games\[1\]"),
        ([0], r"each of the 2 games .* gave 1: see games\[1\], at {}"),
        (3, "one int and no list"),
        (None, "one NoneType and no list"),
        ([0, 1.5], r"an integer .* is 1.5 for games\[1\], at {}"),
        ([0, [1, 2]], r"is \[1, 2\] for games\[1\]"),
        ({"value": [0, 0]}, 'no "move"'),
        ({"move": [0, 0], "valu": [0, 0]}, "did you mean 'value'"),
        ({"move": [0, 0], "value": [0, 2]}, r"from -1 to 1, .* games\[1\]"),
        ({"move": [0, 0], "policy": np.ones((2, 5))}, r"6 numbers .* games\[0\]"),
        ({"move": [0, 0], "policy": np.ones((2, 6))}, "add up to 1"),
    ],
)
def test_a_wrong_answer_names_the_game(answer, message):
    with pytest.raises(aw.AwaleError, match=message.format(START)):
        aw.selfplay(2, aw.Player(lambda _: answer))


def test_any_agent_serves_as_an_engine(tmp_path, monkeypatch):
    code = (
        "def last(games):\n    print('thinking')\n    return [g.legal_moves()[-1] for g in games]"
    )
    (tmp_path / "mine.py").write_text(code)
    monkeypatch.chdir(tmp_path)
    commands = "position startpos moves A\ngo movetime 50\nquit\n"
    done = run_cli("uci", "--agent", "python:mine:last", stdin=commands)
    assert done.stdout.splitlines()[-1] == "bestmove f"
    assert "thinking" not in done.stdout
    for agent in "mcts:50", "random", "alphabeta:2", "alphabeta:2,epsilon=1":
        done = run_cli("uci", "--agent", agent, stdin="go\n")
        assert re.search("bestmove [A-F]", done.stdout)
        assert "depth 3" not in done.stdout or agent == "mcts:50"
    assert "cannot load" in run_cli("uci", "--agent", "python:mine:absent").stderr
