"""The camera's own motion, as the C++ extractor sees it in the frames."""

import ctypes

import numpy as np
import pytest

from osmo_fast import _core
from osmo_fast.appearance.colour import Colour
from osmo_fast.config import DEFAULTS

HEIGHT, WIDTH = 360, 640
NONE = np.empty((0, 5))
STILL = (0, 0, 0)


def view(x=0.0, y=0.0, zoom=0.0, seed=0, shape=(HEIGHT, WIDTH)):
    """An endless texture of waves, seen after the camera has made this motion."""
    rng = np.random.default_rng(seed)
    length, angle, phase = np.geomspace(12, 400, 60), *rng.uniform(0, 2 * np.pi, (2, 60))
    down, across = ((np.arange(side)[:, None] + 0.5 - by) / (1 + zoom) for side, by in zip(shape, (y, x), strict=True))
    rows = np.exp(1j * (2 * np.pi * down * np.sin(angle) / length + phase)) * length**0.4
    grey = 120 + (rows @ np.exp(2j * np.pi * across * np.cos(angle) / length).T).real
    return np.repeat(grey.clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)


def exposed(frame, gain, seed=0):
    return (frame * gain + np.random.default_rng(seed).normal(0, 2, frame.shape)).clip(0, 255).astype(np.uint8)


def new_extractor():
    return _core.Extractor(0.04, 0.1, 0.5, None)


def motions(frames, boxes=NONE, scale=1.0):
    extractor, found = new_extractor(), []
    for frame in frames:
        extractor.extract(frame, boxes, scale)
        found.append(extractor.camera_motion)
    return found


def assert_near(found, x, y, zoom, pixels=0.3):
    corners = np.array([[0, 0], [WIDTH, HEIGHT]])
    np.testing.assert_allclose(found[2] * corners + found[:2], zoom * corners + (x, y), atol=pixels)


@pytest.mark.parametrize("gain", [1, 0.7, 1.2])
@pytest.mark.parametrize(
    "motion", [(1, 0, 0), (-0.8, 1.6, 0), (23, -9, 0), (-125, 30, 0), (4, 70, 0), (-9.6, -5.4, 0.03), (40, 3, -0.04)]
)
def test_shift_and_zoom_are_found_in_any_exposure(motion, gain):
    first, second = motions([view(), exposed(view(*motion), gain)])
    assert first == STILL
    assert_near(second, *motion)


def test_motion_is_in_the_unit_of_the_boxes():
    frames = [view(), view(12, -6, 0.02)]
    np.testing.assert_allclose(motions(frames, scale=2)[1], np.multiply(motions(frames)[1], (0.5, 0.5, 1)))


def test_a_knock_is_reported_once():
    found = motions([view()] * 3 + [view(30, 8)] * 3)
    assert found[:3] + found[4:] == [STILL] * 5
    assert_near(found[3], 30, 8, 0)


def test_a_slow_pan_is_found_and_a_tremor_is_none():
    assert_near(np.mean(motions([view(0.7 * k) for k in range(11)])[1:], axis=0), 0.7, 0, 0, pixels=0.1)
    assert set(motions([view(0.2 * (k % 2)) for k in range(6)])) == {STILL}


@pytest.mark.parametrize(("width", "score"), [(400, 1), (200, 0)], ids=["boxed", "not boxed"])
def test_what_moves_before_a_fixed_camera_is_not_its_motion(width, score):
    extractor, backdrop, thing = new_extractor(), view(), view(seed=1)[:300, :width]
    for k in range(12):
        frame, left = backdrop.copy(), 20 + 15 * k
        frame[30:330, left : left + width] = thing
        extractor.extract(exposed(frame, 1 + 0.15 * (-1) ** k, k), [[left, 30, left + width, 330, score]], 1)
        assert extractor.camera_motion == STILL


@pytest.mark.parametrize(("width", "score"), [(300, 1), (140, 0)], ids=["boxed", "not boxed"])
def test_what_the_camera_follows_does_not_hide_its_motion(width, score):
    frames = [view(), view(-14, 3)]
    for frame in frames:
        frame[50:310, 170 : 170 + width] = view(seed=1)[:260, :width]
    assert_near(motions(frames, [[170, 50, 170 + width, 310, score]])[1], -14, 3, 0)


def test_pictures_that_do_not_tell_give_no_motion():
    blank = np.full((HEIGHT, WIDTH, 3), 90, np.uint8)
    ramp = blank + np.linspace(0, 100, WIDTH)[:, None]
    grain = [exposed(ramp + np.random.default_rng(k).normal(0, 8, blank.shape), 1) for k in range(8)]
    alone = [blank.copy(), blank.copy()]
    alone[0][100:200, 100:200] = alone[1][100:200, 110:210] = view()[:100, :100]
    cuts = [view(seed=seed) for seed in range(8)]
    sizes = [view(), view(5, shape=(HEIGHT, WIDTH - 1)), view(shape=(20, 30)), view(2, shape=(20, 30)), blank[:1, :1]]
    assert set(motions([blank, blank, view(), blank, *grain, *alone, *cuts, *sizes])) == {STILL}
    assert motions([view(), view(5)], [[0, 0, WIDTH, HEIGHT, 1]])[1] == STILL


def test_bad_boxes_mask_nothing():
    boxes = [[np.nan, 0, 50, 50, 1], [0, 0, np.inf, 50, 1], [300, 300, 100, 100, 1], [1e300, 0, 2e300, 9, 1]]
    frames = [view(), view(7, 2)]
    assert motions(frames, boxes) == motions(frames)


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda frame: frame[..., :1].copy(),
        lambda frame: frame[::-1, ::-1].copy()[::-1, ::-1, ::-1],
        lambda frame: np.pad(frame, ((0, 0), (0, 7), (0, 1)))[:, :WIDTH],
    ],
    ids=["planes", "grey", "backwards", "padded"],
)
def test_the_layout_does_not_matter(layout):
    frames = [view(), view(7, 2, 0.01)]
    assert motions(map(layout, frames)) == motions(frames)


def test_the_step_reads_the_same_motion():
    extractor, out = new_extractor(), np.empty(3)
    for frame in (view(), view(7, 2, 0.01)):
        extractor.extract(frame, NONE, 1)
    ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(_core.CAMERA_ADDRESS)(extractor.address, out.ctypes.data)
    assert tuple(out) == extractor.camera_motion != STILL


def test_a_restored_model_goes_on_as_an_unbroken_one():
    frames, boxes = [view(x) for x in (0, 0.2, 0.4, 0.7, 9, 9, 40)], np.array([[50.0, 50, 150, 250, 1]])
    model = Colour(25, DEFAULTS, {})
    for frame, expected in zip(frames, motions(frames, boxes), strict=True):
        saved, model = model.save(), Colour(25, DEFAULTS, {})
        model.restore(saved)
        model.extract(frame, boxes, 1)
        assert model.extractor.camera_motion == expected


def test_a_state_without_a_thumbnail_opens_and_a_damaged_one_does_not():
    model, other = Colour(25, DEFAULTS, {}), Colour(25, DEFAULTS, {})
    model.extract(view(), NONE, 1)
    saved = model.save()
    with pytest.raises(ValueError, match="shape"):
        other.restore(saved | {"thumbnail": saved["thumbnail"][1:]})
    other.restore({key: value for key, value in saved.items() if not key.startswith("thumbnail")})
    other.extract(view(5), NONE, 1)
    assert other.extractor.camera_motion == STILL
