"""Obstacles from tracks alone: places that objects cross, but where none is ever detected.

A detector loses an object when about half of it is hidden, which is when its middle is. So the middle line of a
seen box is clear ground, and that of a box in a gap is hidden.
"""

import cv2
import numpy as np

from osmo_fast.arrays import Flags, Floats
from osmo_fast.scene.proposals import connected, crossed
from osmo_fast.scene.traffic import Traffic, painted, rectangles

SEEN_LINE, HIDDEN_LINE = (0.15, 0.6), (0.15, 1.1)  # shares of a box's width and height
STANDING_S = 2.0  # standing still for this long counts as much as passing
SURE_PASSES, SURE_SHARE = 1.5, 0.8  # unseen passes, and their share of all
LIKELY_PASSES, LIKELY_SHARE = 0.3, 0.7
BRIDGE = 1.0  # in box heights: unvisited strips between two parts of an obstacle belong to it


def _passes(box: Floats, step: Floats, least: Floats | float, line: tuple[float, float], shape: tuple[int, int]) -> Floats:
    """Count how many objects' middle lines swept each pixel. `step` is how far each box moves until the next."""
    size = np.maximum(box[:, 2:] * line, abs(step))
    weight = np.maximum((abs(step) / size).sum(axis=1), least).clip(0, 1)
    return painted(rectangles(np.hstack([box[:, :2], size])), weight, shape)


def passes(traffic: Traffic, shape: tuple[int, int]) -> tuple[Floats, Floats]:
    """Return the counts of seen passes and of unseen ones."""
    frames = np.diff(traffic.frame, append=0)
    frames[traffic.gaps], frames[traffic.last] = 1, 1
    seen = _passes(traffic.box, traffic.velocity * frames[:, None], frames / (STANDING_S * traffic.fps), SEEN_LINE, shape)
    way = traffic.box[traffic.gaps + 1, :2] - traffic.box[traffic.gaps, :2]
    step = (way / np.bincount(traffic.fill_gap, minlength=len(way))[:, None])[traffic.fill_gap]
    crossing = traffic.crossings()[traffic.fill_gap]
    return seen, _passes(traffic.fill_box[crossing], step[crossing], 0.0, HIDDEN_LINE, shape)


def segment(traffic: Traffic, proposed: Flags) -> Flags:
    seen, unseen = passes(traffic, (proposed.shape[0], proposed.shape[1]))
    sure = (unseen > SURE_PASSES) & (unseen > SURE_SHARE * (unseen + seen))
    likely = (unseen > LIKELY_PASSES) & (unseen > LIKELY_SHARE * (unseen + seen))
    likely = _filtered(likely, cv2.MORPH_OPEN, 0.2 * traffic.height)
    found = crossed(connected(likely, _filtered(sure, cv2.MORPH_OPEN, 0.2 * traffic.height) & proposed), traffic)
    return connected(found | _filtered(found, cv2.MORPH_CLOSE, BRIDGE * traffic.height) & (seen < LIKELY_PASSES), found)


def _filtered(mask: Flags, operation: int, side: float) -> Flags:
    square = np.ones((min(round(side), min(mask.shape)) | 1,) * 2, np.uint8)
    return np.asarray(cv2.morphologyEx(mask.view(np.uint8), operation, square) > 0)
