"""Vector maths against the two orders of summation, written in NumPy."""

import numpy as np
import pytest
from support import assert_same_bits, floats, layouts, random_bytes, refused

import isobit


def reduction(terms):
    """Along the last axis."""
    sums = np.zeros((*terms.shape[:-1], 16), np.float32)
    for i in range(terms.shape[-1]):
        sums[..., i % 16] += terms[..., i]
    while (half := sums.shape[-1] // 2) > 0:
        sums = sums[..., :half] + sums[..., half:]
    return sums[..., 0]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (isobit.add, np.add),
        (isobit.sub, np.subtract),
        (isobit.mul, np.multiply),
        (isobit.div, np.divide),
        (isobit.minimum, np.minimum),
        (isobit.maximum, np.maximum),
    ],
)
def test_arithmetic_broadcasts(ours, theirs):
    a, b = floats(4, 1, 7), floats(3, 1, seed=1)
    for layout in layouts(a):
        assert_same_bits(ours(layout, b), theirs(a, b))
    assert_same_bits(ours(0.1, b), theirs(np.float32(0.1), b))


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
def test_reductions(axis):
    x = floats(19, 5, 37)
    rows = x.ravel() if axis is None else np.moveaxis(x, axis, -1)
    assert_same_bits(isobit.sum(x, axis), reduction(rows))
    assert_same_bits(isobit.mean(x, axis), reduction(rows) / np.float32(rows.shape[-1]))
    assert_same_bits(isobit.min(x, axis), x.min(axis))
    assert_same_bits(isobit.max(x, axis), x.max(axis))
    assert_same_bits(isobit.arg_max(x, axis), x.argmax(axis).astype(np.int32))


def test_normalize_and_dot():
    x = floats(3, 50)
    expected = x / np.sqrt(reduction(x * x))[:, None]
    assert_same_bits(isobit.normalize(x), expected)
    assert_same_bits(isobit.normalize(x.T, 0), expected.T)
    assert_same_bits(isobit.dot(x[:1], x[1]), reduction(x[0] * x[1]))
    assert_same_bits(
        isobit.dot(random_bytes(999), random_bytes(999)),
        random_bytes(999).astype(np.int64) @ random_bytes(999),
    )


def test_matmul_adds_in_ascending_order():
    a, b = floats(2, 3, 21), floats(21, 5, seed=1)
    expected = np.zeros((2, 3, 5), np.float32)
    for k in range(21):
        expected += a[..., k, None] * b[k]
    assert_same_bits(isobit.matmul(a, b), expected)
    assert_same_bits(isobit.matmul(a, b[:, 2]), expected[..., 2])
    assert_same_bits(
        isobit.matmul(random_bytes(3, 9), random_bytes(9, 4)),
        random_bytes(3, 9).astype("i4") @ random_bytes(9, 4),
    )


def test_search_and_top_k_rank_the_best_first():
    table, query = floats(40, 33), floats(33, seed=1)
    scores = reduction(table * query)
    ranked = [(i, scores[i]) for i in np.argsort(-scores)]
    assert isobit.search(table, query, 3) == isobit.top_k(scores, 3) == ranked[:3]
    assert isobit.search(table, query, 99) == isobit.top_k(scores[None], 99) == ranked


@pytest.mark.parametrize(
    ("call", "code", "pattern"),
    [
        (lambda: isobit.add(floats(2, 3), floats(2)), "SHAPE", r"\[2, 3\] and float32 \[2\]"),
        (lambda: isobit.dot(floats(3), floats(4)), "SHAPE", "one length"),
        (lambda: isobit.dot(floats(2, 2), floats(4)), "SHAPE", "vectors"),
        (lambda: isobit.dot(floats(3), random_bytes(3)), "TYPE", "b is int8"),
        (lambda: isobit.dot(random_bytes(1), [128]), "TYPE", "128, which does not fit int8"),
        (lambda: isobit.matmul(floats(2, 3), floats(2, 3)), "SHAPE", "depth"),
        (lambda: isobit.matmul(1, floats(1)), "SHAPE", "depth"),
        (lambda: isobit.search(floats(2, 3), floats(2), 1), "SHAPE", "rows"),
        (lambda: isobit.top_k([1], -1), "ARGUMENT", "k must be at least 0"),
        (lambda: isobit.sum(floats(2), 1), "AXIS", ""),
        (lambda: isobit.max([]), "SHAPE", ""),
    ],
)
def test_bad_arguments_are_refused(call, code, pattern):
    with refused(code, pattern):
        call()
