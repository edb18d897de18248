"""What every run's folder promises, whichever call made it."""

import errno
import os
import pickle
import shutil
import threading
from pathlib import Path

import awale as aw
import numpy as np
import pytest
from awale._common import files
from awale._networks import recipe

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SMALL = "awale_ci pits=2"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recipe, "_remembered", {})


RUNS = {
    "generate": lambda agent: aw.generate("run", 4, agent, rules=SMALL, seed=0).games(),
    "compare": lambda agent: aw.compare(SMALL, {"a": agent}, 4, replicates=1, seed=0, path="run"),
    "tournament": lambda agent: aw.tournament(
        {"a": agent, "b": aw.Random()}, 4, rules=SMALL, seed=0, path="run"
    ),
    "relabel": lambda agent: (
        aw.generate("source", 4, rules=SMALL, seed=0).relabel("run", agent, seed=0).games()
    ),
}


def test_stored_metrics_go_by_name():
    def player(rules):
        return aw.AlphaBeta(2) if rules == aw.Rules("abapa") else aw.Random()

    options = {"metrics": ["drama", {"length": lambda games: games.plies}], "seed": 0}
    aw.compare(["abapa"], player, 50, path="run", **options)
    study = aw.compare(["abapa", "wari"], player, 50, path="run", **options)
    assert study.table()["estimate"][0] == aw.selfplay(50, aw.AlphaBeta(2), seed=0).plies.mean()


def test_a_part_of_another_cell_or_run_is_played_again():
    def study(path, seed=0):
        return aw.compare(["abapa", "kalah"], games=20, seed=seed, path=path)

    wanted = study("run")
    study("other", seed=1)
    first, second = sorted(Path("run/parts").iterdir())
    sound = first.read_bytes(), second.read_bytes()
    first.write_bytes(sound[1])
    shutil.copy(Path("other/parts", second.name), second)
    assert study("run") == wanted
    assert (first.read_bytes(), second.read_bytes()) == sound


def test_no_flipped_bit_changes_a_figure():
    def study():
        metrics = ["south_score", "captures", {"long": lambda games: games.plies}]
        return aw.compare(SMALL, games=3, metrics=metrics, seed=0, path="run", threads=1)

    wanted, (path,) = study(), Path("run/parts").iterdir()
    sound, rng = path.read_bytes(), np.random.default_rng(0)
    # The archive's own directory, at the end, has no checksum.
    directory = sound.index(b"PK\x01\x02")
    for at in [*rng.integers(directory, size=40), *range(directory, len(sound), 2)]:
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 1 << rng.integers(8)]) + sound[at + 1 :])
        assert study() == wanted, at


@pytest.mark.parametrize("name", RUNS)
def test_a_function_is_known_by_its_answers(name):
    def evaluator(scale):
        return lambda obs, mask: (obs[:, :2] / scale, np.zeros(len(obs)))

    def player(place):
        return lambda games: [game.legal_moves()[place] for game in games]

    for agent, other in [
        (aw.MCTS(2, evaluator=evaluator(scale), name="mine") for scale in (4, 5)),
        (aw.Player(player(place), name="mine") for place in (0, -1)),
    ]:
        assert RUNS[name](agent) == RUNS[name](agent)
        with pytest.raises(aw.ArgumentError, match="'mine' .* no longer gives the answers"):
            RUNS[name](other)
        shutil.rmtree("run")


def test_a_metric_is_known_by_its_answers_unless_it_draws_them():
    def study(function, path):
        return aw.compare("abapa", games=9, metrics={"long": function}, seed=0, path=path)

    study(lambda games: games.plies > 100, "run")
    with pytest.raises(aw.ArgumentError, match="the metric 'long' no longer gives"):
        study(lambda games: games.plies > 120, "run")
    rng = np.random.default_rng(0)
    assert study(lambda g: rng.random(len(g)), "noisy") == study(lambda g: g.plies, "noisy")


@pytest.mark.parametrize("name", RUNS)
def test_an_expert_is_trained_once_in_the_folder(name, monkeypatch):
    expert = aw.expert(depth=1, effort=0.001)
    assert (expert, recipe._remembered) == (pickle.loads(pickle.dumps(expert)), {})
    first, (file,) = RUNS[name](expert), Path("run/networks").iterdir()
    # A study mixes its own seed into the expert's.
    seed = first.settings["networks"]["a"][SMALL][0]["seed"] if name == "compare" else 0
    assert aw.Network.load(file) == aw.train(SMALL, effort=0.001, seed=seed)
    assert not list(Path().rglob(".*"))
    with monkeypatch.context() as patch:
        patch.setattr(recipe, "_remembered", {})
        patch.setattr(recipe.Recipe, "work", None)
        assert RUNS[name](expert) == first
    with pytest.raises(aw.ArgumentError, match="other settings: its .*evaluation"):
        RUNS[name](aw.expert(depth=1, effort=0.001, seed=1))
    assert list(Path("run/networks").iterdir()) == [file]


def test_an_expert_learns_the_rules_that_it_is_asked_to_play():
    expert, net = aw.expert(depth=2, effort=0.001), aw.train(SMALL, effort=0.001, seed=0)
    plain = expert.replace(evaluation=net)
    assert aw.selfplay(3, expert, rules=SMALL, seed=0) == aw.selfplay(3, plain, seed=0)
    assert expert.analyse(aw.Game(SMALL), seed=0) == plain.analyse(aw.Game(SMALL), seed=0)
    assert aw.VecEnv(1, SMALL, opponent=expert, seat=1).game(0).moves
    bound = aw.expert(SMALL, 2, effort=0.001)
    assert isinstance(bound.evaluation, aw.Network)
    assert (bound, bound.evaluation.name) == (plain, net.name)
    assert aw.duel(bound, aw.Random(), 2).games.settings["agent"]["evaluation"] == net.name


def test_a_function_does_not_train_again(monkeypatch):
    def study(depth):
        def player(rules):
            return aw.Versus(aw.Policy(aw.train(rules, effort=0.001)), aw.AlphaBeta(depth))

        return aw.compare([SMALL, f"{SMALL} chain=any"], player, 4, seed=0, path="run")

    first = study(1)
    with pytest.raises(aw.ArgumentError, match="other settings"):
        study(2)
    monkeypatch.setattr(recipe.Recipe, "work", None)
    assert study(1) == first


@pytest.mark.skipif(os.name != "posix", reason="flock")
@pytest.mark.parametrize("failure", [None, errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_second_writer_is_refused_with_or_without_locks(failure, monkeypatch):
    def flock(*_):
        raise OSError(failure, os.strerror(failure))

    if failure:
        monkeypatch.setattr("fcntl.flock", flock)
    with files.sole_writer(Path("run").absolute()):
        with pytest.raises(aw.ArgumentError, match="another writer"):
            aw.generate("run", 2)
        with pytest.raises(aw.ArgumentError, match="another writer"):
            aw.compare("abapa", games=2, path="run")
    assert len(aw.generate("run", 2)) == 2
    assert not list(Path().rglob(".*"))


def test_a_second_training_on_one_file_is_refused(monkeypatch):
    work, refusals = recipe.Recipe.work, []

    def second():
        with pytest.raises(aw.ArgumentError, match="another writer") as refusal:
            aw.train(SMALL, effort=0.001, path="net")
        refusals.append(refusal)

    def working(*arguments):
        if not refusals:
            (thread := threading.Thread(target=second)).start()
            thread.join()
        return work(*arguments)

    monkeypatch.setattr(recipe.Recipe, "work", working)
    aw.train(SMALL, effort=0.001, path="net")
    assert (len(refusals), list(Path().iterdir())) == (1, [Path("net")])


@pytest.mark.parametrize("path", [None, "run"])
def test_a_tournament_too_large_for_memory_is_refused(path):
    with pytest.raises(MemoryError, match="play fewer games"):
        aw.tournament([aw.Random(), aw.Greedy()], 10**12, path=path)
    assert not list(Path().iterdir())


@pytest.mark.skipif(os.name != "posix", reason="links")
def test_a_snapshot_of_links_opens_and_is_never_written_through():
    games = aw.generate("snapshots/abc", 10, seed=0, shard_games=5).games()
    Path("blobs").mkdir()
    for number, path in enumerate(p for p in Path("snapshots").rglob("*.*")):
        path.rename(blob := Path("blobs", str(number)))
        path.symlink_to(os.path.relpath(blob, path.parent))
    assert aw.Dataset("snapshots/abc").games() == games
    Path("snapshots/abc/shards/000000000005.npz").resolve().write_bytes(b"damaged")
    blobs = {path: path.read_bytes() for path in Path("blobs").iterdir()}
    assert aw.generate("snapshots/abc", 12).games()[:10] == games
    assert {path: path.read_bytes() for path in Path("blobs").iterdir()} == blobs


def test_a_player_may_keep_or_change_its_games():
    kept = []

    def meddling(games):
        moves = [game.legal_moves()[0] for game in games]
        kept.append((games[0], games[0].notation))
        games[1 % len(games)].tags["seen"] = "yes"
        for game in games[2:]:
            game.play(game.legal_moves()[-1])
        return moves

    first = aw.Player(lambda games: [game.legal_moves()[0] for game in games])
    options = {"seed": 0, "opening_plies": 3}
    assert aw.selfplay(4, aw.Player(meddling), **options) == aw.selfplay(4, first, **options)
    assert all(game.notation == notation for game, notation in kept)
