"""Detections that no pass used, often for their low scores, steer a trajectory through its gaps and beyond."""

import numpy as np
from numba import types

from osmo_fast.native.jit import entry, kernel, routine
from osmo_fast.native.lowlevel import signed
from osmo_fast.native.pairing import INTS
from osmo_fast.native.vectors import Vector
from osmo_fast.offline.cutting import MOST_APART
from osmo_fast.offline.rows import NONE, ROWS, Numbers, Rows, box_of, time_of
from osmo_fast.online.boxes import iou
from osmo_fast.online.sequence import NUMBERS
from osmo_fast.rows import FRAME, Ints

LONGEST_GAP_S, BEYOND_S = 5.0, 0.35  # that it is steered through; and how far beyond an end the next row may be


def adopt(rows: Rows, first: Numbers, least_iou: float) -> None:
    """`first` holds the trajectories' first rows, and is kept up to date."""
    unused = rows.forward["admitted"] & (rows.before == NONE) & (rows.after == NONE)
    unused[first] = False
    _adopt()(rows, first, np.flatnonzero(unused), least_iou)


@kernel
def _first_after(unused: Ints, row: int) -> int:
    low, high = 0, len(unused)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if unused[middle] < row else (low, middle)
    return low


@kernel
def _expected(rows: Rows, row: int, goal: int, time_s: float) -> Vector:
    box = box_of(rows, row)
    if goal == NONE:
        return box
    return box + (box_of(rows, goal) - box) * (
        (time_s - time_of(rows, row)) / (time_of(rows, goal) - time_of(rows, row))
    )


@routine
def _next(rows: Rows, unused: Ints, row: int, goal: int, direction: int, least_iou: float) -> int:
    """The free row that fits best in the first frame from `row` on that has one, on the way to `goal` if any."""
    table, best, frame, compared = rows.table, NONE, rows.table[row, FRAME], 0
    n = _first_after(unused, row) - (direction < 0)
    while 0 <= n < len(unused) and compared < 4 * MOST_APART:
        other, n, compared = unused[n], n + direction, compared + 1
        if table[other, FRAME] != frame:
            far = abs(time_of(rows, other) - time_of(rows, row)) > BEYOND_S
            if best != NONE or (far if goal == NONE else table[other, FRAME] >= table[goal, FRAME]):
                break
            frame = table[other, FRAME]
        if frame != table[row, FRAME] and rows.before[other] == rows.after[other] == NONE:
            overlap = iou(_expected(rows, row, goal, time_of(rows, other)), box_of(rows, other))
            if overlap > least_iou:
                best, least_iou = other, overlap
    return best


@entry(ROWS, NUMBERS, INTS, types.float64)
def _adopt(rows: Rows, first: Numbers, unused: Ints, least_iou: float) -> None:
    for trajectory in range(len(first)):
        row = signed(first[trajectory])
        while row != NONE:
            goal = signed(rows.after[row])
            gap = goal != NONE and rows.table[goal, FRAME] > rows.table[row, FRAME] + 1.0
            if goal == NONE or (gap and time_of(rows, goal) - time_of(rows, row) <= LONGEST_GAP_S):
                found = _next(rows, unused, row, goal, 1, least_iou)
                if found != NONE:
                    rows.after[row], rows.before[found], rows.after[found], rows.odds[found] = found, row, goal, 0.0
                    if goal != NONE:
                        rows.before[goal] = found
            row = signed(rows.after[row])
        row = signed(first[trajectory])
        while row != NONE:
            first[trajectory], found = row, _next(rows, unused, row, NONE, -1, least_iou)
            if found != NONE:
                rows.after[found], rows.before[row], rows.odds[row] = row, found, 0.0
            row = found
