"""What a user of the first release may have stored, and how it was made.

`python tests/released.py`, with commit 30343da installed, wrote `tests/fixtures/release_1`. The
tests make the same objects with today's code, and compare them with the stored ones.
"""

import contextlib
import hashlib
import json
import pickle
import shutil
import warnings
from pathlib import Path

import awale as aw
import numpy as np

FOLDER = Path(__file__).parent / "fixtures" / "release_1"


def evaluator(obs, mask):
    """Exact in floating point, so that every processor gives the same games."""
    return obs[:, : mask.shape[1]] / 4, (obs[:, -2] - obs[:, -1]) / 128


def table():
    return aw.Tablebase.build(4, playable=True)


def agents():
    return {
        "Random": aw.Random(),
        "Greedy": aw.Greedy(epsilon=0.25),
        "AlphaBeta": aw.AlphaBeta(4, epsilon=0.125),
        "AlphaBeta, plain": aw.AlphaBeta(3, selective=False),
        "AlphaBeta, abapa-1": aw.AlphaBeta(6, evaluation="abapa-1"),
        "AlphaBeta, nodes": aw.AlphaBeta(nodes=600, evaluation="abapa-1"),
        "AlphaBeta, table": aw.AlphaBeta(4, tablebase=table()),
        "MCTS": aw.MCTS(24, noise=0.25, temperature_plies=8),
        "MCTS, evaluator": aw.MCTS(16, evaluator=evaluator, name="lead"),
        "Policy": aw.Policy(evaluator, temperature=0.5, name="lead"),
        "Perfect": aw.Perfect(table(), fallback=aw.AlphaBeta(2)),
    }


def fingerprints():
    """Of each agent's moves and policies, under rules that reach its special cases."""
    found = {}
    for name, agent in agents().items():
        tabled = "table" in name or name == "Perfect"
        others = ["awale_ci", "ouri", "codingame", "abapa max_quiet_plies=9 repetitions=3"]
        for rules in ["abapa", "abapa stop_at_majority=false", *([] if tabled else others)]:
            games = aw.selfplay(12, agent, rules=rules, seed=1, opening_plies=3)
            rows = games.positions(["action", "policy"])
            data = rows["action"].tobytes() + rows["policy"].tobytes()
            found[f"{name} under {rules}"] = hashlib.sha256(data).hexdigest()[:16]
    return found


def generate(path, games, name="alphabeta"):
    agent, opponent = {
        "alphabeta": (aw.AlphaBeta(3, evaluation="abapa-1", epsilon=0.125), None),
        "mcts": (aw.MCTS(8, noise=0.25), aw.Perfect(table(), fallback=aw.AlphaBeta(2))),
    }[name]
    rules = "abapa stop_at_majority=false"
    options = {"rules": rules, "seed": 7, "opening_plies": 2, "shard_games": 2}
    return aw.generate(path, games, agent, opponent=opponent, **options)


def study():
    players = {"random": aw.Random(), "search": aw.AlphaBeta(2), "tree": aw.MCTS(4)}
    with warnings.catch_warnings(action="ignore"):
        return aw.compare(
            ["awale_es", "awale_ci"], players, 4, metrics="all", seed=3, keep_games=True
        )


def objects():
    """Those that compare equal to themselves."""
    game = aw.Game("awale_ci").play("F f B").resign()
    game.tags["South"], game.comments[1] = "first", "a remark"
    pair, seeded = (aw.AlphaBeta(2), aw.MCTS(4)), {"seed": 3, "opening_plies": 4}
    finished = aw.selfplay(3, rules="awale_ci", seed=2)
    with warnings.catch_warnings(action="ignore"):
        return agents() | {
            "Engine": aw.Engine("awale uci", seconds=0.5, options={"Hash": 8}),
            "Rules": aw.Rules("awale_ci", chain="any", capture_on=(2, 3, 4)),
            "Position": game.position,
            "Game": game,
            "Outcome": game.outcome,
            "Match": aw.Match(list(finished)),
            "Games": finished,
            "Games, chosen": aw.selfplay(5, pair[0], seed=2)[[3, 1]],
            "Games, without moves": aw.selfplay(3, seed=2, keep_moves=False),
            "Analysis": pair[0].analyse(aw.Game(), seed=1),
            "Summary": finished.summary(),
            "Probe": table().probe("0-1-0-1-0-1-0-0-0-0-0-1-21-23-S"),
            "Study": study(),
            "Duel": aw.duel(*pair, 4, **seeded),
            "Tournament": aw.tournament([*pair, aw.Greedy()], 2, **seeded),
            "Matches": aw.play_matches(*pair, 2, **seeded),
        }


def readers(dataset):
    """Objects that name a dataset's folder."""
    import awale.torch

    training, validation = dataset.split(0.25, by="position", seed=1)
    batches = training.batches(50, seed=2)
    next(batches)
    return {
        "Dataset": dataset,
        "Report": dataset.report(),
        "Split": validation,
        "Batches": batches,
        "PositionDataset": awale.torch.PositionDataset(training, 64, seed=1),
    }


def environments():
    import awale.envs

    single = awale.envs.AwaleEnv(opponent=aw.AlphaBeta(2), encoding="scaled")
    vector, turns = awale.envs.AwaleVectorEnv(2, opponent=aw.MCTS(4)), awale.envs.aec_env()
    for env, action in (single, 2), (vector, np.array([2, 3])), (turns, 2):
        env.reset(seed=4)
        env.step(action)
    return {"AwaleEnv": single, "AwaleVectorEnv": vector, "aec_env": turns}


def write():
    from awale._errors import NotFoundError
    from awale._unjoined import Unjoined

    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    with contextlib.chdir(FOLDER):
        dataset = generate("alphabeta", 4)
        generate("mcts", 4, "mcts")
        # A pickle names its folder, which must be found in any checkout.
        dataset._manifests[0].folder = Path("alphabeta")
        games = objects()["Games"]
        others = {
            "Games, interrupted": Unjoined([games[:1], games[1:]]),
            "NotFoundError": NotFoundError("there is no file"),
            "Step": aw.VecEnv(2, seed=0).step([0, 1]),
            "board": aw.board(aw.Game().play("F f"), aw.AlphaBeta(2), seed=1),
        }
        everything = objects() | readers(dataset) | environments() | others
        pickles = {name: pickle.dumps(value) for name, value in everything.items()}
        Path("pickles.pickle").write_bytes(pickle.dumps(pickles))
        Path("play.json").write_text(json.dumps(fingerprints(), indent=1) + "\n")
        study().save("study.json")


if __name__ == "__main__":
    # Imported, so that pickles name the evaluator as `released.evaluator`.
    import released

    released.write()
