"""What the offline pass works on: a table's rows, strung into trajectories."""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import greater
from osmo_fast.native.pairing import FLOATS
from osmo_fast.native.vectors import Vector, vector
from osmo_fast.online.sequence import NUMBERS, READ, REMARKS
from osmo_fast.online.step import DESCRIPTORS, SHARES
from osmo_fast.rows import FRAME, HEIGHT, LEFT, TOP, WIDTH, Floats, Ints, Records, Singles

Numbers = NDArray[np.int32]
NUMBER_TABLE, FLAGS = types.int32[:, ::1], types.boolean[::1]
NONE = -1
FORWARD, BACKWARD, GIVEN = range(3)  # the passes: the two passes', and that of a tracker being repaired
PASSES = 3


class Rows(NamedTuple):
    """N rows in order of frame."""

    table: Floats  # (N, 7 or more)
    forward: Records  # (N) the passes' remarks
    backward: Records
    descriptors: Singles  # (N, D), or none
    clock: Floats  # the times of the frames from `first_timed` on, or none
    first_timed: int
    frame_s: float
    after: Numbers  # (N) the next row of the same trajectory, or NONE
    before: Numbers  # (N)
    odds: Singles  # (N) the log odds of following that one

    def times(self, numbers: Ints) -> Floats:
        """`time_of` many."""
        frames = self.table[numbers, FRAME] - self.first_timed
        return np.asarray(self.clock[frames.astype(np.intp)] if len(self.clock) else frames * self.frame_s)


ROWS = types.NamedTuple(
    [READ, REMARKS, REMARKS, DESCRIPTORS, FLOATS, types.int64, types.float64, NUMBERS, NUMBERS, SHARES], Rows
)


@kernel
def time_at(rows: Rows, frame: float) -> float:
    frames = frame - rows.first_timed
    return float(rows.clock[int(frames)] if len(rows.clock) else frames * rows.frame_s)


@kernel
def time_of(rows: Rows, row: int) -> float:
    return time_at(rows, rows.table[row, FRAME])


@kernel
def box_of(rows: Rows, row: int) -> Vector:
    table = rows.table
    width, height = table[row, WIDTH], table[row, HEIGHT]
    return vector((table[row, LEFT] + 0.5 * width, table[row, TOP] + 0.5 * height, width, height))


@kernel
def distrust_of(rows: Rows, row: int) -> Vector:
    """Both passes', summed."""
    a, b = rows.forward[row].distrust, rows.backward[row].distrust
    return vector((a.x + b.x, a.y + b.y, a.width + b.width, a.height + b.height))


@kernel
def inside_of(rows: Rows, row: int) -> float:
    return greater(float(rows.forward[row].inside), float(rows.backward[row].inside))


@kernel
def twin_of(rows: Rows, row: int) -> float:
    return greater(float(rows.forward[row].twin), float(rows.backward[row].twin))


@kernel
def rival_of(rows: Rows, row: int) -> float:
    return greater(float(rows.forward[row].rival), float(rows.backward[row].rival))
