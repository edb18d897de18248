"""A short use of each extra but `torch`, to check the versions that we claim for them."""

import tempfile
from pathlib import Path
from typing import Any

import awale as aw
import awale.envs
import distributed
import gymnasium
import matplotlib
import pandas as pd
from pettingzoo.test import api_test


def main() -> None:
    matplotlib.use("agg")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        study = aw.compare(aw.Rules().vary(pits=[4, 5], seeds_per_pit=[3, 4]), games=200, seed=0)
        for kind in "estimates", "contrasts", "grid", "distributions":
            study.plot(kind).savefig(folder / f"{kind}.png")

        connect: Any = distributed.Client
        with connect(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
            dataset = aw.generate(folder / "games", 100, seed=0, executor=client)
        assert dataset.games() == aw.selfplay(100, seed=0)
        assert len(pd.read_parquet(dataset.to_parquet(folder / "rows"))) == dataset.rows
        assert len(pd.read_parquet(dataset.to_parquet(folder / "all", level="games"))) == 100

    board = aw.board(opponent=aw.Greedy(), seed=0)
    board.play("F")
    assert len(board.game.moves) == 2

    envs = gymnasium.make_vec("awale/Awale-v0", num_envs=4)
    envs.reset(seed=0)
    assert envs.step([0, 1, 2, 3])[0].shape == (4, 14)
    api_test(awale.envs.aec_env(), num_cycles=100)


if __name__ == "__main__":
    main()
