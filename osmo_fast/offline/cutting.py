"""CUT (OSMO section 6): tracklets are the runs of rows that no pass doubts."""

import math
from typing import NamedTuple

import numpy as np
from numba import types

from osmo_fast.native.jit import entry, kernel
from osmo_fast.native.lowlevel import greater, signed
from osmo_fast.offline.rows import (
    BACKWARD,
    FLAGS,
    FORWARD,
    NONE,
    NUMBER_TABLE,
    PASSES,
    ROWS,
    Numbers,
    Rows,
    box_of,
    time_of,
)
from osmo_fast.online.boxes import iou
from osmo_fast.online.sequence import NUMBERS
from osmo_fast.rows import FRAME, Flags

TWIN_IOU, MOST_APART = 0.3, 2000  # of two boxes of one object; and in rows, so that a huge frame costs linear time


class Tracklets(NamedTuple):
    """T of them, in order of their first rows."""

    first: Numbers  # (T) rows
    last: Numbers  # (T)
    runs: Numbers  # (T, PASSES) the run that it is part of in each pass, from 1, or 0


TRACKLETS = types.NamedTuple([NUMBERS, NUMBERS, NUMBER_TABLE], Tracklets)


def cut(rows: Rows, runs: list[Numbers], breaks: Flags, longest_gap_s: float, least_odds: float) -> Tracklets:
    """String together the rows that follow each other in every pass that has them, surely and with no long gap.

    `breaks` flags rows that begin a tracklet in any case. Their `odds` become minus infinity.
    """
    rows.after[:] = rows.before[:] = NONE
    given, room = np.column_stack(runs), len(rows.table)
    found = Tracklets(*(np.empty(shape, np.int32) for shape in (room, room, given.shape)))
    latest = np.full((given.max() + 1, PASSES), NONE, np.int32)
    count = _cut()(rows, given, latest, breaks, longest_gap_s, least_odds, found)
    return Tracklets(*(part[:count].copy() for part in found))


@kernel
def _continues(rows: Rows, found: Tracklets, number: int, row: int, runs: Numbers, latest: Numbers) -> bool:
    for which in range(PASSES):
        run = runs[row, which]
        earlier = latest[run, which]
        if run and earlier != number:
            if found.runs[number, which]:
                return False
            # A pass may join in late, unless it had another row for this object in the meantime.
            if earlier != NONE and rows.table[found.last[earlier], FRAME] >= rows.table[found.first[number], FRAME]:
                return False
    return True


@kernel
def _merge_twins(rows: Rows, runs: Numbers, row: int) -> None:
    """A detector may give an object two boxes, and each pass take another. Then the forward pass's stands for both."""
    table = rows.table
    for direction in (-1, 1):
        other = row + direction
        while 0 <= other < len(table) and table[other, FRAME] == table[row, FRAME] and abs(other - row) <= MOST_APART:
            lone = runs[other, BACKWARD] and not runs[other, FORWARD]
            if lone and iou(box_of(rows, row), box_of(rows, other)) > TWIN_IOU:
                runs[row, BACKWARD], runs[other, BACKWARD] = runs[other, BACKWARD], 0
                return
            other += direction


@entry(ROWS, NUMBER_TABLE, NUMBER_TABLE, FLAGS, types.float64, types.float64, TRACKLETS)
def _cut(
    rows: Rows, runs: Numbers, latest: Numbers, breaks: Flags, longest_gap_s: float, least_odds: float, found: Tracklets
) -> int:
    """`runs` is (N, PASSES), and `latest` holds each run's latest tracklet."""
    count = 0
    for row in range(len(runs)):
        if runs[row, FORWARD] and not runs[row, BACKWARD]:
            _merge_twins(rows, runs, row)
    for row in range(len(runs)):
        number, tracked = NONE, False
        for which in range(PASSES):
            earlier = signed(latest[runs[row, which], which])
            tracked |= runs[row, which] > 0
            if number == NONE and earlier != NONE:
                last = signed(found.last[earlier])
                gap_s = time_of(rows, row) - time_of(rows, last)
                rows.odds[row] = greater(float(rows.forward[row].odds), float(rows.backward[last].odds))
                rows.odds[row] = -math.inf if breaks[row] else rows.odds[row]
                sure = 0.0 < gap_s <= longest_gap_s and rows.odds[row] >= least_odds
                if sure and _continues(rows, found, earlier, row, runs, latest):
                    number = earlier
        if not tracked:
            continue
        if number == NONE:
            number, count = count, count + 1
            found.first[number] = row
            for which in range(PASSES):
                found.runs[number, which] = 0
        else:
            rows.after[found.last[number]], rows.before[row] = row, found.last[number]
        found.last[number] = row
        for which in range(PASSES):
            if runs[row, which]:
                latest[runs[row, which], which], found.runs[number, which] = number, runs[row, which]
    return count
