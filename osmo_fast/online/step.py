"""One frame: match, correct, start candidates, link, report, and foresee the next frame's occlusions."""

from numba import types

from osmo_fast.arrays import Bytes, Floats, Singles
from osmo_fast.native.jit import entry, kernel, stage
from osmo_fast.native.lowlevel import signed, unsigned
from osmo_fast.online import candidates, footage, looks, motion, obstacles, refining, seeing, sizes
from osmo_fast.online.attraction import foresee
from osmo_fast.online.intake import ASKING, room, take_in, time_step
from osmo_fast.online.link import offer_links, settle_links
from osmo_fast.online.matching import match
from osmo_fast.online.predicted import corners, likely_there
from osmo_fast.online.records import CANDIDATE, ENDED
from osmo_fast.online.state import State, has_memories, open_state

SURVEY_S = 0.14  # forces and what is learned from the footage change slowly, so they are renewed this often
BUFFER, TABLE = types.uint8[::1], types.float64[:, ::1]
LOOKS, SHARES = types.float32[:, ::1], types.float32[::1]


@kernel
def _follow(state: State, detections: int, dt: float, survey: bool) -> int:
    """Correct the matched tracks. Lists in `state.chosen` the candidates that are now proven, and counts them."""
    k, seen, count, column_of = state.settings[0], state.footage[0], state.progress[0].tracks, state.pairs.column_of
    for index in range(count):
        if column_of[index] >= 0:
            state.detections[column_of[index]].taken = True
    proven, awaited = 0, False  # candidates come after the tracks that they might continue
    for index in range(count):
        track, column = state.tracks[index], signed(column_of[index])
        if column < 0 and track.id == CANDIDATE:
            column = candidates.leap(state, track) if track.hits == 1 else -1
            # A frame with no detections at all may be one that the detector skipped.
            if column < 0 and (detections > 0 or track.unseen_s > candidates.PATIENCE_S):
                track.id = ENDED
        if column < 0:
            track.misses += 1
            track.source = -1
            if k.map_layers and track.id > 0:
                obstacles.watch(state, track)
                awaited |= obstacles.is_behind(track)
            continue
        detection = state.detections[column]
        if (
            survey
            and track.id > 0
            and track.hits >= motion.YOUNG_HITS
            and track.misses <= state.progress[0].empty_frames
        ):
            footage.observe_match(seen, track, detection, k)
            sizes.observe(sizes.fit_of(state.sizes, track.label), track)
        motion.correct(track, detection, seen, k)
        track.unseen_s, track.misses, track.score, track.source = 0.0, 0, detection.score, detection.source
        track.out_s = track.depth = track.hidden = 0.0
        track.hits += 1
        candidates.vote(track, detection.label)
        if track.id == CANDIDATE:
            candidates.weigh(state, track, detection)
            state.chosen[unsigned(proven)] = index
            proven += candidates.is_proven(state, track, dt, awaited)
    return proven


@kernel
def _report(state: State, out: Floats) -> int:
    """Write the rows of this frame, and close up the tracks over those that ended."""
    progress, tracks = state.progress[0], state.tracks
    rows = kept = 0
    for index in range(progress.tracks):
        track = tracks[index]
        if track.id > 0 and (track.misses == 0 or likely_there(state, track)):
            row = out[unsigned(rows)]
            row[0], row[1], row[2], row[3] = corners(track)
            row[4], row[5], row[6], row[7] = track.id, track.score, track.label, track.source
            rows += 1
        if track.id != ENDED:
            if kept != index:
                tracks[unsigned(kept)] = track
                if has_memories(state):
                    looks.move(state.album, index, kept)
            kept += 1
    progress.tracks = kept
    return rows


@stage
def _begin(state: State, buffer: Bytes, rows: Floats, timestamp: float) -> bool:
    """The frame up to LINK's choice. Returns whether there is one to make."""
    k, progress, turn = state.settings[0], state.progress[0], state.turn[0]
    if state.footage[0].x.noise == 0.0:
        footage.start(state.footage[0], k)
    dt = turn.dt = time_step(progress, timestamp, k)
    turn.rows, turn.tracks = len(rows), progress.tracks
    detections, turn.notices = take_in(state, rows)
    progress.since_survey_s = progress.since_survey_s + dt if progress.tracks else 0.0
    turn.detections, turn.survey = detections, progress.since_survey_s >= SURVEY_S and detections > 0

    if k.refines:
        detections = turn.detections = refining.wash(buffer, rows, detections)
    if turn.shown:
        seeing.weigh_detections(buffer, detections)
    match(state, detections, dt)
    turn.newcomers = _follow(state, detections, dt, turn.survey)
    if turn.shown:
        turn.newcomers = seeing.follow(state, turn.newcomers)
    if k.refines:
        turn.newcomers = refining.admit(buffer, turn.newcomers)
    return bool(turn.newcomers and offer_links(state, turn.newcomers))


@stage
def _finish(state: State, out: Floats) -> int:
    k, progress, turn = state.settings[0], state.progress[0], state.turn[0]
    if turn.newcomers:
        settle_links(state, turn.newcomers)
    written = _report(state, out)
    for index in range(turn.detections):
        if candidates.can_start(state.detections[index], k):
            candidates.start(state, state.detections[index])
    progress.empty_frames = 0 if turn.detections else progress.empty_frames + 1
    if turn.survey:
        footage.settle(state.footage[0], k)
        if k.attraction:
            foresee(state, progress.since_survey_s)
        progress.since_survey_s = 0.0
    turn.eye, turn.shown, turn.paused = 0, False, False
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
    written = _finish(state, out)
    if state.settings[0].refines:
        refining.restore(out, written, rows)
    return written, turn.notices


@entry(BUFFER, LOOKS, SHARES, types.int64)
def show(buffer: Bytes, seen: Singles, foreground: Singles, eye: int) -> int:
    """Hand over what is seen of the next step's N rows. Returns a status, as the step would for those rows.

    Args:
        seen: (N, look_width) their looks.
        foreground: (N) their shares of foreground, or NaN.
        eye: The address of the osmo::Eye that has the picture, or 0.
    """
    state = open_state(buffer)
    refusal = room(state, len(seen))
    if refusal:
        return refusal
    for row in range(len(seen)):
        looks.take(state.album, row, seen[row], foreground[row])
    state.turn[0].eye, state.turn[0].shown = eye, True
    return 0
