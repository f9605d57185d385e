"""Made-up crowds of any size, for timing and for tests."""

import numpy as np

FPS = 30.0
HEIGHT_PX = 100.0


def crowd(people, frames, seed=0, room=2.0, size_spread=0.15):
    """Return each frame's (N, 5) detections, shuffled, of people who stroll round circles of their own.

    `room` is the ground for each, in squared heights, and `size_spread` the deviation of the heights' logarithm.
    """
    rng = np.random.default_rng(seed)
    height = HEIGHT_PX * rng.lognormal(0, size_spread, people)
    home = HEIGHT_PX * np.sqrt(room * people) * (rng.random(people) + 1j * rng.random(people))
    radius = rng.uniform(2, 6, people) * HEIGHT_PX
    phase, turn = rng.uniform(0, 2 * np.pi, people), rng.uniform(-0.9, 0.9, people) * height / radius / FPS
    half = np.column_stack([0.2 * height, 0.5 * height])
    result = []
    for frame in range(frames):
        place = home + radius * (np.exp(1j * (phase + turn * frame)) - np.exp(1j * phase))
        centre = np.column_stack([place.real, place.imag])
        boxes = np.hstack([centre - half, centre + half]) + rng.normal(0, 0.012, (people, 4)) * height[:, None]
        seen = rng.permutation(people)[: rng.binomial(people, 0.95)]
        result.append(np.column_stack([boxes, rng.uniform(0.6, 1, people)])[seen])
    return result


def as_table(frames, first=1):
    """Turn frames of x1, y1, x2, y2, score[, class] into MOTChallenge rows."""
    boxes = np.vstack(frames)
    numbers = np.repeat(np.arange(len(frames)) + first, [len(frame) for frame in frames])
    return np.column_stack([numbers, np.full(len(boxes), -1), boxes[:, :2], boxes[:, 2:4] - boxes[:, :2], boxes[:, 4:]])


def as_frames(table):
    """The reverse, for rows in order of frame."""
    boxes = np.column_stack([table[:, 2:4], table[:, 2:4] + table[:, 4:6], table[:, 6:]])
    return np.split(boxes, np.searchsorted(table[:, 0], np.arange(table[0, 0], table[-1, 0]) + 1))


def with_clutter(frames, count, seed=0):
    """Add so many low-scoring boxes to each frame, anywhere among its own."""
    rng, extent = np.random.default_rng(seed), frames[0][:, 2:4].max(axis=0)
    corners = (rng.random((count, 2)) * extent for _ in frames)
    clutter = (
        np.column_stack([at, at + [40, 100] * rng.lognormal(0, 0.3, (count, 1)), rng.uniform(0.01, 0.35, count)])
        for at in corners
    )
    return [np.vstack(both) for both in zip(frames, clutter, strict=True)]


def churn(people, frames, life=12, seed=0):
    """Each lasts so many frames, and a stranger then appears elsewhere. Twelve times as many are soon lost."""
    rng, side = np.random.default_rng(seed), HEIGHT_PX * np.sqrt(30 * people)
    place, speed, result = rng.random((people, 2)) * side, rng.normal(0, 1.5, (people, 2)), []
    for frame in range(frames):
        new = (np.arange(people) + frame) % life == 0
        place = np.where(new[:, None], rng.random((people, 2)) * side, place + speed)
        boxes = np.hstack([place, place + np.array([40, 100])]) + rng.normal(0, 1, (people, 4))
        result.append(np.column_stack([boxes, rng.uniform(0.6, 1, people)]))
    return result
