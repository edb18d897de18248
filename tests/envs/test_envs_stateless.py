import random

import awale as aw
import numpy as np
import pytest
from support import PRESETS, random_rules

START = aw.Position().observation()


def test_masks_and_moves_equal_a_position_under_random_options():
    rng, ended, kept_turn = random.Random(0), 0, 0
    for rules in [*PRESETS, *(random_rules(rng) for _ in range(60))]:
        before, moves, after = [], [], []
        for _ in range(4):
            position = aw.Position(rules=rules)
            for _ in range(150):
                if position.outcome:
                    break
                before.append(position)
                moves.append(rng.choice(position.legal_moves()))
                after.append(position := position.play(moves[-1]))
        obs, passed = aw.apply_moves([p.observation() for p in before], moves, rules)
        assert (obs.dtype, passed.dtype) == (np.int8, np.bool_)
        assert obs.tolist() == [p.observation().tolist() for p in after]
        assert passed.tolist() == [p.player != q.player for p, q in zip(before, after, strict=True)]
        mask = aw.legal_mask(np.asfortranarray(obs, np.uint16), rules)
        assert mask.dtype == np.bool_
        assert mask.tolist() == [p.mask().tolist() for p in after]
        ended, kept_turn = ended + (~mask.any(axis=1)).sum(), kept_turn + (~passed).sum()
    assert ended > 0
    assert kept_turn > 0


def test_a_search_built_on_them_counts_as_perft_does():
    obs = aw.Position(rules="ouri pits=3").observation()[None]
    for _ in range(10):
        rows, moves = aw.legal_mask(obs, "ouri pits=3").nonzero()
        obs, _ = aw.apply_moves(obs[rows], moves, "ouri pits=3")
    assert len(obs) == aw.perft(10, rules="ouri pits=3")


@pytest.mark.parametrize("rules", ["abapa", "abapa pits=7 seeds_per_pit=9", "abapa pits=2"])
def test_the_encodings_are_as_documented(rules):
    obs, total = (
        aw.selfplay(20, rules=rules, seed=0).positions()["obs"],
        aw.Rules(rules).total_seeds,
    )
    obs[0] = [0] * (obs.shape[1] - 1) + [total]
    scaled, one_hot = aw.encode(obs, rules, "scaled"), aw.encode(obs, rules, "one_hot")
    assert scaled.dtype == one_hot.dtype == np.float32
    assert np.array_equal(scaled, obs.astype(np.float32) / np.float32(total))
    assert np.array_equal(one_hot, np.eye(total + 1)[obs].reshape(len(obs), -1))


def test_empty_batches():
    obs = np.zeros((0, 14), int)
    assert aw.legal_mask(obs, "abapa").shape == (0, 6)
    assert [array.shape for array in aw.apply_moves(obs, [], "abapa")] == [(0, 14), (0,)]
    assert aw.encode(obs, "abapa", "one_hot").shape == (0, 686)


@pytest.mark.parametrize(
    "call", [aw.legal_mask, aw.encode, lambda obs, rules: aw.apply_moves(obs, [0, 0], rules)]
)
def test_impossible_observations_are_refused_by_row(call):
    with pytest.raises(aw.ArgumentError, match=r"obs\[1\]: the seeds add up to 62"):
        call([START, START + 1], "abapa")
    with pytest.raises(aw.ArgumentError, match=r"shape \(n, 10\)"):
        call([START, START], "abapa pits=4")


def test_bad_moves_and_encodings_are_refused():
    obs = [START, aw.Game().play("Aa").position.observation(), [1] * 12 + [30, 6]]
    with pytest.raises(aw.IllegalMoveError, match=r"obs\[1\], action 0: A is empty"):
        aw.apply_moves(obs, [0, 0, 0], "abapa")
    with pytest.raises(aw.IllegalMoveError, match=r"obs\[2\].*over \(majority\)"):
        aw.apply_moves(obs, [0, 1, 0], "abapa")
    with pytest.raises(aw.IllegalMoveError, match=r"obs\[0\].*no pit 256"):
        aw.apply_moves(obs, [256, 1, 0], "abapa")
    with pytest.raises(aw.ArgumentError, match="one for each observation"):
        aw.apply_moves(obs, [0], "abapa")
    with pytest.raises(aw.ArgumentError, match="did you mean 'one_hot'"):
        aw.encode(obs, "abapa", "onehot")
