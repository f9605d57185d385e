"""The two ends of each trajectory: what the passes say of them, and the tracks that arrive there.

Tracklet t has two slots, here and in a tracker's state: 2 t for its trajectory's start, and 2 t + 1 for its end.
Each holds the track that arrives there from within the trajectory, so in the first time runs backwards.
"""

from typing import NamedTuple

import numpy as np
from numba import from_dtype, types

from osmo_fast.native.jit import entry, kernel, routine
from osmo_fast.native.lowlevel import signed
from osmo_fast.native.pairing import FLOATS, INTS
from osmo_fast.native.vectors import load4, store, vector
from osmo_fast.offline.cutting import Tracklets
from osmo_fast.offline.descriptors import show
from osmo_fast.offline.rows import (
    NONE,
    NUMBER_TABLE,
    PASSES,
    ROWS,
    Numbers,
    Rows,
    box_of,
    distrust_of,
    inside_of,
    time_of,
)
from osmo_fast.online import classes, gallery, kalman, obstacles
from osmo_fast.online.boxes import total
from osmo_fast.online.records import BOX, RANKING, REAL, WHOLE, record
from osmo_fast.online.sequence import class_of
from osmo_fast.online.state import State, open_state
from osmo_fast.online.step import BUFFER
from osmo_fast.rows import FRAME, Bytes, Floats, Ints, Record, Records

# A track's motion at an end comes from this much of its trajectory, or so many rows.
FILTERED_S, LEAST_FILTERED = 1.2, 6
COURSE_S, COURSE_DOUBT = 4.0, 10.0
WATCH_STEPS, WATCH_STEP_S = 6, 0.2  # an obstacle that hides an object is met within this many steps of this length
STRANGER = -2  # an id that no track has had
SPARE_SLOTS = 2  # after the tracklets'

END = record(
    box=BOX,  # as its track has them; they are here so that a search reads little memory
    speed=BOX,
    per_unit=BOX,
    course=BOX,  # a straight line through its last seconds: the box at the end,
    course_speed=BOX,
    wavering=BOX,  # and the mean squared distance from that line, in its units
    time_s=REAL,
    row=WHOLE,
    other=WHOLE,  # the slot of the trajectory's other end
    rows=REAL,  # in the trajectory
    confidence=REAL,  # their sum
    rivals=RANKING,  # the affinities of its possible links
    candidates=np.int32,  # their number
    open=np.bool_,  # whether it still ends a trajectory
    described=np.bool_,
    short=np.bool_,  # whether its course took in the whole trajectory
)


class Ends(NamedTuple):
    """Of T tracklets. Where a pass lacks the last of a trajectory, it speaks of the last that it has."""

    each: Records  # (2 T)
    runs: Numbers  # (2 T, PASSES)
    ids: Numbers  # (2 T, PASSES) from 1, or 0
    onward: Numbers  # (2 T, PASSES) the slot that the id goes on with, or NONE

    @classmethod
    def of(cls, rows: Rows, tracklets: Tracklets, ids: Numbers) -> Ends:
        """`ids` is (T, PASSES)."""
        each, onward = np.zeros(2 * len(ids), END), np.full((2 * len(ids), PASSES), NONE, np.int32)
        each["row"] = np.column_stack(tracklets[:2]).ravel()
        each["time_s"], each["other"], each["open"] = rows.times(each["row"]), np.arange(len(each)) ^ 1, True
        for which, own in enumerate(ids.T):
            order = np.argsort(own, kind="stable")
            follows = np.flatnonzero((np.diff(own[order]) == 0) & (own[order[1:]] > 0))
            earlier, later = 2 * order[follows] + 1, 2 * order[follows + 1]
            onward[earlier, which], onward[later, which] = later, earlier
        return cls(each, tracklets.runs.repeat(2, axis=0), ids.repeat(2, axis=0), onward)


ENDS = types.NamedTuple([from_dtype(END)[::1], NUMBER_TABLE, NUMBER_TABLE, NUMBER_TABLE], Ends)


@kernel
def _read(rows: Rows, row: int, detection: Record) -> None:
    store(detection, box_of(rows, row))
    detection.confidence, detection.shortfall = rows.forward[row].confidence, rows.forward[row].shortfall
    detection.label, detection.inside = class_of(rows.table, row), inside_of(rows, row)


@kernel
def _filter(state: State, rows: Rows, track: Record, end: Record, inward: Ints, outward: Ints) -> None:
    t, statistics, detection = state.tuning[0], state.statistics[0], state.detections[0]
    row, count = end.row, 1
    while inward[row] != NONE and (abs(end.time_s - time_of(rows, row)) < FILTERED_S or count < LEAST_FILTERED):
        row, count = signed(inward[row]), count + 1
    _read(rows, row, detection)
    kalman.start(track, detection, statistics, t)
    while row != end.row:
        dt, row = abs(time_of(rows, signed(outward[row])) - time_of(rows, row)), signed(outward[row])
        _read(rows, row, detection)
        kalman.predict(track, min(dt, 60.0), dt > 1.5 * statistics.mean.gap_s, statistics, t)
        kalman.correct(track, detection, kalman.unjudged(), statistics, t)
        classes.vote(track, detection.label)
    track.id = STRANGER
    store(end.box, load4(track.box))
    store(end.speed, kalman.velocity(track))
    store(end.per_unit, load4(track.per_unit))


@kernel
def _fit_course(rows: Rows, end: Record, inward: Ints) -> None:
    """Weighted least squares. The last boxes before a gap are often cut or merged, and here they count for little."""
    row, origin = end.row, load4(end.box)
    box_sum = moment = squares = 0.0 * origin
    weights = times = squared_times = 0.0
    while row != NONE and abs(end.time_s - time_of(rows, row)) < COURSE_S:
        time_s, box = -abs(end.time_s - time_of(rows, row)), box_of(rows, row) - origin
        weight = (1.0 + time_s / COURSE_S) / (
            1.0 + COURSE_DOUBT * rows.forward[row].shortfall + total(distrust_of(rows, row))
        )
        weights, times, squared_times = weights + weight, times + weight * time_s, squared_times + weight * time_s**2
        box_sum, moment, squares = box_sum + weight * box, moment + weight * time_s * box, squares + weight * box * box
        row = signed(inward[row])
    mean, mean_s = box_sum / weights, times / weights
    speed = (moment - times * mean) / (squared_times - times * mean_s + 1e-4 * weights)
    left = (squares - mean * box_sum - speed * (moment - times * mean)) / weights
    store(end.course, origin + mean - mean_s * speed * vector((1.0, 1.0, 0.0, 0.0)))
    store(end.course_speed, speed)
    store(end.wavering, left * load4(end.per_unit) * load4(end.per_unit))
    end.short = row == NONE


@routine
def coast(track: Record, dt: float, statistics: Record, t: Record) -> None:
    kalman.predict(track, dt, dt > 1.5 * statistics.mean.gap_s, statistics, t)


@kernel
def _watch(state: State, track: Record, ahead: Record) -> None:
    for _ in range(WATCH_STEPS):
        obstacles.watch(state, ahead)
        coast(ahead, WATCH_STEP_S, state.statistics[0], state.tuning[0])
    track.out_s, track.depth = ahead.out_s, ahead.depth


@kernel
def _descriptor(state: State, rows: Rows, slot: int, row: int, outward: Ints) -> None:
    gallery.start(state.gallery, slot)
    while row != NONE:
        show(state, rows, row)
        gallery.remember(state.gallery, slot, 0, rows.frame_s)
        row = signed(outward[row])


@kernel
def _count(rows: Rows, first: Record, last: Record) -> None:
    row = first.row
    while row != NONE:
        first.rows, first.confidence = first.rows + 1.0, first.confidence + rows.forward[row].confidence
        row = signed(rows.after[row])
    last.rows, last.confidence = first.rows, first.confidence


@entry(BUFFER, ROWS, ENDS)
def describe(buffer: Bytes, rows: Rows, ends: Ends) -> None:
    """Fill in the open ends that have changed, and their slots in the state."""
    state = open_state(buffer)
    spare = state.progress[0].tracks
    for slot in range(len(ends.each)):
        end = ends.each[slot]
        if not end.rows:
            _count(rows, end, ends.each[end.other])
        if end.described or not end.open:
            continue
        inward, outward = (rows.before, rows.after) if slot % 2 else (rows.after, rows.before)
        _filter(state, rows, state.tracks[slot], end, inward, outward)
        _fit_course(rows, end, inward)
        end.described = True
        if state.settings[0].map_layers:
            state.tracks[spare] = state.tracks[slot]
            _watch(state, state.tracks[slot], state.tracks[spare])
        if len(rows.descriptors):
            _descriptor(state, rows, slot, ends.each[end.other].row, outward)


@kernel
def _carry_opinions(ends: Ends, slot: int, to: int) -> None:
    for which in range(PASSES):
        if not ends.ids[to, which]:
            ends.ids[to, which], ends.runs[to, which] = ends.ids[slot, which], ends.runs[slot, which]
            ends.onward[to, which] = ends.onward[slot, which]


@entry(ROWS, ENDS, INTS, INTS, FLOATS)
def join(rows: Rows, ends: Ends, earlier: Ints, later: Ints, odds: Floats) -> None:
    """Link these slots' trajectories. Where the two were seen at once, the later loses its rows."""
    for n in range(len(earlier)):
        end, start = ends.each[earlier[n]], ends.each[later[n]]
        head, tail, row = ends.each[end.other], ends.each[start.other], start.row
        while rows.table[row, FRAME] <= rows.table[end.row, FRAME]:
            row = signed(rows.after[row])
        rows.after[end.row], rows.before[row], rows.odds[row] = row, end.row, odds[n]
        _carry_opinions(ends, earlier[n], start.other)
        _carry_opinions(ends, later[n], end.other)
        head.other, tail.other, end.open, start.open = start.other, end.other, False, False
        head.rows = tail.rows = end.rows + start.rows
        head.confidence = tail.confidence = end.confidence + start.confidence
        head.described &= not (head.short or len(rows.descriptors))
        tail.described &= not (tail.short or len(rows.descriptors))
