"""Which boxes overlap which, over a whole sequence, and the best one-to-one choice among them."""

from typing import NamedTuple

import numpy as np
from numba import types

from osmo_fast.arrays import Flags, Floats, Ints
from osmo_fast.kernels.jit import entry
from osmo_fast.kernels.pairing import FLOATS, INTS

EPSILON = float(np.finfo(np.float64).eps)  # TrackEval's slack at thresholds
MATCH_IOU = 0.5


class Overlaps(NamedTuple):
    """The E overlapping pairs of a truth row and a track row in one frame, in order of the truth row."""

    truth: Ints
    track: Ints
    iou: Floats

    def where(self, keep: Flags | Ints) -> "Overlaps":
        return Overlaps(self.truth[keep], self.track[keep], self.iou[keep])


def find_overlaps(truth: Floats, tracks: Floats) -> Overlaps:
    """Compare MOTChallenge rows: `truth` in order of frame, `tracks` in order of frame and then of left edge."""
    room = 4 * len(truth)
    while True:
        found = Overlaps(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room))
        count = _sweep()(truth, tracks, *found)
        if count <= room:
            return Overlaps(found.truth[:count], found.track[:count], found.iou[:count])
        room = count


@entry(types.float64[:, ::1], types.float64[:, ::1], INTS, INTS, FLOATS)
def _sweep(truth: Floats, tracks: Floats, truth_row: Ints, track_row: Ints, iou: Floats) -> int:
    """Write as many overlaps as fit, and return how many there are."""
    count = first = end = 0
    widest = 0.0
    for i in range(len(truth)):
        frame, left, top = truth[i, 0], truth[i, 2], truth[i, 3]
        right, bottom = left + truth[i, 4], top + truth[i, 5]
        if i == 0 or frame != truth[i - 1, 0]:
            while end < len(tracks) and tracks[end, 0] < frame:
                end += 1
            first, widest = end, 0.0
            while end < len(tracks) and tracks[end, 0] == frame:
                widest = max(widest, tracks[end, 4])
                end += 1
        low, high = first, end
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if tracks[middle, 2] + widest < left else (low, middle)
        for j in range(low, end):
            x1, y1 = tracks[j, 2], tracks[j, 3]
            if x1 >= right:
                break
            x2, y2 = x1 + tracks[j, 4], y1 + tracks[j, 5]
            shared = max(min(right, x2) - max(left, x1), 0.0) * max(min(bottom, y2) - max(top, y1), 0.0)
            if shared > 0:
                if count < len(iou):
                    truth_row[count], track_row[count] = i, j
                    iou[count] = shared / ((right - left) * (bottom - top) + (x2 - x1) * (y2 - y1) - shared)
                count += 1
    return count
