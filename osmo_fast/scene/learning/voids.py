"""Obstacles from tracks alone: places that objects cross, but where none is ever detected.

A detector loses an object when about half of it is hidden, which is when its middle is. So the middle line of a
seen box is clear ground, and that of a box in a gap is hidden.
"""

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.rows import WH, XY, Flags, Floats, H, Ints
from osmo_fast.scene.learning.masks import closed, connected, eroded, labelled, opened
from osmo_fast.scene.learning.proposals import crossed
from osmo_fast.scene.learning.traffic import FILLS_PER_S, Traffic, painted, rectangles

SEEN_LINE, HIDDEN_LINE = (0.15, 0.6), (0.15, 1.1)  # shares of a box's width and height
STANDING_S = 2.0  # standing still for this long counts as much as passing
STILL, STAYING_S = 0.1, 8.0  # heights a second. Whoever stays this long explains a pass anywhere behind their box.
PERIODS, LEAST_PERIOD_S, GONE_TRACKS = 12, 10.0, 3
SURE_PASSES, SURE_SHARE = 1.5, 0.8  # unseen passes, and their share of all
LIKELY_PASSES, LIKELY_SHARE = 0.3, 0.7
BRIDGE = 1.0  # in box heights: unvisited strips between two parts of an obstacle belong to it


def _passes(
    box: Floats, step: Floats, least: Floats | float, line: tuple[float, float], shape: tuple[int, int]
) -> Floats:
    """Count how many objects' middle lines swept each pixel. `step` is how far each box moves until the next."""
    size = np.maximum(box[:, WH] * line, abs(step))
    weight = np.maximum((abs(step) / size).sum(axis=1), least).clip(0, 1)
    return painted(rectangles(np.hstack([box[:, XY], size])), weight, shape)


def seen_passes(traffic: Traffic, shape: tuple[int, int]) -> Floats:
    frames = np.diff(traffic.frame, append=0)
    frames[traffic.gaps], frames[traffic.last] = 1, 1
    every = max(1, int(traffic.fps / FILLS_PER_S / np.median(frames[:1000]))) if len(frames) else 1  # more adds nothing
    box, velocity, frames = traffic.box[::every], traffic.velocity[::every], every * frames[::every]
    seen = _passes(box, velocity * frames[:, None], frames / (STANDING_S * traffic.fps), SEEN_LINE, shape)
    still = np.hypot(*velocity.T) * traffic.fps < STILL * box[:, H]
    return seen + painted(rectangles(box[still]), frames[still] / (STAYING_S * traffic.fps), shape)


def unseen_passes(traffic: Traffic, shape: tuple[int, int]) -> Floats:
    step = (traffic.way / np.bincount(traffic.fill_gap, minlength=len(traffic.gaps))[:, None])[traffic.fill_gap]
    crossing = traffic.fill_crosses
    return _passes(traffic.fill_box[crossing], step[crossing], 0.0, HIDDEN_LINE, shape)


def segment(traffic: Traffic, proposed: Flags) -> Flags:
    shape = proposed.shape[0], proposed.shape[1]
    unseen = unseen_passes(traffic, shape)
    sure = unseen > SURE_PASSES
    if (sure & proposed).any():
        seen = seen_passes(traffic, shape)
        sure &= unseen > SURE_SHARE * (unseen + seen)
    if not (sure & proposed).any():
        return np.zeros_like(sure)
    likely = (unseen > LIKELY_PASSES) & (unseen > LIKELY_SHARE * (unseen + seen))
    likely = opened(likely, 0.2 * traffic.height)
    found = crossed(connected(likely, opened(sure, 0.2 * traffic.height) & proposed), traffic)
    found = _lasting(found, traffic)
    return connected(found | closed(found, BRIDGE * traffic.height) & (seen < LIKELY_PASSES), found)


def _lasting(mask: Flags, traffic: Traffic) -> Flags:
    """The product over time: drop each part that, in some period, several objects were seen in and none crossed."""
    if not mask.any():
        return mask
    period_frames = max(LEAST_PERIOD_S * traffic.fps, np.ptp(traffic.frame) / PERIODS)
    period = ((traffic.frame - traffic.frame.min()) // period_frames).astype(int)
    parts, bounds = labelled(mask)
    count = len(bounds) + 1
    inner = eroded(np.pad(mask, 1), 0.2 * traffic.height)[1:-1, 1:-1]
    seen_in = _part_under(traffic.box, parts * inner)
    seen, crossing, cells = np.flatnonzero(seen_in), traffic.fill_crosses, count * (PERIODS + 1)
    visits = np.unique(traffic.first.cumsum()[seen] * cells + seen_in[seen] * (PERIODS + 1) + period[seen])
    visitors = np.bincount(visits % cells, minlength=cells).reshape(count, PERIODS + 1)
    visitors[_part_under(traffic.fill_box[crossing], parts), period[traffic.gaps[traffic.fill_gap[crossing]]]] = 0
    return np.asarray(mask & (visitors.max(axis=1) < GONE_TRACKS)[parts])


def _part_under(boxes: Floats, parts: ArrayLike) -> Ints:
    """The label at each box's centre, or 0."""
    framed = np.pad(parts, 1)
    x, y = ((boxes[:, axis] + 1).clip(0, framed.shape[1 - axis] - 1).astype(int) for axis in (0, 1))
    return np.asarray(framed[y, x])
