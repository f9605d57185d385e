"""A simulated detector, whose quality is drawn anew for each clip."""

import numpy as np
from numpy.random import Generator

from osmo_fast.association import faults
from osmo_fast.association.camera import area
from osmo_fast.association.clips import FALSE_ID, LEAST_SCORE
from osmo_fast.association.occlusion import uncovered
from osmo_fast.association.randomness import chance, log_uniform
from osmo_fast.rows import BOX, CLASS, CORNER, FRAME, ID, NO_CLASS, SCORE, SIZE, Floats, Ints

LEAST_VISIBLE = 0.15  # no detector finds a smaller share of an object


def detected(rng: Generator, rows: Floats, visible: Floats, occluder: Ints, fps: float, picture: Floats) -> Floats:
    """Turn true boxes (N, 8) into detections. Each has a `visible` share, and the row that hides it or -1."""
    rows, typical = rows.copy(), rng.uniform(0.55, 0.97)
    rows[:, SCORE] = _scores(rng, rows, visible, fps, typical)
    needed = rng.uniform(LEAST_VISIBLE, 0.55) + rng.uniform(0, 0.08) * rng.standard_normal(len(rows))
    shows = visible > np.maximum(needed, LEAST_VISIBLE)
    rows[:, BOX] = _occluded_boxes(rng, rows, np.where(shows, occluder, -1), np.where(shows, -1, occluder))
    jitter = log_uniform(rng, 0.003, 0.06) * (1 + rng.uniform(0, 1.5) * (1 - visible[:, None]))
    rows = faults.jittered(rng, rows, fps, jitter)
    rows = rows[shows & faults.found(rng, rows, fps, _recall(rng, rows))]
    if not len(rows):
        return rows
    rows[:, CLASS] = _classes(rng, rows, fps)
    extras = [faults.duplicates(rng, rows, fps)] if chance(rng, 0.25) else []
    if chance(rng, 0.5):
        extras.append(_false_boxes(rng, rows, fps, picture, typical))
    rows = np.vstack([rows, *extras])
    rows = rows[rows[:, SCORE] >= rng.choice([LEAST_SCORE, 0.25, 0.4], p=[0.65, 0.25, 0.1])]
    if chance(rng, 0.1):
        rows = rows[rows[:, SCORE] >= 0.3]
        rows[:, SCORE] = 1
    if chance(rng, 0.08):
        rows = faults.on_detector_frames(rng, rows, fps)
    return rows[rng.permutation(len(rows))]


def _scores(rng: Generator, rows: Floats, visible: Floats, fps: float, typical: float) -> Floats:
    """Scores vary by object and over time, and fall for what is partly hidden or tiny."""
    spread = log_uniform(rng, 0.005, 0.13)
    noise = faults.object_drift(rng, rows, log_uniform(rng, 0.1, 2) * fps, 1)[:, 0] + rng.standard_normal(len(rows))
    offset = (faults.object_constant(rng, rows) - 0.65) * log_uniform(rng, 0.02, 0.5)
    faint = faults.object_constant(rng, rows) < 0.25 * chance(rng, 0.2)
    scores = np.where(faint, rng.uniform(0.25, 0.55), typical + offset) + 0.7 * spread * noise
    tiny = 1 - np.exp(-np.sqrt(area(rows)) / log_uniform(rng, 1, 18))
    scores = np.minimum(scores, 1.98 - scores).clip(0)  # reflected, so that they do not pile up at 1
    return np.asarray(scores * tiny * (1 - rng.random() * (1 - visible)))


def _recall(rng: Generator, rows: Floats) -> Floats:
    """Usually near 1; in some clips, low for some objects or for all."""
    usual = 1 - log_uniform(rng, 0.005, 0.2) * chance(rng, 0.75)
    poor = faults.object_constant(rng, rows) < rng.choice([0, 0.3, 1], p=[0.75, 0.17, 0.08])
    return np.where(poor, 0.25 + 0.6 * faults.object_constant(rng, rows), usual)


def _occluded_boxes(rng: Generator, rows: Floats, partly_behind: Ints, missed_behind: Ints) -> Floats:
    """Some detectors box only the visible part, and some draw one box around an object and the one it hides."""
    boxes = rows[:, BOX].copy()
    if chance(rng, 0.4):
        back = np.flatnonzero(partly_behind >= 0)
        cut = uncovered(rows[back], boxes[partly_behind[back]])[0][:, BOX]
        boxes[back] += (cut - boxes[back]) * rng.choice([rng.uniform(0.3, 1), 1])
    if chance(rng, 0.25):
        back = np.flatnonzero(missed_behind >= 0)
        back = back[area(rows[back]) < 2 * area(rows[missed_behind[back]])]
        pair = rows[np.stack([back, missed_behind[back]])]
        near, far = pair[..., CORNER].min(axis=0), (pair[..., CORNER] + pair[..., SIZE]).max(axis=0)
        boxes[missed_behind[back]] = np.hstack([near, far - near])
    return boxes


def _classes(rng: Generator, rows: Floats, fps: float) -> Floats:
    """None, or the true ones, which may flicker or flip for seconds."""
    if chance(rng, 0.5):
        return np.full(len(rows), NO_CLASS, float)
    duration = 1 if chance(rng, 0.5) else log_uniform(rng, 0.3, 3) * fps
    wrong = faults.object_held(rng, rows, duration) < log_uniform(rng, 0.02, 0.4) * chance(rng, 0.6)
    return (rows[:, CLASS] + wrong) % faults.CLASSES


def _false_boxes(rng: Generator, rows: Floats, fps: float, picture: Floats, typical: float) -> Floats:
    """Strays of one frame, and short-lived boxes, shaped like the true ones and mostly of lower score."""
    frames, lasting = int(rows[:, FRAME].max()), rng.uniform(0, 0.5) * chance(rng, 0.6)
    mean_life = np.clip(log_uniform(rng, 0.05, 0.4) * fps, 1, 12)
    count = 1 + rng.poisson(frames * log_uniform(rng, 0.02, 1.5) / (1 + lasting * mean_life))
    seeds = rows[rng.integers(len(rows), size=count)]
    seeds[:, FRAME], seeds[:, ID] = rng.integers(1, frames + 1, count), FALSE_ID
    seeds[:, SIZE] *= rng.lognormal(0, 0.25, (count, 2))
    seeds[:, CORNER] = rng.random((count, 2)) * (picture - seeds[:, SIZE])
    ceiling = typical * (rng.uniform(0.4, 0.9) if chance(rng, 0.8) else 1.05)
    seeds[:, SCORE] = LEAST_SCORE + (ceiling - LEAST_SCORE) * rng.random(count) ** rng.uniform(0.5, 2)
    lives = 1 + (rng.random(count) < lasting) * rng.geometric(1 / mean_life, count)
    boxes = faults.displaced(seeds.repeat(lives, axis=0), rng.normal(0, 0.04, (lives.sum(), 4)))
    boxes[:, FRAME] += np.arange(len(boxes)) - np.repeat(lives.cumsum() - lives, lives)
    boxes[:, SCORE] = np.minimum(boxes[:, SCORE] + rng.normal(0, 0.04, len(boxes)), 1)
    return boxes.compress(boxes[:, FRAME] <= frames, axis=0)
