"""New footage out of labelled footage: another frame rate, direction, camera or detector."""

import numpy as np
from numpy.random import Generator

from osmo_fast.association import faults
from osmo_fast.association.camera import area, cropped, random_motion
from osmo_fast.association.clips import LEAST_SCORE, Clip, assembled, shortened, with_true_ids
from osmo_fast.association.randomness import chance, log_uniform
from osmo_fast.rows import BOX, CORNER, FRAME, HEIGHT, ID, LEFT, SCORE, SIZE, TOP, WIDTH, Floats, Ints

FRAMES, MOST_DETECTIONS = 300, 6000
LEAST_FPS = 1.5
PLAIN_SHARE = 0.35  # of excerpts, which are at most reversed
ATTEMPTS = 100


def augmented(clip: Clip, rng: Generator) -> Clip:
    """Cut a random excerpt out of a clip, and vary it at random."""
    for _ in range(ATTEMPTS):
        plain = chance(rng, PLAIN_SHARE)
        every = 1 if plain or chance(rng, 0.55) else int(log_uniform(rng, 2, max(clip.fps / LEAST_FPS, 2) + 1))
        every = max(min(every, int(clip.fps / LEAST_FPS)), 1)
        detections, truth = _excerpt(rng, clip, every)
        fps = clip.fps / every * rng.lognormal(0, 0.05 if plain else 0.35)  # the same film, faster or slower
        if not plain and len(detections) and len(truth):
            detections, truth = _other_view(rng, detections, truth, fps)
            detections = _other_detector(rng, detections, truth, fps)
        if excerpt := assembled(clip.name, fps, *shortened(detections, truth, MOST_DETECTIONS)):
            return excerpt
    return clip


def _excerpt(rng: Generator, clip: Clip, every: int) -> tuple[Floats, Floats]:
    """Keep every so many frames around a random detection, forwards or backwards."""
    middle, last = int(rng.choice(clip.detections[:, FRAME])), int(clip.detections[-1, FRAME])
    frames = np.arange((middle - 1) % every + 1, last + 1, every)
    counts = np.diff(np.searchsorted(clip.detections[:, FRAME], [frames, frames + 1]), axis=0)[0]
    length = min(FRAMES, len(frames), max(int(MOST_DETECTIONS / counts.mean()), 1))
    start = int(np.clip((middle - 1) // every - rng.integers(length), 0, len(frames) - length))
    length = max(int(np.searchsorted(counts[start : start + length].cumsum(), MOST_DETECTIONS, "right")), 1)
    frames = frames[start : start + length][:: -1 if chance(rng, 0.3) else 1]
    return _rows_of(clip.detections, frames), _rows_of(clip.truth, frames)


def _rows_of(rows: Floats, frames: Ints) -> Floats:
    """Gather the rows of these frames, and number the frames from 1."""
    starts, ends = np.searchsorted(rows[:, FRAME], [frames, frames + 1])
    counts = ends - starts
    kept: Floats = rows.take(np.arange(counts.sum()) + np.repeat(ends - counts.cumsum(), counts), axis=0)
    kept[:, FRAME] = np.repeat(np.arange(1, len(frames) + 1), counts)
    return kept


def _other_view(rng: Generator, detections: Floats, truth: Floats, fps: float) -> tuple[Floats, Floats]:
    """Change the detections and the truth alike."""
    rows = np.vstack([detections[:, :SCORE], truth[:, :SCORE]])
    centres, kept = truth[:, CORNER] + truth[:, SIZE] / 2, np.ones(len(rows), bool)
    low, high, size_px = centres.min(axis=0), centres.max(axis=0), float(np.sqrt(np.median(area(truth))))
    extent = np.maximum(high - low, 3 * size_px)
    if chance(rng, 0.3):
        change = faults.object_drift(rng, rows, log_uniform(rng, 0.4, 2) * fps, 2) * rng.uniform(0.03, 0.25)
        growth = rows[:, SIZE] * np.expm1(change) * (rows[:, ID, None] > 0)
        rows[:, BOX] += np.hstack([-growth / 2, growth])
    if chance(rng, 0.38):
        rows = random_motion(rng, int(rows[:, FRAME].max()), fps, (low + high) / 2, extent, size_px).applied(rows)
    if chance(rng, 0.38):
        window = np.maximum(extent * rng.uniform(0.4, 1, 2), 3 * size_px)
        corner = rng.choice(centres) - window * rng.uniform(0.2, 0.8, 2)
        rows, share = cropped(rows, corner, corner + window)
        kept = share > rng.uniform(0.05, 0.4)
    if chance(rng, 0.08):
        rows[:, BOX] = rows[:, [TOP, LEFT, HEIGHT, WIDTH]]
    if chance(rng, 0.08):
        rows[:, [LEFT, WIDTH]] *= log_uniform(rng, 0.5, 3)
    count = len(detections)
    return (
        np.hstack([rows[:count], detections[:, SCORE:]])[kept[:count]],
        np.hstack([rows[count:], truth[:, SCORE:]])[kept[count:]],
    )


def _other_detector(rng: Generator, rows: Floats, truth: Floats, fps: float) -> Floats:
    if chance(rng, 0.3):
        rows = with_true_ids(rows[faults.found(rng, rows, fps, 1 - log_uniform(rng, 0.03, 0.5))], truth)
    if chance(rng, 0.25):
        rows = faults.jittered(rng, rows, fps, log_uniform(rng, 0.005, 0.05))
    if chance(rng, 0.15):
        rows = np.vstack([rows, faults.duplicates(rng, rows, fps)])
        rows = rows[rng.permutation(len(rows))]
    if chance(rng, 0.08):
        rows = faults.on_detector_frames(rng, rows, fps)
    if chance(rng, 0.15):  # a detector that gives no scores has applied its own threshold
        rows = rows[rows[:, SCORE] >= rng.uniform(0.25, 0.6)]
        rows[:, SCORE] = 1
    elif chance(rng, 0.6):
        rows[:, SCORE] **= rng.lognormal(0, 0.45)
    return rows.compress(rows[:, SCORE] >= LEAST_SCORE, axis=0)
