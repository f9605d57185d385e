"""One frame: predict, gate, assign, correct, confirm, LINK, report, and foresee the next frame's occlusions."""

from numba import types

from osmo_fast.native.jit import entry, routine, stage
from osmo_fast.native.lowlevel import greater, lesser, signed, unsigned
from osmo_fast.native.vectors import load4
from osmo_fast.online import (
    appearance,
    camera,
    classes,
    describe,
    gallery,
    gate,
    kalman,
    obstacles,
    refining,
    sizes,
    statistics,
    tentative,
)
from osmo_fast.online.assign import assign
from osmo_fast.online.attraction import foresee
from osmo_fast.online.intake import ASKING, LONGEST_STEP_S, room, take_in, time_step
from osmo_fast.online.link import offer_links, settle_links
from osmo_fast.online.records import ENDED, TENTATIVE
from osmo_fast.online.report import write_rows
from osmo_fast.online.state import State, open_state
from osmo_fast.rows import INPUT_ID, Bytes, Floats, Singles

REFRESH_S = 0.21  # forces and the footage's statistics change slowly, so they are renewed about this often
SAMPLED = 64  # about the most tracks that the statistics take in at a time
SETTLED_HITS = 5
BUFFER, TABLE = types.uint8[::1], types.float64[:, ::1]
DESCRIPTORS, SHARES = types.float32[:, ::1], types.float32[::1]


@stage
def _predict(state: State) -> None:
    """Move the tracks on, and end those that have been lost for too long."""
    k, turn, seen, t = state.settings[0], state.turn[0], state.statistics[0], state.tuning[0]
    for slot in range(turn.tracks):
        track = state.tracks[slot]
        kalman.predict(track, turn.dt, gate.is_lost(state, track), seen, t)
        state.notes[slot].id = track.id
        if track.time_since_update > turn.memory_s:
            hidden = obstacles.is_behind(track) and track.time_since_update <= k.max_hidden_s
            untried = track.id == TENTATIVE and track.misses == 0 and turn.dt <= LONGEST_STEP_S
            track.id = track.id if hidden or untried else ENDED


@routine
def _update_statistics(buffer: Bytes) -> None:
    """Learn from the matched tracks, before they are corrected."""
    state = open_state(buffer)
    progress, seen, settled = state.progress[0], state.statistics[0], 0.0
    progress.refreshes += 1
    stride = 1 + progress.tracks // SAMPLED
    first = progress.refreshes % stride
    for n in range((progress.tracks - first + stride - 1) // stride):
        slot = first + n * stride
        track, column = state.tracks[slot], state.notes[slot].column
        if column >= 0 and track.id > 0:
            statistics.observe_extent(seen, state.detections[column], track.id)
            if track.hits >= SETTLED_HITS and not gate.is_lost(state, track):
                statistics.observe_match(seen, track, state.detections[column])
                sizes.observe(sizes.fit_of(state.sizes, track.label), track)
                settled += stride
    statistics.settle(seen, state.turn[0].dt, settled, state.tuning[0])


@stage
def _correct(state: State, buffer: Bytes) -> bool:
    """Correct the matched tracks, and note the others' misses. Returns whether one is awaited behind an obstacle."""
    turn, seen, t, awaited = state.turn[0], state.statistics[0], state.tuning[0], False
    for slot in range(turn.tracks):
        track, note = state.tracks[slot], state.notes[slot]
        if track.id == TENTATIVE and track.hits == 1 and turn.detections and not gate.is_lost(state, track):
            statistics.observe_birth(seen, note.column >= 0)
            if note.column < 0:
                note.column = tentative.leap(buffer, slot)
        if note.column >= 0:
            detection = state.detections[unsigned(note.column)]
            distrust = load4(note.distrust) if note.judged == note.column else kalman.unjudged()
            kalman.correct(track, detection, distrust, seen, t)
            classes.vote(track, detection.label)
            continue
        track.misses, track.source = track.misses + 1, -1
        if state.settings[0].map_layers and track.id > 0:
            obstacles.watch(state, track)
            awaited |= obstacles.is_behind(track)
        track.gone = track.gone or gate.has_gone(track, seen)
        if track.id == TENTATIVE and tentative.has_expired(state, track):
            track.id = ENDED
    return awaited


@stage
def _confirm(state: State, buffer: Bytes, awaited: bool) -> int:
    """Start tracks from the free detections. Lists in `state.chosen` all that are now confirmed, and counts them."""
    k, turn, count = state.settings[0], state.turn[0], 0
    if k.refines:
        count = refining.admit(buffer)
    admitted = state.progress[0].tracks
    for column in range(turn.detections):
        if tentative.can_start(state.detections[column], k):
            tentative.start(buffer, column)
    for slot in range(state.progress[0].tracks):
        track = state.tracks[slot]
        if track.id == TENTATIVE and track.misses == 0 and not turn.tracks <= slot < admitted:
            state.chosen[unsigned(count)] = slot
            count += tentative.is_confirmed(buffer, slot, awaited)
    return signed(count)


@stage
def _begin(state: State, buffer: Bytes, rows: Floats, timestamp: float) -> bool:
    """The frame up to LINK's choice. Returns whether there is one to make."""
    k, progress, turn = state.settings[0], state.progress[0], state.turn[0]
    dt = turn.dt = time_step(progress, timestamp, k)
    if state.statistics[0].mean.gap_s == 0.0:
        statistics.start(state.statistics[0], dt, state.tuning[0])
        if k.map_layers:
            statistics.know_edges(
                state.statistics[0], (k.map_columns - 1) / k.map_scale, (k.map_rows - 1) / k.map_scale
            )
    turn.memory_s, progress.step_s = (
        greater(k.max_lost_s, 1.5 * lesser(lesser(dt, progress.step_s), LONGEST_STEP_S)),
        dt,
    )
    turn.rows, turn.tracks = len(rows), progress.tracks
    turn.detections, turn.notices = take_in(state, rows)
    progress.since_refresh_s = progress.since_refresh_s + dt if progress.tracks else 0.0
    turn.refresh = progress.since_refresh_s + 0.5 * dt >= REFRESH_S and progress.tracks > 0 and turn.detections > 0
    if rows.shape[1] > INPUT_ID:
        turn.detections = refining.wash(buffer, rows, turn.detections)
    if turn.shown:
        appearance.weigh_detections(buffer, turn.detections)
    for row in range(0 if k.refines or rows.shape[1] <= INPUT_ID else len(rows)):  # it is to form its own opinion
        state.gallery.glances[row].hint = 0

    _predict(state)
    camera.follow_frames(state, buffer)
    gate.rank_overlaps(buffer)
    for attempt in range(2):
        if not (turn.detections and camera.follow_boxes(buffer, attempt == 0)):
            break
        gate.rank_overlaps(buffer)
    if k.refines:
        refining.cut(buffer)
    describe.running(state.features[0].running, state.statistics[0], dt)
    assign(buffer)
    if turn.refresh:
        _update_statistics(buffer)
    turn.newcomers = _confirm(state, buffer, _correct(state, buffer))
    if turn.shown:
        turn.newcomers = appearance.follow(buffer, turn.newcomers)
    return bool(turn.newcomers and offer_links(buffer, turn.newcomers))


@stage
def _finish(state: State, buffer: Bytes, out: Floats) -> int:
    progress, turn = state.progress[0], state.turn[0]
    if turn.newcomers:
        settle_links(buffer, turn.newcomers)
    progress.empty_frames = 0 if turn.detections else progress.empty_frames + 1
    written = write_rows(state, buffer, out)
    if turn.refresh:
        if state.settings[0].attraction:
            foresee(buffer, progress.since_refresh_s)
        progress.since_refresh_s = 0.0
    turn.extractor, turn.shown, turn.paused = 0, False, False
    return written


@entry(BUFFER, TABLE, types.float64, TABLE)
def step(buffer: Bytes, rows: Floats, timestamp: float, out: Floats) -> tuple[int, int]:
    """Track one frame. Returns the number of rows written to `out`, and a status (see intake.py).

    Args:
        buffer: The state.
        rows: (N, 5 or 6) x1, y1, x2, y2, score[, class]. When refining (N, 7), with the id last.
        timestamp: In seconds, or NaN.
        out: (capacity, 8) x1, y1, x2, y2, id, score, class, index into `rows` or -1.
    """
    state = open_state(buffer)
    turn = state.turn[0]
    if not turn.paused:
        refusal = room(state, len(rows))
        if refusal:
            return 0, refusal
        if _begin(state, buffer, rows, timestamp) and state.settings[0].ask_margin:
            turn.paused = True
            return 0, ASKING
    written = _finish(state, buffer, out)
    if state.settings[0].refines:
        refining.restore(out, written, rows)
    return written, turn.notices


@entry(BUFFER, DESCRIPTORS, SHARES, types.int64)
def show(buffer: Bytes, seen: Singles, foreground: Singles, extractor: int) -> int:
    """Hand over what is seen of the next step's N rows. Returns a status, as the step would for those rows.

    Args:
        seen: (N, descriptor_width) their descriptors.
        foreground: (N) their shares of foreground, or NaN.
        extractor: The address of the osmo::Extractor that has the picture, or 0.
    """
    state = open_state(buffer)
    refusal = room(state, len(seen))
    if refusal:
        return refusal
    for row in range(len(seen)):
        gallery.take(state.gallery, row, seen[row], foreground[row])
    state.turn[0].extractor, state.turn[0].shown = extractor, True
    return 0
