"""`selfplay` as a long call: arguments, Ctrl-C, fork, progress and memory."""

import json
import multiprocessing
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import awale as aw
import numpy as np
import pytest
from support import ctrl_c, run_python


def test_a_fresh_seed_is_recorded():
    games = aw.selfplay(20)
    assert games == aw.selfplay(20, seed=games.seed)
    assert games != aw.selfplay(20)
    assert json.loads(json.dumps(games.settings))["seed"] == games.seed


def test_starts_bring_their_rules():
    starts = [aw.Position(rules="ouri").play(move) for move in range(6)]
    games = aw.selfplay(6, start=starts, seed=0)
    assert (games.rules, [game.start for game in games]) == (aw.Rules("ouri"), starts)
    assert aw.selfplay(2, start=str(starts[3]), rules="ouri")[1].start == starts[3]


def test_a_start_that_has_ended_gives_games_without_moves():
    games = aw.selfplay(40, start="1-0-0-0-0-0-1-0-0-0-0-0-25-21-S")
    assert (games.plies.max(), games.result.min(), len(games.positions()["obs"])) == (0, 1, 0)


def test_no_games():
    games = aw.selfplay(0)
    assert (len(games), games.offsets.tolist(), games.summary()["games"]) == (0, [0], 0)
    assert games.positions()["obs"].shape == (0, 14)
    assert games.to_pandas().empty


def test_numpy_integers():
    given = aw.selfplay(np.int8(9), seed=np.uint64(2**64 - 1), first_id=np.int32(4))
    assert given == aw.selfplay(9, seed=2**64 - 1, first_id=4)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"games": -1}, aw.ArgumentError, "games must be at least 0"),
        ({"games": 1e3}, TypeError, "games must be an integer, not float"),
        ({"agent": "random"}, TypeError, "agent must be an agent"),
        ({"opponent": aw.Greedy}, TypeError, r"write aw.Greedy\(\)"),
        ({"seed": -1}, aw.ArgumentError, "seed must be at least 0"),
        ({"seed": 2**64}, aw.ArgumentError, "seed must be at most"),
        ({"first_id": 2**63 - 2}, aw.ArgumentError, "game ids must be below"),
        ({"threads": 0}, aw.ArgumentError, "threads must be at least 1"),
        ({"opening_plies": -1}, aw.ArgumentError, "opening_plies must be at least 0"),
        ({"keep_moves": "no"}, TypeError, "keep_moves must be True or False"),
        ({"start": [aw.Position()] * 2}, aw.ArgumentError, "2 were given for 3 games"),
        ({"start": aw.Position(), "rules": "wari"}, aw.RulesError, 'under the rules "abapa"'),
        ({"games": 10**13}, MemoryError, r"about [\d.]+ TB of memory.*keep_moves=False"),
        ({"games": 2**63 - 1, "keep_moves": False}, MemoryError, "play fewer games at a time"),
    ],
)
def test_bad_arguments_say_why(options, error, message):
    with pytest.raises(error, match=message):
        aw.selfplay(**{"games": 3, **options})


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_a_memory_cap_gives_an_error_and_no_abort():
    code = """
import resource, awale as aw
aw.selfplay(1000, threads=1)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 400_000_000,) * 2)
try:
    aw.selfplay(10_000_000, threads=1)
except MemoryError as error:
    print(error, len(aw.selfplay(5, threads=1)))
"""
    assert run_python(code).strip().endswith("moving first_id on 5")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("simd", ["auto", "off"])
def test_ctrl_c_keeps_an_unbroken_run_of_ids(monkeypatch, simd, threads):
    monkeypatch.setenv("AWALE_SIMD", simd)
    options = {"agent": aw.Greedy(), "rules": "awale_es", "seed": 0, "first_id": 10}
    with ctrl_c() as stop:
        aw.selfplay(10_000_000, threads=threads, **options)
    partial = stop.value.partial
    monkeypatch.delenv("AWALE_SIMD")
    assert 0 < len(partial) < 10_000_000
    assert partial == aw.selfplay(len(partial), **options)


def test_ctrl_c_stops_perft():
    with ctrl_c(0.1):
        aw.perft(30)


def notations(seed):
    return [game.notation for game in aw.selfplay(600, seed=seed, threads=2)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_play():
    expected = [notations(seed) for seed in range(3)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(notations, range(3)).get(timeout=60) == expected


def test_several_python_threads_can_play_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(notations, range(8))) == [notations(seed) for seed in range(8)]


def test_a_bar_shows_only_when_wanted(capsys):
    aw.selfplay(1000)
    aw.selfplay(1000, progress=False)
    assert capsys.readouterr() == ("", "")
    aw.selfplay(1000, progress=True)
    assert "100%" in capsys.readouterr().err


def test_a_later_call_overwrites_nothing():
    games = aw.selfplay(500, seed=0)
    rows = games.positions()
    moves, observations = games.moves.copy(), rows["obs"].copy()
    aw.selfplay(500, seed=1).positions()
    assert np.array_equal(games.moves, moves)
    assert np.array_equal(rows["obs"], observations)
