"""Tentative tracks, which have no id until their detections have shown that they are objects (AF section 2)."""

import math

from osmo_fast.native.jit import kernel, routine
from osmo_fast.native.lowlevel import greater, signed, unsigned
from osmo_fast.native.vectors import load4, vector
from osmo_fast.online import classes, gallery, kalman, report
from osmo_fast.online import grid as grids
from osmo_fast.online.boxes import iou
from osmo_fast.online.obstacles import in_search_area
from osmo_fast.online.records import ODD_SIZE, TENTATIVE
from osmo_fast.online.state import State, has_memories, open_state
from osmo_fast.rows import Bytes, H, Record, W, X, Y

PATIENCE_S = 0.5  # it ends once it has been lost for this long, and for two frames
DUPLICATE = 0.8  # a detection that overlaps a surer one this much starts no track
CLEAR_S, CLEAR_HITS, CLEAR_CROWDING = 0.2, 3, 0.5  # an unbroken run of boxes that stand alone has its id by then
LASTING_S, LASTING_HITS = 1.0, 5  # and any track that is no duplicate, by then
CROWDED_S = 3.0  # or by then, if it lies mostly in other boxes
AT_ONCE_S, AT_ONCE_SURVIVAL = 0.06, 0.6  # a first detection can get an id if steps are this long, and most prove true
# One whose boxes have overlapped a confirmed track this much can inherit an id, but gets no new one.
SHADOW, YOUNG_SHADOW = 0.5, 0.3
CERTAIN = 1e3  # as log odds
ODD = 16.0  # squared deviations from the expected size...
ODD_PATIENCE_S = 5.0  # ...at which a box must move, or last this long
MOVING = 9.0  # squared deviations of the speed from zero
LONGEST_LEAP, LEAP_LIKENESS = 8.0, 0.6  # in box sizes a frame; and the overlap of the two boxes on one centre


@kernel
def can_start(detection: Record, k: Record) -> bool:
    return bool((not detection.taken) & (detection.confidence >= k.start_score) & (detection.twin < DUPLICATE))


@routine
def start(buffer: Bytes, column: int) -> int:
    """Add a track for a detection, and return its slot."""
    state = open_state(buffer)
    progress, detection = state.progress[0], state.detections[column]
    slot = signed(progress.tracks)
    track = state.tracks[slot]
    progress.tracks, progress.last_serial = slot + 1, progress.last_serial + 1
    kalman.start(track, detection, state.statistics[0], state.tuning[0])
    track.id, track.serial, state.notes[slot].column = TENTATIVE, progress.last_serial, column
    if has_memories(state):
        gallery.start(state.gallery, slot)
    if state.turn[0].shown:
        gallery.remember(state.gallery, slot, signed(detection.source), 0.0)
    return slot


@routine
def leap(buffer: Bytes, slot: int) -> int:
    """Guess where an object seen once went, if it is too fast to be matched: the nearest free box like it, or -1.

    That box stays free, since it more likely shows a new object. The next frames decide.
    """
    state = open_state(buffer)
    track, best, nearest = state.tracks[slot], -1, math.inf
    box = load4(track.last)
    reach = LONGEST_LEAP * greater(box[W], box[H])
    for n in range(grids.search(state.grid, box[X], box[Y], reach, reach, 0)):
        detection = state.detections[state.grid.found[n]]
        if can_start(detection, state.settings[0]) and detection.rival == 0.0:
            way = (load4(detection) - box) * vector((1.0, 1.0, 0.0, 0.0))
            alike = iou(box + way, load4(detection)) > LEAP_LIKENESS and not classes.is_foreign(track, detection.label)
            if alike and way[0] ** 2 + way[1] ** 2 < nearest:
                best, nearest = signed(state.grid.found[n]), way[0] ** 2 + way[1] ** 2
    track.leapt = best >= 0
    return best


@kernel
def _is_certain(track: Record, detection: Record, dt: float, k: Record) -> bool:
    """What is promised, whatever the network says."""
    unbroken = track.age_s < (track.hits - 0.5) * dt and track.confidence >= k.start_score
    alone = detection.inside < CLEAR_CROWDING and detection.rival == 0.0
    if unbroken and alone and track.hits >= CLEAR_HITS + track.leapt and track.age_s + dt > CLEAR_S:
        return True
    lasting_s = LASTING_S if track.crowding < CLEAR_CROWDING else CROWDED_S
    return bool(track.hits >= LASTING_HITS and track.age_s >= lasting_s and detection.twin < CLEAR_CROWDING)


@kernel
def _is_moving(track: Record) -> bool:
    speed, var = load4(track.speed.steady) * load4(track.per_unit), track.speed_var.steady
    return bool(speed[0] ** 2 / var.x + speed[1] ** 2 / var.y > MOVING)


@routine
def is_confirmed(buffer: Bytes, slot: int, awaited: bool) -> bool:
    """Of one that has just taken in a detection. While an object is `awaited`, less will do beside an obstacle."""
    state = open_state(buffer)
    k, t, dt, track = state.settings[0], state.tuning[0], state.turn[0].dt, state.tracks[slot]
    detection = state.detections[state.notes[slot].column]
    track.likeness += greater(1.0 / track.hits, 0.2) * (detection.likeness - track.likeness)
    if state.turn[0].shown:
        track.foreground += state.gallery.glances[detection.source].evidence
    at_once = dt >= AT_ONCE_S and state.statistics[0].survival > AT_ONCE_SURVIVAL
    unsure = track.leapt or (track.hits == 2 and track.age_s > 1.5 * dt)  # two boxes are soon alike by chance
    if track.hits < (3 if unsure else 2 - at_once) or detection.twin >= DUPLICATE:
        return False
    if report.oddness(state, track) >= ODD and track.age_s < ODD_PATIENCE_S and not _is_moving(track):
        state.fates[unsigned(track.source)] = ODD_SIZE
        return False
    if track.age_s > CLEAR_S + dt and not report.is_due(track.age_s, greater(dt, track.age_s / track.hits)):
        return False
    odds = report.odds_of_being_there(buffer, slot) + t.confirm_odds + t.early_odds / track.hits**2 + track.foreground
    if awaited and in_search_area(state, track.box.x, track.box.y, track.box.width, track.box.height):
        odds += k.exit_confirming
    certain = _is_certain(track, detection, dt, k)
    shadow = track.likeness > (SHADOW if track.age_s >= CLEAR_S else YOUNG_SHADOW)
    track.box_odds = -CERTAIN if shadow else CERTAIN if certain else odds
    return bool(certain or odds > 0.0)


@kernel
def has_expired(state: State, track: Record) -> bool:
    """Frames with no detections at all may be ones that the detector skipped."""
    missed = track.misses - 1 > state.progress[0].empty_frames or state.turn[0].detections > 0
    return bool(track.misses > 1 and (track.gone or (missed and track.time_since_update > PATIENCE_S)))
