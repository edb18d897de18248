"""An evaluator of yours gets full batches, in the same order in every run, while trees grow."""

import threading

import awale as aw
import numpy as np
import pytest

BATCH = 16


class Noting:
    def __init__(self, **options):
        self.batches, self.threads = [], set()
        self.agent = aw.MCTS(6, evaluator=self, batch_size=BATCH, noise=0.5, name="n", **options)

    def __call__(self, obs, mask):
        self.batches.append(obs.copy())
        self.threads.add(threading.get_ident())
        return np.zeros(mask.shape), (obs[:, -2] - obs[:, -1]) / 64

    @property
    def fill(self):
        return np.mean([len(batch) for batch in self.batches]) / BATCH


OPTIONS = {"rules": "abapa max_plies=30", "seed": 0}
RUNS = {
    "selfplay": lambda agent, _: aw.selfplay(400, agent, **OPTIONS),
    "small shards": lambda agent, path: aw.generate(path, 400, agent, shard_games=3, **OPTIONS),
    "sprt": lambda agent, _: aw.duel(agent, agent, 400, sprt=(-0.1, 0.1), **OPTIONS),
    "matches": lambda agent, _: aw.play_matches(agent, agent, 300, **OPTIONS),
}


@pytest.mark.parametrize("name", RUNS)
def test_batches_stay_full(name, tmp_path):
    RUNS[name]((noting := Noting()).agent, tmp_path)
    assert noting.fill > 0.8
    assert max(map(len, noting.batches)) == BATCH
    assert noting.threads == {threading.get_ident()}


def test_threads_change_no_batch(tmp_path):
    one, many = Noting(), Noting()
    for noting, threads in (one, 1), (many, 5):
        aw.generate(
            tmp_path / str(threads), 150, noting.agent, shard_games=7, threads=threads, **OPTIONS
        )
    np.testing.assert_equal(one.batches, many.batches)


@pytest.mark.parametrize("options", [{}, {"leaves": 3}, {"gumbel": True}])
def test_overlap_changes_no_game(options):
    """With a cache, the evaluator and the trees take turns."""
    overlapped, in_turns = (
        aw.selfplay(60, Noting(cache=cache, **options).agent, **OPTIONS) for cache in (False, True)
    )
    assert overlapped == in_turns


def test_games_of_different_series_never_share_a_call():
    a, b = (aw.Policy(Noting(), temperature=t, name="n") for t in (1, 0))
    options = {"rules": "abapa", "seed": 0}
    first, _, third = aw.play_matches(a, b, 200, **options).games
    for games in first, third:
        assert games == aw.selfplay(200, a, opponent=b, first_id=games.ids[0], **options)
