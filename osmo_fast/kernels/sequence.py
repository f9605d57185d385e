"""The step, run over a whole table."""

import math

from numba import types

from osmo_fast.arrays import Bytes, Floats, Ints, Singles
from osmo_fast.kernels.intake import MOST_DETECTIONS, NEEDS_ROOM, TOO_MANY
from osmo_fast.kernels.jit import entry
from osmo_fast.kernels.lowlevel import signed, unsigned
from osmo_fast.kernels.records import NO_CLASS
from osmo_fast.kernels.state import open_state
from osmo_fast.kernels.step import BUFFER, LOOKS, SHARES, TABLE, show, step

# A cursor says where a run stands, so that it can go on once it has more room.
ROW, FRAME, WRITTEN, FRAME_ROWS = range(4)
NEEDS_OUTPUT = 1 << 16
_READ = TABLE.copy(readonly=True)
_show, _step = show.by_address(), step.by_address()


@entry(
    BUFFER,
    _READ,
    LOOKS,
    SHARES,
    types.float64[::1],
    types.int64,
    types.int64[::1],
    TABLE,
    TABLE,
    TABLE,
    uses=(show, step),
)
def run(
    buffer: Bytes,
    table: Floats,
    looks: Singles,
    foreground: Singles,
    times: Floats,
    first_timed: int,
    cursor: Ints,
    rows: Floats,
    out: Floats,
    result: Floats,
) -> int:
    """Track from the cursor on, until the table ends or room runs out. Returns the steps' statuses, combined.

    Args:
        table: (N, 7 or more) MOTChallenge rows, sorted by frame. Of 8 or 9 columns, the eighth is the class.
        looks, foreground: (N, look_width) and (N), as `show` takes them; or none.
        times: The timestamps of the frames from `first_timed` on, or none.
        rows, out: (capacity, 6) and (capacity, 8), for one frame.
        result: (M, 9) MOTChallenge rows, then the class and the row of `table`, or -1.
    """
    progress = open_state(buffer).progress[0]
    has_classes = 8 <= table.shape[1] <= 9
    statuses = 0
    while cursor[ROW] < len(table):
        first = cursor[ROW]
        frame = cursor[FRAME] if progress.tracks else signed(table[first, 0])  # with no tracks, a gap costs nothing
        end = first
        while end < len(table) and table[unsigned(end), 0] == frame:
            end += 1
        count = cursor[FRAME_ROWS] = end - first
        cursor[FRAME] = frame
        if count > len(rows):
            return statuses | (TOO_MANY if count > MOST_DETECTIONS else NEEDS_ROOM)
        if cursor[WRITTEN] + progress.tracks > len(result):
            return statuses | NEEDS_OUTPUT
        for n in range(count):
            given, row = table[unsigned(first + n)], rows[n]
            row[0], row[1], row[2], row[3] = given[2], given[3], given[2] + given[4], given[3] + given[5]
            row[4], row[5] = given[6], given[7] if has_classes else NO_CLASS
        if len(looks):
            _show(buffer, looks[first:end], foreground[first:end], 0)
        written, status = _step(buffer, rows[:count], times[frame - first_timed] if len(times) else math.nan, out)
        statuses |= status
        if status & (NEEDS_ROOM | TOO_MANY):
            break
        for n in range(written):
            box, row = out[n], result[unsigned(cursor[WRITTEN] + n)]
            row[0], row[1], row[2], row[3] = frame, box[4], box[0], box[1]
            row[4], row[5], row[6], row[7] = box[2] - box[0], box[3] - box[1], box[5], box[6]
            row[8] = box[7] + first if box[7] >= 0.0 else -1.0
        cursor[ROW], cursor[FRAME] = end, frame + 1
        cursor[WRITTEN] += written
    return statuses
