"""What a camera does to boxes: perspective, its own motion, and the edge of the picture."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from osmo_fast.association.randomness import chance, drift, eased, held, log_uniform
from osmo_fast.rows import CORNER, FRAME, HEIGHT, SIZE, WIDTH, Floats

NEAR_PLANE_M = 0.7


class Pinhole(NamedTuple):
    """A camera `height_m` over the ground, `behind_m` short of the origin, that looks along y and `pitch` down."""

    picture: Floats  # width, height
    focal_px: float
    height_m: float
    behind_m: float
    pitch: float

    @classmethod
    def aimed(cls, rng: Generator, picture: Floats, span_m: float, pitch: float) -> Pinhole:
        """Aim a random lens at the origin, from so far that the picture is `span_m` wide there."""
        focal = log_uniform(rng, 0.7, 2.5)
        range_m = focal * span_m
        return cls(picture, focal * picture[0], range_m * math.sin(pitch) + 1, range_m * math.cos(pitch), pitch)

    def project(
        self, place_m: Floats, heading: Floats | float, size_m: Floats, lift_m: Floats | float = 0.0
    ) -> tuple[Floats, Floats]:
        """Return the boxes (T, K, 4) as left, top, width, height, and the depths (T, K), of upright cuboids.

        `place_m` is (T, K, 2) and `size_m` (..., 3): length, width, height. Those behind the camera have no area.
        """
        along, across = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])[..., None, None] / 2
        along, across, cos, sin = along * size_m[..., 0], across * size_m[..., 1], np.cos(heading), np.sin(heading)
        x = place_m[..., 0] + along * cos - across * sin
        y = place_m[..., 1] + along * sin + across * cos + self.behind_m
        drop = self.height_m - lift_m - np.array([0, 1]).reshape(2, 1, 1, 1) * size_m[..., 2]
        depth = y * math.cos(self.pitch) + drop * math.sin(self.pitch)
        scale = self.focal_px / np.maximum(depth, NEAR_PLANE_M)
        u, v = x * scale, (drop * math.cos(self.pitch) - y * math.sin(self.pitch)) * scale
        low = np.stack([u.min(axis=(0, 1)), v.min(axis=(0, 1))], axis=-1)
        high = np.stack([u.max(axis=(0, 1)), v.max(axis=(0, 1))], axis=-1)
        in_front = depth.max(axis=(0, 1)) > 2 * NEAR_PLANE_M
        return np.concatenate([low + self.picture / 2, (high - low) * in_front[..., None]], axis=-1), y.mean(axis=0)


class Motion(NamedTuple):
    """Each frame's magnification (T, 1) and shift (T, 2) of the picture."""

    zoom: Floats
    shift: Floats

    def applied(self, rows: Floats) -> Floats:
        frames, rows = rows[:, FRAME].astype(int) - 1, rows.copy()
        rows[:, CORNER] = rows[:, CORNER] * self.zoom[frames] + self.shift[frames]
        rows[:, SIZE] *= self.zoom[frames]
        return rows


def random_motion(rng: Generator, frames: int, fps: float, centre: Floats, picture: Floats, size_px: float) -> Motion:
    """Draw one or more of sway, knocks, pans and zooms, for a picture whose objects are about `size_px` large."""
    sways, knocks, pans, zooms = (rng.random(4) < 0.25) | (np.arange(4) == rng.choice(4, p=[0.4, 0.2, 0.25, 0.15]))
    shift, zoom = np.zeros((frames, 2)), np.ones((frames, 1))
    if sways:
        shift += drift(rng, (frames, 2), log_uniform(rng, 0.08, 1) * fps) * size_px * log_uniform(rng, 0.02, 0.3)
    if knocks:
        pose = held(rng, (frames, 1), frames / rng.uniform(1, 4)) * [1, 97] % 1  # both axes jump at once
        shift += eased(pose - pose[0], rng.uniform(0, 0.2) * fps) * size_px * log_uniform(rng, 0.3, 2.5)
    if pans:
        shift += _sweep(rng, frames, fps, 2) * picture * [1, 0.3] * log_uniform(rng, 0.04, 0.3)
    if zooms:
        zoom = np.exp(_sweep(rng, frames, fps, 1) * rng.uniform(0.05, 0.35))
    return Motion(zoom, shift + centre * (1 - zoom))


def cropped(rows: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Cut boxes to the rectangle from `low` to `high`. Also returns the share of each that is left."""
    near, far = np.clip(rows[:, CORNER], low, high), np.clip(rows[:, CORNER] + rows[:, SIZE], low, high)
    cut = rows.copy()
    cut[:, CORNER], cut[:, SIZE] = near, far - near
    return cut, area(cut) / np.maximum(area(rows), 1e-9)


def area(rows: Floats) -> Floats:
    return rows[:, WIDTH] * rows[:, HEIGHT]


def _sweep(rng: Generator, frames: int, fps: float, axes: int) -> Floats:
    """An operator's control, of about unit size: moved all the time, or from one rest to the next."""
    duration = max(log_uniform(rng, 1, 5) * fps, 6)
    if chance(rng, 0.5):
        return drift(rng, (frames, axes), duration)
    return eased(eased(held(rng, (frames, axes), 3 * duration) * 3 - 1.5, duration), duration / 4)
