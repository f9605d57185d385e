"""A detector's faults, added to any table of detections."""

import numpy as np
from numpy.random import Generator

from osmo_fast.association.clips import FALSE_ID, LEAST_SCORE
from osmo_fast.association.randomness import chance, drift, held, log_uniform
from osmo_fast.rows import BOTTOM_RIGHT, CLASS, CORNER, FRAME, ID, SCORE, SIZE, TOP_LEFT, Flags, Floats, Ints

CLASSES = 5
PROCESSES = 32  # objects whose ids differ by this many share a random process
LONGEST_MISS_S = 2.0


def object_constant(rng: Generator, rows: Floats) -> Floats:
    """Return (N) uniform draws, one for each object."""
    ids: Ints = rows[:, ID].astype(int)
    return rng.random(int(ids.max(initial=0)) + 1).take(ids)


def object_drift(rng: Generator, rows: Floats, duration: float, columns: int) -> Floats:
    """Return (N, columns) of smooth noise, each object's own."""
    return _sampled(rows, drift(rng, (*_grid(rows), columns), duration))


def object_held(rng: Generator, rows: Floats, duration: float) -> Floats:
    """Return (N) uniform draws that each object holds for about `duration` frames."""
    return _sampled(rows, held(rng, _grid(rows), duration))


def displaced(rows: Floats, error: Floats) -> Floats:
    """Move the four edges of each box by `error` (N, 4), in shares of its size."""
    rows, error = rows.copy(), np.clip(error, -0.4, 0.4)
    rows[:, CORNER] += error[:, TOP_LEFT] * rows[:, SIZE]
    rows[:, SIZE] *= 1 + error[:, BOTTOM_RIGHT] - error[:, TOP_LEFT]
    return rows


def jittered(rng: Generator, rows: Floats, fps: float, jitter: Floats | float) -> Floats:
    """Add white and correlated noise to the edges, whose standard deviation is `jitter` of the size."""
    white = rng.uniform(0.15, 1)
    slow = object_drift(rng, rows, log_uniform(rng, 0.1, 1) * fps, 4)
    return displaced(rows, (np.sqrt(white) * rng.standard_normal(slow.shape) + np.sqrt(1 - white) * slow) * jitter)


def found(rng: Generator, rows: Floats, fps: float, recall: Floats | float) -> Flags:
    """Flag about `recall` of the rows. The misses come singly, in runs, or both."""
    in_runs = rng.choice([0, rng.random(), 1])
    run = log_uniform(rng, 0.1, LONGEST_MISS_S / 2) * fps  # the mean; few are twice as long
    between_runs: Flags = object_held(rng, rows, run) < recall**in_runs
    return np.asarray(between_runs & (rng.random(len(rows)) < recall ** (1 - in_runs)))


def on_detector_frames(rng: Generator, rows: Floats, fps: float) -> Floats:
    """Keep the rows of every k-th frame, as when a slow detector runs beside a fast tracker."""
    every = rng.integers(2, np.clip(fps / 3, 2, 10), endpoint=True)
    return rows.compress((rows[:, FRAME] - 1) % every == 0, axis=0)


def duplicates(rng: Generator, rows: Floats, fps: float) -> Floats:
    """Draw second boxes on some objects, occasional or lasting: near copies, or boxes around a part."""
    if chance(rng, 0.5):
        copies = rows[rng.random(len(rows)) < log_uniform(rng, 0.005, 0.2)]
    else:
        copies = rows[object_held(rng, rows, log_uniform(rng, 0.3, 10) * fps) < log_uniform(rng, 0.05, 0.6)]
    offset = np.column_stack([object_constant(rng, copies) for _ in range(4)]) * 2 - 1
    error = (offset + 0.5 * rng.standard_normal(offset.shape)) * log_uniform(rng, 0.012, 0.14)
    if chance(rng, 0.3):
        error[:, rng.choice([2, 3, 3])] -= rng.uniform(0.25, 0.4)  # the upper body, or a lorry's cab
        copies = displaced(copies, error / 2)
    copies = displaced(copies, error)
    scores = copies[:, SCORE] * rng.uniform(0.4, 1) * rng.uniform(0.85, 1.05, len(copies))
    if (rows[:, SCORE] != rows[:1, SCORE]).any():  # constant scores stay so
        copies[:, SCORE] = np.clip(scores, LEAST_SCORE, 1)
    if chance(rng, 0.5):  # non-maximum suppression spares a box of another class
        copies[:, CLASS] = np.where(copies[:, CLASS] < 0, copies[:, CLASS], (copies[:, CLASS] + 1) % CLASSES)
    copies[:, ID] = FALSE_ID
    return np.asarray(copies)


def _grid(rows: Floats) -> tuple[int, int]:
    return int(rows[:, FRAME].max(initial=0)) + 1, min(int(rows[:, ID].max(initial=0)) + 1, PROCESSES)


def _sampled(rows: Floats, process: Floats) -> Floats:
    return np.asarray(process[rows[:, FRAME].astype(int), rows[:, ID].astype(int) % PROCESSES])
