"""Boards as SVG, and tables as HTML."""

import random
import xml.etree.ElementTree as ET

import awale as aw
import numpy as np
import pytest
from awale._common.html import table_html
from support import ROOT, random_rules, wider_options

HOSTILE = "</text><script>alert(1)</script>&\"'\x1b[2J\x00\ud800\uffff"
SVG = "{http://www.w3.org/2000/svg}"


def pits_of(svg):
    """Each pit's drawn seeds and texts, by its letter."""
    return {
        group.get("data-pit"): (
            sum(circle.get("stroke-width") == ".6" for circle in group.iter(f"{SVG}circle")),
            [text.text for text in group.iter(f"{SVG}text")],
        )
        for group in ET.fromstring(svg).iter(f"{SVG}g")
        if group.get("data-pit")
    }


def described(svg):
    return ET.fromstring(svg).find(f"{SVG}desc").text


def sown(position, move):
    """The pits after sowing, the naive way."""
    pits, rules = position.pits.tolist(), position.rules
    at = origin = position.player * rules.pits + move
    seeds, pits[origin] = pits[origin], 0
    while seeds:
        at = (at + 1) % len(pits)
        if at != origin or not rules.skip_origin:
            pits[at] += 1
            seeds -= 1
    return pits


def test_seeds_counts_and_captures_under_any_rules_of_awale():
    """`test_display_captions.py` has the wider family, which `sown` cannot play."""
    rng, captures = random.Random(0), 0
    usual = {name: getattr(aw.Rules(), name) for name in wider_options(rng)}
    for _ in range(120):
        game = aw.Game(
            random_rules(
                rng, house=0, **usual | {"capture_on": rng.choice([(2, 3), (1,), (2, 4, 6)])}
            )
        )
        size = game.rules.pits
        letters = "ABCDEFGH"[:size] + "abcdefgh"[:size]
        while game.outcome is None:
            before, move = game.position, rng.choice(game.legal_moves())
            captured = game.play(move).position.captured != before.captured
            if rng.random() > (0.3 if captured else 0.02):
                continue
            drawn, after = pits_of(game.svg()), sown(before, move)
            captures += captured
            for index, seeds in enumerate(game.position.pits.tolist()):
                taken = after[index] - seeds
                marks = [f"\N{MINUS SIGN}{taken}"] * (taken > 0)
                assert drawn[letters[index]] == (seeds, [*marks, str(seeds), letters[index]])
    assert captures > 100


@pytest.mark.parametrize(
    "text", ["126-0-0-0-0-0-0-0-S", "1-0-0-0-0-0-125-0-S", "0-0-0-0-0-1-0-125-N"]
)
def test_the_fullest_pits_and_stores_stay_on_the_board(text):
    root = ET.fromstring(aw.Position(text, "pits=3 seeds_per_pit=21").svg())
    [wood] = (rect for rect in root.iter(f"{SVG}rect") if rect.get("class") == "wood")
    seeds = [c for c in root.iter(f"{SVG}circle") if c.get("stroke-width") == ".6"]
    assert len(seeds) == 126
    for seed in seeds:
        assert 10 < float(seed.get("cx")) - float(wood.get("x")) < float(wood.get("width")) - 10
        assert 10 < float(seed.get("cy")) - float(wood.get("y")) < float(wood.get("height")) - 10


def test_the_text_alternative():
    game = aw.Game().play("FfCbEdA")
    game.tags["North"] = "Zoé"
    assert described(game._repr_svg_()) == (
        "South: A 0, B 8, C 2, D 8, E 2, F 3; captured 2. "
        "North (Zoé): a 8, b 0, c 7, d 0, e 6, f 2; captured 0. "
        "South played A and captured 2. North to move."
    )
    assert described(game.resign().svg()).endswith(
        "South wins, 48-0 (resignation). North resigned. "
        "South took the 46 seeds on the board: South 2 + 46, North 0. "
        "Points: South 12 + 24 bonus, North 0."
    )
    assert game.svg(ply=0) != aw.Position()._repr_svg_() == aw.Game().svg()
    assert pits_of(game.svg(ply=np.int64(0))) == pits_of(aw.Position().svg())


@pytest.mark.parametrize(
    ("analysis", "labels"),
    [
        (np.float32([0.25, 0, 0, 0, 0, 0.75]), ["a 25%", "b", "f 75%"]),
        ([-1.5, None, 0, 0, 0, float("nan")], ["a -1.5", "b", "f"]),
        ({"a": "best", 5: (-2, 4), 1: (3, 3)}, ["a best", "b 3", "f -2…4"]),
    ],
)
def test_values_over_the_mover_s_pits(analysis, labels):
    drawn = pits_of(aw.Position().play("A").svg(analysis))
    assert [drawn[name][1][-1] for name in "abfA"] == [*labels, "A"]


def test_an_analysis_and_a_probe():
    analysis = aw.MCTS(100).analyse(aw.Position(), seed=0)
    text = described(aw.Position().svg(analysis))
    assert f"Best move: {'ABCDEF'[analysis.move]}, value {analysis.value:+.2f}" in text
    assert f"F: {analysis.policy[5]:.0%}" in text
    position = aw.Position.from_pits([0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 0], rules="awari")
    probe = aw.Tablebase.build(3, "awari").probe(position)
    assert pits_of(position.svg(probe))["E"][1][-1] == f"E {probe.moves[4][0]}"


def test_themes():
    light, dark, auto = (aw.Position().svg(theme=theme) for theme in ("light", "dark", "auto"))
    cards = [ET.fromstring(svg).find(f"{SVG}rect").get("fill") for svg in (light, dark)]
    assert cards[0] > "#d" > "#4" > cards[1]
    assert "prefers-color-scheme" not in light + dark
    assert f"prefers-color-scheme:dark){{.awale-auto .card{{fill:{cards[1]}}}" in auto


def test_users_text_stays_text():
    game = aw.Game()
    game.tags = {"South": HOSTILE, "North": "x" * 10_000}
    root = ET.fromstring(game.svg({0: "<b>&"}).encode())
    texts = [text.text for text in root.iter(f"{SVG}text")]
    assert not list(root.iter(f"{SVG}script"))
    assert "A <b>&" in texts
    assert any("</text><script>" in text for text in texts)
    assert max(map(len, texts)) < 80
    table = ET.fromstring(table_html("<i>", [("<u>", "<b>&")]))
    assert list(table.itertext()) == ["<i>", "<u>", "<b>&"]


def test_the_table_of_rules():
    texts = list(ET.fromstring(aw.Rules("awale_es", pits=4)._repr_html_()).itertext())
    assert texts[:3] == ["Rules: awale_es pits=4", "pits", "4"]
    assert {"allow_grand_slam", "if_forced", "stop_at_majority"} < set(texts)
    assert "must_feed" not in texts


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"analysis": [0.5] * 12}, aw.ArgumentError, "6 pits"),
        ({"analysis": {"a": 1}}, aw.ArgumentError, "the mover's pits are A"),
        ({"analysis": {6: 1}}, aw.ArgumentError, "at most 5"),
        ({"analysis": 3}, TypeError, "analysis must be"),
        ({"theme": "drak"}, aw.ArgumentError, "did you mean 'dark'"),
        ({"ply": 1}, aw.ArgumentError, "ply must be at most 0"),
    ],
)
def test_bad_arguments(arguments, error, cause):
    with pytest.raises(error, match=cause):
        aw.Game().svg(**arguments)


def test_the_manual_s_picture_is_what_the_package_draws():
    game = aw.Game().play("FfCbEdAa")
    svg = game.svg(aw.MCTS(2_000).analyse(game, seed=0))
    shown = pits_of((ROOT / "docs" / "board.svg").read_text(encoding="utf-8"))
    # The shares follow the search, which may change.
    assert {k: (v[0], v[1][:-1]) for k, v in shown.items()} == {
        k: (v[0], v[1][:-1]) for k, v in pits_of(svg).items()
    }
