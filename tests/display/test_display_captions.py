"""Moves and endings in words, and the wider family in pictures. The cases are worked on paper."""

import random
import re
import xml.etree.ElementTree as ET

import awale as aw
import pytest
from awale._display.captions import ending_lines
from awale._display.svg import Picture
from support import random_position, random_rules
from test_display import SVG, described, pits_of


def game_from(rules, south, north, captured_by_south=0, player=0):
    """North has captured the seeds that are not given."""
    rest = aw.Rules(rules).total_seeds - sum(south + north) - captured_by_south
    captured = captured_by_south, rest
    return aw.Game(
        start=aw.Position.from_pits(south + north, captured=captured, player=player, rules=rules)
    )


@pytest.mark.parametrize(
    ("rules", "south", "north", "move", "said"),
    [
        ("kalah", [1, 2, 0], [1, 1, 1], "B", " and sowed 1 seed into the store. South moves again"),
        ("kalah", [1, 0, 1], [1, 5, 1], "A", " and captured 6"),
        ("ayoayo", [1, 1, 0], [0, 1, 1], "A", " and relayed once"),
        ("ayoayo", [1, 1, 1], [1, 0, 0], "A", " and relayed twice"),
        ("namnam", [1, 1, 2], [3, 0, 5], "C", ". North captured 4 during the sowing"),
        (
            "namnam",
            [1, 3, 0],
            [2, 1, 1],
            "A",
            " and captured 4. The last capture gave South the last 4 seeds",
        ),
        ("congkak", [1, 0, 2], [0, 5, 0], "A", " and captured 6. North has no seeds and passes"),
        ("ouri must_feed=false", [1, 0, 1], [1, 0, 0], "C", " and captured 2. South moves again"),
        (
            "abapa grand_slam=forfeit",
            [3, 0, 1],
            [1, 0, 0],
            "C",
            " and captured 2. The grand slam gave North the other 3 seeds",
        ),
        ("mangala", [2, 0, 1], [1, 1, 0], "A", ", left 1 seed behind and captured 2"),
        ('abapa sow_if="count < 3"', [2, 3, 0], [4, 0, 0], "A", " and skipped B a"),
        ("abapa misere=true", [1, 0, 1], [1, 0, 1], "C", " and captured 2 for North"),
        (
            "kalah misere=true",
            [1, 0, 2],
            [1, 0, 1],
            "C",
            " and sowed 1 seed into the store for North",
        ),
        ('abapa again_if="mine"', [1, 0, 1], [1, 0, 1], "A", ". South moves again"),
    ],
)
def test_a_move_in_words(rules, south, north, move, said):
    game = game_from(f"{rules} pits=3 stop_at_majority=false", south, north).play(move)
    assert re.search(rf"South played {move}{said}\. \w+ (to move|wins)", described(game.svg()))


def test_skipped_pits_and_the_seed_left_behind_are_marked_and_animated():
    rules = 'abapa pits=3 stop_at_majority=false first_seed=origin sow_if="count < 3"'
    game = game_from(rules, [3, 3, 0], [4, 0, 0]).play("A")

    def marks(places):
        return [
            (g.get("data-pit"), c.get("data-mark")) for g in places for c in g if c.get("data-mark")
        ]

    expected = [("A", "leave"), ("B", "skip"), ("a", "skip")]
    assert marks(ET.fromstring(game.svg()).iter(f"{SVG}g")) == expected
    frames = Picture(game, None, None).frames()
    assert marks(ET.fromstring(place) for frame in frames for place in frame.values()) == expected


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ('end_if="own[0] < 2"', ["The position met the condition own[0] < 2"]),
        ('move_if="lifted > 5"', ["South had no legal move, where a move must meet lifted > 5"]),
        (
            "misere=true min_seeds=9",
            [
                "The board held fewer than 9 seeds",
                "Each player took the other's row: South 0 + 3, North 19 + 2",
            ],
        ),
    ],
)
def test_endings_under_house_rules(rules, said):
    game = game_from(f"abapa pits=3 stop_at_majority=false {rules}", [1, 0, 1], [1, 0, 2])
    assert ending_lines(game)[: len(said)] == said
    assert said[0] in described(game.svg())


def test_a_relay_and_a_seed_in_the_store_are_marked():
    # A's seed joins B's two, and those three fall in C, the store and a.
    svg = game_from("congkak pits=3", [1, 2, 0], [0, 1, 1]).play("A").svg()
    places = list(ET.fromstring(svg).iter(f"{SVG}g"))
    dotted = [g for g in places if any(c.get("stroke-dasharray") == "0 6.7" for c in g)]
    assert [g.get("data-pit") for g in dotted] == ["B"]
    assert [text.text for text in places[6].iter(f"{SVG}text")] == ["1", "+1"]
    assert [text.text for text in places[7].iter(f"{SVG}text")] == ["37"]


def test_frames_and_marks_account_for_every_seed_under_any_rules():
    rng, relays = random.Random(1), 0
    for _ in range(400):
        game = aw.Game(start=random_position(rng, random_rules(rng)))
        if game.outcome:
            continue
        before = game.position
        after = game.play(rng.choice(game.legal_moves())).position
        picture, counts = Picture(game, None, None), {}
        for frame in picture.frames():
            counts |= {place: svg.count('stroke-width=".6"') for place, svg in frame.items()}
            assert sum(counts.values()) <= game.rules.total_seeds
        assert [counts[place] for place in sorted(counts)] == [*after.pits, *after.captured]

        svg = picture.svg()
        relays += "relayed" in svg
        marked = sum(map(int, re.findall(r">[+\N{MINUS SIGN}](\d+)<", svg)))
        assert marked == sum(after.captured) - sum(before.captured)
        if game.outcome is None:
            keeps_the_move = "moves again" in svg or "passes" in described(svg)
            assert keeps_the_move == (after.player == before.player)
        assert [seeds for seeds, _ in pits_of(svg).values()] == after.pits.tolist()
    assert relays > 10


@pytest.mark.parametrize(
    ("game", "said"),
    [
        (
            game_from("awale_ci", [1, 0, 0, 0, 0, 0], [0, 1, 0, 1, 0, 0], 2),
            "Only three seeds were left, two in one row and one in the other. "
            "Each player took their own row: South 2 + 1, North 43 + 2",
        ),
        (
            game_from("awale_es", [2, 1, 0, 0, 0, 0], [0] * 6, 20),
            "North had no seeds, and South had no legal move that would feed them. "
            "South took the 3 seeds on the board: South 20 + 3, North 25",
        ),
        (
            game_from("kalah", [2, 1, 0, 0, 0, 0], [0] * 6, 20),
            "North's row was empty. South took the 3 seeds on the board: South 20 + 3, North 25",
        ),
        (
            game_from("codingame", [1] * 6, [1] * 6, 25),
            "South captured more than half of the 48 seeds. Nobody got the 12 seeds on the board",
        ),
        (
            game_from("awari", [1] * 6, [1, 0, 0, 0, 0, 0], 20).agree(),
            "The players agreed to stop. They split the 7 seeds on the board, "
            "and nobody got the odd one: South 20 + 3, North 21 + 3",
        ),
    ],
)
def test_an_ending_in_words(game, said):
    assert f"{game.outcome}. {said}. Points: " in described(game.svg())


def test_every_ending_has_words_whose_sums_are_the_result():
    rng, reasons = random.Random(2), set()
    for seed in range(150):
        for game in aw.selfplay(4, rules=random_rules(rng), seed=seed):
            reasons.add(str(game.outcome.reason))
            text = " ".join(ending_lines(game)[:-1])
            if sums := re.search(r": South (.*), North (.*)", text):
                totals = tuple(sum(map(int, each.split("+"))) for each in sums.groups())
            else:
                totals = game.position.captured
            assert totals == game.outcome.final_seeds, text
    assert reasons == {*map(str, aw.Reason)} - {"agreement", "resignation"}
