"""Reading and writing OGN and move lists."""

import copy
import io
import pickle
import random
import re

import awale as aw
import pytest
from support import PRESETS, ROOT, cases, random_rules, rules_of, shared_file

pytestmark = pytest.mark.filterwarnings("error")

EXAMPLE = """\
[Variant "Oware Abapa"]
[South "?"]
[North "?"]
[Result "*"]

1. F f 2. C b 3. E d 4. A+2 a+3 {a comment} 5. D b
"""
START = "4S,4S,4S,4S,4S,4S/4S,4S,4S,4S,4S,4S 0 0 S 1"
MAJORITY = next(
    g
    for g in aw.selfplay(40, seed=1)
    if g.outcome.reason == aw.Reason.majority and g.outcome.margin > 9
)


def read(text, rules=None):
    return aw.read_games(io.StringIO(text), rules)


def notations(text, rules=None):
    return [game.notation for game in read(text, rules)]


def written(games):
    file = io.StringIO()
    aw.write_games(file, games)
    return file.getvalue()


def test_the_example():
    game = aw.Game.from_ogn(EXAMPLE)
    assert game == aw.Game().play("FfCbEdAaDb")
    assert game.tags == {"Variant": "Oware Abapa", "South": "?", "North": "?", "Result": "*"}
    assert game.comments == {8: "a comment"}
    assert game.to_ogn().endswith(EXAMPLE.split("\n", 1)[1])


def test_the_first_release_s_file_still_opens():
    path = ROOT / "tests" / "fixtures" / "records-1.ogn"
    games = aw.read_games(path)
    assert [(str(g.rules), len(g.moves), str(g.outcome)) for g in games] == [
        ("abapa", 10, "None"),
        ("abapa", 150, "South wins, 27-21 (no_move)"),
        ("awale_ci", 152, "North wins, 23-25 (three_seeds)"),
        ("ouri pits=4 seeds_per_pit=3", 1, "South wins, 14-10 (agreement)"),
        ("abapa", 8, "South wins, 45-3 (resignation)"),
        ("abapa", 0, "None"),
    ]
    assert games[0].tags["South"] == 'Aïcha "the wall" \\ N\u2019Guessan'
    assert games[0].comments == {0: "A friendly game.", 8: "North answers (at once)."}
    assert str(games[3].start) == "1-0-3-2-0-4-2-1-6-5-N"
    assert (
        written(games).split("\n\n", 2)[2] == path.read_text(encoding="utf-8").split("\n\n", 2)[2]
    )
    again = read(written(games))[0]
    assert (again, again.tags, again.comments) == (games[0], games[0].tags, games[0].comments)


def random_record(rng):
    rules = random_rules(rng) if rng.random() < 0.7 else aw.Rules()
    game = aw.Game(rules)
    for stage in range(2):
        for _ in range(rng.choice([0, 1, 5, 30, 400])):
            if game.outcome is None:
                game.play(rng.choice(game.legal_moves()))
        game = game if stage else aw.Game(start=game.position if rng.random() < 0.4 else game.start)
    if game.outcome is None:
        rng.choice([game.agree, game.resign, lambda: game.resign(0), lambda: None])()

    def text(extra):
        return "".join(rng.choices('aF1 "\\[]{()*#é“”\u2019世-' + extra, k=rng.randint(0, 12)))

    names = rng.sample(["South", "North", "Event", "Variant", "Elo_2", "Année"], rng.randint(0, 4))
    game.tags = {name: text("}\t") for name in names}
    plies = rng.choices(range(len(game.moves) + 1), k=rng.randint(0, 3))
    game.comments = {ply: " ".join(f"x{text('')}".split()) for ply in plies}
    return game


def test_random_records_round_trip():
    rng = random.Random(8)
    games = [random_record(rng) for _ in range(1500)]
    assert {game.outcome.reason for game in games if game.outcome} == set(aw.Reason)
    text = written(games)
    again = read(text)
    assert again == games
    for game, back in zip(games, again, strict=True):
        assert game.tags.items() <= back.tags.items()
        assert back.comments == game.comments
    assert written(again) == text


def test_the_shared_games_read_as_move_lists_in_any_case():
    for case in cases("games.jsonl")[::3] + cases("family_games.jsonl")[::3]:
        rules = rules_of(case)
        game = aw.Game(rules, case["start"]).play(case["moves"])
        for spell in str, str.lower, str.upper:
            [back] = read(spell(f"{game.start} moves {game.notation}"), rules)
            assert str(back.position) == case["final"]
            assert back == game


@pytest.mark.parametrize("rules", PRESETS)
def test_numbered_moves_without_their_tags(rules):
    """A move to a line, which holds more than two plies where a player moves again."""
    games = list(aw.selfplay(30, rules=rules, seed=0))
    texts = [" ".join(game.to_ogn().split("\n\n")[1].split()) for game in games]
    assert read(re.sub(r" (\d+\.)", r"\n\1", "\n".join(texts)), rules) == games


def test_an_extra_move_shares_its_number():
    text = aw.Game("kalah").play("CFb").to_ogn()
    assert text.startswith('[Variant "Kalah"]')
    assert text.endswith("\n1. C+1 F+1 b+1\n")
    with pytest.raises(aw.IllegalMoveError, match=r"move 1 \(ply 4, b\): b is empty"):
        read(text + "b")


def test_gains_add_up_to_the_result():
    for game in aw.selfplay(100, seed=2):
        words = game.to_ogn().split("\n\n")[1].split()
        assert words[-1] == "{}-{}".format(*game.outcome.final_seeds)
        last = int(game.notation[-1].islower())
        own = [word for word in words if word[0].isalpha() and word[0].islower() == last]
        assert sum(int(word[1:] or 0) for word in own) == game.outcome.final_seeds[last]


@pytest.mark.parametrize(
    "line",
    [
        "FfBe",
        "F f B e",
        "F, f, B, e",
        '"F,f,B,e"',
        "F;f;B;e",
        "F\tf\u00a0B e",
        "1. F f 2. B e",
        "1.Ff2.Be",
        "1. F! 1... f?! $3 2. B (2. A {)} (2. C) a) e *",
        "1. F f\n2. B e",
        "1. F f 2. B\ne",
        "1. F f 2.\nB e",
        "ffbe",
        "ffbe {a long remark in words}",
        "F F B E",
        "4-4-4-4-4-4-4-4-4-4-4-4-0-0-S moves FfBe",
        "position startpos moves FfBe",
        "position fen 4-4-4-4-4-4-4-4-4-4-4-4-0-0-S moves FfBe",
        f"{START} moves f1c2 a2d1 b1f2 b2d1",
        f"{START} 1. f1a1 a2a1 2. b1a1 b2a1",
        "f1 a2 b1 b2",
    ],
)
def test_forms_of_a_move_list(line):
    assert notations(f"{line}\n\n{line}") == ["FfBe", "FfBe"]


def test_a_numbered_list_of_games():
    assert notations("1. FfBe\n2. EcAb\n# a remark\n3. AaB") == ["FfBe", "EcAb", "AaB"]


def test_playstrategy_positions():
    assert aw.Position(START) == aw.Position()
    position = aw.Position("1S,2,10S,1,2S/3,4S,5S,6S 9 11 N 17")
    assert str(position) == "0-0-0-4-5-6-2-0-10-0-0-1-9-11-N"
    assert position.play("f2d2") == position.play("a")
    assert aw.Game().play("d1e2 a2d1").notation == "Df"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("5/6 24 24 S 1", "North's row must have 6 pits"),
        ("6/6,1S 24 23 S 1", "South's row must have 6 pits"),
        ("6/6 24 23 S 1", "add up to 47"),
        ("6/x 24 24 S 1", "neither seeds"),
        ("6/6 24 24 S x", "not a move number"),
        ("6/6 24", "PlayStrategy's form"),
    ],
)
def test_bad_playstrategy_positions(text, cause):
    with pytest.raises(aw.ParseError, match=cause):
        aw.Position(text)


def test_playstrategy_s_own_games():
    lines = shared_file("playstrategy_games.tsv").read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")][1:]
    squares = {"ABCDEF"[i]: f"{file}1a1" for i, file in enumerate("abcdef")}
    squares |= {"fedcba"[i]: f"{file}2a1" for i, file in enumerate("abcdef")}
    text = "\n".join(" ".join(squares[move] for move in row[3]) for row in rows)
    for game, (reason, south, north, moves) in zip(read(text, "playstrategy"), rows, strict=True):
        assert game.notation == moves
        assert str(game.outcome.reason if game.outcome else "") == reason
        seeds = game.outcome.final_seeds if reason else game.position.captured
        assert seeds == (int(south), int(north))
    with pytest.raises(aw.IllegalMoveError, match="ignore_one_sided_repeats=True"):
        read(text)


CLEAN = """\
[Event "Coupe d'été"]
[South "Aïcha"]
[Result "*"]

1. F f 2. C b {très bien}
3. E d

[Event "Finale"]
[South "Zoé"]
[Result "48-0"]

1. A a 2. B 48-0
"""


def with_moves(change):
    head, _, tail = CLEAN.partition("{très bien}")
    lines = [
        [x if x.startswith("[") else change(x) for x in part.split("\n")] for part in (head, tail)
    ]
    return "{très bien}".join(map("\n".join, lines))


SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-le": CLEAN.encode("utf-16-le"),
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "blank lines": ("\n" + CLEAN.replace("\n", " \n\n")).encode(),
    "no blank lines": CLEAN.replace("\n\n", "\n").strip().encode(),
    "joined files": CLEAN.replace('[Event "F', '\ufeff[Event "F').encode(),
    "title": f"Café games [2024]\nFace\n=====\n\n{CLEAN}".encode(),
    "tag case": CLEAN.replace("South", "SOUTH").replace("Result", "result").encode(),
    "typographic": CLEAN.replace(' "', " “").replace('"]', "”]").encode("cp1252"),
    "half typographic": CLEAN.replace('"]', "”]").encode(),
    "commas": with_moves(lambda line: line.replace(" ", ", ")).encode(),
    "lower": with_moves(str.lower).encode(),
    "upper": with_moves(str.upper).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(form, tmp_path):
    path = tmp_path / "games.ogn"
    path.write_bytes(SAVED[form])
    games = aw.read_games(path)
    assert games == [aw.Game().play("FfCbEd"), aw.Game().play("AaB").resign(1)]
    assert games[0].tags == {"Event": "Coupe d'été", "South": "Aïcha", "Result": "*"}
    assert games[0].comments == {4: "très bien"}


@pytest.mark.parametrize(
    "title",
    ["Games of 2024", "Abidjan", "Database", "A list", "2024-05-01", "[Draft] Round 1", "moves"],
)
def test_a_title_above_a_move_list(title):
    assert notations(f"{title}\nFfBe\n") == ["FfBe"]


@pytest.mark.parametrize(
    "first", ["FfBx", "F x", "F f then South resigned", "1. F oops what", "5 5 1 4", "Face", "ffbx"]
)
def test_a_faulty_first_game_is_not_taken_for_a_title(first):
    with pytest.raises((aw.ParseError, aw.IllegalMoveError), match="line 1, game 1"):
        read(f"{first}\nFfBe\n")


def test_games_without_moves_stay_apart():
    assert notations('[Event "a"]\n[South "b"]\n' * 3 + "1. F") == ["", "", "F"]


def test_an_illegal_move_gives_its_place(tmp_path):
    path = tmp_path / "club.ogn"
    path.write_text(EXAMPLE + '\n[Event "x"]\n{two\nlines} 1. F e\n2. A a 3. A', newline="\r\n")
    with pytest.raises(aw.IllegalMoveError) as error:
        aw.read_games(path)
    assert str(error.value).startswith(f"{path}, line 11, game 2, move 3 (ply 5, A): A is empty")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("FfBe\nFf what", 'line 2, game 2: cannot read "what"'),
        ("FfBe\nFF", "game 2, move 1 (ply 2, F): F is South's pit"),
        ("aaa", "all in one case"),
        ("FfG", "there is no pit G"),
        ("Ff {open\nEe {shut}", "line 1, game 1: a comment opens"),
        ('1. F (1. A\n\n[Event "x"]\n1. F)', "line 1, game 1: a variation opens"),
        ('[Event "a”] F [Event "b”] F', "cannot read the tag"),
        ("Ff )", 'cannot read ")"'),
        ("Ff * Be", "moves after the result"),
        ("1. F f\n3. B e", "numbers must follow each other"),
        ("[South Ama]\n1. F", "cannot read the tag"),
        ('[Event "a"]\n[South "a"]\n[south "b"]', 'line 3, game 1: the tag "South" is given twice'),
        ('[Result "won"]\n1. F', "line 1, game 1: cannot read the result"),
        ('[Result "48-0"]\n1. F 0-48', "not the one after the moves"),
        ('[Result "40-40"]\n1. F f', "written as 40-40"),
        ('[Result "90-2"]\n1. F f', "written as 90-2"),
        ('[Event "a"]\n[FEN "4-4-S"]', "line 2, game 1: bad position"),
        ('[Rules "abapa pits=9"]', "line 1, game 1: pits must"),
        ('[Variant "Bao"]\n1. F', 'variant "Bao" is unknown: pass rules='),
        ("Minutes of the meeting\nnothing more", "is not a game"),
        ("Ff\n\ud800", "line 2: this is not valid UTF-8"),
        ("Ff\nA\0", "line 2: there is a NUL byte"),
        pytest.param("F " + "(" * 101, "at most 100 deep", id="deep"),
        pytest.param("F\n" + " " * 4_000_001, "line 2: a line has at most", id="long"),
        pytest.param("".join(f'[T{n} ""]' for n in range(1001)), "at most 1000 tags", id="tags"),
        pytest.param("title\n" * 101 + "Ff", "within 100 lines", id="title"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(aw.AwaleError) as error:
        read(text)
    assert cause in str(error.value)
    assert isinstance(error.value, ValueError)


def test_rules_given_and_tagged():
    text = aw.Game("awale_ci").play("Ff").to_ogn()
    assert aw.Game.from_ogn(text, "awale_ci").rules == aw.Rules("awale_ci")
    assert aw.Game.from_ogn(EXAMPLE, "awari").rules == aw.Rules("awari")
    assert aw.Game.from_ogn('[Variant "Ouri"] 1. F').rules == aw.Rules("ouri")
    with pytest.raises(aw.RulesError, match='under the rules "awale_ci", not "abapa"'):
        aw.Game.from_ogn(text, "abapa")


def test_one_game_past_a_majority_changes_the_whole_file():
    on = aw.Game("abapa stop_at_majority=false").play(MAJORITY.moves)
    on.play(on.legal_moves()[0])
    text = f"{MAJORITY.to_ogn()}\n1. {on.notation}\n\n1. FfBe"
    stopped, played_on, short = read(text)
    assert played_on == on.agree()
    assert stopped.rules == short.rules == on.rules
    assert stopped.outcome.final_seeds == MAJORITY.outcome.final_seeds
    assert read(written([stopped, played_on, short])) == [stopped, played_on, short]
    with pytest.raises(aw.IllegalMoveError, match="game 2.*stop_at_majority=False"):
        read(text, "abapa")


@pytest.mark.parametrize(
    ("rules", "reason", "option"),
    [
        ("abapa max_plies=9", "ply_limit", "max_plies"),
        ("abapa max_quiet_plies=5", "quiet_limit", "max_quiet_plies"),
        ("abapa min_seeds=40", "few_seeds", "min_seeds"),
        ("awale_es", "repetition", "repetitions"),
        ("awale_ci", "three_seeds", "three_seed_end=False"),
        ("awale_es no_capture_end=true", "no_capture", "no_capture_end=False"),
        ("awale_es", "no_move", "must_feed=False"),
        ("kalah", "no_move", "empty_row=.plays_on"),
    ],
)
def test_playing_on_names_the_option(rules, reason, option):
    game = next(g for g in aw.selfplay(300, rules=rules, seed=0) if str(g.outcome.reason) == reason)
    with pytest.raises(aw.IllegalMoveError, match=f"{reason}.*{option}"):
        read(game.notation + "A", rules)


def test_a_result_closes_the_game():
    def closed(result):
        return aw.Game.from_ogn(f'[Result "{result}"] 1. F f 2. C b 3. E d 4. A+2 a+3')

    game = closed("*")
    assert game.outcome is None
    for ended in copy.copy(game).agree(), copy.copy(game).resign(0), copy.copy(game).resign(1):
        assert closed("{}-{}".format(*ended.outcome.final_seeds)) == ended
    assert closed("2-3") == closed("0-1") == copy.copy(game).resign(0)
    assert '[Result "0-1"]' in closed("0-1").to_ogn()
    with pytest.warns(UserWarning, match="written as 40-8"):
        assert closed("40-8") == copy.copy(game).resign(1)


def test_a_majority_as_auale_writes_it():
    south, north = MAJORITY.position.captured
    game = aw.Game.from_ogn(f'[Result "{south}-{north}"] {MAJORITY.notation} {south}-{north}')
    assert game == MAJORITY
    assert f'[Result "{south}-{north}"]' in game.to_ogn()
    assert '[Result "*"]' in game.undo().to_ogn()
    with pytest.raises(aw.ParseError, match="South wins"):
        aw.Game.from_ogn(f'[Result "{north}-{south}"] {MAJORITY.notation}')


def test_wrong_gains_raise_one_warning():
    with pytest.warns(
        UserWarning, match=r"line 1.*\+2 is written.*captures 0 \(and 1 more"
    ) as seen:
        assert notations("F+2 f\nFf\nE+3 e") == ["Ff", "Ff", "Ee"]
    assert len(seen) == 1


def test_comments_follow_the_game():
    game = aw.Game.from_ogn("{first} F {one} f {two\n lines} {more}").resign()
    assert pickle.loads(pickle.dumps(game)).comments == {0: "first", 1: "one", 2: "two lines more"}
    assert 2 in game.undo().comments
    assert copy.copy(game).undo().comments == {0: "first", 1: "one"}
    assert 2 in game.comments


@pytest.mark.parametrize(
    ("tags", "comments", "cause"),
    [
        ({"two words": "x"}, {}, "letters, digits"),
        ({"South": 'x"]\n[Result "0-48'}, {}, "one line"),
        ({"South": "a", "south": "b"}, {}, "only in case"),
        ({"Round": 3}, {}, 'the tag "Round" must be a string'),
        ({"South": "\ud800"}, {}, "surrogate"),
        ({}, {0: "} 1. A {"}, "no way to put }"),
        ({}, {1: "late"}, "has 0 plies"),
        ({}, {-1: "early"}, "at least 0"),
    ],
)
def test_what_cannot_be_written_leaves_the_file_alone(tags, comments, cause, tmp_path):
    path, game = tmp_path / "games.ogn", aw.Game()
    path.write_text("kept")
    game.tags, game.comments = tags, comments
    with pytest.raises((aw.ArgumentError, TypeError), match=f"game 2: .*{cause}"):
        aw.write_games(path, [aw.Game(), game])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["kept"]


def test_paths_and_files(tmp_path):
    games, path = aw.selfplay(5, rules="ouri", seed=0), tmp_path / "games.ogn"
    aw.write_games(str(path), games)
    for mode in "", "b":
        with path.open(f"r{mode}") as file:
            assert aw.read_games(file) == list(games)
        with path.open(f"a{mode}") as file:
            aw.write_games(file, [])
    with path.open("ab") as file:
        aw.write_games(file, games[0])
    assert aw.read_games(path) == [*games, games[0]]
    assert read("") == read("\n# nothing\n") == []
    with pytest.raises(FileNotFoundError, match="x.ogn"):
        aw.write_games(tmp_path / "absent" / "x.ogn", games)
    with pytest.raises(aw.ArgumentError, match="StringIO"):
        aw.read_games(EXAMPLE)
    with pytest.raises(TypeError, match="path_or_file"):
        aw.read_games(3)
    with pytest.raises(aw.ParseError, match="has 6"):
        aw.Game.from_ogn(path.read_text())
