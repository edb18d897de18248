"""What a user of release 0.2.0 may have stored, and how it was made.

`python tests/released_2.py`, with commit 363e932 installed, wrote `tests/fixtures/release_2`. The
tests make the same objects with today's code, and compare them with the stored ones.
"""

import contextlib
import functools
import hashlib
import json
import pickle
import shutil
import warnings
from pathlib import Path

import awale as aw
import numpy as np
import released

FOLDER = Path(__file__).parent / "fixtures" / "release_2"
SMALL = "awale_ci pits=2 seeds_per_pit=5"
METRICS = ["south_score", "captures", "turns", {"long": lambda games: games.plies > 100}]


def first_move(games):
    """Stops the run that it plays in, once `first_move.calls_left` is spent."""
    first_move.calls_left -= 1
    if first_move.calls_left < 0:
        raise KeyboardInterrupt
    return [game.legal_moves()[0] for game in games]


first_move.calls_left = np.inf
PLAYER = aw.Player(first_move, name="first")


def fingerprints():
    """Of the games of the agents that vary by themselves."""
    agents = {
        "AlphaBeta(2)": aw.AlphaBeta(2),
        "AlphaBeta(6)": aw.AlphaBeta(6),
        "MCTS(20)": aw.MCTS(20),
        "Policy": aw.Policy("abapa-2"),
    }
    found = {}
    for name, agent in agents.items():
        for rules in "abapa", "awale_ci", "kalah", "bohnenspiel", "namnam", "ayoayo":
            moves = aw.selfplay(12, agent, rules=rules, seed=1).moves
            found[f"{name} under {rules}"] = hashlib.sha256(moves).hexdigest()[:16]
    return found


def games():
    labels = ["policy", "value", "move_results", "proven"]
    played = aw.selfplay(3, aw.MCTS(8), rules="kalah", seed=2, opening_plies=2, labels=labels)
    return played.with_columns(weight=np.arange(len(played.moves), dtype=np.float32))


def generate(path):
    return aw.generate(path, 6, aw.MCTS(8), opponent=PLAYER, rules="kalah", seed=3, shard_games=3)


def write_dataset(path):
    return aw.Dataset.write(path, [games()[:1], games()[1:]])


def relabel(path):
    return aw.Dataset("written").relabel(path, PLAYER, labels="policy", seed=4)


def study(**options):
    agents = {"greedy": aw.Greedy(), "tree": aw.Versus(aw.MCTS(4), aw.Random()), "mine": PLAYER}
    variants = aw.Rules().vary(chain=["matching", "any"])
    return aw.compare(variants, agents, 6, metrics=METRICS, seed=5, opening_plies=2, **options)


def expert_study(**options):
    expert = functools.partial(aw.expert, depth=2, effort=0.001)
    return aw.compare([SMALL, f"{SMALL} chain=any"], {"expert": expert}, 20, seed=6, **options)


def tournament(**options):
    return aw.tournament([aw.Greedy(), aw.MCTS(4), PLAYER], 4, seed=7, **options)


def objects():
    """Those that compare equal to themselves."""
    return {
        "Rules": aw.Rules("congkak", relays=7),
        "Game": aw.Game("kalah").play("C F"),
        "Games": games(),
        "Network": aw.Network.load(SMALL_NETWORK),
        "MCTS": aw.MCTS(8, gumbel=True, fast=(0.5, 4), temperature=1.0, temperature_plies=0),
        "AlphaBeta": aw.AlphaBeta(3, evaluation="awale_ci-1", temperature=1, temperature_plies=4),
        "Player": PLAYER,
        "Engine": aw.Engine("awale uci"),
        "Versus": aw.Versus(aw.Greedy(), aw.Random()),
        "Analysis": aw.MCTS(8).analyse(aw.Game(), all_moves=True, seed=1),
        "Tablebase": aw.Tablebase.build(3, "kalah", playable=True),
        "Probe": aw.solve("kalah pits=2"),
        "Study": study(keep_games=True),
        "Duel": aw.duel(aw.MCTS(4), aw.Greedy(), 4, seed=3),
        "Tournament": tournament(),
        "Matches": aw.play_matches(aw.MCTS(4), aw.Greedy(), 2, seed=3),
    }


def environments():
    import awale.envs

    pool = aw.VecEnv(2, opponent=[aw.Random(), aw.MCTS(4)], opening_plies=2, seed=0)
    single = awale.envs.AwaleEnv("kalah", opponent=aw.Greedy())
    single.reset(seed=4)
    return {"VecEnv": pool, "AwaleEnv": single}


def stopped(run, calls):
    first_move.calls_left = calls
    with contextlib.suppress(aw.Interrupted):
        run()
    assert first_move.calls_left < 0
    first_move.calls_left = np.inf


def unfinished_training(path):
    save = aw.Network.save

    def save_and_stop(network, file):
        save(network, file)
        if len(network.history) == 3:
            raise KeyboardInterrupt

    aw.Network.save = save_and_stop
    with contextlib.suppress(aw.Interrupted):
        aw.train(SMALL, effort=0.001, seed=0, path=path)
    aw.Network.save = save


SMALL_NETWORK = FOLDER / "unfinished.safetensors"


def write():
    from awale._runtime.errors import FileError, NotFoundError

    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    with contextlib.chdir(FOLDER), warnings.catch_warnings(action="ignore"):
        unfinished_training(SMALL_NETWORK)
        games().save("games.npz")
        dataset = write_dataset("written")
        relabel("relabelled")
        aw.generate("unscored", 2, aw.MCTS(4), labels=["policy", "value", "score"], seed=0)
        aw.generate("one-game", 2, aw.MCTS(4, evaluator="awale_ci-1"), seed=0)
        stopped(lambda: generate("generated"), 18)
        stopped(lambda: relabel("half-relabelled"), 10)
        stopped(lambda: study(path="study"), 30)
        stopped(lambda: tournament(path="tournament"), 10)
        expert_study(path="expert-study").save("expert-study.json")
        study(keep_games=True).save("study.json")
        tournament().save("tournament.json")
        # A pickle names its folder, which must be found in any checkout.
        dataset._manifests[0].folder = Path("written")
        others = {
            "NotFoundError": NotFoundError("there is no file"),
            "FileError": FileError("it is read-only", 13),
            "expert": aw.expert(SMALL, 2, effort=0.001),
            "board": aw.board(aw.Game().play("F f"), aw.AlphaBeta(2), seed=1),
        }
        everything = objects() | released.readers(dataset) | environments() | others
        pickles = {name: pickle.dumps(value) for name, value in everything.items()}
        Path("pickles.pickle").write_bytes(pickle.dumps(pickles))
        Path("play.json").write_text(json.dumps(fingerprints(), indent=1) + "\n")


if __name__ == "__main__":
    # Imported, so that pickles name the player as `released_2.first_move`.
    import released_2

    released_2.write()
