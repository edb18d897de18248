"""`where`, `sequences`, transitions and published exports."""

import collections
import pickle

import awale as aw
import numpy as np
import pandas as pd
import pytest
from shards import joined

TRANSITION = ["next_obs", "next_mask", "same_mover", "reward", "terminated"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root, options = tmp_path_factory.mktemp("views"), {"shard_games": 37, "opening_plies": 2}
    aw.generate(root / "a", 150, aw.AlphaBeta(1), opponent=aw.Greedy(), seed=0, **options)
    aw.generate(root / "b", 100, seed=1, first_id=1000, **options)
    return aw.Dataset([root / "a", root / "b"])


def ids(view, **options):
    rows = joined(view.batches(999, fields=["game", "ply"], **options))
    return sorted(zip(rows["game"].tolist(), rows["ply"].tolist(), strict=True))


def is_large(rows):
    return rows["obs"][:, :12].sum(axis=1) > 12


def test_where_keeps_what_the_function_says(data):
    rows = data.games().positions()
    wanted = sorted(zip(rows["game"][is_large(rows)], rows["ply"][is_large(rows)], strict=True))
    view = data.where(lambda rows: is_large(rows))
    assert ids(view) == ids(pickle.loads(pickle.dumps(view))) == wanted
    assert view.rows == len(wanted)
    assert {game for game, _ in ids(data.where(lambda rows: rows["source"] == 1))} == {
        *range(1000, 1100)
    }


def test_where_composes(data, tmp_path):
    view = data.where(is_large)
    for by in "game", "board":
        for ours, side in zip(view.split(0.3, by=by), data.split(0.3, by=by), strict=True):
            assert ids(ours) == ids(side.where(is_large)) == sorted({*ids(view)} & {*ids(side)})
    parts = [ids(view, part=(i, 3)) for i in range(3)]
    assert sorted(row for part in parts for row in part) == ids(view)
    counts = {sum(1 for _ in view.batches(64, part=(i, 3), drop_last=True)) for i in range(3)}
    assert counts == {view.rows // 3 // 64}
    unique, every = (joined(view.batches(999, unique=u))["obs"] for u in ("position", None))
    assert len(unique) == len(np.unique(every, axis=0)) < len(every)
    table = pd.read_parquet(view.to_parquet(tmp_path))
    assert sorted(zip(table["game"], table["ply"], strict=True)) == ids(view)


def test_where_serves_torch_workers(data):
    from awale.torch import PositionDataset
    from torch.utils.data import DataLoader

    view = data.where(lambda rows: rows["ply"] % 2 == 0)
    loader = DataLoader(PositionDataset(view, 100), batch_size=None, num_workers=2)
    plies = np.concatenate([batch["ply"] for batch in loader])
    assert (len(plies), (plies % 2).any()) == (view.rows, False)


def test_a_chance_follows_the_seed(data):
    def half(rows):
        return np.full(len(rows["ply"]), 0.5)

    first, again, other = (data.where(half, seed=seed) for seed in (0, 0, 1))
    assert ids(first) == ids(again) == ids(first, seed=5)
    assert first.rows / data.rows == pytest.approx(0.5, abs=0.015)
    assert len({*ids(first)} & {*ids(other)}) / data.rows == pytest.approx(0.25, abs=0.015)
    assert first.where(half).rows / data.rows == pytest.approx(0.25, abs=0.015)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            lambda rows: rows["mask"],
            r"for each of its [\d,]+ rows, not bool of the shape \(\d+, 6\)",
        ),
        (lambda rows: True, r"the shape \(\)"),
        (lambda rows: rows["ply"], "from 0 to 1, but where got 2"),
        (lambda rows: rows["value"], "where got nan"),
        (lambda rows: rows["plys"], "did you mean 'ply'"),
    ],
)
def test_a_wrong_answer_is_a_clear_error(data, function, message):
    with pytest.raises(aw.ArgumentError, match=message):
        data.where(function)


@pytest.mark.parametrize(
    "rules", ["abapa", "kalah", "awale_ci", "congkak", "abapa empty_row=passes must_feed=false"]
)
def test_transitions_are_those_of_stepping_each_game(rules, tmp_path):
    dataset = aw.generate(tmp_path, 30, rules=rules, seed=0)
    wanted = collections.defaultdict(list)
    for played in dataset.games():
        game, env = aw.Game(rules), aw.VecEnv(1, rules)
        for move in played.moves:
            mover, step = game.position.player, env.step([move])
            after = game.play(move).position
            mask = np.isin(range(game.rules.pits), game.legal_moves())
            row = after.observation(), mask, after.player == mover, *step.reward, *step.terminated
            for name, value in zip(TRANSITION, row, strict=True):
                wanted[name].append(value)
    np.testing.assert_equal(dataset.games().positions(TRANSITION), dict(wanted))
    np.testing.assert_equal(
        joined(dataset.batches(99, shuffle=False, fields=TRANSITION)), dict(wanted)
    )
    assert any(wanted["same_mover"]) == (rules not in ("abapa", "awale_ci"))


def test_played_by(data):
    rows = joined(data.batches(999, fields=["played_by", "searched", "ply", "source"]))
    first = rows["source"] == 0
    assert np.array_equal(rows["played_by"] == -1, rows["ply"] < 2)
    assert np.array_equal(rows["played_by"][first] == 0, rows["searched"][first])
    assert rows["played_by"][~first].max() == 0
    pairs = aw.duel(aw.AlphaBeta(1), aw.Random(), 6, rules="kalah", seed=0).games
    rows = pairs.positions(["played_by", "searched"])
    assert np.array_equal(rows["played_by"] == 0, rows["searched"])
    with pytest.raises(aw.ArgumentError, match="played_by is not known"):
        aw.Games.from_games(pairs).positions("played_by")


def test_a_column_of_the_users_keeps_a_name_that_is_now_a_field(tmp_path):
    games = aw.selfplay(3, seed=0)
    mine = np.arange(games.plies.sum())
    dataset = aw.Dataset.write(tmp_path, games.with_columns(reward=mine))
    assert np.array_equal(dataset.games().positions()["reward"], mine)
    assert sorted(joined(dataset.batches(50, fields="reward"))["reward"]) == list(mine)


def by_game(batches):
    return {
        int(batch["game"][at, 0]): {name: a[at][batch["valid"][at]] for name, a in batch.items()}
        for batch in batches
        for at in range(len(batch["valid"]))
    }


@pytest.mark.parametrize("length", [None, 40])
def test_sequences_are_the_whole_games(data, length, monkeypatch):
    monkeypatch.setattr("awale._dataset.sequences._ROWS_AT_ONCE", 3000)
    fields = ["game", "obs", "policy", "reward"]
    wanted = by_game([data.games().sequences(fields, length=length)])
    batches = list(data.sequences(16, fields, length=length, seed=0))
    assert [len(batch["obs"]) for batch in batches] == [16] * 15 + [10]
    assert not any(batch["obs"][~batch["valid"]].any() for batch in batches)
    np.testing.assert_equal(by_game(batches), wanted)
    assert list(by_game(batches)) != list(wanted)
    assert list(by_game(data.sequences(16, fields, shuffle=False))) == list(wanted)
    parts = [by_game(data.sequences(16, "game", part=(i, 3))) for i in range(3)]
    assert sorted(game for part in parts for game in part) == list(wanted)


def test_sequences_of_a_view(data):
    train, _ = data.split(0.5, by="game")
    assert set(by_game(train.sequences(8))) == {game for game, _ in ids(train)}
    assert set(by_game(data.where(lambda rows: rows["game"] < 5).sequences(8))) == {*range(5)}
    for view in data.where(is_large), data.split(0.5, by="board")[0]:
        with pytest.raises(aw.ArgumentError, match="cuts through games"):
            next(view.sequences(8))


@pytest.mark.parametrize("layout", ["columns", "arrays"])
def test_hugging_face_loads_the_splits_as_torch(tmp_path, layout):
    import datasets
    import torch

    labels = ["policy", "value", "move_scores", "proven"]
    plain = aw.generate(tmp_path / "plain", 3, seed=0)
    searched = aw.generate(tmp_path / "s", 3, aw.AlphaBeta(1), opening_plies=2, labels=labels)
    out = plain.to_parquet(tmp_path / "out", layout=layout, splits={"train": plain, "no": searched})
    loaded = datasets.load_dataset(str(out), cache_dir=tmp_path / "cache").with_format("torch")
    assert {name: len(it) for name, it in loaded.items()} == {
        "train": plain.rows,
        "no": searched.rows,
    }
    policy = "policy" if layout == "arrays" else "policy_0"
    for split in loaded.values():
        rows = split[:]
        assert all(isinstance(rows[name], torch.Tensor) for name in rows if name != "rules")
        assert rows[policy][~rows["searched"]].isnan().all()
        assert split[0][policy].isnan().all()
    assert not rows[policy][rows["searched"]].isnan().any()


def test_the_cards_call_makes_the_export_again(tmp_path, monkeypatch):
    rules = aw.Rules("awale_ci", capture_if="pit != 0")
    agent = aw.expert(rules, 2, effort=0.001)
    dataset = aw.generate(tmp_path / "d", 20, agent, labels=["score", "policy"])
    splits = dict(zip(["train", "test"], dataset.split(0.3, by="game"), strict=True))
    card = (dataset.to_parquet(tmp_path / "first", splits=splits) / "README.md").read_text()
    for text in (
        "a program's search",
        str(dataset.seed),
        "Distinct positions",
        "policy_0 to policy_5",
    ):
        assert text in card
    assert " ".join(rules.describe().split()) in " ".join(card.split())
    monkeypatch.chdir(tmp_path)
    exec(card.partition("## Making it again")[2].replace("\n    ", "\n"), {})
    for name in splits:
        pd.testing.assert_frame_equal(
            *(pd.read_parquet(f"{n}/{name}") for n in ("first", "export"))
        )


def test_names_that_readers_would_confuse_are_refused(data, tmp_path):
    games = aw.selfplay(2, seed=0)
    mine = aw.Dataset.write(tmp_path / "d", games.with_columns(Outcome=games.positions()["ply"]))
    with pytest.raises(aw.ArgumentError, match="two columns would be called 'outcome'"):
        mine.to_parquet(tmp_path / "out")
    for splits in {"../x": data}, {"all": data}, {"a": data, "A": data}:
        with pytest.raises(aw.ArgumentError, match="a split cannot be called"):
            data.to_parquet(tmp_path / "out", splits=splits)
    assert not (tmp_path / "out").exists()
