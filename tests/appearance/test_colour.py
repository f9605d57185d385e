"""The C++ colour descriptor and its background."""

import numpy as np
import pytest

from osmo_fast._core import DESCRIPTOR_WIDTH, Extractor

BOX = np.array([[40.0, 20, 80, 100, 1]])
NONE = np.empty((0, 5))


def noise(seed, shape=(120, 160, 3)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def extractor(whitening=None, frame_s=0.5):
    return Extractor(frame_s, 0.1, 0.5, whitening)


def plain_descriptor(frame, background, box):
    x, y = (
        np.floor((box[k] + box[k + 2]) / 2 + (box[k + 2] - box[k]) * middle * ((np.arange(n) + 0.5) / n - 0.5))
        for k, n, middle in ((0, 16, 0.7), (1, 32, 0.9))
    )
    inside = np.outer((y >= 0) & (y < frame.shape[0]), (x >= 0) & (x < frame.shape[1]))
    at = np.ix_(y.astype(int) % frame.shape[0], x.astype(int) % frame.shape[1])
    pixels = frame[at].astype(int)
    differs = (abs(pixels - background[at]).max(axis=2) - 12).clip(0, 32)
    central = inside * (np.arange(16) + 2) * (17 - np.arange(16))
    (blue, green, red), value, chroma = np.moveaxis(pixels, 2, 0), pixels.max(axis=2), np.ptp(pixels, axis=2)
    sixths = np.select(
        [value == red, value == green], [green - blue, blue - red + 2 * chroma], red - green + 4 * chroma
    )
    hue = (8 * sixths + 3 * chroma) // (6 * np.maximum(chroma, 1)) % 8
    saturation = np.digitize(13 * chroma / (value + 40), [1, 4])
    coloured = 8 + (2 * hue + saturation - 1) * 3 + np.digitize(value, [64, 144])
    bins = np.where(saturation, coloured, np.sqrt(value / 4).astype(int)) + 56 * (np.arange(32)[:, None] // 8)
    counts = np.bincount(bins.ravel(), (central * (1 + differs)).ravel(), DESCRIPTOR_WIDTH)
    return np.sqrt(counts / counts.sum()), (central * differs).sum() / (32 * central.sum())


@pytest.mark.parametrize("seed", range(5))
def test_descriptors_are_weighted_hsv_histograms_in_stripes(seed):
    rng, background = np.random.default_rng(seed), noise(seed)
    frame = np.where(
        rng.random((120, 160, 1)) < 0.5, background, noise(seed + 9) // rng.integers(1, 9, (120, 160, 1), "u1")
    )
    corners = rng.uniform(-15, [130, 90], (30, 2))
    boxes = np.column_stack([corners, corners + rng.uniform(30, 90, (30, 2)), np.ones(30)])
    whitening = rng.normal(size=(DESCRIPTOR_WIDTH, DESCRIPTOR_WIDTH))
    descriptors, shares = map(np.array, zip(*(plain_descriptor(frame, background, box) for box in boxes), strict=True))
    for matrix, wanted in (None, descriptors), (whitening, descriptors @ whitening):
        own = extractor(matrix, frame_s=1e-9)
        own.extract(background, NONE, 1.0)
        found, foreground = own.extract(frame, boxes, 1.0)
        np.testing.assert_allclose(found, wanted, atol=1e-5)
        np.testing.assert_allclose(foreground, shares, atol=1e-6)


@pytest.mark.parametrize(
    "arranged",
    [
        np.asfortranarray,
        lambda frame: frame[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
        lambda frame: np.dstack([frame, frame[..., :1]]),
        lambda frame: np.pad(frame, ((3, 3), (5, 5), (0, 0)))[3:-3, 5:-5],
    ],
)
def test_any_layout_gives_the_same_descriptor(arranged):
    np.testing.assert_array_equal(
        extractor().extract(arranged(noise(0)), BOX, 1.0)[0], extractor().extract(noise(0), BOX, 1.0)[0]
    )


def test_grey_is_three_equal_channels_and_boxes_may_have_another_unit():
    grey = noise(0, (120, 160, 1))
    np.testing.assert_array_equal(
        extractor().extract(grey, BOX / [4, 4, 4, 4, 1], 4.0)[0], extractor().extract(grey.repeat(3, 2), BOX, 1.0)[0]
    )


@pytest.mark.parametrize(
    "box",
    [
        [np.nan, 0, 50, 50, 1],
        [0, 0, np.inf, 50, 1],
        [50, 50, 0, 0, 1],
        [0.1, 0.1, 0.5, 0.9, 1],
        [500, 500, 600, 600, 1],
        [-1e30, -1e30, -1e29, -1e29, 1],
        [-1e308, -1e308, 1e308, 1e308, 1],
        [10, 10, 50, 50, 0.05],
        [10, 10, 50, 50, np.nan],
    ],
)
def test_a_box_that_shows_nothing_has_no_descriptor(box):
    descriptors, foreground = extractor().extract(noise(0), np.array([box, *BOX]), 1.0)
    assert not descriptors[0].any() and np.isnan(foreground[0]) and descriptors[1].any()


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 1), (641, 640), (1081, 1921)])
def test_pictures_of_any_size_follow_each_other(shape):
    own = extractor(frame_s=0.37)
    for frame in noise(0), noise(1, (*shape, 3)), noise(2, (*shape, 3)), noise(3, (*shape, 3)), noise(4):
        descriptors, _ = own.extract(frame, np.array([[-1, -1, frame.shape[1] + 2, frame.shape[0] + 2, 0.3]]), 1.0)
        assert np.linalg.norm(descriptors) == pytest.approx(1)


def with_object(frame):
    frame = frame.copy()
    frame[20:100, 40:80] = 255
    return frame


def test_a_detected_object_never_becomes_background_and_one_that_left_leaves_none():
    ground, own = noise(0) // 2, extractor()
    assert np.isnan(own.extract(with_object(ground), BOX, 1.0)[1][0])  # nothing is known under it yet
    own.extract(ground, NONE, 1.0)
    assert min(own.extract(with_object(ground), BOX, 1.0)[1][0] for _ in range(200)) == 1
    assert own.extract(ground, BOX, 1.0)[1][0] == 0


def test_an_undetected_passer_by_leaves_no_trace():
    ground, own = noise(0) // 2, extractor()
    for frame in [with_object(ground)] + [ground] * 20 + [with_object(ground)] * 3:
        own.extract(frame, NONE, 1.0)
    assert own.extract(ground, BOX, 1.0)[1][0] == 0


def test_after_the_light_changes_foreground_is_unknown_until_it_is_learned_again():
    ground, own, faint = noise(0) // 2, extractor(), BOX * [1, 1, 1, 1, 0.3]
    shares = [own.extract(frame, faint, 1.0)[1][0] for frame in [ground] * 20 + [ground + 60] * 30]
    assert np.isnan(shares[20]) and np.nanmax(shares) < 0.3 and shares[-1] == 0
