"""Records that were once misread, and others of their kinds."""

import io
import random

import awale as aw
import pytest
from support import PRESETS, ROOT

pytestmark = pytest.mark.filterwarnings("error")

FAULTS = ROOT / "tests" / "cases" / "faults"


def read(source, rules=None, **options):
    """From a file of `cases/faults`, or from text."""
    is_file = source in {path.name for path in FAULTS.iterdir()}
    return aw.read_games(FAULTS / source if is_file else io.StringIO(source), rules, **options)


def notations(source, rules=None, **options):
    return [game.notation for game in read(source, rules, **options)]


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("labelled-first-game.txt", 1),
        ("bad-first-row.csv", 2),
        ("Round one: FfBe\nFe", 1),
        ("Round one: ffbe\nFe", 1),
        ("Round one: Ff\nFe", 1),
        ("Title\nSouth opened with F f, and lost\nFe", 2),
        ("Round one was played f f b e\nFe", 1),
        ("Round one went f1c2 a2d1\nFe", 1),
        ("Study from 4-4-4-4-4-4-4-4-4-4-4-4-0-0-S\nFe", 1),
        ("South,North,FfBe\nFe", 1),
        ('Round one: 1. F f\n[Event "Round two"]\n1. F e', 1),
        ("postponed 1-0\nFe", 1),
        ("moves\npostponed\nFe", 2),
        ("coups;résultat\nreportée;\nFe;*", 2),
    ],
)
def test_a_line_that_may_be_a_game_is_not_skipped(source, line):
    with pytest.raises(aw.ParseError, match=f"line {line}, game 1"):
        read(source)


@pytest.mark.parametrize(
    "title",
    [
        "moves,result",
        "Club games\nmoves\n=====",
        "Group A, round 2",
        "Group: A",
        "Rounds 1, 2, 3",
        "Groups A-B, season 23-24",
        "Games of the decade",
        "Abidjan, 2024\nSaturday, 4 May",
    ],
)
def test_a_title_is_still_skipped(title):
    assert notations(f"{title}\nFfBe\n") == ["FfBe"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("missing-move-number.ogn", "line 5, game 1: move 4 follows move 2"),
        ('[Event "x"] 1. F f 2. B e 2. D a', "move 2 follows move 2"),
        ('[Event "x"] 2. B e 3. D a', "the first move number is 2"),
        ("1. F f 2. B e 1. D a", "move 1 follows move 2"),
        ("1. F f 2. 3. B e", "move 2 has no pit"),
        ("1. f f 2. b 3. e d", "ply 4, e.: this number falls to North"),
    ],
)
def test_move_numbers_out_of_step_raise_a_warning(source, words):
    with pytest.warns(UserWarning, match=f"{words}. Is a move missing?"):
        assert len(read(source)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "1. F 2. f 3. B 4. e 5. D",
        "1. f 2. f 3. b 4. e 5. d",
        "1. F 1. f 2. B {x} 2. e 3. D",
        "1. F f B e 3. D 4.",
        "1. 1. F f 2. B e 3. D",
        '[FEN "4-4-4-4-4-4-4-4-4-4-4-4-0-0-S"] 17. F f 18. B e 19. D',
    ],
)
def test_other_ways_to_number_moves(text):
    assert notations(text) == ["FfBeD"]


def test_each_kind_of_doubt_has_its_own_warning():
    with pytest.warns(UserWarning, match="line") as seen:
        read("1. F+2 f 3. B e\n1. F f 3. B e")
    assert [str(warning.message) for warning in seen] == [
        "line 1, game 1: move 3 follows move 1 (and 1 more game). Is a move missing?",
        'line 1, game 1, move 1 (ply 1, F): +2 is written, but under "abapa" it captures 0. '
        "Are these the right rules?",
    ]
    assert {warning.filename for warning in seen} == {__file__}


FEN = "4-4-4-4-4-4-4-4-4-4-0-8-0-0-S"


@pytest.mark.parametrize("spacing", ["\n", "\n\n"])
def test_a_game_without_moves_takes_no_tag_of_the_next(spacing):
    text = (FAULTS / "empty-game-then-fen.ogn").read_text().replace("\n", spacing)
    first, second = read(text)
    assert (first, first.tags) == (aw.Game(), {"Event": "Round 1", "Result": "*"})
    assert (second, second.tags["Event"]) == (aw.Game(start=FEN).play("Ff"), "Round 2")


def test_the_result_overrules_a_stale_ending():
    [game] = read("stale-ending-tag.ogn")
    assert game == aw.Game().play("FfBa") == aw.Game.from_ogn(game.to_ogn())
    played_out = aw.selfplay(1, seed=0)[0]
    result = "{}-{}".format(*played_out.outcome.final_seeds)
    assert read(f'[Result "{result}"] [Ending "North resigns"] {played_out.notation}') == [
        played_out
    ]
    assert read('[Ending "North resigns"] Ff') == [aw.Game().play("Ff").resign(1)]


def test_a_double_forfeit_is_no_draw():
    [game] = read("double-forfeit.ogn")
    assert game == aw.Game() == aw.Game.from_ogn(game.to_ogn())
    assert '[Result "0-0"]' in game.to_ogn()
    assert read("FfCbEdAa 0-0")[0].outcome is None
    assert read("double-forfeit.ogn", "codingame") == [aw.Game("codingame").agree()]


def test_a_won_game_keeps_its_winner_beside_a_longer_one():
    won, longer = read("won-game-beside-a-longer-one.txt")
    assert (won.outcome.winner, longer.outcome.winner) == (0, 0)
    assert won.outcome.final_seeds == aw.Game().play(won.moves).outcome.final_seeds
    assert read("won-game-beside-a-longer-one.txt", won.rules)[0].outcome is None
    running = aw.Game(won.rules).play(won.moves)
    assert read(f'{running.to_ogn()}[Event "x"] {longer.notation}') == [running, longer]


def test_one_game_on_many_lines_is_noticed():
    with pytest.warns(UserWarning, match="4 lines .* may be one game"):
        assert notations("one-move-a-line.txt") == ["F", "F", "B", "E"]
    with pytest.warns(UserWarning, match="may be one game"):
        assert notations("F f\nB e\nD a") == ["Ff", "Be", "Da"]
    whole = next(g.notation for g in aw.selfplay(50, seed=0) if g.outcome.reason == 0)
    cut = (len(whole) - 1) // 2 * 2
    with pytest.raises(aw.ParseError, match="2 lines follow on"):
        read(f"{whole[:cut]}\n{whole[cut:]}".lower())
    with pytest.raises(aw.ParseError, match="8 lines follow on"):
        read("\n".join("FfCbEdAa"))
    assert len(read("\n".join(f"1. {move}" for move in "FFCBEDAA"))) == 8
    assert len(read("\n".join(south + north for south in "ABCDEF" for north in "abcdef"))) == 36


@pytest.mark.parametrize(
    ("source", "first_pit", "moves"),
    [
        ("pit-numbers-with-dash.txt", 1, "FeBdCc"),
        ("digits-from-0.txt", 0, "FfBe"),
        ("digits-from-1.txt", 1, "FfBe"),
        ("pits-1-to-12.txt", 1, "FfBe"),
        ("5514", 0, "FfBe"),
        ("Club games\n2024-05-01\n5;5;1;4", 0, "FfBe"),
        ("6-5 2-4 3-3", 1, "FeBdCc"),
        ("1. 1-0\n2. 0-1", 0, "BaAb"),
        ('[Event "x"]\n1. 6-5 2. 2-4 *', 1, "FeBd"),
        ("1.65 2.24", 1, "FeBd"),
    ],
)
def test_moves_as_numbers_need_first_pit(source, first_pit, moves):
    with pytest.raises(aw.ParseError, match="first_pit"):
        read(source)
    assert read(source, first_pit=first_pit) == [aw.Game().play(moves)]


@pytest.mark.parametrize("first_pit", [0, 1])
def test_whole_games_as_numbers(first_pit):
    rng = random.Random(0)
    for rules in PRESETS:
        games, lines = list(aw.selfplay(12, rules=rules, seed=0)), []
        for game in games:
            digits = [str(move + first_pit) for move in game.moves]
            result = rng.choice(["", {0: "1-0", 1: "0-1", None: "1/2-1/2"}[game.outcome.winner]])
            between = rng.choice(["", " ", ", ", ";", "\t"] + ["-"] * (not result))
            lines.append(f"{between.join(digits)} {result}")
        assert read("\n".join(lines), rules, first_pit=first_pit) == games


@pytest.mark.parametrize(
    ("text", "first_pit", "words"),
    [
        ("5 5 0", 1, "no pit 0: with first_pit=1, each row runs from 1 to 6"),
        ("6 6", 0, "no pit 6: with first_pit=0, each row runs from 0 to 5"),
        ("6 11 2 13", 1, "no pit 13: .* or the whole board to 12"),
        ("5-5 1-0", 0, "1-0 may be a result or two moves"),
        ("Round one: 5514\n5523", 0, "line 1, game 1"),
        ("5514", 2, "first_pit must be at most 1"),
    ],
)
def test_faulty_numbers(text, first_pit, words):
    with pytest.raises(aw.AwaleError, match=words):
        read(text, first_pit=first_pit)


@pytest.mark.parametrize("first_pit", [0, 1])
def test_whole_games_counted_round_the_board(first_pit):
    for rules in PRESETS:
        games = list(aw.selfplay(12, rules=rules, seed=0))
        pits = "ABCDEFGH"[: games[0].rules.pits]
        pits += pits.lower()
        games = [game for game in games if not game.notation.isupper()]
        text = "\n".join(
            " ".join(str(pits.index(m) + first_pit) for m in g.notation) for g in games
        )
        if games[0].rules.stores == "none":
            assert read(text, rules, first_pit=first_pit) == games
        else:
            with pytest.raises(aw.IllegalMoveError, match="count the stores too"):
                read(text, rules, first_pit=first_pit)


def test_a_record_that_stops_at_a_majority_is_no_resignation():
    [game] = read("kalah-stopped-at-25.ogn")
    assert (game.outcome.final_seeds, str(game.outcome.reason)) == ((30, 18), "agreement")
    assert read(game.to_ogn()) == [game]
    resigned = game.undo().resign(1)
    assert read(resigned.to_ogn()) == read(f"{game.notation} 44-4", "kalah") == [resigned]
    majority = next(g for g in aw.selfplay(50, seed=0) if g.outcome.reason == aw.Reason.majority)
    result = "0-1" if majority.outcome.winner else "1-0"
    [played_on] = read(f"{majority.notation} {result}", "abapa stop_at_majority=false")
    assert played_on.outcome.final_seeds == majority.outcome.final_seeds


def test_a_full_stop_does_not_hide_the_last_number():
    with pytest.warns(UserWarning, match="Is a move missing"):
        read("6 6 2 2.", first_pit=1)


def test_a_draw_that_the_board_does_not_give_is_kept_as_a_tag():
    with pytest.warns(UserWarning, match="written as 1/2-1/2.*left unfinished"):
        [game] = read("agreed-draw.pgn", "playstrategy")
    assert game == aw.Game("playstrategy").play("FfB")
    with pytest.warns(UserWarning, match="left unfinished"):
        again, bare = read(game.to_ogn() + "\n1. F f 2. B 24-24", "playstrategy")
    assert again == bare == game
    assert (again.tags["Result"], bare.tags["Result"]) == ("1/2-1/2", "24-24")
    assert '[Result "*"]' in again.play("aC").to_ogn()


def test_a_draw_that_is_taken_back_is_not_written():
    [game] = read("Ff 1/2-1/2")
    assert game == aw.Game().play("Ff").agree()
    game.tags["Result"] = "1/2-1/2"
    assert '[Result "*"]' in game.undo().undo().to_ogn()


def test_playstrategy_s_final_position():
    expected = aw.Position("1-1-0-0-0-0-0-0-0-0-0-0-22-24-S")
    assert read("playstrategy-final-position.txt")[0].start == expected
    assert aw.Position((FAULTS / "playstrategy-final-position.txt").read_text()) == expected


@pytest.mark.parametrize(
    "source",
    ["semicolon-remark.ogn", "1. f f 2. b ; bad", "FfB; Bad", "FfB ;face", "Ff;a good move"],
)
def test_a_remark_after_a_semicolon_is_not_read_as_moves(source):
    with pytest.raises(aw.ParseError, match="the words after ;"):
        read(source)


@pytest.mark.parametrize(
    "text",
    ["F ; f ; B ; e", "1. F f; 2. B e;", "Ff; Be", "ff; be", "FfBe;*;;", "f1c2; a2d1; b1 b2"],
)
def test_semicolons_between_moves(text):
    assert notations(text) == ["FfBe"]


def test_a_hyphen_in_a_tag_s_name():
    [game] = read("hyphen-in-tag.ogn")
    assert game.tags == {"Event": "Club", "Time-Control": "5+0"}
    assert aw.Game.from_ogn(game.to_ogn()).tags["Time-Control"] == "5+0"
    with pytest.raises(aw.ParseError, match="cannot read the tag"):
        read('[Result: "1-0"]\n1. F f')


def test_swapped_cases_are_suggested():
    with pytest.raises(aw.IllegalMoveError, match="f is North's pit.*cases may be swapped"):
        read("south-in-lower-case.txt")
    with pytest.raises(aw.IllegalMoveError, match=r"with a to f$"):
        read("F F b")


def test_no_comment_comes_before_the_first_move():
    game = aw.Game().play("Ff")
    game.comments = {0: 'a "friendly" (game)', 1: "sharp"}
    text = game.to_ogn()
    assert text.endswith("]\n\n1. F {sharp} f\n")
    again = aw.Game.from_ogn(text)
    assert (again.comments, again.to_ogn()) == (game.comments, text)
    assert aw.Game.from_ogn('[StartComment "one"] {two} F').comments == {0: "one two"}
    game.tags["StartComment"] = "mine"
    with pytest.raises(aw.ArgumentError, match="comment at ply 0"):
        game.to_ogn()


@pytest.mark.slow
def test_a_game_too_long_to_read_is_not_written(tmp_path):
    games = aw.selfplay(1, rules="abapa capture_on=15 repetitions=20", seed=22)
    assert games.plies[0] > 10_000_000
    with pytest.raises(aw.ArgumentError, match="game 1: a record has at most 10000000 plies"):
        aw.write_games(tmp_path / "long.ogn", games)
    assert not list(tmp_path.iterdir())
