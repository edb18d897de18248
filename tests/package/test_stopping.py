"""What Ctrl-C, a scheduler's signal or a kill leaves of a long run."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import awale as aw
import numpy as np
import pytest
from awale._common.long_call import LongCall
from awale._runs import unit
from awale._runs.folder import PROGRESS
from shards import file_bytes
from support import ctrl_c, run_python, wait_for

posix = pytest.mark.skipif(sys.platform == "win32", reason="signals and modes")

# The command, stopped by the signal in `argv[1]` once its bar would show `argv[2]` units.
SIGNALLED = """
import signal, sys
from awale._cli import main
from awale._common.long_call import LongCall

number, units = map(int, sys.argv[1:3])

def report(call, done):
    if call.done_before + done >= units:
        LongCall.report = lambda *_: None
        signal.raise_signal(number)

LongCall.report = report
{more}
sys.exit(main(sys.argv[3:]))
"""


def signalled(number, units, command, more=""):
    arguments = [sys.executable, "-c", SIGNALLED.format(more=more), str(int(number)), str(units)]
    done = subprocess.run(arguments + command.split(), capture_output=True, text=True, timeout=120)
    assert (done.returncode, "Traceback" in done.stderr) == (128 + number, False), done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_keeps_the_games_of_selfplay(name):
    # On one thread, the games end in a fixed order.
    command = "selfplay 100000 --agent mcts:30 --seed 0 --threads 1 --out run"
    signalled(signal.Signals[name], 100, command)
    games = aw.Dataset("run").games()
    assert len(games) > 0
    assert games == aw.selfplay(len(games), aw.MCTS(30), seed=0)


@posix
def test_sigterm_keeps_a_duel_and_a_network():
    kept = json.loads(signalled(signal.SIGTERM, 200, "duel alphabeta:2 greedy 1000000 --json"))
    assert 0 < kept["games"] < 1_000_000
    signalled(signal.SIGTERM, 12, "train --effort 0.01 --seed 0 --out net")
    assert 0 < len(aw.Network.load("net").history) < 16


SIGNAL_IN_SAVE = """
from awale import Study
save = Study.save
Study.save = lambda *arguments: (signal.raise_signal(number), save(*arguments))
# Only the games of finished rounds count, however the threads have shared the rest.
LongCall.report = lambda call, _: report(call, 0)
"""


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize(("units", "games"), [(300_000, 10**8), (10**9, 500)])
def test_a_signal_while_a_study_is_saved_loses_nothing(name, units, games):
    """It is the second signal, or else the first, after the last game."""
    command = f"compare abapa ouri --games {games} --json --out study.json"
    printed = json.loads(signalled(signal.Signals[name], units, command, SIGNAL_IN_SAVE))
    assert printed["table"] == aw.Study.load("study.json").to_dict()["table"] != []


@posix
def test_sigterm_keeps_the_game_at_the_prompt():
    command = [sys.executable, "-m", "awale", "play", "--opponent", "human", "--save", "game.ogn"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"a\n")
        process.stdin.flush()
        shown = b""
        while shown.count(b">") < 2:
            shown += (read := process.stdout.read1())
            assert read
        process.terminate()
        assert process.wait(60) == 143
    assert aw.read_games("game.ogn")[0].moves == [0]


class Counting:
    """An evaluator that counts its rows, and raises `stop` once it has had `most`."""

    def __init__(self, most=None, stop=KeyboardInterrupt):
        self.rows, self.most, self.stop = 0, most, stop
        self.agent = aw.MCTS(4, evaluator=self, noise=0.5, name="lead")

    def __call__(self, obs, mask):
        if self.most is not None and self.rows >= self.most:
            raise self.stop
        self.rows += len(obs)
        return np.zeros(mask.shape), (obs[:, -2] - obs[:, -1]) / 64


RUNS = {
    "generate": lambda agent, path: aw.generate(path, 20, agent, seed=0, opening_plies=2).games(),
    "compare": lambda agent, path: aw.compare(["abapa"], agent, 20, seed=0, path=path),
    "tournament": lambda agent, path: aw.tournament([agent, aw.Random()], 20, seed=0, path=path),
    "relabel": lambda agent, path: (
        aw.generate("source", 20, seed=0).relabel(path, agent, seed=0).games()
    ),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", RUNS)
def test_games_that_were_under_way_go_on_from_their_last_move(name):
    run, unbroken = RUNS[name], Counting()
    expected = run(unbroken.agent, "unbroken")
    with pytest.raises(aw.Interrupted):
        run((stopped := Counting(most=unbroken.rows // 3)).agent, "run")
    assert run((resumed := Counting()).agent, "run") == expected
    # Only the searches in progress are made again: five rows for each game. The evaluator is also
    # asked about eight positions, to see that it is the same.
    assert stopped.rows + resumed.rows <= unbroken.rows + 5 * 20 + 8
    assert not list(Path("run").rglob(".awale*"))


@pytest.mark.parametrize("damage", ["cut", "another run's"])
def test_damaged_progress_is_played_again(damage):
    for folder, seed in ("run", 0), ("other", 1):
        with pytest.raises(aw.Interrupted):
            aw.generate(folder, 20, Counting(most=2000).agent, seed=seed, opening_plies=2)
    (path,), (other,) = (Path(folder, PROGRESS).iterdir() for folder in ("run", "other"))
    path.write_bytes(path.read_bytes()[:-100] if damage == "cut" else other.read_bytes())
    assert RUNS["generate"](Counting().agent, "run") == RUNS["generate"](Counting().agent, "new")


@posix
def test_a_kill_costs_only_the_moves_since_the_last_save():
    code = """
import sys, time, awale as aw, numpy as np
aw._runs.unit.SECONDS_BETWEEN_SAVES = 0.1
def slow(obs, mask):
    time.sleep(0.05)
    return np.zeros(mask.shape), (obs[:, -2] - obs[:, -1]) / 64
aw.generate("run", 20, aw.MCTS(4, evaluator=slow, noise=0.5, name="lead"), seed=0, opening_plies=2)
"""
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        try:
            wait_for(lambda: list(Path("run", PROGRESS).glob("*.npz")))
        finally:
            process.kill()
    resumed, unbroken = Counting(), Counting()
    assert RUNS["generate"](resumed.agent, "run") == RUNS["generate"](unbroken.agent, "new")
    assert resumed.rows < unbroken.rows


def test_a_call_leaves_the_progress_of_units_that_it_does_not_want():
    aw.compare("abapa", games=2, seed=0, path="run")
    Path("run", PROGRESS).mkdir()
    (other := Path("run", PROGRESS, "0123456789abcdef-100-200.npz")).touch()
    aw.compare("abapa", games=4, seed=0, path="run")
    assert other.exists()


def test_a_worker_hands_in_its_progress_and_goes_on(monkeypatch):
    monkeypatch.setattr(unit, "SECONDS_BETWEEN_SAVES", 0.0)
    options = {"seed": 0, "rules": "kalah", "shard_games": 3}
    aw.generate("local", 6, (unbroken := Counting()).agent, **options)
    stopped, resumed = Counting(unbroken.rows // 3, ZeroDivisionError), Counting()
    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(ZeroDivisionError):
            aw.generate("run", 6, stopped.agent, executor=pool, **options)
        aw.generate("run", 6, resumed.agent, executor=pool, **options)
    assert file_bytes(Path("run")) == file_bytes(Path("local"))
    assert resumed.rows < 0.8 * unbroken.rows


def test_partial_holds_a_good_part_of_the_games_on_the_bar(monkeypatch):
    def report(call, done):
        if done >= 300:
            shown.append(done)
            raise KeyboardInterrupt

    shown, agent, options = [], aw.MCTS(30), {"seed": 0, "threads": 1}
    with monkeypatch.context() as patch, pytest.raises(aw.Interrupted) as stop:  # noqa: PT012
        patch.setattr(LongCall, "report", report)
        aw.selfplay(1_000_000, agent, **options)
    kept = stop.value.partial
    assert len(kept) > shown[0] / 4
    assert kept[-10:] == aw.selfplay(10, agent, first_id=len(kept) - 10, **options)
    assert f"holds {len(kept)} games" in str(stop.value)


def test_the_message_tells_how_to_reach_partial_in_a_notebook():
    pytest.importorskip("IPython")
    with ctrl_c() as stop:
        aw.selfplay(10**7, keep_moves=False, threads=1)
    advice = str(stop.value).partition("run this next: ")[2]
    code = f"""
import awale as aw
from IPython import InteractiveShell
stop = aw.Interrupted()
stop.partial = aw.selfplay(7)
shell = InteractiveShell.instance(user_ns={{"stop": stop}})
shell.run_cell("raise stop")
shell.run_cell({advice!r})
assert shell.user_ns["kept"] is stop.partial
"""
    assert "holds 7 games" in run_python(code, env=os.environ | {"IPYTHONDIR": "."})


@contextlib.contextmanager
def stuck_in_fsync(code):
    """A process that has written a file under its temporary name, and is killed after the block."""
    code = f"import os, awale as aw\nos.fsync = lambda _: (print(flush=True), input())\n{code}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        try:
            assert process.stdout.readline()
            yield
        finally:
            process.kill()


@posix
def test_the_next_save_removes_what_a_killed_one_left_but_not_what_a_live_one_writes():
    games = aw.selfplay(3)
    with stuck_in_fsync("aw.selfplay(3).save('killed.npz')"):
        games.save("mine.npz")
        assert len(os.listdir()) == 2  # noqa: PTH208
    games.save("mine.npz")
    assert os.listdir() == ["mine.npz"]  # noqa: PTH208


def test_another_machines_temporary_file_stays_for_a_day():
    (other := Path(".awale-tmp-00000000-999999999-0123")).touch()
    aw.selfplay(3).save("mine.npz")
    assert other.exists()
    os.utime(other, (time.time() - 90_000,) * 2)
    aw.selfplay(3).save("mine.npz")
    assert not other.exists()


def test_an_export_keeps_others_out_until_it_is_killed():
    parquet = pytest.importorskip("pyarrow.parquet")
    dataset = aw.generate("run", 10)
    with (
        stuck_in_fsync("aw.Dataset('run').to_parquet('table', level='games')"),
        pytest.raises(aw.ArgumentError, match="another writer"),
    ):
        dataset.to_parquet("table")
    dataset.to_parquet("table")
    assert [path.name for path in Path("table").iterdir()] == ["part-000000.parquet"]
    assert len(parquet.read_table("table")) == dataset.rows


FINISHED_RUNS = """
import os, awale as aw

def results():
    games = aw.generate("run", 20, seed=0)
    return [
        games.games(),
        games.relabel("labelled", aw.AlphaBeta(1), seed=0).games(),
        aw.Dataset.write("written", games.games()).games(),
        aw.compare(["abapa"], games=20, seed=0, path="study"),
        aw.train("abapa pits=2", effort=0.001, seed=0, path="net"),
    ]

before = results()
open("run/shards/.awale-tmp-0", "w").close()
os.system("chmod -R a+rX,a-w .")
if os.getuid() == 0:
    os.setuid(65534)
assert results() == before
assert len(aw.generate("run", 20, shard_games=5)) == 20
try:
    aw.generate("run", 30)
except PermissionError as error:
    print(error.filename)
"""


@posix
def test_a_finished_run_may_be_read_only(monkeypatch):
    # Unlike pytest's folders, this one can be reached by another user.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.chdir(folder)
        assert "manifest.json" in run_python(FINISHED_RUNS)
