"""Checking a frame's detections and its timestamp. It is done here so that every caller gets the same checks."""

import math

from osmo_fast.config import SHORTEST_STEP_S
from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import clip, greater, lesser, unsigned
from osmo_fast.online import grid as grids
from osmo_fast.online.obstacles import HIDDEN, IGNORED, covered
from osmo_fast.online.records import IN_IGNORED_ZONE, TOO_FAINT, UNUSABLE
from osmo_fast.online.state import SPARE_SLOTS, State
from osmo_fast.rows import DETECTION_CLASS, DETECTION_SCORE, INPUT_ID, NO_CLASS, X1, X2, Y1, Y2, Floats, Record

MOST_DETECTIONS = 100_000
LARGEST, SMALLEST = 1e30, 1e-30  # of coordinates and of sizes: within these, nothing overflows
LONGEST_STEP_S = 60.0  # that a track outlives, if it is the usual step
MOST_FRAMES_A_STEP, UNIT_VOTES = 400.0, 3.0
FAINT_FRAMES = 3

# Bits of a step's status. After one of the first two, nothing has changed. The next four are given once.
NEEDS_ROOM, TOO_MANY, BAD_ROW, SCORE_OFF_SCALE, SCORES_TOO_LOW, NOT_SECONDS = 1, 2, 4, 8, 16, 32
ASKING = 64  # LINK waits for a second opinion; the next call finishes the frame


@kernel
def units_per_second(step: float, frame_s: float) -> float:
    """1, or 1,000 for a step between timestamps that can only be in milliseconds, and so on to nanoseconds."""
    frames = step / frame_s
    if frames < MOST_FRAMES_A_STEP and (step <= LONGEST_STEP_S or 10.0 * frames < MOST_FRAMES_A_STEP):
        return 1.0
    return 1e3 if frames < 1e3 * MOST_FRAMES_A_STEP else 1e6 if frames < 1e6 * MOST_FRAMES_A_STEP else 1e9


@kernel
def time_step(progress: Record, timestamp: float, k: Record) -> float:
    """A step forward is that much time, and any other is one frame. The first few settle the timestamps' unit."""
    step = timestamp - progress.clock_s
    if 0.0 < step < math.inf and abs(progress.unit_votes) < UNIT_VOTES:
        units = units_per_second(step, k.frame_s)
        progress.unit_votes += 1.0 if units > 1.0 else -1.0
        if units > 1.0 and not 0.0 < progress.per_second < units:  # a larger step may be a jump
            progress.per_second = units
    per_second, dt = progress.per_second if progress.unit_votes > 0.0 else 1.0, k.frame_s
    if 0.0 < step < math.inf:
        dt = clip(step / per_second, SHORTEST_STEP_S, 2.0 * greater(k.max_hidden_s, LONGEST_STEP_S))
    progress.clock_s = timestamp if math.isfinite(timestamp) else progress.clock_s + dt * per_second
    return float(dt)


@kernel
def confidence(score: float, k: Record) -> float:
    return clip((score - k.score_low) * k.score_gain, 0.0, 1.0)


@kernel
def room(state: State, rows: int) -> int:
    """The status that refuses a frame of so many rows, or 0."""
    if rows > MOST_DETECTIONS:
        return TOO_MANY
    return NEEDS_ROOM if state.progress[0].tracks + rows + SPARE_SLOTS > state.settings[0].capacity else 0


@kernel
def take_in(state: State, rows: Floats) -> tuple[int, int]:
    """Put the usable rows of (N, 5 or 6) into the detections and the grid. Returns their number, and notices."""
    k, progress = state.settings[0], state.progress[0]
    typical = state.statistics[0].mean.confidence
    count, notices, least, most = 0, 0, math.inf, -math.inf
    for index in range(len(rows)):
        left, top, right, bottom, score = (
            rows[index, X1],
            rows[index, Y1],
            rows[index, X2],
            rows[index, Y2],
            rows[index, DETECTION_SCORE],
        )
        label = rows[index, DETECTION_CLASS] if rows.shape[1] > DETECTION_CLASS else NO_CLASS
        width, height = right - left, bottom - top
        finite = abs(left) + abs(top) + width + height + 0.0 * (score + label) < LARGEST
        if not (finite & (width > SMALLEST) & (height > SMALLEST)):
            notices, state.fates[index] = BAD_ROW, UNUSABLE
            continue
        if rows.shape[1] > INPUT_ID and rows[index, INPUT_ID] >= 0.0:  # another tracker's scores say little, or nothing
            sureness = 1.0
        else:
            least, most, sureness = lesser(score, least), greater(score, most), confidence(score, k)
        x, y = left + 0.5 * width, top + 0.5 * height
        detection = state.detections[unsigned(count)]
        detection.x, detection.y, detection.width, detection.height = x, y, width, height
        detection.confidence, detection.score, detection.label, detection.source = sureness, score, label, index
        detection.shortfall = greater(typical - sureness, 0.0)
        detection.rival, detection.taken = 0.0, False
        grids.add(state.grid, count, x, y, height)
        ignored = k.map_layers > IGNORED and covered(state, IGNORED, x, y, width, height) > HIDDEN
        fate = state.fates[index] = IN_IGNORED_ZONE if ignored else TOO_FAINT * (sureness < k.keep_score)
        count += fate == 0
    grids.sort(state.grid, count)

    if not k.scale_known and (least < 0.0 or most > 1.0):
        notices |= SCORE_OFF_SCALE
    if progress.faint_frames >= 0 and least <= most:
        starts = confidence(most, k) >= k.start_score or progress.tracks > 0  # foreground may have started one
        progress.faint_frames = -1 if starts else progress.faint_frames + 1
        if progress.faint_frames >= FAINT_FRAMES and not (notices | progress.told) & SCORE_OFF_SCALE:
            notices |= SCORES_TOO_LOW
    notices = (notices | NOT_SECONDS * (progress.unit_votes >= UNIT_VOTES)) & ~progress.told
    progress.told |= notices
    return count, notices
