"""The step, run over a whole table."""

import math

from numba import from_dtype, types

from osmo_fast.native.jit import entry, kernel
from osmo_fast.native.lowlevel import signed, unsigned
from osmo_fast.native.pairing import FLOATS, INTS
from osmo_fast.native.vectors import load4, store
from osmo_fast.online.intake import MOST_DETECTIONS, NEEDS_ROOM, TOO_MANY
from osmo_fast.online.records import REMARK
from osmo_fast.online.state import State, open_state
from osmo_fast.online.step import BUFFER, DESCRIPTORS, SHARES, TABLE, show, step
from osmo_fast.rows import (
    CLASS,
    DETECTION_CLASS,
    DETECTION_SCORE,
    FRAME,
    HEIGHT,
    ID,
    INDEX,
    INPUT_ID,
    LEFT,
    NO_CLASS,
    RESULT_COLUMNS,
    SCORE,
    TOP,
    TRACK_CLASS,
    TRACK_ID,
    TRACK_INDEX,
    TRACK_SCORE,
    WIDTH,
    X1,
    X2,
    Y1,
    Y2,
    Bytes,
    Floats,
    Ints,
    Records,
    Singles,
)

# A cursor says where a run stands, so that it can go on once it has more room. DIRECTION is 1, or -1 for backwards.
DONE, CURRENT, WRITTEN, FRAME_ROWS, DIRECTION = range(5)
NEEDS_OUTPUT, UNSTARTED = 1 << 16, -(1 << 62)
READ = TABLE.copy(readonly=True)
REMARKS, NUMBERS = from_dtype(REMARK)[::1], types.int32[::1]
_show, _step = show.by_address(), step.by_address()


@kernel
def class_of(table: Floats, row: int) -> float:
    return float(table[row, CLASS]) if CLASS < table.shape[1] <= RESULT_COLUMNS else NO_CLASS


@kernel
def _write_rows(out: Floats, written: int, frame: int, first: int, result: Floats) -> None:
    for n in range(written):
        box, row = out[n], result[n]
        row[FRAME], row[ID], row[LEFT], row[TOP] = frame, box[TRACK_ID], box[X1], box[Y1]
        row[WIDTH], row[HEIGHT] = box[X2] - box[X1], box[Y2] - box[Y1]
        row[SCORE], row[CLASS] = box[TRACK_SCORE], box[TRACK_CLASS]
        row[INDEX] = box[TRACK_INDEX] + first if box[TRACK_INDEX] >= 0.0 else -1.0


@kernel
def _write_remarks(state: State, remarks: Records, ids: Ints) -> None:
    for n in range(state.turn[0].detections):
        detection = state.detections[n]
        remark = remarks[detection.source]
        remark.confidence, remark.shortfall, remark.rival = (
            detection.confidence,
            detection.shortfall,
            detection.overlaps.second,
        )
        remark.twin, remark.inside = detection.twin * (detection.inside > 0.0), detection.inside
        remark.descriptor_weight, remark.admitted = state.gallery.glances[detection.source].weight, True
    for slot in range(state.turn[0].tracks):
        note = state.notes[slot]
        if note.judged == note.column >= 0:
            store(remarks[state.detections[note.column].source].distrust, load4(note.distrust))
    for slot in range(state.progress[0].tracks):
        track = state.tracks[slot]
        if track.source >= 0 and (track.id > 0 or not remarks[track.source].serial):
            remark = remarks[track.source]
            remark.serial, remark.odds, ids[track.serial] = track.serial, track.odds, track.id


@entry(
    BUFFER,
    READ,
    DESCRIPTORS,
    SHARES,
    FLOATS,
    types.int64,
    INTS,
    TABLE,
    TABLE,
    TABLE,
    REMARKS,
    NUMBERS,
    uses=(show, step),
)
def run(
    buffer: Bytes,
    table: Floats,
    descriptors: Singles,
    foreground: Singles,
    times: Floats,
    first_timed: int,
    cursor: Ints,
    rows: Floats,
    out: Floats,
    result: Floats,
    remarks: Records,
    ids: Ints,
) -> int:
    """Track from the cursor on, until the table ends or room runs out. Returns the steps' statuses, combined.

    Args:
        table: (N, 7 or more) MOTChallenge rows, sorted by frame. Of 8 or 9 columns, the eighth is the class.
        descriptors, foreground: (N, descriptor_width) and (N), as `show` takes them; or none.
        times: The timestamps of the frames from `first_timed` on, or none.
        rows, out: (capacity, 6, or 7 when refining) and (capacity, 8), for one frame.
        result: (M, 9) MOTChallenge rows, then the class and the row of `table`, or -1.
        remarks, ids: (N) and (N + 1), or none. In place of `result`: what became of the rows, and each serial's id.
    """
    state, direction, statuses = open_state(buffer), cursor[DIRECTION], 0
    while cursor[DONE] < len(table):
        start = cursor[DONE] if direction > 0 else len(table) - 1 - cursor[DONE]
        frame, ahead = cursor[CURRENT], signed(table[start, FRAME])
        if frame == UNSTARTED:
            frame = ahead
        elif not state.progress[0].tracks:  # then a gap is free, but for the frames that tell the length of a step
            frame = ahead - direction * min(abs(ahead - frame), 2)
        count = 0
        while cursor[DONE] + count < len(table) and table[unsigned(start + direction * count), FRAME] == frame:
            count += 1
        first = start if direction > 0 else start + 1 - count
        cursor[CURRENT], cursor[FRAME_ROWS] = frame, count
        if count > len(rows):
            return statuses | (TOO_MANY if count > MOST_DETECTIONS else NEEDS_ROOM)
        if not len(remarks) and cursor[WRITTEN] + state.progress[0].tracks + count > len(result):
            return statuses | NEEDS_OUTPUT
        for n in range(count):
            given, row = table[unsigned(first + n)], rows[n]
            row[X1], row[Y1], row[X2], row[Y2] = (
                given[LEFT],
                given[TOP],
                given[LEFT] + given[WIDTH],
                given[TOP] + given[HEIGHT],
            )
            row[DETECTION_SCORE], row[DETECTION_CLASS] = given[SCORE], class_of(table, first + n)
            if len(row) > INPUT_ID:
                row[INPUT_ID] = given[ID]
        if len(descriptors):
            _show(buffer, descriptors[first : first + count], foreground[first : first + count], 0)
        time_s = direction * times[frame - first_timed] if len(times) else math.nan
        written, status = _step(buffer, rows[:count], time_s, out)
        statuses |= status
        if status & (NEEDS_ROOM | TOO_MANY):
            break
        if len(remarks):
            _write_remarks(state, remarks[first:], ids)
        else:
            _write_rows(out, written, frame, first, result[cursor[WRITTEN] :])
            cursor[WRITTEN] += written
        cursor[DONE] += count
        cursor[CURRENT] = frame + direction
    return statuses
