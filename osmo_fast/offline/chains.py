"""What the offline pass works on: a table's rows, strung into tracklets and those into chains."""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from osmo_fast.arrays import Floats, Ints, Record, Singles
from osmo_fast.native.jit import entry, kernel
from osmo_fast.native.lowlevel import overlap, signed
from osmo_fast.native.pairing import FLOATS
from osmo_fast.online.sequence import READ, class_of
from osmo_fast.online.step import LOOKS

Numbers = NDArray[np.int32]
NUMBERS, NUMBER_TABLE = types.int32[::1], types.int32[:, ::1]
NONE = -1
FORWARD, BACKWARD, INPUT = range(3)  # the opinions: the two passes', and that of a tracker being repaired
TWIN_IOU, MOST_APART = 0.3, 2000  # of two boxes of one object; and in rows, so that a huge frame costs linear time


class Rows(NamedTuple):
    """N rows in order of frame."""

    table: Floats  # (N, 7 or more)
    notes: Singles  # (N, 2) each row's doubt, and its look's weight
    looks: Singles  # (N, D), or none
    clock: Floats  # the times of the frames from `first_timed` on, or none
    first_timed: int
    frame_s: float
    after: Numbers  # (N) the next row of the same chain, or NONE
    before: Numbers  # (N)

    def times(self, numbers: Ints) -> Floats:
        """`time_of` many."""
        frames = self.table[numbers, 0] - self.first_timed
        return np.asarray(self.clock[frames.astype(np.intp)] if len(self.clock) else frames * self.frame_s)


ROWS = types.NamedTuple([READ, LOOKS, LOOKS, FLOATS, types.int64, types.float64, NUMBERS, NUMBERS], Rows)


@kernel
def time_of(rows: Rows, row: int) -> float:
    frames = rows.table[row, 0] - rows.first_timed
    return float(rows.clock[int(frames)] if len(rows.clock) else frames * rows.frame_s)


@kernel
def read_box(rows: Rows, row: int, detection: Record) -> None:
    given = rows.table[row]
    detection.x, detection.y = given[2] + 0.5 * given[4], given[3] + 0.5 * given[5]
    detection.width, detection.height, detection.doubt = given[4], given[5], rows.notes[row, 0]
    detection.label = class_of(rows.table, row)


class Tracklets(NamedTuple):
    """T runs of rows that L opinions agree on, in order of their first rows."""

    first: Numbers  # (T) rows
    last: Numbers  # (T)
    labels: Numbers  # (T, L) each opinion's id for it, from 1, or 0
    proposed: Numbers  # (T, L) the next tracklet with that id, or NONE


TRACKLETS = types.NamedTuple([NUMBERS, NUMBERS, NUMBER_TABLE, NUMBER_TABLE], Tracklets)


def cut(rows: Rows, labels: list[Numbers], longest_gap_s: float) -> Tracklets:
    """CUT: string together the rows that follow each other in every opinion that has them, with no long gap."""
    given, room = np.column_stack(labels), len(rows.table)
    found = Tracklets(*(np.empty(shape, np.int32) for shape in (room, room, given.shape, given.shape)))
    count = _cut()(rows, given, np.full((given.max() + 1, len(labels)), NONE, np.int32), longest_gap_s, found)
    return Tracklets(*(part[:count].copy() for part in found))


@kernel
def _continues(rows: Rows, found: Tracklets, number: int, row: int, labels: Numbers, latest: Numbers) -> bool:
    for opinion in range(labels.shape[1]):
        label = labels[row, opinion]
        earlier = latest[label, opinion]
        if label and found.labels[number, opinion] and earlier != number:
            return False
        # An opinion may join in late, since a pass gives no id to a track's first frames.
        if (
            label
            and earlier != number
            and earlier != NONE
            and rows.table[found.last[earlier], 0] >= rows.table[found.first[number], 0]
        ):
            return False
    return True


@kernel
def _merge_twins(table: Floats, labels: Numbers, row: int) -> None:
    """A detector may give an object two boxes, and each pass take another. Then the forward pass's stands for both."""
    for direction in (-1, 1):
        other = row + direction
        while 0 <= other < len(table) and table[other, 0] == table[row, 0] and abs(other - row) <= MOST_APART:
            if labels[other, BACKWARD] and not labels[other, FORWARD]:
                a, b = table[row], table[other]
                shared = overlap(a[2] + 0.5 * a[4], a[4], b[2] + 0.5 * b[4], b[4])
                shared *= overlap(a[3] + 0.5 * a[5], a[5], b[3] + 0.5 * b[5], b[5])
                if shared > TWIN_IOU * (a[4] * a[5] + b[4] * b[5] - shared):
                    labels[row, BACKWARD], labels[other, BACKWARD] = labels[other, BACKWARD], 0
                    return
            other += direction


@entry(ROWS, NUMBER_TABLE, NUMBER_TABLE, types.float64, TRACKLETS)
def _cut(rows: Rows, labels: Numbers, latest: Numbers, longest_gap_s: float, found: Tracklets) -> int:
    """`labels` is (N, L), and `latest` holds each id's latest tracklet."""
    count, opinions = 0, labels.shape[1]
    for row in range(len(labels)):
        if labels[row, FORWARD] and not labels[row, BACKWARD]:
            _merge_twins(rows.table, labels, row)
    for row in range(len(labels)):
        number, labelled = NONE, False
        for opinion in range(opinions):
            earlier = signed(latest[labels[row, opinion], opinion])
            labelled |= labels[row, opinion] > 0
            if number == NONE and earlier != NONE:
                gap_s = time_of(rows, row) - time_of(rows, signed(found.last[earlier]))
                if 0.0 < gap_s <= longest_gap_s and _continues(rows, found, earlier, row, labels, latest):
                    number = earlier
        if not labelled:
            continue
        if number == NONE:
            number, count = count, count + 1
            found.first[number] = row
            for opinion in range(opinions):
                found.labels[number, opinion], found.proposed[number, opinion] = 0, NONE
        else:
            rows.after[found.last[number]], rows.before[row] = row, found.last[number]
        found.last[number] = row
        for opinion in range(opinions):
            label = labels[row, opinion]
            if label and latest[label, opinion] != number:
                if latest[label, opinion] != NONE:
                    found.proposed[latest[label, opinion], opinion] = number
                latest[label, opinion], found.labels[number, opinion] = number, label
    return count
