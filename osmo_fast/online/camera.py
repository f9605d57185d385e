"""The camera's own motion: a shift and a zoom that all tracks share, from the frames or from the boxes alone."""

from numba import types

from osmo_fast import _core
from osmo_fast.native.jit import external, kernel, routine
from osmo_fast.native.lowlevel import clip, greater, lesser, signed, unsigned
from osmo_fast.native.vectors import Vector, least, load4, load8, most, shuffler, store, vector
from osmo_fast.online import grid as grids
from osmo_fast.online.boxes import both, iou, sides, total
from osmo_fast.online.state import State, open_state
from osmo_fast.rows import Bytes, H, Record, W, X, Y

LEAST_WITNESSES, MOST_WITNESSES = 3, 16  # tracks that a fit goes by
WITNESS_OVERLAP = 0.3  # with its detection
LEAST_ERROR = 0.005  # of a witness, in its units
TAILS = 4.0  # of the Student-t that weighs them
UNREST_S, MOST_UNREST = 2.0, 50.0  # the span of the running mean, and the most that a frame adds
KNOCK_REACH, KNOCK_GUESSES, KNOCK_OVERLAP = 4.0, 64, 0.55  # the first in box sizes
LARGE_SHIFT = 0.05  # in a witness's units: after one, overlaps are ranked anew
MOST_ZOOM = 0.2  # in one frame

_motion_in_frames = external("osmo_camera_motion", _core.CAMERA_ADDRESS, types.void(types.intp, types.voidptr))
_zoom = shuffler(2, 2, 2, 2)


@routine
def _move(buffer: Bytes, x: float, y: float, zoom: float, leak: float) -> None:
    """Move each track's p to p + zoom p + (x, y). Its speeds gain `leak` times that."""
    state, shift = open_state(buffer), vector((x, y, 0.0, 0.0))
    for slot in range(state.progress[0].tracks):
        track = state.tracks[slot]
        moved = shift + zoom * load4(track.box)
        store(track.first, load4(track.first) + shift + zoom * load4(track.first))
        store(track.last, load4(track.last) + shift + zoom * load4(track.last))
        store(track.course, load4(track.course) + shift + zoom * load4(track.course))
        store(track.at, load8(track.at) + both(shift) + zoom * load8(track.at))
        store(track.box, load4(track.box) + moved)
        store(track.speed, load8(track.speed) + leak * both(moved))


@kernel
def follow_frames(state: State, buffer: Bytes) -> None:
    progress, motion = state.progress[0], state.pairs.cost
    if state.turn[0].extractor and progress.had_picture:
        _motion_in_frames(state.turn[0].extractor, motion.ctypes)
        if motion[0] or motion[1] or motion[2]:
            _move(buffer, motion[0], motion[1], motion[2], 0.0)
    progress.had_picture = state.turn[0].extractor != 0


@kernel
def _list_witnesses(state: State) -> tuple[int, int]:
    """List in `state.chosen` some tracks that were just seen. Returns their number, and how many have a detection."""
    count, found, tracks = 0, 0, state.progress[0].tracks
    stride = 1 + tracks // (2 * MOST_WITNESSES)
    for n in range((tracks + stride - 1) // stride):  # a range with a step could raise, which libosmo cannot
        slot = n * stride
        track = state.tracks[unsigned(slot)]
        if track.id > 0 and track.misses <= state.progress[0].empty_frames and count < MOST_WITNESSES:
            state.chosen[unsigned(count)] = slot
            count, found = count + 1, found + (state.notes[unsigned(slot)].overlaps.best > KNOCK_OVERLAP)
    return count, found


@kernel
def _support(state: State, witnesses: int, shift: Vector, listed: int) -> int:
    """How many witnesses the shift puts on a detection. The grid's first `listed` finds are kept."""
    support = 0
    for n in range(witnesses):
        box, best = load4(state.tracks[state.chosen[n]].box) + shift, 0.0
        for m in range(listed, grids.search(state.grid, box[X], box[Y], 0.3 * box[W], 0.3 * box[H], listed)):
            best = greater(iou(box, load4(state.detections[state.grid.found[m]])), best)
        support += best > KNOCK_OVERLAP
    return support


@routine
def _find_knock(buffer: Bytes, witnesses: int, found: int) -> bool:
    """Try the shifts that take a witness to a like box, and make one that explains far more than none does."""
    state = open_state(buffer)
    best, most_support, guesses = vector((0.0, 0.0, 0.0, 0.0)), 0.0, 0
    for n in range(min(witnesses, 4)):
        box = load4(state.tracks[state.chosen[n]].box)
        reach = KNOCK_REACH * greater(box[W], box[H])
        listed = grids.search(state.grid, box[X], box[Y], reach, reach, 0)
        for m in range(listed):
            other = load4(state.detections[state.grid.found[m]])
            shift = (other - box) * vector((1.0, 1.0, 0.0, 0.0))
            if guesses < KNOCK_GUESSES and iou(box + shift, other) > 0.75:
                length = 0.4 * total(abs(shift)) / reach  # the least wins among equals
                support = _support(state, witnesses, shift, listed) - length
                guesses += 1
                if support > most_support:
                    best, most_support = shift, support
    knocked = most_support > max(LEAST_WITNESSES - 1, 0.7 * witnesses - 0.8, 2 * found + 1)
    if knocked:
        _move(buffer, best[0], best[1], 0.0, 0.0)
    return bool(knocked)


@kernel
def _witness(state: State, n: int, origin: Vector) -> tuple[Vector, Vector, Vector]:
    """Its box from the origin, its residual, and that one's variance."""
    track, note = state.tracks[state.chosen[n]], state.notes[state.chosen[n]]
    box, per_unit = load4(track.box), load4(track.per_unit)
    error = least(load4(track.error.steady), load4(track.error.agile)) + LEAST_ERROR**2
    residual = load4(state.detections[unsigned(note.overlaps.holder)]) - box
    resized = sides(residual) * vector((0.5, 0.5, 0.0, 0.0))  # a box that is cut moves its centre by this much
    return box - origin, residual, error / (per_unit * per_unit) + resized * resized


@kernel
def _fit(state: State, witnesses: int, origin: Vector) -> tuple[Vector, Vector, Vector]:
    """Reweighted least squares. Returns the shift and zoom, their squared deviations from 0, and the centre."""
    places = vector((1.0, 1.0, 0.0, 0.0))
    motion = centre = deviations = 0.0 * places
    for round_ in range(3):
        weights = sum_p = sum_r = sum_pp = sum_pr = 0.0 * places
        for n in range(witnesses):
            p, r, var = _witness(state, n, origin)
            off = r - motion * places - _zoom(motion) * (p - centre)
            weight = (TAILS + 1.0) / (TAILS * var + (round_ > 0) * 1.0 * off * off)
            weights, sum_p, sum_r = weights + weight, sum_p + weight * p, sum_r + weight * r
            sum_pp, sum_pr = sum_pp + weight * p * p, sum_pr + weight * p * r
        centre, shift = places * sum_p / weights, places * sum_r / weights
        leverage = total(sum_pp - centre * sum_p)
        zoom = clip(total(sum_pr - centre * sum_r) / leverage, -MOST_ZOOM, MOST_ZOOM)
        motion = vector((shift[0], shift[1], zoom, 0.0))
        deviations = motion * motion * vector((weights[0], weights[1], leverage, 0.0))
    return motion, deviations, centre + origin


@kernel
def _believed(statistics: Record, deviations: Vector, dt: float, t: Record) -> Vector:
    """The share of a fitted motion to take: none where the camera has shown no more than a fixed one does."""
    unrest = load4(statistics.unrest)
    unrest += lesser(dt / UNREST_S, 0.2) * (least(deviations, MOST_UNREST) - unrest)
    store(statistics.unrest, unrest)
    return most(1.0 - t.camera_doubt / most(unrest, deviations * (1.0 / t.camera_knock)), 0.0)


@routine
def follow_boxes(buffer: Bytes, may_knock: bool) -> bool:
    """Take off the tracks' residuals what they have in common. Returns whether overlaps are to be ranked anew."""
    state = open_state(buffer)
    t, dt = state.tuning[0], state.turn[0].dt
    listed, found = _list_witnesses(state)
    if listed < LEAST_WITNESSES:
        return False
    if may_knock and 2 * found < listed and _find_knock(buffer, listed, found):
        return True
    witnesses = 0
    for n in range(listed):
        slot = state.chosen[unsigned(witnesses)] = state.chosen[n]
        overlaps = state.notes[slot].overlaps
        if overlaps.best > WITNESS_OVERLAP:
            witnesses += state.detections[unsigned(overlaps.holder)].overlaps.holder == signed(slot)
    if witnesses < LEAST_WITNESSES:
        return False
    first = state.tracks[state.chosen[0]]
    motion, deviations, centre = _fit(state, witnesses, load4(first.box) * vector((1.0, 1.0, 0.0, 0.0)))
    motion *= _believed(state.statistics[0], deviations, dt, t)
    x, y, zoom = motion[0], motion[1], motion[2]
    size = abs(x) * first.per_unit.x + abs(y) * first.per_unit.y + 5.0 * abs(zoom)
    if 0.0 < size < KNOCK_REACH:
        _move(buffer, x - zoom * centre[0], y - zoom * centre[1], zoom, t.camera_leak / (1.0 + t.camera_leak * dt))
    return bool(size > LARGE_SHIFT)
