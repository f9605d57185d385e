"""One frame: match, correct, start candidates, link, report, and foresee the next frame's occlusions."""

from numba import types

from osmo_fast.arrays import Bytes, Floats, Record
from osmo_fast.kernels import candidates, footage, motion, obstacles, sizes
from osmo_fast.kernels.attraction import foresee
from osmo_fast.kernels.intake import MOST_DETECTIONS, NEEDS_ROOM, TOO_MANY, take_in, time_step
from osmo_fast.kernels.jit import entry, kernel, routine
from osmo_fast.kernels.link import link
from osmo_fast.kernels.lowlevel import greater, signed, unsigned
from osmo_fast.kernels.matching import match
from osmo_fast.kernels.records import CANDIDATE, ENDED, NO_CLASS
from osmo_fast.kernels.state import SPARE_SLOTS, State, open_state

SURVEY_S = 0.14  # forces and what is learned from the footage change slowly, so they are renewed this often
BUFFER, TABLE = types.uint8[::1], types.float64[:, ::1]


@kernel
def _vote(track: Record, label: float) -> None:
    """Boyer and Moore's vote: it finds the majority class, if there is one."""
    if label == track.label:
        track.votes += 1
    elif label != NO_CLASS:
        track.votes -= 1
        if track.votes < 0 or track.label == NO_CLASS:
            track.label, track.votes = label, 1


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
            footage.observe(seen, track, detection, k)
            sizes.observe(sizes.fit_of(state.sizes, track.label), track)
        motion.correct(track, detection, seen, k)
        track.unseen_s, track.misses, track.score, track.source = 0.0, 0, detection.score, detection.source
        track.out_s = track.depth = track.hidden = 0.0
        track.hits += 1
        _vote(track, detection.label)
        if track.id == CANDIDATE:
            candidates.weigh(state, track, detection)
            state.chosen[unsigned(proven)] = index
            proven += candidates.is_proven(state, track, dt, awaited)
    return proven


@kernel
def _likely_there(track: Record, seen: Record, k: Record) -> bool:
    """Whether an unseen object's predicted box is more likely right than wrong."""
    spread = greater(track.x.var * (track.y.size / track.x.size) ** 2, track.y.var)
    if (
        track.hidden > obstacles.WELL_HIDDEN
        or not k.predict_hidden
        or track.unseen_s > k.coast_s
        or not spread < k.shown_spread**2
    ):
        return False
    return bool(spread * (1.0 + k.outside_spread * footage.share_outside(seen, track)) ** 2 < k.shown_spread**2)


@kernel
def _report(state: State, out: Floats) -> int:
    """Write the rows of this frame, and close up the tracks over those that ended."""
    progress, tracks = state.progress[0], state.tracks
    rows = kept = 0
    for index in range(progress.tracks):
        track = tracks[index]
        if track.id > 0 and (track.misses == 0 or _likely_there(track, state.footage[0], state.settings[0])):
            row = out[unsigned(rows)]
            x, y, half_width, half_height = track.x.at, track.y.at, 0.5 * track.x.size, 0.5 * track.y.size
            row[0], row[1], row[2], row[3] = x - half_width, y - half_height, x + half_width, y + half_height
            row[4], row[5], row[6], row[7] = track.id, track.score, track.label, track.source
            rows += 1
        if track.id != ENDED:
            if kept != index:
                tracks[unsigned(kept)] = track
            kept += 1
    progress.tracks = kept
    return rows


@routine
def step(buffer: Bytes, rows: Floats, timestamp: float, out: Floats) -> tuple[int, int]:
    """Track one frame. Returns the number of rows written to `out`, and a status (see intake.py).

    Args:
        buffer: The state.
        rows: (N, 5 or 6) x1, y1, x2, y2, score[, class].
        timestamp: In seconds, or NaN.
        out: (capacity, 8) x1, y1, x2, y2, id, score, class, index into `rows` or -1.
    """
    state = open_state(buffer)
    k, progress = state.settings[0], state.progress[0]
    if len(rows) > MOST_DETECTIONS:
        return 0, TOO_MANY
    if progress.tracks + len(rows) + SPARE_SLOTS > k.capacity:
        return 0, NEEDS_ROOM
    if state.footage[0].x.noise == 0.0:
        footage.start(state.footage[0], k)
    dt = time_step(progress, timestamp, k)
    detections, notices = take_in(state, rows)
    progress.since_survey_s = progress.since_survey_s + dt if progress.tracks else 0.0
    survey = progress.since_survey_s >= SURVEY_S and detections > 0

    match(state, detections, dt)
    proven = _follow(state, detections, dt, survey)
    if proven:
        link(state, proven)
    written = _report(state, out)
    for index in range(detections):
        if candidates.can_start(state.detections[index], k):
            candidates.start(state, state.tracks[unsigned(progress.tracks)], state.detections[index])
            progress.tracks += 1
    progress.empty_frames = 0 if detections else progress.empty_frames + 1
    if survey:
        footage.settle(state.footage[0], k)
        if k.attraction:
            foresee(state, progress.since_survey_s)
        progress.since_survey_s = 0.0
    return written, notices


@entry(BUFFER, TABLE, types.float64, TABLE)  # `rows` is only read, but a read-only type would compile `step` twice
def step_from_python(buffer: Bytes, rows: Floats, timestamp: float, out: Floats) -> tuple[int, int]:
    return step(buffer, rows, timestamp, out)
