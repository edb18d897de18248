import awale as aw
import numpy as np
import pytest
from awale._common.arrays import checked_observations

RULES = aw.Rules()
ROWS = np.array([[4] * 12 + [0, 0], [*range(1, 7), *[0] * 6, 20, 7]])


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "u4", "i8", "u8", object])
def test_any_integer_dtype_order_or_stride_is_read_alike(dtype):
    rows = ROWS.astype(dtype)
    strided = np.repeat(rows, 2, axis=1)[:, ::2]
    for given in rows, np.asfortranarray(rows), strided, rows[::-1].copy()[::-1], rows.tolist():
        read = checked_observations(given, RULES)
        assert read.dtype == np.int8
        assert read.flags.c_contiguous
        assert read.tolist() == ROWS.tolist()


def test_an_empty_batch_and_pits_alone():
    assert checked_observations([], RULES).shape == (0, 14)
    assert checked_observations(ROWS[:0], RULES).shape == (0, 14)
    assert checked_observations(ROWS[:, :12], RULES, pits_alone=True).shape == (2, 12)


@pytest.mark.parametrize(
    ("obs", "error", "words"),
    [
        (ROWS + np.array([[0], [256]]), aw.ArgumentError, r"obs\[1\].*more than 126.*257"),
        (ROWS - 1, aw.ArgumentError, r"obs\[0\].*negative"),
        ([[2**70] * 14], aw.ArgumentError, "far out of range"),
        (ROWS[:, :12], aw.ArgumentError, r"shape \(n, 14\).*not \(2, 12\)"),
        (ROWS[0], aw.ArgumentError, r"obs\[None\]"),
        ([[1, 2], [3]], aw.ArgumentError, "one length"),
        (ROWS.astype(np.float32), TypeError, "integer dtype, not float32"),
        (ROWS > 0, TypeError, "not bool"),
        (None, TypeError, "not NoneType"),
        ("4-4-4", TypeError, "not str"),
    ],
)
def test_bad_batches_are_refused_and_never_wrap(obs, error, words):
    with pytest.raises(error, match=words):
        checked_observations(obs, RULES)
