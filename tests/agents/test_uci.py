"""`awale uci`, and `aw.Engine` with it and with engines that misbehave."""

import io
import pickle
import random
import re
import subprocess
import sys

import awale as aw
import psutil
import pytest
from support import FAMILY, run_cli

OURS = [sys.executable, "-m", "awale", "uci"]


def answers(*commands):
    done = run_cli("uci", stdin="".join(f"{command}\n" for command in commands))
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def best_moves(lines):
    return [line.split()[1] for line in lines if line.startswith("bestmove")]


def test_the_dialect():
    lines = answers(
        "uci",
        "isready",
        "ucinewgame",
        "position startpos moves FfB",
        "go depth 5",
        "position fen 0-0-0-0-0-1-1-4-0-0-0-0-23-19-S",
        "go nodes 100",
        "position fen 0-0-0-0-0-1-1-4-0-0-0-0-23-19-S moves F",
        "go movetime 10",
        "setoption name Rules value ouri pits=8",
        "position startpos moves H",
        "go wtime 100000000 btime 300 winc 0 binc 0 movestogo 40",
    )
    assert lines[0].startswith("id name awale")
    assert lines.index("uciok") + 1 == lines.index("readyok")
    deepest = next(line for line in lines if line.startswith("info depth 5"))
    line = re.fullmatch(r"info depth 5 score cp -?\d+ nodes \d+ time \d+ pv (\w+)", deepest)[1]
    aw.Game().play("FfB" + line)
    assert f"bestmove {line[0]} ponder {line[1]}" in lines
    assert best_moves(lines)[1:3] == ["F", "0000"]
    assert best_moves(lines)[3] in "abcdefgh"


@pytest.mark.parametrize(
    "bad",
    ["position startpos moves FF", "position fen 1-2-3", "position", "position " + "x" * 2**21],
    ids=lambda line: line[:30],
)
def test_a_refused_position_is_not_replaced_by_the_one_before(bad):
    lines = answers("position startpos", bad, "go depth 2", "position startpos", "go depth 2")
    assert lines[0].startswith("info string")
    assert best_moves(lines)[0] == "0000"
    assert best_moves(lines)[1] in "ABCDEF"


@pytest.mark.parametrize("bad", ["go mate 3", "go searchmoves A B", "go depth", "go nodes many"])
def test_a_refused_go_is_still_answered(bad):
    lines = answers(bad, "go depth 1")
    assert lines[0].startswith("info string")
    assert [move in "ABCDEF" for move in best_moves(lines)] == [False, True]


def test_any_line_is_survived():
    rng = random.Random(0)
    words = "uci setoption name value Rules Hash position startpos fen moves Ff go depth nodes stop"
    words = [*words.split(), "ponder", "ponderhit", "movetime", "-1", "2", "²", "9" * 30, "\0", "é"]
    noise = [" ".join(rng.choices(words, k=rng.randint(1, 5))) for _ in range(3000)]
    lines = answers(*noise, "stop", "ucinewgame", "go depth x", "go depth 1")
    assert all(re.match("info |bestmove |id |option |uciok", line) for line in lines)
    assert "info string depth needs a whole number, not 'x'" in lines
    assert best_moves(lines)[-1] in "ABCDEF"


@pytest.mark.parametrize(
    ("go", "release"), [("go infinite depth 2", "stop"), ("go ponder movetime 5", "ponderhit")]
)
def test_an_open_search_answers_only_when_released(go, release):
    pipe = subprocess.PIPE
    with subprocess.Popen(OURS, stdin=pipe, stdout=pipe, text=True, bufsize=1) as engine:

        def ask(command, answer):
            print(command, file=engine.stdin)
            heard = [engine.stdout.readline()]
            while heard[-1] and not heard[-1].startswith(answer):
                heard.append(engine.stdout.readline())
            return heard

        assert not best_moves(ask(go, "info depth 2") + ask("isready", "readyok"))
        assert best_moves(ask(release, "bestmove"))[0] in "ABCDEF"
        ask("go infinite", "info depth 3")
        print("quit", file=engine.stdin)
        assert engine.wait(30) == 0


def children():
    return {child.pid for child in psutil.Process().children(recursive=True)}


def test_engine_plays_our_own_under_any_rules():
    before = children()
    with aw.Engine(OURS, seconds=0.002, options={"Hash": 1}) as engine:
        for rules in "awale_ci", "ouri pits=4":
            games = aw.selfplay(
                2, engine, opponent=aw.Random(), rules=rules, opening_plies=2, seed=0
            )
            assert (games.margin > 0).all()
        found = engine.analyse(aw.Game(start="4-4-4-4-4-4-4-4-4-4-4-4-0-0-N"))
        assert found.depth >= 1
        assert found.nodes >= 6
        assert len(children() - before) == 1
        assert pickle.loads(pickle.dumps(engine)) == engine
    assert children() == before


FAKE = """
import subprocess, sys, time
for line in sys.stdin:
    print(line.strip(), file=open(sys.argv[1], "a"))
    if line.startswith("go"):
        {on_go}
    elif line.strip() == "uci":
        print("option name OwnBook type check default true", flush=True)
        print("option name EngineTurn type string default south\\nuciok", flush=True)
    elif line.startswith("setoption"):
        print("info string the option is set", flush=True)
    elif line.strip() == "isready":
        print("readyok", flush=True)
"""


def fake_engine(folder, on_go, **options):
    script = folder / "fake engine.py"
    script.write_text(FAKE.format(on_go=on_go))
    return aw.Engine([sys.executable, script, folder / "log"], seconds=0.01, **options)


@pytest.mark.filterwarnings("error")
def test_what_an_engine_is_sent(tmp_path):
    with fake_engine(
        tmp_path, "print('bestmove b', flush=True)", options={"ownbook": False}
    ) as engine:
        assert engine.choose(aw.Game().play("F f B")) == 1
    assert (tmp_path / "log").read_text().splitlines()[:13] == [
        "uci",
        *["debug on", "setoption name OwnBook value false", "debug off", "isready"],
        *["debug on", "setoption name EngineTurn value north", "debug off", "isready"],
        "ucinewgame",
        "isready",
        "position startpos moves FfB",
        "go movetime 10",
    ]


@pytest.mark.parametrize(
    ("rules", "start"),
    [("awale_ci", "startpos"), ("abapa seeds_per_pit=3", "fen " + "3-" * 12 + "0-0-S")],
)
def test_the_start_is_spelt_out_only_if_the_engine_cannot_know_it(rules, start, tmp_path):
    with fake_engine(tmp_path, "print('bestmove B', flush=True)", rules=rules) as engine:
        engine.choose(aw.Game(rules))
    assert f"position {start}" in (tmp_path / "log").read_text().splitlines()


def test_an_engine_is_refused_rules_that_it_was_never_told(tmp_path):
    with fake_engine(tmp_path, "print('bestmove B', flush=True)") as engine:
        with pytest.raises(aw.RulesError, match='plays "abapa", not "awale_ci".*rules='):
            aw.duel(engine, aw.Random(), 2, rules="awale_ci")
        assert engine.replace(rules="wari").choose("4-" * 12 + "0-0-S") == 1
        with pytest.raises(aw.RulesError, match='plays "wari", not "abapa"'):
            engine.replace(rules="wari").choose(aw.Game())
    command = [sys.executable, "-m", "awale", "uci"]
    with pytest.raises(aw.RulesError, match='was given Rules=wari, and cannot play "kalah"'):
        aw.Engine(command, options={"rules": "wari"}).choose(aw.Game("kalah"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"Hsah": 1}, "does not offer the option 'Hsah': it offers Rules, Hash"),
        ({"Hash": "much"}, "answered Hash=much with .*must be a number"),
    ],
)
def test_an_option_that_has_no_effect_raises_a_warning(options, words):
    with aw.Engine(OURS, options=options) as engine, pytest.warns(UserWarning, match=words) as seen:
        engine.choose(aw.Game())
    assert len(seen) == 1


def test_a_certain_win_is_scored_in_seeds():
    game = aw.Game(start="0-0-0-0-0-1-1-4-0-0-0-0-23-19-S")
    lines = answers(f"position fen {game.start}", "go depth 3")
    assert f" score cp {100 * game.play('F').outcome.margin} " in lines[-3]
    assert lines[-2:] == ["info string a win is certain", "bestmove F"]


def test_an_extra_move_is_not_pondered_as_a_reply():
    start = "0-0-0-0-2-1-1-1-0-0-0-0-21-22-S"
    lines = answers("setoption name Rules value kalah", f"position fen {start}", "go depth 6")
    assert aw.Game("kalah", start).play(best_moves(lines)).position.player == 0
    assert "ponder" not in lines[-1]


@pytest.mark.filterwarnings("error")
def test_engine_plays_the_wider_family():
    command = [*OURS, "--agent", "alphabeta:2"]
    with aw.Engine(command, seconds=60) as engine:
        for rules in FAMILY:
            games = aw.selfplay(2, engine, opponent=aw.Random(), rules=rules, seed=0)
            for ply, move in enumerate((game := games[0]).moves):
                if (before := aw.Game(rules).play(game.moves[:ply])).position.player == 0:
                    assert aw.AlphaBeta(2).analyse(before).policy[move] > 0


@pytest.mark.parametrize(
    ("on_go", "message"),
    [
        ("sys.exit('out of cheese')", "exited with status 1, saying 'out of cheese'"),
        ("print('bestmove a', flush=True)", "played the illegal move 'a'"),
        ("print('bestmove 0000', flush=True)", "played the illegal move '0000'"),
        ("print('bestmove', flush=True)", "played the illegal move ''"),
        ("time.sleep(600)", "did not answer with bestmove"),
        ("while True: print('info depth 1')", "did not answer with bestmove"),
    ],
)
def test_a_faulty_engine_is_named_and_ended(tmp_path, monkeypatch, on_go, message):
    monkeypatch.setattr("awale._agents.uci.client._SECONDS_OF_GRACE", 2)
    before = children()
    with pytest.raises(aw.EngineError, match=f"fake engine.py.*{message}.*at 4-4-4-.*-S"):
        aw.selfplay(2, fake_engine(tmp_path, on_go))
    assert children() == before


def test_commands_never_meet_a_shell(tmp_path):
    with pytest.raises(aw.EngineError, match="cannot be started"):
        aw.Engine(f"no-such-engine; touch {tmp_path}/made").choose(aw.Game())
    assert not list(tmp_path.iterdir())
    with pytest.raises(aw.ArgumentError, match="line break"):
        aw.Engine("engine", options={"Hash": "1\nquit"})


@pytest.mark.parametrize("rounds", [300, pytest.param(2_000_000, marks=pytest.mark.slow)])
def test_mutated_commands_never_crash_the_engine(rounds):
    from awale._agents.uci.server import Server

    sound = [
        b"position fen 0-0-0-0-0-1-1-4-0-0-0-0-23-19-S moves F",
        b"position startpos moves FfBe",
        b"setoption name Rules value awale_ci pits=4",
        b"setoption name Rules value congkak pits=6 seeds_per_pit=4 relays=9",
        b"go depth 2 nodes 50 movetime 1",
        b"go ponder wtime 9 btime 9 winc 0 binc 0 movestogo 3",
    ]
    rng, script = random.Random(1), []
    for _ in range(rounds):
        line = bytearray(rng.choice(sound))
        for _ in range(rng.randint(0, 3)):
            at, other = rng.randrange(len(line) + 1), rng.choice(sound)
            piece = rng.choice([rng.randbytes(1), other[rng.randrange(len(other)) :][:8], b""])
            line[at : at + rng.randint(0, 3)] = piece
        script += [line, b"stop"]
    script += [b"ucinewgame", b"go depth 1"]
    output = io.BytesIO()
    Server(aw.Rules(), None, output).serve(io.BytesIO(b"\n".join(script)))
    lines = output.getvalue().decode().splitlines()
    assert all(line.startswith(("info ", "bestmove ")) for line in lines)
    assert best_moves(lines)[-1] in "ABCDEFGH"
