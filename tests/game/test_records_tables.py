"""Games in spreadsheets' files and in JSON."""

import csv
import io
import json

import awale as aw
import pandas as pd
import pytest
from support import ROOT

pytestmark = pytest.mark.filterwarnings("error")

FAULTS = ROOT / "tests" / "cases" / "faults"


def read(source, first_pit=1, rules=None):
    """From a file of `cases/faults`, or from text."""
    is_file = source.endswith((".csv", ".jsonl"))
    file = FAULTS / source if is_file else io.StringIO(source)
    return aw.read_games(file, rules, first_pit=first_pit)


@pytest.mark.parametrize(
    ("source", "tag"), [("moves-and-winner.csv", "winner"), ("id-and-moves.csv", "game")]
)
def test_only_the_column_named_moves_is_played(source, tag):
    found = [(game.notation, game.tags) for game in read(source)]
    assert found == [("FfBe", {tag: "1"}), ("FfAe", {tag: "2"})]


@pytest.mark.parametrize(
    "text",
    [
        'Club games,\n\n"id","Moves"\n"1","6,6,2,5"\n,\n"2","6 6 1 5"\n',
        "sep=;\nid;moves;note\n1;6,6,2,5;a, b\n2;FfAe\n",
        "moves\twinner\nFfBe\tA\n# a remark\nFfAe\tB",
        "id, moves\n1, 6625\nid, moves\n2, 6615",
        "| id | moves |\n|---|---|\n| 1 | FfBe |\n| 2 | FfAe |",
        "#,moves\n1,6625\n2,6615",
        "moves,winner\n6625\n6615,2",
        "id,moves,,,,winner\n1,6,6,2,5,1\n2,6,6,1,5,2",
        "id,moves\n1,6,6,2,5\n2,6,6,1,5",
        "id,moves\n1,\"['F', 'f', 'B', 'e']\"\n2,[6 6 1 5]",
        "moves,result\nF,f,B,e,*\nFfAe,*",
        "id,moves\n1,6625.0\n2,6615.0",
        ",moves,,,\n0,6,6,2.0,5.0\n1,6,6,1.0,5.0",
        "moves,,,\n6,6,2,5\n6,6,1,5",
        "Abidjan,club games,,\n6,6,2,5\n6,6,1,5",
        "ply1,ply2,ply3,ply4,result\n6,6,2,5,*\n6,6,1,5,*",
        "coups;résultat\nFfBe;*\nFfAe;*",
        "6,6,2,5,,\n6,6,1,5,,",
        ",6,6,2,5\n,6,6,1,5",
        "# id, moves\nFfBe\nFfAe",
        "Moves, by round\n1. F f\n2. B e\n1. F f\n2. A e",
        '[Event "a,moves,b"]\n[Site "a,b,c"]\nFfBe\n[Event "b"]\nFfAe',
        '# a remark\n{"id": 1, "moves": "FfBe"}\n\n{"Moves": ["F", "f", "A", "e"], "id": null}',
        '[\n  {"moves": [6, 6, 2, 5]},\n  {"moves": 6615}\n]',
        '{"a remark" first} FfBe\nFfAe',
    ],
)
def test_forms_of_a_table(text):
    assert [game.notation for game in read(text)] == ["FfBe", "FfAe"]


def test_json_lines():
    assert [game.notation for game in read("games.jsonl", 0)] == ["FfBe", "FfAe"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("one-ply-a-row.csv", "line 1: the columns are player, pit, but one named moves is wanted"),
        ('coups;gagnant\n"6,6,2,5";\nFfAe;D', "the columns are coups, gagnant"),
        ("game,m1,m2,m3\n1,6,6", "the columns are game, m1, m2, m3"),
        (",pits\n1,6\n2,6", "the columns are pits"),
        ("empty-first-cell.csv", "line 2, game 2: cell 1 is empty"),
        ("id,moves\n1,6,,2,5", "line 2, game 1: among the moves, cell 2 is empty"),
        ("spreadsheet-error.csv", 'line 2, game 2: "#DIV/0!" is a spreadsheet\'s error'),
        ("#N/A;6;2\n6;6;2", 'line 1, game 1: "#N/A" is a spreadsheet\'s error'),
        ("moves,id\nFfBe,1\n#REF!,2", 'line 3, game 2: "#REF!" is a spreadsheet\'s error'),
        ("id,moves\n1,6.62511E+20", "format their column as text"),
        ("6,62511E+20;", "format their column as text"),
        ("1,6625\n2,6615", "add a header, and name that column moves"),
        ('"6,6,2,5",1', "add a header"),
        ("id,moves\n1,FfBe\n2,\n3,Ff", "line 3, game 2: there are no moves"),
        ("moves,name\n6625,1,2", "line 2: this row has 3 cells, and the header 2"),
        ('moves,name\nFfBe,"Ama\nFfAe,Yao', "line 2: cannot read this row"),
        ('moves,note\nFf,"two\nlines"\nFF,x', "line 4, game 2, move 1"),
        ("moves,result\nFfBe,Jan-00", 'cannot read the result "Jan-00"'),
        ("moves,moves\nFf,Fe", "two columns are named moves"),
        ("id,ID,moves\n1,1,Ff", "given twice"),
        ("ply,moves\n" + "\n".join(map("{},{}".format, range(8), "FfCbEdAa")), "8 lines follow on"),
        ('{"moves": "Ff"}\n{"pits": [6]}', "line 2: the columns are pits"),
        ('{"moves": "Ff"}\n{"moves": [6,}', "line 2: this is not valid JSON"),
        ('{"moves": [6.0, 6.0]}', "whole numbers"),
        ('{"moves": [6, null, 2]}', "whole numbers"),
        pytest.param('{"moves": ' + "[" * 100_000, "not valid JSON", id="deep"),
        ("{'moves': [6, 6]}", "there is no game"),
    ],
)
def test_what_would_be_misread_is_refused(source, cause):
    with pytest.raises(aw.AwaleError) as error:
        read(source)
    assert cause in str(error.value)


@pytest.mark.parametrize("column", ["result", "score", "résultat", "who won"])
def test_a_result_in_any_column_closes_the_game(column):
    assert read(f"moves,{column}\nFfBe,0-1") == [aw.Game().play("FfBe").resign(0)]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_text_in_the_other_columns_survives(delimiter, encoding):
    names = ['Aïcha "the wall"', "a,b;c\td", "# 1", "{1. F}", "1. F f", "[x] \\"]
    file = io.StringIO(newline="")
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerows([["Moves", "south", "Time control"], *(["FfBe", name, 5] for name in names)])
    games = aw.read_games(io.BytesIO(file.getvalue().encode(encoding)))
    for game, name in zip(games, names, strict=True):
        assert (game.notation, game.tags) == ("FfBe", {"South": name, "Time_control": "5"})
        assert game.tags.items() <= aw.Game.from_ogn(game.to_ogn()).tags.items()


@pytest.mark.parametrize("rules", ["awale_ci", "kalah"])
def test_our_own_table_of_games_comes_back_through_pandas(rules, tmp_path):
    start = aw.Game(rules).play("A").position
    dataset = aw.generate(tmp_path / "run", 20, rules=rules, start=start, seed=0)
    dataset.to_parquet(tmp_path / "table", level="games")
    frame = pd.read_parquet(tmp_path / "table")
    records = frame.to_json(orient="records")
    for text in frame.to_csv(), records, "\n".join(map(json.dumps, json.loads(records))):
        assert read(text, 0) == list(dataset.games())
