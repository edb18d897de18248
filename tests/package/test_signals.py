"""A command that waits on input still hears a signal."""

import signal
import subprocess
import sys

import awale as aw
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")

# Another thread takes the signal, once the main one has stayed put for a while. That leaves what a
# signal just before the read leaves: Python has noted it, and nothing has ended the wait.
UNHEARD = """
import signal, sys, threading, time
from awale._cli import main

def send():
    place, same = None, 0
    while same < 20:
        time.sleep(0.01)
        frame = sys._current_frames()[threading.main_thread().ident]
        is_waiting = frame.f_code.co_name in ("_take_turn", "_lines")
        same, place = (same + 1) * (is_waiting and place == frame.f_lasti), frame.f_lasti
    signal.pthread_kill(threading.get_ident(), int(sys.argv[1]))

threading.Thread(target=send, daemon=True).start()
sys.exit(main(sys.argv[2:]))
"""


def status(number, typed, *arguments):
    command = [sys.executable, "-c", UNHEARD, str(int(number)), *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(typed)
        process.stdin.flush()
        return process.wait(60)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_play_at_its_prompt(name, tmp_path):
    number, path = signal.Signals[name], tmp_path / "game.ogn"
    assert status(number, b"a\n", "play", "--opponent=human", "--save", path) == 128 + number
    assert aw.read_games(path) == [aw.Game().play("A")]


@pytest.mark.parametrize("typed", [b"uci\n", b"go infinite\n"])
def test_uci_between_commands(typed):
    assert status(signal.SIGTERM, typed, "uci") == 143


def test_a_signal_while_a_game_is_saved_waits_for_it(tmp_path):
    code = """
import signal, sys
from awale._cli import main, play
write = play.write_games
play.write_games = lambda *given: (signal.raise_signal(signal.SIGTERM), write(*given))
sys.exit(main(["play", "--opponent=human", "--save", sys.argv[1]]))
"""
    path = tmp_path / "game.ogn"
    done = subprocess.run([sys.executable, "-c", code, path], input=b"a\n", capture_output=True)
    assert (done.returncode, aw.read_games(path)) == (143, [aw.Game().play("A")])
