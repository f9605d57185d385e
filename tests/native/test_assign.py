from itertools import permutations

import lap
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from osmo_fast import assign


def problems(seed, count=150):
    """Random, tied, geometric and rank-one costs, of any shape."""
    rng = np.random.default_rng(seed)
    for k in range(count):
        rows, columns = rng.integers(1, 70, 2)
        columns = rows if k % 3 == 0 else columns
        yield (
            rng,
            [
                rng.normal(0, 1, (rows, columns)),
                rng.integers(0, 4, (rows, columns)).astype(float),
                np.linalg.norm(rng.random((rows, 1, 2)) - rng.random((columns, 2)), axis=-1),
                np.outer(np.arange(rows), np.arange(columns)).astype(float),
            ][k % 4],
        )


def checked(cost, max_cost=np.inf):
    i, j = assign(cost, max_cost)
    assert (np.diff(i) > 0).all() and len(set(j)) == len(j)
    assert (cost[i, j] < max_cost).all()
    return cost[i, j]


def test_total_equals_scipy():
    for _, cost in problems(0):
        paid = checked(cost)
        assert len(paid) == min(cost.shape)
        assert paid.sum() == pytest.approx(cost[linear_sum_assignment(cost)].sum(), abs=1e-9)


@pytest.mark.parametrize("share", [0.02, 0.1, 0.4, 1.0])
def test_gain_under_a_limit_equals_lap(share):
    for _, cost in problems(1):
        limit = np.quantile(cost, share) + 1e-3
        columns = lap.lapjv(cost, extend_cost=True, cost_limit=limit)[1]
        best = (limit - cost[columns >= 0, columns[columns >= 0]]).sum()
        assert (limit - checked(cost, limit)).sum() == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("limit", [np.inf, 1e300])
@pytest.mark.parametrize("allowed", [0.02, 0.06, 0.14, 0.5])
def test_most_finite_pairs_at_least_cost(allowed, limit):
    for rng, cost in problems(2):
        cost[rng.random(cost.shape) > allowed] = np.inf
        cost[:, rng.random(cost.shape[1]) < 0.2] = np.inf
        best = cost[linear_sum_assignment(np.minimum(cost, 1e6))]
        best, paid = best[np.isfinite(best)], checked(cost, limit)
        assert len(paid) == len(best)
        assert paid.sum() == pytest.approx(best.sum(), abs=1e-6)


def test_largest_floats_do_not_overflow():
    rng = np.random.default_rng(3)
    for _ in range(50):
        unit = rng.uniform(-1, 1, (4, 4))
        best = min(unit[range(4), order].sum() for order in permutations(range(4)))
        assert unit[assign(unit * np.finfo(float).max)].sum() == pytest.approx(best)


def test_large_sentinels_do_not_blur_small_costs():
    for rng, cost in problems(4, 60):
        cost[(rng.random(cost.shape) < 0.7) & ~np.eye(*cost.shape, dtype=bool)] = 1e18
        assert checked(cost).sum() == pytest.approx(checked(np.where(cost < 1e18, cost, np.inf)).sum(), abs=1e-6)


def test_negative_infinity_forbids_too():
    assert assign([[-np.inf, 5], [1, np.inf]])[1].tolist() == [1, 0]


def test_ties_resolve_the_same_way_every_time():
    assert assign(np.zeros((300, 300)))[1].tolist() == list(range(300))
    cost = np.random.default_rng(5).integers(0, 2, (60, 50))
    np.testing.assert_array_equal(assign(cost), assign(np.asfortranarray(cost, np.float32)))


@pytest.mark.parametrize("cost", [[], [[]], np.empty((0, 5)), np.empty((5, 0)), np.full((3, 2), np.inf)])
def test_nothing_to_pair(cost):
    assert [(side.shape, side.dtype) for side in assign(cost)] == [((0,), np.int64)] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(([[1, np.nan]],), r"cost\[0, 1\] is NaN"), (([[1]], np.nan), "max_cost is NaN"), (([1, 2],), r"shape \(2,\)")],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        assign(*arguments)
