"""Gate: which detections may continue which tracks, and which pairs are so clear that no network need see them."""

import math

from osmo_fast.native.jit import kernel, routine
from osmo_fast.native.lowlevel import greater, lesser, signed, unsigned
from osmo_fast.native.vectors import load4
from osmo_fast.online import grid as grids
from osmo_fast.online.boxes import iou, shared_area
from osmo_fast.online.state import State, open_state
from osmo_fast.online.statistics import share_outside
from osmo_fast.rows import Bytes, H, Record, W, X, Y

CLEAR_OVERLAP, CLEAR_LEAD = 0.7, 0.3  # a pair is clear with this overlap, if all its rivals' are this much less
CLEAR_ODDS = 6.0  # about what the network gives one
RECENT_S = 0.3  # a track that has been lost for longer contests no clear pair
COAST_S = 2.0  # nor any, after this long
VANISHED = 0.15  # of its largest area
SKIPPED_S = 0.5  # frames with no detections at all, for up to this long, may be ones that the detector skipped
GATE_DEVIATIONS, LEAST_REACH, MOST_REACH = 3.5, 0.7, 3.0  # the last two in a track's units
NOTHING = -1e3  # in a ranking


@kernel
def clear_ranking(ranking: Record, least: float) -> None:
    ranking.best = ranking.second = least
    ranking.holder = -1


@kernel
def rank(ranking: Record, value: float, holder: int) -> None:
    best = float(ranking.best)
    ranking.holder = holder if value > best else ranking.holder
    ranking.best, ranking.second = greater(value, best), greater(lesser(value, best), float(ranking.second))


@kernel
def best_other(ranking: Record, holder: int) -> float:
    return float(ranking.second if ranking.holder == holder else ranking.best)


@kernel
def is_lost(state: State, track: Record) -> bool:
    """Whether it was missed in a frame in which the detector ran."""
    return bool(track.misses > state.progress[0].empty_frames * (track.time_since_update < SKIPPED_S))


@kernel
def has_gone(track: Record, statistics: Record) -> bool:
    """Whether a lost track is long overdue, has shrunk away at some edge, is outside, or is behind an obstacle."""
    if track.time_since_update < RECENT_S:
        return False
    shrunk = track.box.width * track.box.height < VANISHED * track.area
    return bool(
        track.time_since_update > COAST_S or shrunk or track.hidden > 0.5 or share_outside(statistics, track) >= 1.0
    )


@kernel
def reach(track: Record, statistics: Record) -> tuple[float, float]:
    """How far from its box's centre a track can be found, in pixels."""
    var, at, noise, error = track.var.agile, track.at, statistics.noise.agile, track.error.agile
    across = lesser(LEAST_REACH + GATE_DEVIATIONS * math.sqrt(var.x + noise.x + error.x), MOST_REACH)
    down = lesser(LEAST_REACH + GATE_DEVIATIONS * math.sqrt(var.y + noise.y + error.y), MOST_REACH)
    apart_x, apart_y = abs(at.steady.x - at.agile.x), abs(at.steady.y - at.agile.y)
    return across / track.per_unit.x + apart_x, down / track.per_unit.y + apart_y


@routine
def rank_overlaps(buffer: Bytes) -> None:
    """Rank each recent track's overlaps with the detections whose centres it holds, and theirs with such tracks."""
    state = open_state(buffer)
    count, detections, done = state.progress[0].tracks, state.turn[0].detections, 0
    for column in range(detections):
        clear_ranking(state.detections[column].overlaps, 0.0)
        state.detections[column].likeness = 0.0
    while done < count:  # searches and overlaps have a loop each, so that the processor can work on several at once
        first, listed = done, 0
        while done < count and listed + detections + 2 <= len(state.grid.found):
            track = state.tracks[unsigned(done)]
            if (track.time_since_update < RECENT_S) | (track.misses <= state.progress[0].empty_frames):
                box = track.box
                listed = grids.search(state.grid, box.x, box.y, 0.5 * box.width, 0.5 * box.height, listed)
            state.notes[unsigned(done)].listed = listed
            done += 1
        listed = 0
        for slot in range(first, done):
            expected, note = load4(state.tracks[unsigned(slot)].box), state.notes[unsigned(slot)]
            confirmed = state.tracks[unsigned(slot)].id > 0
            clear_ranking(note.overlaps, 0.0)
            for n in range(listed, signed(note.listed)):
                column = state.grid.found[unsigned(n)]
                detection = state.detections[column]
                overlap = iou(expected, load4(detection))
                detection.likeness = greater(overlap * confirmed, float(detection.likeness))
                rank(note.overlaps, overlap, signed(column))
                rank(detection.overlaps, overlap, slot)
            listed = signed(note.listed)


@kernel
def is_clear(note: Record, detection: Record, slot: int) -> bool:
    """Of a track and the detection that it overlaps most."""
    best, rival = note.overlaps.best, greater(float(note.overlaps.second), best_other(detection.overlaps, slot))
    return bool((best > CLEAR_OVERLAP) & (best > rival + CLEAR_LEAD))


@kernel
def measure_crowding(state: State, column: int) -> None:
    """Set how much a detection looks like a duplicate, or a part, of another."""
    detection = state.detections[unsigned(column)]
    box, twin, inside = load4(detection), 0.0, 0.0
    for n in range(grids.search(state.grid, box[X], box[Y], box[W], box[H], 0)):
        index = signed(state.grid.found[n])
        other = state.detections[unsigned(index)]
        shared = shared_area(box, load4(other)) * (index != column)
        surer = (other.score > detection.score) | ((other.score == detection.score) & (index < column))
        twin = greater(surer * shared / (box[W] * box[H] + other.width * other.height - shared), twin)
        inside = greater(shared, inside)
    detection.twin, detection.inside = twin, inside / (box[W] * box[H])
