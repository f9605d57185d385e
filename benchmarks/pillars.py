"""Obstacles stood in real footage: the detections behind them are dropped, and the truth there is excused."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from benchmarks.footage import walkers
from osmo_fast import Scene, evaluate
from osmo_fast.metrics.overlaps import MATCH_IOU, find_overlaps, in_strips
from osmo_fast.native.pairing import best_matching
from osmo_fast.online.constants import Constants

HIDDEN = 0.5  # of a box
DISTRACTOR = 8
LEAST_HIDDEN_S, WATCH_S = 0.5, 1.0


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
    truth = (
        case.truth[:, :9].copy()
        if case.truth.shape[1] == 9
        else np.pad(case.truth[:, :7], ((0, 0), (0, 2)), constant_values=1)
    )
    truth[(truth[:, 7] == 1) & (covered(truth, mask) > HIDDEN), 7] = DISTRACTOR
    detections = case.detections[covered(case.detections, mask) <= HIDDEN]
    return replace(case, detections=detections, truth=truth, scene=Scene(mask))


def with_pillars(cases, seeds):
    return [behind(case, random_obstacles(case, (seed, k))) for seed in seeds for k, case in enumerate(cases)]


def crossings(case, tracks):
    """Count the times that a person was hidden and came back under the same id, and all the times they came back.

    The id on each side is the usual one over a second.
    """
    truth = case.truth[(case.truth[:, 7] == 1) & (case.truth[:, 6] != 0)]
    tracks, strips = in_strips(tracks)
    overlaps = find_overlaps(truth, tracks, strips)
    close = overlaps.where(overlaps.iou >= MATCH_IOU)
    matched, given = close.where(best_matching(*close)), np.zeros(len(truth), int)
    given[matched.truth] = tracks[matched.track, 1]
    order = np.argsort(truth[:, 1], kind="stable")
    frame, person, given, watch = truth[order, 0], truth[order, 1], given[order], round(WATCH_S * case.fps)
    returns = np.flatnonzero((np.diff(person) == 0) & (np.diff(frame) > LEAST_HIDDEN_S * case.fps)) + 1
    kept = 0
    for row in returns:
        sides = (
            given[side][person[side] == person[row]]
            for side in (slice(max(row - watch, 0), row), slice(row, row + watch))
        )
        before, after = (np.bincount(side[side > 0], minlength=1).argmax() for side in sides)
        kept += before == after != 0
    return kept, len(returns)


@cache
def pillar_clips(first_seed=0):
    """Every case, forwards and backwards, with two sets of obstacles; and six more sets where frames are few."""
    both_ways = walkers() + [case.backwards() for case in walkers()]
    short = [case for case in both_ways if case.fps < 10]
    return with_pillars(both_ways, range(first_seed, first_seed + 2)) + with_pillars(
        short, range(first_seed + 2, first_seed + 8)
    )


def score_clips(clips, constants=Constants(), tracks=None):  # noqa: B008
    """The mean HOTA and IDF1, and the totals of switches, of crossings and of those that kept their id."""
    tracks = tracks or [clip.track(constants) for clip in clips]
    scores = [evaluate(rows, clip.truth) for rows, clip in zip(tracks, clips, strict=True)]
    kept, total = np.sum(list(map(crossings, clips, tracks, strict=False)), axis=0)
    means = {name: np.mean([score[name] for score in scores]) for name in ("HOTA", "IDF1")}
    return means | {"IDSW": sum(score["IDSW"] for score in scores), "kept": kept, "crossings": total}
