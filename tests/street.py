"""A made-up street seen from above and aside, with its ground truth and a fallible detector's view of it."""

import numpy as np

from osmo_fast.rows import Floats

FPS = 25.0
WIDTH_PX, NEAREST_FOOT_PX, FARTHEST_FOOT_PX = 1280, 700, 300
ARRIVALS_PER_S = 1.0
HIDDEN = 0.6  # the detector misses a person of whom more than this share is covered


def street(seconds: int, seed: int) -> tuple[Floats, Floats]:
    """Return the detections and the ground truth, as MOTChallenge rows in order of frame."""
    rng = np.random.default_rng(seed)
    frames = round(seconds * FPS)
    arrivals = np.sort(rng.integers(1, frames, round(seconds * ARRIVALS_PER_S)))
    truth = np.vstack([_walk(rng, person, first, frames) for person, first in enumerate(arrivals.tolist(), 1)])
    truth = truth[np.argsort(truth[:, 0], kind="stable")]
    by_frame = np.split(truth[:, 2:6], np.flatnonzero(np.diff(truth[:, 0])) + 1)
    covered = np.concatenate([_covered(boxes) for boxes in by_frame])

    detections = truth.copy()
    detections[:, 1] = -1
    detections[:, 2:6] += rng.normal(0, 0.03, (len(truth), 4)) * truth[:, [4, 5, 4, 5]]
    detections[:, 6] = np.clip(rng.normal(0.9 - 0.8 * covered, 0.05), 0, 1)
    return detections[(covered < HIDDEN) & (rng.random(len(truth)) > 0.05)], truth


def _walk(rng: np.random.Generator, person: int, first: int, last: int) -> Floats:
    """One person's rows, from one side of the picture to the other."""
    frame = np.arange(first, last + 1)
    foot = rng.uniform(FARTHEST_FOOT_PX, NEAREST_FOOT_PX) + 25 * np.sin(frame / FPS / 3 + rng.uniform(0, 7))
    height = 0.25 * foot
    width = 0.4 * height
    heights_per_s = rng.uniform(0.6, 1.0) + 0.1 * np.sin(frame / FPS + rng.uniform(0, 7))
    walked = np.cumsum(heights_per_s * height / FPS)
    left = walked if rng.random() < 0.5 else WIDTH_PX - width - walked
    rows: Floats = np.column_stack(np.broadcast_arrays(frame, person, left, foot - height, width, height, 1.0))
    return rows.compress(walked + width < WIDTH_PX, axis=0)


def _covered(boxes: Floats) -> Floats:
    """For each of (N, 4) left, top, width, height: the largest share of it that one nearer box covers."""
    low, high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    overlap = np.clip(np.minimum(high[:, None], high) - np.maximum(low[:, None], low), 0, None).prod(axis=2)
    shares: Floats = (overlap * (high[:, 1] > high[:, None, 1])).max(axis=1) / boxes[:, 2:].prod(axis=1)
    return shares
