"""Labelled footage: detections that know which object they show, and the ground truth."""

from dataclasses import dataclass

import numpy as np

from osmo_fast.metrics.overlaps import MATCH_IOU, Overlaps, find_overlaps, in_strips
from osmo_fast.native.pairing import best_matching
from osmo_fast.rows import BOX, CLASS, FRAME, ID, Floats, Ints

FALSE_ID = 0
SCORED, DISTRACTOR = 1, 8  # the truth's classes, as MOT17 numbers them
LOOSE_IOU = 0.3  # a box this poor still shows an object that has no better one
LEAST_SCORE = 0.1


@dataclass(frozen=True)
class Clip:
    """Both tables are C-contiguous and in order of frame, from 1. There is a detection, and a scored truth row.

    Attributes:
        detections: (N, 8) frame, true id, left, top, width, height, score from 0 to 1, class or -1.
            The true id is 0 for a false box or a duplicate; any other has a truth row in that frame.
        truth: (M, 9) frame, id from 1, left, top, width, height, 1, `SCORED` or `DISTRACTOR`, 1.
    """

    name: str
    fps: float
    detections: Floats
    truth: Floats


def truth_table(frames: Floats | Ints, ids: Floats | Ints, boxes_ltwh: Floats, classes: Ints | int = SCORED) -> Floats:
    ones = np.ones(len(frames))
    return np.column_stack([frames, ids, boxes_ltwh, ones, ones * classes, ones])


def assembled(name: str, fps: float, detections: Floats, truth: Floats) -> Clip | None:
    """Order the rows, number the objects from 1, and drop the boxes of objects that a frame's truth lacks.

    Returns None if that leaves nothing to track.
    """
    detections, truth = (rows[np.argsort(rows[:, FRAME], kind="stable")] for rows in (detections, truth))
    detections = detections[(detections[:, ID] == FALSE_ID) | np.isin(*_keys(detections, truth))]
    if not len(detections) or not (truth[:, CLASS] == SCORED).any():
        return None
    ids = np.unique(np.append(truth[:, ID], FALSE_ID))
    for rows in detections, truth:
        rows[:, ID] = np.searchsorted(ids, rows[:, ID])
    return Clip(name, float(fps), np.ascontiguousarray(detections), np.ascontiguousarray(truth))


def shortened(detections: Floats, truth: Floats, most_detections: int) -> tuple[Floats, Floats]:
    """Drop the last frames of both tables, if there are too many detections."""
    if len(detections) <= most_detections:
        return detections, truth
    end = np.sort(detections[:, FRAME])[most_detections]
    return detections[detections[:, FRAME] < end], truth[truth[:, FRAME] < end]


def with_true_ids(detections: Floats, truth: Floats) -> Floats:
    """Fill in the ids that are 0: match those boxes, frame by frame, to the objects that have no box yet."""
    detections = detections.copy()
    free, truth = np.flatnonzero(detections[:, ID] == FALSE_ID), truth[~np.isin(*_keys(truth, detections))]
    truth = truth[np.argsort(truth[:, FRAME], kind="stable")]
    pairs, matched = overlapping(truth, detections[free]), np.zeros(len(truth), bool)
    for least_iou in MATCH_IOU, LOOSE_IOU:
        unmatched = ~matched[pairs.truth] & (detections[free[pairs.track], ID] == FALSE_ID)
        candidates = pairs.where(unmatched & (pairs.iou >= least_iou))
        best = candidates.where(best_matching(*candidates))
        detections[free[best.track], ID], matched[best.truth] = truth[best.truth, ID], True
    return detections


def overlapping(rows: Floats, others: Floats) -> Overlaps:
    """Find the pairs of boxes that overlap in a frame. `rows` is in order of frame."""
    if not len(rows) or not len(others):
        return Overlaps(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
    strips, starts = in_strips(np.column_stack([others[:, FRAME], np.arange(len(others)), others[:, BOX]]))
    pairs = find_overlaps(np.ascontiguousarray(rows), strips, starts)
    return pairs._replace(track=strips[pairs.track, ID].astype(np.int64))


def _keys(rows: Floats, others: Floats) -> tuple[Ints, Ints]:
    """One number for each row's frame and id, in both tables."""
    ids = max(rows[:, ID].max(initial=0), others[:, ID].max(initial=0)) + 1
    first, second = ((table[:, FRAME] * ids + table[:, ID]).astype(np.int64) for table in (rows, others))
    return first, second
