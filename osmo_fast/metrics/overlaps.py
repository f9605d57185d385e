"""Which boxes overlap which, over a whole sequence, and the best one-to-one choice among them."""

from typing import NamedTuple

import numpy as np
from numba import types

from osmo_fast.native.jit import entry
from osmo_fast.native.pairing import FLOATS, INTS
from osmo_fast.rows import FRAME, HEIGHT, LEFT, TOP, WIDTH, Flags, Floats, Ints

EPSILON = float(np.finfo(np.float64).eps)  # TrackEval's slack at thresholds
MATCH_IOU = 0.5
STRIP_BITS = 4  # a strip is 8 to 32 of its boxes high
FREE_OVERLAPS, OVERLAPS_A_BOX = 1_000_000, 50  # the limit, at any point of the truth. A dense crowd has 7 a box.
TABLE = types.float64[:, ::1]


class Overlaps(NamedTuple):
    """The E overlapping pairs of a truth row and a track row in one frame, in order of the truth row."""

    truth: Ints
    track: Ints
    iou: Floats

    def where(self, keep: Flags | Ints) -> Overlaps:
        return Overlaps(self.truth[keep], self.track[keep], self.iou[keep])


def in_strips(rows: Floats) -> tuple[Floats, Ints]:
    """Order MOTChallenge rows by frame, then by strip, then by left edge. Also returns where each strip starts.

    A strip holds a frame's boxes of about one size, at about one height. Only a few can overlap any one box.
    """
    size = np.frexp(np.maximum(rows[:, WIDTH], rows[:, HEIGHT]))[1] // 2
    strip = np.floor(np.ldexp(rows[:, TOP], -2 * size - STRIP_BITS)) * 2048 + size
    order = np.lexsort((rows[:, LEFT], strip, rows[:, FRAME]))
    rows, strip = rows.take(order, axis=0), strip[order]
    return rows, np.flatnonzero((np.diff(rows[:, FRAME], prepend=np.nan) != 0) | (np.diff(strip, prepend=np.nan) != 0))


def find_overlaps(truth: Floats, tracks: Floats, starts: Ints) -> Overlaps:
    """Compare MOTChallenge rows: `truth` in order of frame, and `tracks` as `in_strips` returns them."""
    reaches = -tracks[:, TOP], tracks[:, TOP] + tracks[:, HEIGHT], tracks[:, WIDTH]
    strips = np.column_stack([tracks[starts, FRAME], *(np.maximum.reduceat(reach, starts) for reach in reaches)])
    room = 16 * len(truth)  # pages that stay untouched cost nothing
    while True:
        found = Overlaps(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room))
        count = _sweep()(truth, tracks, np.append(starts, len(tracks)), strips, *found)
        if count < 0:
            raise ValueError(
                f"by frame {truth[-count - 1, FRAME]:.0f}, too many boxes overlap to be scored; the limit is "
                f"{FREE_OVERLAPS:,} pairs of a true and a tracked box, and {OVERLAPS_A_BOX} more for each true box"
            )
        if count <= room:
            return Overlaps(found.truth[:count], found.track[:count], found.iou[:count])
        room = count


@entry(TABLE, TABLE, INTS, TABLE, INTS, INTS, FLOATS)
def _sweep(
    truth: Floats, tracks: Floats, starts: Ints, strips: Floats, truth_row: Ints, track_row: Ints, iou: Floats
) -> int:
    """Write as many overlaps as fit, and return how many there are, or -1 less the row that is past the limit.

    `strips` is (S, 4): each one's frame, minus its top, its bottom, and its widest box's width.
    """
    count = first = end = 0
    for i in range(len(truth)):
        frame, left, top = truth[i, FRAME], truth[i, LEFT], truth[i, TOP]
        right, bottom = left + truth[i, WIDTH], top + truth[i, HEIGHT]
        while first < len(strips) and strips[first, 0] < frame:
            first += 1
        while end < len(strips) and strips[end, 0] <= frame:
            end += 1
        for strip in range(first, end):
            if -strips[strip, 1] >= bottom or strips[strip, 2] <= top:
                continue
            low, high = starts[strip], starts[strip + 1]
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if tracks[middle, LEFT] + strips[strip, 3] < left else (low, middle)
            for j in range(low, starts[strip + 1]):
                x1, y1 = tracks[j, LEFT], tracks[j, TOP]
                if x1 >= right:
                    break
                x2, y2 = x1 + tracks[j, WIDTH], y1 + tracks[j, HEIGHT]
                shared = max(min(right, x2) - max(left, x1), 0.0) * max(min(bottom, y2) - max(top, y1), 0.0)
                if shared > 0:
                    if count < len(iou):
                        truth_row[count], track_row[count] = i, j
                        iou[count] = shared / ((right - left) * (bottom - top) + (x2 - x1) * (y2 - y1) - shared)
                    count += 1
        if count > FREE_OVERLAPS + OVERLAPS_A_BOX * i:
            return -1 - i
    return count
