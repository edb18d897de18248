"""No text crashes a parser, and whatever is read can be written and read again."""

import contextlib
import io
import random

import awale as aw
import pytest
from support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:line ")

POSITIONS = ["0-0-0-4-5-6-2-0-10-0-0-1-9-11-N", "1S,2,10S,1,2S/3,4S,5S,6S 9 11 N 17"]
POSITIONS += ["6/1S,1S,4 24 24 S 46"]
RULES = ["awale_es chain=any, capture_on=2+3+4", "pits=3 seeds_per_pit=2 max_plies=none"]
RULES += [
    "kalah capture_opposite=always empty_row=passes",
    "namnam relays=3 capture_on=none stores=sow",
]
MOVES = ["F f, B e", "f1c2 a2d1 b1"]
RECORDS = [
    *(ROOT / "tests" / "fixtures" / "records-1.ogn").read_text(encoding="utf-8").split("\n\n[")[:1],
    '[Rules "ouri pits=2"]\n[FEN "1-2-0-3-4-6-N"]\n[Result "1-0"]\n1... b {x} (a) 1-0',
    '[Result "24-24"]\n[Ending "Agreement"]\n\n1. F f\n[south “x”] *',
    f"A title\n1. F f 2. B\ne\n{POSITIONS[0]} moves a\n{POSITIONS[1]} f2d2\nstartpos moves Ff",
    '[Variant "Congkak"]\n[StartComment "a"]\n1. A+1 B 2. c',
    *(
        path.read_text(encoding="utf-8")
        for path in sorted((ROOT / "tests" / "cases" / "faults").iterdir())
    ),
]
PIECES = [
    *'[]{}()"\\+-*/.,;:|=#$?SNAaFfhz0129 \n\r\t\0é½“”…\u2013\ufeff\u2028\U0001f600',
    *["1.", "255", "256", "127", "4294967296", "18446744073709551615.", "9" * 30, "moves"],
    *["none", "position ", "[Result ", "[FEN ", '"]', "0-48", "1/2-1/2", "pits=8", "pits=2"],
]


def mutated(rng, samples):
    text = rng.choice(samples)
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at, other = rng.randint(0, len(text)), rng.choice(samples)
        start = rng.randrange(len(other))
        piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), "", other[start : start + 20]])
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 1, 5]) :]
    return text


def fuzz(seed, rounds):
    """Returns how many inputs each parser accepted."""
    rng, accepted = random.Random(seed), dict.fromkeys(["rules", "position", "moves", "record"], 0)
    for _ in range(rounds):
        for name, kind, samples in ("rules", aw.Rules, RULES), ("position", aw.Position, POSITIONS):
            try:
                value = kind(mutated(rng, samples))
            except aw.AwaleError:
                continue
            accepted[name] += 1
            assert kind(str(value)) == value
        with contextlib.suppress(aw.AwaleError):
            aw.Game().play(mutated(rng, MOVES))
            accepted["moves"] += 1
        data = mutated(rng, RECORDS).encode(
            rng.choice(["utf-8"] * 4 + ["utf-16", "cp1252"]), "ignore"
        )
        if rng.random() < 0.1:
            data = data[: rng.randint(0, len(data))] + rng.randbytes(rng.randint(0, 9))
        try:
            first_pit = rng.choice([None, None, 0, 1])
            games = aw.read_games(io.BytesIO(data), first_pit=first_pit)
        except aw.AwaleError:
            continue
        accepted["record"] += 1
        for game in games:
            again = aw.Game.from_ogn(game.to_ogn())
            assert (again, again.comments) == (game, game.comments), data
    return accepted


def test_mutated_texts():
    assert min(fuzz(seed=0, rounds=10_000).values()) > 100


@pytest.mark.slow
def test_many_mutated_texts():
    assert min(fuzz(seed=1, rounds=300_000).values()) > 3_000


def test_arbitrary_bytes_are_refused():
    rng = random.Random(0)
    for _ in range(2_000):
        with pytest.raises(aw.AwaleError):
            aw.read_games(
                io.BytesIO(rng.randbytes(rng.randint(40, 400)).replace(b"#", b"x")[:-1] + b"\n~")
            )
