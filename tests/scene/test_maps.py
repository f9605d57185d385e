"""The C++ maps, against plain references."""

import numpy as np
import pytest

from benchmarks import plain_maps
from osmo_fast import _core
from osmo_fast.scene.learning.pixels import masked_median

SHAPES = [(1, 1), (3, 3), (2, 70), (67, 131), (700, 900)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [0, 1, 200])
def test_energy(shape, count):
    events = plain_maps.random_events(np.random.default_rng(count), count, shape, 1 + max(shape) / 15)
    got, expected = np.ones((2, *shape), np.float32)
    _core.add_energy(events, got), plain_maps.add_energy(events, expected)
    assert (abs(got - expected) > 1e-4).mean() < 1e-4  # rounding may put a pixel on either side of a border


def test_a_one_sided_gaussian_includes_its_border():
    energy = np.zeros((9, 9), np.float32)
    _core.add_energy([[4, 4, 1, 2, 3, 4, 4, 1, 0, 0, 0, 0, 0], [4, 4, 1e30, 1e-30, 1, 4, 5, 0, 1, 0, 0, 0, 0]], energy)
    np.testing.assert_allclose(energy[4], [0, 0, 0, 0, *(3 * np.exp(-0.5 * np.arange(4) ** 2)), 0], rtol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [0, 1, 200])
def test_edges(shape, count):
    given = plain_maps.random_frame(np.random.default_rng(count), count, shape, 4 + max(shape) // 8)
    got, expected = np.ones((2, 4, *shape), np.float32)
    _core.aggregate_edges(*given, got), plain_maps.aggregate_edges(*given, expected)
    np.testing.assert_array_equal(got, expected)


def test_opposite_edges_cancel():
    ramp = np.broadcast_to(np.arange(10, dtype=np.uint8)[:, None], (5, 10, 3))
    sums, everything = np.zeros((4, 5, 10), np.float32), [[-(2**31), -(2**31), 2**31 - 1, 2**31 - 1]]
    for frame, edge in (ramp, 2), (9 - ramp, 0):
        _core.aggregate_edges(everything, frame, ramp, np.ones((5, 10)), 20, sums)
        assert (sums[2, 1:-1, 1:-1] == edge).all()


def test_wrong_arguments_are_refused():
    cores, frame, *rest = plain_maps.random_frame(np.random.default_rng(0), 1, (8, 8), 4)
    with pytest.raises(ValueError, match=r"frame has shape \(7, 8, 3\); pass \(8, 8, 3\)"):
        _core.aggregate_edges(cores, frame[1:], *rest, np.zeros((4, 8, 8), np.float32))
    with pytest.raises(ValueError, match="finite"):
        _core.add_energy(np.full((1, 13), np.nan), np.zeros((8, 8), np.float32))
    with pytest.raises(TypeError):  # a converted copy would swallow the result
        _core.add_energy(np.ones((1, 13)), np.zeros((8, 8)))


@pytest.mark.parametrize("count", [1, 2, 3, 4, 11, 12])
def test_the_background_is_a_median_of_the_clear_values(count):
    rng = np.random.default_rng(count)
    images, clear = rng.integers(1, 255, (count, 20, 20, 3), np.uint8), rng.random((count, 20, 20)) > 0.5
    median, known = masked_median(list(images), list(clear), 1)
    assert (known == clear.any(axis=0)).all()
    for y, x in np.argwhere(known):
        low, high = (np.quantile(images[clear[:, y, x], y, x], 0.5, axis=0, method=m) for m in ("lower", "higher"))
        assert ((median[y, x] == low) | (median[y, x] == high)).all()
