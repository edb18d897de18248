"""`awale play`."""

import io
import re
import signal
import subprocess
import sys

import awale as aw
import pytest
from awale._cli import main
from support import run_cli


@pytest.fixture
def play(monkeypatch, capsys, tmp_path):
    """Types the lines; returns the output and the saved games."""

    def run(lines, *arguments):
        path = tmp_path / "games.ogn"
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        assert main(["play", "--save", str(path), *arguments]) == 0
        return capsys.readouterr().out, aw.read_games(path) if path.exists() else []

    return run


def test_a_match_between_two_people(play):
    games = list(aw.selfplay(3, rules="awale_ci", seed=4))
    match, names = aw.Match(games), ["Ama", "Yao"]
    typed = "".join(game.notation for game in games).lower()
    shown, saved = play(typed, "--match", "--opponent=human", "--name=Ama", "--opponent-name=Yao")
    assert saved == games
    assert [game.tags["South"] for game in saved] == ["Ama", "Yao", "Ama"]
    for played in 1, 2, 3:
        assert "Totals: Ama {}, Yao {}.".format(*aw.Match(games[:played]).totals) in shown
    winner = names[match.advantage < 0]
    assert shown.endswith(f"{abs(match.advantage)} to {winner}.\n{winner} wins the match.\n")


def test_resigning_a_match_as_north(play):
    shown, saved = play(["resign"] * 3, "--match", "--opponent", "greedy", "--seat", "north")
    assert [game.outcome.winner for game in saved] == [0, 1, 0]
    assert [len(game.moves) for game in saved] == [1, 0, 1]
    assert "Totals: greedy 108, Player 0. Advantage: 108 to greedy." in shown


def test_slips_undo_and_hints(play):
    typed = ["undo", "z", "FfB", "\x1b", "", "help", "F", "hint", "undo", "a", "agree"]
    shown, [game] = play(typed, "--seed", "1")
    for said in "no move of yours to undo", "there is no pit Z", "Hint: ", "(agreement)", "Points:":
        assert said in shown
    first = aw.Game().play("A")
    assert game == first.play(aw.AlphaBeta(4).choose(first, seed=1)).agree()


def test_unfinished_games_are_added_to_the_file(play):
    assert play(["quit"])[1] == []
    play("Ff", "--opponent", "human")
    _, saved = play(["e", "quit"], "--opponent", "human", "--rules", "ouri")
    assert saved == [aw.Game().play("Ff"), aw.Game("ouri").play("E")]


def test_names_stay_text_in_the_terminal(play):
    shown, _ = play(["a"], "--name", "A\x1b[2J\nB\u202e")
    assert "A\ufffd[2J B\ufffd> " in shown
    assert "\x1b" not in shown


def test_a_file_that_cannot_be_saved_to_is_refused_before_the_game(tmp_path):
    old = tmp_path / "old.ogn"
    old.write_text("1. F f", encoding="utf-16")
    for path, cause in (old, "not UTF-8"), (tmp_path / "absent" / "x.ogn", "x.ogn"):
        done = run_cli("play", "--save", path, stdin="F\n")
        assert (done.returncode, done.stdout) == (2, "")
        assert cause in done.stderr
    assert old.read_text(encoding="utf-16") == "1. F f"


def test_a_full_disk_leaves_the_file_whole_and_prints_the_game(tmp_path):
    resource = pytest.importorskip("resource")
    path = tmp_path / "club.ogn"
    aw.write_games(path, aw.selfplay(2, seed=0))
    before = path.read_bytes()
    room = len(before) + 20
    done = subprocess.run(
        [sys.executable, "-m", "awale", "play", "--opponent=human", "--save", path],
        input="F\nf\nC\nquit\n",
        capture_output=True,
        encoding="utf-8",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, path.read_bytes()) == (2, before)
    assert "club.ogn" in done.stderr
    printed = done.stdout.partition("This game could not be saved:")[2]
    assert aw.Game.from_ogn(printed) == aw.Game().play("FfC")


def test_an_extra_move_and_the_ending_are_told(play):
    shown, [game] = play(["c", "f", "agree"], "--rules=kalah", "--opponent=greedy", "--seed=0")
    assert "South played C and sowed 1 seed into the store. South moves again.\n" in shown
    assert game.notation.startswith("CF")
    assert game.notation[2:].islower()
    assert shown.count("North played") == len(game.moves) - 2 > 0
    assert "The players agreed to stop.\nEach player took their own row: South 2 + " in shown


@pytest.mark.parametrize("rules", ["congkak", "namnam"])
def test_whole_games_in_which_players_do_not_alternate(play, rules):
    game = aw.selfplay(1, rules=rules, seed=3)[0]
    shown, saved = play(game.notation, "--opponent=human", f"--rules={rules}")
    assert saved == [game]
    assert "".join(re.findall(r"th played (\w)", shown)) == game.notation
    assert "relayed" in shown


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_game_is_saved(tmp_path, stop):
    path = tmp_path / "club.ogn"
    command = [sys.executable, "-um", "awale", "play", "--opponent=human", "--save", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        run.stdin.write(b"F\n")
        assert any(b"North to move" in line for line in run.stdout)
        run.send_signal(stop)
        run.wait(60)
    assert aw.read_games(path) == [aw.Game().play("F")]
    assert run.returncode == 128 + stop


def test_a_game_that_is_not_saved_is_printed():
    assert run_cli("play", "--opponent=human", stdin="F\nf\n").stdout.endswith("Moves: Ff\n")


def test_an_opponent_brings_its_own_rules(play):
    opponent = "--opponent=alphabeta:1,evaluation=awale_es-1"
    assert play(["quit"], opponent)[0].startswith("Rules: awale_es.")
    assert play(["quit"], opponent, "--match")[0].startswith("Rules: awale_es.")
    assert play(["quit"], opponent, "--rules=awale_ci")[0].startswith("Rules: awale_ci.")
