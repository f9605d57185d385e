"""Each trajectory's box in each frame, and whether to give it: a network blends the smoothers, and gives its odds."""

import math

from osmo_fast.native.jit import entry, kernel, routine
from osmo_fast.native.lowlevel import clip, lesser, signed
from osmo_fast.native.pairing import INTS
from osmo_fast.native.vectors import Vector, least, load4, load16, most, shuffler, store, vector
from osmo_fast.offline.features import BOXING, INPUTS
from osmo_fast.offline.judge import JUDGE, Judge, log_odds
from osmo_fast.offline.rows import (
    FLAGS,
    NONE,
    ROWS,
    Rows,
    box_of,
    distrust_of,
    inside_of,
    rival_of,
    time_at,
    time_of,
    twin_of,
)
from osmo_fast.offline.smoothing import FRAMES, for_all, smooth
from osmo_fast.online import classes, describe
from osmo_fast.online.boxes import sides, total
from osmo_fast.online.gate import CLEAR_ODDS
from osmo_fast.online.kalman import per_unit_of
from osmo_fast.online.obstacles import OBSTACLES, WELL_HIDDEN, covered
from osmo_fast.online.sequence import class_of
from osmo_fast.online.state import State, open_state
from osmo_fast.online.statistics import margin
from osmo_fast.online.step import BUFFER, TABLE
from osmo_fast.rows import (
    CLASS,
    FRAME,
    HEIGHT,
    ID,
    INDEX,
    LEFT,
    NO_CLASS,
    SCORE,
    TOP,
    WIDTH,
    Bytes,
    Flags,
    Floats,
    H,
    Ints,
    Record,
    Records,
    W,
    X,
    Y,
)

# A stretch is a run of frames in which a trajectory may have a box. These are the columns of a table of them.
FIRST_ROW, LAST_ROW, FIRST_FRAME, LENGTH, PLACE, TRAJECTORY = range(6)
TRACE_BOXES = INPUTS[BOXING]  # where a traced row goes on with the four smoothers' boxes
LONGEST_STEP_S = 5.0  # the smoothers tell no longer ones apart
# A trajectory of good scores that lasts so long, and is less inside others, stays.
CLEAR_S, CLEAR_ROWS, CROWDED = 0.3, 3, 0.5
BRIEF_S = 0.5
CALM_S = 0.25  # while good boxes follow each other, and no pass doubts them, one judgement holds for so long
_smoothed, _agile = shuffler(*range(4, 16)), shuffler(4, 5, 6, 7)
_level, _steady = shuffler(8, 9, 10, 11), shuffler(12, 13, 14, 15)


@kernel
def _passes(rows: Rows, row: int) -> float:
    return float(0.5 * ((rows.forward[row].odds > 0.0) + (rows.backward[row].odds > 0.0)))


@routine
def _describe_trajectory(out: Record, rows: Rows, first: int, tally: Record) -> tuple[int, float]:
    """Returns its last row, and the number of its rows. `tally` gets its class."""
    row, last, tally.label, tally.votes = first, first, NO_CLASS, 0
    count = confidence = inside = twin = passes = 0.0
    while row != NONE:
        classes.vote(tally, class_of(rows.table, row))
        count, confidence, passes = count + 1.0, confidence + rows.forward[row].confidence, passes + _passes(rows, row)
        inside, twin = inside + inside_of(rows, row), twin + twin_of(rows, row)
        row, last = signed(rows.after[row]), row
    table, way = rows.table, (box_of(rows, last) - box_of(rows, first)) * per_unit_of(box_of(rows, first))
    out.rows, out.duration = lesser(count, 300.0), 10.0 * lesser(time_of(rows, last) - time_of(rows, first), 10.0)
    out.confidence, out.inside, out.twin, out.passes = confidence / count, inside / count, twin / count, passes / count
    out.recall, out.travel = (
        count / (table[last, FRAME] - table[first, FRAME] + 1.0),
        3.0 * lesser(math.hypot(way[0], way[1]), 3.0),
    )
    out.cut_short = table[first, FRAME] == table[0, FRAME] or table[last, FRAME] == table[-1, FRAME]
    return last, count


@kernel
def _gather(k: Record, rows: Rows, stretch: Floats, origin: Vector, frames: Records) -> None:
    row, time_s = signed(stretch[FIRST_ROW]), time_at(rows, stretch[FIRST_FRAME])
    for n in range(signed(stretch[LENGTH])):
        frame, before_s, time_s = frames[n], time_s, time_at(rows, stretch[FIRST_FRAME] + n)
        frame.dt, frame.row = lesser(time_s - before_s, LONGEST_STEP_S), NONE
        if row != NONE and rows.table[row, FRAME] == stretch[FIRST_FRAME] + n:
            noise = 1.0 + k.smooth_distrust * least(distrust_of(rows, row), 100.0)
            store(frame.box, box_of(rows, row) - origin)
            store(frame.noise, noise * (1.0 + k.smooth_shortfall * rows.forward[row].shortfall))
            frame.row, row = row, signed(rows.after[row])


@kernel
def _offsets(frame: Record, origin: Vector) -> tuple[Vector, Vector]:
    """The raw box, and how far each smoother's is from it, in its sizes. No size is halved or doubled."""
    raw = load4(frame.at) + origin
    off = (load16(frame.at) - for_all(load4(frame.at))) * for_all(1.0 / sides(raw))
    return raw, least(most(off, for_all(vector((-3.0, -3.0, -0.5, -0.5)))), for_all(vector((3.0, 3.0, 1.0, 1.0))))


@kernel
def _describe_neighbour(out: Record, rows: Rows, row: int, frame: float) -> None:
    out.time = 30.0 * lesser(abs(time_of(rows, row) - time_at(rows, frame)), 5.0)
    out.frames = lesser(abs(rows.table[row, FRAME] - frame), 30.0)
    out.confidence, out.inside = rows.forward[row].confidence, inside_of(rows, row)


@kernel
def _describe_gap(out: Record, rows: Rows, earlier: int, later: int, frame: float) -> None:
    """Of the trajectory's rows on either side of a frame, which may be NONE."""
    out.gap.beyond = earlier == NONE or later == NONE
    earlier, later = later if earlier == NONE else earlier, earlier if later == NONE else later
    nearer = frame - rows.table[earlier, FRAME] <= rows.table[later, FRAME] - frame
    _describe_neighbour(out.near, rows, earlier if nearer else later, frame)
    _describe_neighbour(out.far, rows, later if nearer else earlier, frame)
    one, other = box_of(rows, earlier), box_of(rows, later)
    way = abs(other - one) / sides(one + other)
    out.gap.way, out.gap.growth = 10.0 * (way[0] + way[1]), 20.0 * (way[2] + way[3])
    out.gap.odds = lesser(float(rows.odds[later]), CLEAR_ODDS) * (earlier != later)


@kernel
def _describe_row(out: Record, rows: Rows, row: int) -> None:
    out.seen = row != NONE
    if row == NONE:
        out.confidence = out.shortfall = out.inside = out.twin = out.rival = out.passes = out.distrust = 0.0
    else:
        out.confidence, out.shortfall = rows.forward[row].confidence, 8.0 * rows.forward[row].shortfall
        out.inside, out.twin, out.rival = inside_of(rows, row), twin_of(rows, row), rival_of(rows, row)
        out.passes, out.distrust = _passes(rows, row), total(distrust_of(rows, row))


@kernel
def _describe_place(state: State, out: Record, frames: Records, n: int, box: Vector) -> None:
    way, scratch = (
        abs(load4(frames[n].at.steady) - load4(frames[max(n - 1, 0)].at.steady)) / sides(box),
        state.tracks[0],
    )
    store(scratch.box, box)
    out.speed, out.margin = (
        3.0 * (way[0] + way[1]) / (frames[n].dt + 1e-9),
        10.0 * margin(state.statistics[0], scratch.box),
    )


@kernel
def _is_calm(state: State, rows: Rows, row: int) -> bool:
    return bool(rows.forward[row].confidence >= state.settings[0].start_score and not total(distrust_of(rows, row)))


@kernel
def _weights(judge: Judge, first: int) -> Vector:
    outputs = judge.activations
    roots = vector((outputs[first], outputs[first + 1], outputs[first + 2], outputs[first + 3]))
    return roots * roots


@kernel
def _blend(judge: Judge, raw: Vector, off: Vector) -> Vector:
    agile, level, steady = _weights(judge, 1), _weights(judge, 5), _weights(judge, 9)
    moved = agile * _agile(off) + level * _level(off) + steady * _steady(off)
    return raw + sides(raw) * moved / (1.0 + agile + level + steady)


@kernel
def _is_shown(state: State, judge: Judge, odds: float, gap_s: float, box: Vector) -> bool:
    """Of the box that was just described. `gap_s` is the length of the gap that it is in."""
    k, settings, out = judge.settings[0], state.settings[0], judge.features[0].box
    if out.row.seen:
        return bool(out.row.confidence >= settings.start_score or odds + k.faint_odds > 0.0)
    if settings.map_layers and covered(state, OBSTACLES, box[X], box[Y], box[W], box[H]) > WELL_HIDDEN:
        return False
    likely = odds + (k.extend_odds if out.gap.beyond else k.fill_odds) > 0.0
    return bool(settings.predict_hidden and (likely or gap_s <= k.step_s))


@routine
def _write_stretch(
    buffer: Bytes,
    judge: Judge,
    rows: Rows,
    stretch: Floats,
    first: int,
    last: int,
    places: Ints,
    frames: Records,
    result: Floats,
    shown: Flags,
) -> float:
    """`first` and `last` are its trajectory's rows. Returns the sum of its detections' log odds."""
    state, out, count = open_state(buffer), judge.features[0].box, signed(stretch[LENGTH])
    later = signed(stretch[FIRST_ROW])
    earlier, origin, tally, summed = NONE, box_of(rows, later), state.tracks[0], 0.0
    _gather(judge.settings[0], rows, stretch, origin, frames)
    smooth(frames, count)
    rough, seen, score = for_all(0.0 * origin), 0.0, rows.table[later, SCORE]
    for n in range(count):
        if frames[n].row != NONE:
            rough, seen = rough + least(abs(_offsets(frames[n], origin)[1]), 0.3), seen + 1.0
    odds, judged_until_s = 0.0, -math.inf
    store(out.rough, _smoothed(rough * (50.0 / seen)))
    for n in range(count):
        row, number, frame = frames[n].row, places[signed(stretch[PLACE]) + n], stretch[FIRST_FRAME] + n
        places[signed(stretch[PLACE]) + n] += 1
        if row != NONE:
            later, score = NONE if row == stretch[LAST_ROW] else signed(rows.after[row]), rows.table[row, SCORE]
        raw, off = _offsets(frames[n], origin)
        time_s = time_at(rows, frame)
        calm = row != NONE and later != NONE and frames[n + 1].row == later and _is_calm(state, rows, row)
        if not (calm and time_s < judged_until_s) or len(judge.trace):
            store(out.off, _smoothed(30.0 * abs(off)))
            _describe_row(out.row, rows, row)
            _describe_gap(out, rows, row if earlier == later else earlier, later, frame)
            _describe_place(state, out.row, frames, min(max(n, 1), count - 1), raw + sides(raw) * _steady(off))
            out.row.from_end = 10.0 * clip(lesser(time_s - time_of(rows, first), time_of(rows, last) - time_s), 0, 3)
            odds = log_odds(judge, BOXING, number)
            judged_until_s = time_s + CALM_S * (calm and not out.gap.beyond and out.far.frames == 1)
        box = _blend(judge, raw, off)
        for lane in range(16 * (len(judge.trace) > 0)):
            judge.trace[number, TRACE_BOXES + lane] = raw[lane] if lane < 4 else off[lane]
        gap_s = math.inf if out.gap.beyond else time_of(rows, later) - time_of(rows, earlier)
        shown[number], own = _is_shown(state, judge, odds, gap_s, box), result[number]
        own[FRAME], own[ID], own[LEFT], own[TOP] = (
            frame,
            stretch[TRAJECTORY],
            box[X] - 0.5 * box[W],
            box[Y] - 0.5 * box[H],
        )
        own[WIDTH], own[HEIGHT], own[SCORE], own[CLASS], own[INDEX] = box[W], box[H], score, tally.label, row
        if row != NONE:
            earlier, summed = row, summed + odds
    return summed


@entry(BUFFER, JUDGE, ROWS, TABLE, INTS, FRAMES, TABLE, FLAGS, FLAGS)
def write(
    buffer: Bytes,
    judge: Judge,
    rows: Rows,
    stretches: Floats,
    places: Ints,
    frames: Records,
    result: Floats,
    shown: Flags,
    kept: Flags,
) -> None:
    """Write the stretches' rows in order of frame, with their trajectories as ids. Flag what to show and to keep.

    Args:
        places: For each frame that a stretch spans, its first row in `result`. A stretch's first frame is at PLACE.
        frames: Scratch for the longest stretch.
    """
    state, k, out, n = open_state(buffer), judge.settings[0], judge.features[0].box, 0
    describe.running(out.running, state.statistics[0], state.statistics[0].mean.step_s)
    for trajectory in range(len(kept)):
        first, summed = signed(stretches[n, FIRST_ROW]), 0.0
        last, count = _describe_trajectory(out.trajectory, rows, first, state.tracks[0])
        while n < len(stretches) and stretches[n, TRAJECTORY] == trajectory:
            summed += _write_stretch(buffer, judge, rows, stretches[n], first, last, places, frames, result, shown)
            n += 1
        duration_s = time_of(rows, last) - time_of(rows, first)
        sure = out.trajectory.confidence >= state.settings[0].start_score and out.trajectory.inside < CROWDED
        odds = summed / count + k.keep_odds + k.brief_odds * BRIEF_S / (BRIEF_S + count * rows.frame_s)
        lasts = out.trajectory.cut_short or (duration_s >= CLEAR_S - 1e-6 and count >= CLEAR_ROWS)
        kept[trajectory] = odds > 0.0 or (sure and lasts)
