"""The parts of a step that only a frame with descriptors has."""

import math

from osmo_fast.native.jit import kernel, routine
from osmo_fast.native.lowlevel import greater, lesser, overlap, signed, unsigned
from osmo_fast.online import gallery
from osmo_fast.online import grid as grids
from osmo_fast.online.gate import is_lost
from osmo_fast.online.intake import confidence
from osmo_fast.online.obstacles import OBSTACLES, covered
from osmo_fast.online.state import State, open_state
from osmo_fast.rows import Bytes, Record

MOST_LIFT = 2.0  # foreground never raises a confidence by a greater factor


@kernel
def _vouch(state: State, index: int, taken: float) -> None:
    """Let foreground raise a confidence, and its lack lower it. A box that could start a track still can.

    `taken` is the share of the box that lies in surer ones, whose foreground it may be.
    """
    k, detection = state.settings[0], state.detections[index]
    glance = state.gallery.glances[detection.source]
    excess = glance.foreground - k.foreground_even
    if excess > 0.0:
        excess *= greater(1.0 - k.foreground_taken * taken, 0.0)
        detection.confidence = lesser(detection.confidence * lesser(1.0 + k.foreground_lift * excess, MOST_LIFT), 1.0)
    elif excess < 0.0:
        least = k.start_score if detection.confidence >= k.start_score else 0.0
        detection.confidence = greater(detection.confidence * (1.0 + k.foreground_drop * excess), least)
    glance.evidence = 0.0 if math.isnan(excess) else k.foreground_evidence * excess
    detection.shortfall = greater(state.statistics[0].mean.confidence - detection.confidence, 0.0)


@routine
def weigh_detections(buffer: Bytes, detections: int) -> None:
    """Vouch for each, and lower the weight of its descriptor if it is partly behind a nearer box or an obstacle."""
    state = open_state(buffer)
    k = state.settings[0]
    for index in range(detections):
        box, cover, taken = state.detections[index], 0.0, 0.0
        if k.map_layers:
            cover = k.appearance_obstacle * covered(state, OBSTACLES, box.x, box.y, box.width, box.height)
        for n in range(grids.search(state.grid, box.x, box.y, 1.5 * box.width, 1.5 * box.height, 0)):
            other = state.detections[state.grid.found[n]]
            shared = overlap(box.x, box.width, other.x, other.width) * overlap(box.y, box.height, other.y, other.height)
            nearer = other.y + 0.5 * other.height > box.y + 0.5 * box.height
            sure = confidence(other.score, k) >= k.start_score or state.gallery.glances[other.source].hint > 0
            cover += shared / (box.width * box.height) * (nearer and sure)
            taken += shared / (box.width * box.height) * (other.score > box.score)
        state.gallery.glances[box.source].evidence = 0.0
        if not state.gallery.glances[box.source].hint:
            _vouch(state, index, taken)
        clean = (1.0 - cover / k.appearance_cover) * greater(1.0 - k.appearance_shortfall * box.shortfall, 0.0)
        state.gallery.glances[box.source].weight *= greater(clean, gallery.COVERED_WEIGHT)


@kernel
def with_appearance(state: State, slot: int, detection: Record, plain: float) -> float:
    """Add the third factor of AF's Eq. 1 to a pair's cost. It counts for more once a track has been out of sight."""
    k, track = state.settings[0], state.tracks[slot]
    weight = k.appearance_match + k.appearance_coast * (track.misses > 0)
    cost, bend = (
        plain + weight * gallery.detection_cost(state.gallery, slot, signed(detection.source)),
        k.appearance_veto * plain,
    )
    if not is_lost(state, track) and cost > bend > plain:  # descriptors alone end no track: the light may have changed
        cost = bend * bend / (2.0 * bend - cost)
    return float(cost)


@routine
def follow(buffer: Bytes, newcomers: int) -> int:
    """Take in the descriptors of the matched tracks. Adds to the newcomers in `state.chosen`, and returns their number.

    A first descriptor is often a poor one, so a track that got a new id a moment ago is offered to the lost ones again.
    """
    state = open_state(buffer)
    k, turn = state.settings[0], state.turn[0]
    if turn.refresh:
        gallery.update_distances(state.gallery, state.tracks, turn.tracks)
    for slot in range(turn.tracks):
        track, memory = state.tracks[slot], state.gallery.memories[slot]
        if track.misses == 0 and not memory.unlike:  # a descriptor that may be another object's is not taken in
            gallery.remember(state.gallery, slot, signed(track.source), turn.dt)
            fresh = track.id > 0 and track.age_s < k.appearance_late_s and not (memory.linked or memory.hint)
            if turn.refresh and fresh and memory.first_weight:
                state.chosen[unsigned(newcomers)] = slot
                newcomers += 1
    return newcomers
