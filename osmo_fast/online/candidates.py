"""Candidates: tracks that have no id until their detections have shown that they are objects (AF section 2)."""

import math

from osmo_fast.arrays import Record
from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import greater, lesser, rough_log, signed, unsigned
from osmo_fast.online import grid as grids
from osmo_fast.online import looks, motion, sizes
from osmo_fast.online.matching import other_class
from osmo_fast.online.obstacles import in_search_area
from osmo_fast.online.records import CANDIDATE, NO_CLASS, ODD_SIZE
from osmo_fast.online.state import State, has_memories

PATIENCE_S, PATIENCE_HITS = 1.0, 4  # an unbroken run this long is an object, whatever the evidence
ODD = 16.0  # squared deviations from the expected size...
ODD_PATIENCE_S = 5.0  # ...at which a box must move, or last this long
MOVING = 9.0  # squared deviations of the speed from zero
LONGEST_LEAP = 8.0  # in box sizes a frame
LEAP_MISFIT = 9.0  # squared deviations of the size
LEAPT = -math.inf  # as evidence: two boxes far apart prove nothing, so only PATIENCE_HITS in a line confirm it


@kernel
def vote(track: Record, label: float) -> None:
    """Boyer and Moore's vote: it finds the majority class, if there is one."""
    if label == track.label:
        track.votes += 1
    elif label != NO_CLASS:
        track.votes -= 1
        if track.votes < 0 or track.label == NO_CLASS:
            track.label, track.votes = label, 1


@kernel
def weigh(state: State, track: Record, detection: Record) -> None:
    k = state.settings[0]
    evidence = 1.0 + k.score_evidence * (detection.confidence - state.footage[0].confidence.value)
    if state.turn[0].shown:
        evidence += state.album.glances[detection.source].evidence
    track.evidence += (
        evidence - k.rival_evidence * detection.rival - k.size_evidence * lesser(_oddness(state, track), ODD)
    )


@kernel
def _oddness(state: State, track: Record) -> float:
    if not state.settings[0].size_filter:
        return 0.0
    return sizes.oddness(sizes.fit_of(state.sizes, track.label), track.y.at, track.y.size)


@kernel
def is_proven(state: State, track: Record, dt: float, awaited: bool) -> bool:
    """While an object is `awaited` behind an obstacle, less will do beside one."""
    k = state.settings[0]
    needed = k.evidence_needed - k.evidence_per_rate * rough_log(15.0 * dt)
    if awaited and in_search_area(state, track.x.at, track.y.at, track.x.size, track.y.size):
        needed *= k.exit_evidence
    enough = track.evidence > needed
    lasted = track.hits >= PATIENCE_HITS and (track.age_s >= PATIENCE_S or track.evidence == LEAPT)
    if not (enough or lasted):
        return False
    if _oddness(state, track) < ODD or track.age_s >= ODD_PATIENCE_S:
        return True
    speed = track.x.speed**2 / track.x.speed_var + track.y.speed**2 / track.y.speed_var
    state.fates[unsigned(track.source)] = ODD_SIZE  # which is the reason, if it stays a candidate
    return bool(speed > MOVING * track.y.size**2)


@kernel
def can_start(detection: Record, k: Record) -> bool:
    return bool((not detection.taken) & (detection.confidence >= k.start_score))


@kernel
def start(state: State, detection: Record) -> None:
    """Add a track for a detection."""
    slot = state.progress[0].tracks
    track = state.tracks[unsigned(slot)]
    state.progress[0].tracks += 1
    motion.start(track, detection, state.footage[0])
    track.unseen_s = track.age_s = track.evidence = track.growth = track.force = 0.0
    track.out_s = track.depth = track.hidden = 0.0
    track.id, track.hits, track.misses, track.source = CANDIDATE, 1, 0, detection.source
    track.score, track.label, track.votes = detection.score, detection.label, 1
    weigh(state, track, detection)
    if has_memories(state):
        looks.start(state.album, slot)
    if state.turn[0].shown:
        looks.remember(state.album, slot, signed(detection.source), 0.0)


@kernel
def leap(state: State, track: Record) -> int:
    """Find where an object seen once went, if it is too fast for the gate: the nearest free box like it, or -1.

    That box stays free, since it more likely shows a new object. The next frames decide.
    """
    reach = LONGEST_LEAP * greater(track.x.size, track.y.size)
    best, nearest = -1, math.inf
    for n in range(grids.search(state.grid, track.x.at, track.y.at, reach, reach, 0)):
        detection = state.detections[state.grid.found[n]]
        if can_start(detection, state.settings[0]) and not other_class(track.label, detection.label):
            distance = (detection.x - track.x.at) ** 2 + (detection.y - track.y.at) ** 2
            misfit = motion.size_misfit(track, detection.width, detection.height, state.footage[0])
            if distance < nearest and misfit < LEAP_MISFIT and detection.rival == 0.0:
                best, nearest = state.grid.found[n], distance
    if best >= 0:
        track.evidence = LEAPT
    return best
