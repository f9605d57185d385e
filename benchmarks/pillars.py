"""Obstacles stood in real footage: the detections behind them are dropped, and the truth there is excused."""

from dataclasses import replace

import cv2
import numpy as np

from osmo_fast import Scene

HIDDEN = 0.5  # of a box
DISTRACTOR = 8


def covered(rows, mask):
    table = cv2.integral(mask.astype(np.uint8))
    left, right = (x.round().clip(0, mask.shape[1]).astype(int) for x in (rows[:, 2], rows[:, 2] + rows[:, 4]))
    top, bottom = (y.round().clip(0, mask.shape[0]).astype(int) for y in (rows[:, 3], rows[:, 3] + rows[:, 5]))
    return (table[bottom, right] - table[bottom, left] - table[top, right] + table[top, left]) / rows[:, 4:6].prod(1)


def random_obstacles(case, seed, count=2):
    """Leaning pillars and ovals, about as wide as a person is tall, in places that people walk through."""
    rng = np.random.default_rng(seed)
    people = case.truth[case.truth[:, 6] != 0]
    people = people[np.lexsort((people[:, 0], people[:, 1]))]
    pace = np.where(np.diff(people[:, 1]) == 0, abs(np.diff(people[:, 2])) / people[1:, 5], 0)
    width, height = (people[:, 2:4] + people[:, 4:6]).max(axis=0).astype(int)
    mask, places = np.zeros((height, width), np.uint8), []
    for left, top, w, h in people[rng.choice(len(pace), 100, p=pace / pace.sum()), 2:6]:
        x, y, across = left + w / 2, top + h / 2, min(rng.uniform(0.7, 1.5) * h, width / 8)
        if len(places) < count and 0.15 < x / width < 0.85 and all(abs(x - other) > width / 4 for other in places):
            places.append(x)
            tall = 20 * h if rng.random() < 0.5 else rng.uniform(1.5, 2.5) * h
            cv2.ellipse(mask, ((x, y), (across, tall), rng.uniform(-15, 15)), 1, -1)
    return mask > 0


def behind(case, mask):
    """The case as a camera would have seen it with these obstacles, which are also its scene."""
    truth = case.truth[:, :9].copy() if case.truth.shape[1] == 9 else np.pad(case.truth[:, :7], ((0, 0), (0, 2)), constant_values=1)
    truth[(truth[:, 7] == 1) & (covered(truth, mask) > HIDDEN), 7] = DISTRACTOR
    detections = case.detections[covered(case.detections, mask) <= HIDDEN]
    return replace(case, detections=detections, truth=truth, scene=Scene(mask))


def with_pillars(cases, seeds):
    return [behind(case, random_obstacles(case, (seed, k))) for seed in seeds for k, case in enumerate(cases)]
