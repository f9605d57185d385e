"""Report: how likely a track's box is to show an object that no other does, and the rows of this frame."""

import math

from numba import types

from osmo_fast import _core
from osmo_fast.native.jit import external, kernel, routine, stage
from osmo_fast.native.lowlevel import clip, lesser, unsigned
from osmo_fast.online import describe, gallery, sizes
from osmo_fast.online.boxes import corners
from osmo_fast.online.features import REPORTING
from osmo_fast.online.obstacles import WELL_HIDDEN
from osmo_fast.online.records import ENDED
from osmo_fast.online.score import log_odds
from osmo_fast.online.state import State, has_memories, open_state
from osmo_fast.online.statistics import margin
from osmo_fast.rows import TRACK_CLASS, TRACK_ID, TRACK_INDEX, TRACK_SCORE, X1, X2, Y1, Y2, Bytes, Floats, Record

SHOWN_S = 3.0  # no lost track gets a box for longer
HOPELESS = -1.5  # nor one whose log odds have once been this low
REVIEW_S = 0.125

_foreground_under = external(
    "osmo_foreground_under", _core.FOREGROUND_ADDRESS, types.float32(types.intp, *[types.float64] * 4)
)


@kernel
def is_due(elapsed_s: float, dt: float) -> bool:
    """Whether a judgement that changes slowly is to be renewed in this frame."""
    return int(elapsed_s * (1.0 / REVIEW_S)) != int((elapsed_s - dt) * (1.0 / REVIEW_S))


@kernel
def oddness(state: State, track: Record) -> float:
    if not state.settings[0].size_filter:
        return 0.0
    return sizes.oddness(sizes.fit_of(state.sizes, track.label), track.box.y, track.box.height)


@routine
def odds_of_being_there(buffer: Bytes, slot: int) -> float:
    """For a tentative track that was just seen, or a confirmed one that was not."""
    state = open_state(buffer)
    track, statistics, features = state.tracks[slot], state.statistics[0], state.features[0]
    out, k = features.report, state.settings[0]
    describe.track(features.track, track, track.misses - state.progress[0].empty_frames, statistics)
    out.confidence = clip((track.score - k.score_low) * k.score_gain, 0.0, 1.0)
    out.twin = out.inside = out.rival = out.oddness = 0.0
    if not track.misses:
        detection = state.detections[state.notes[slot].column]
        out.twin, out.inside, out.rival = detection.twin, detection.inside, lesser(float(detection.rival), 8.0)
        out.oddness = 0.5 * lesser(oddness(state, track), 16.0)
    out.margin, out.leapt = 10.0 * margin(statistics, track.box), track.leapt * (track.hits < 5)
    out.recall = lesser(
        (track.hits - 1.0) * statistics.mean.gap_s / (track.age_s - track.time_since_update + 1e-9), 1.0
    )
    return log_odds(buffer, REPORTING, track, track.source)


@kernel
def _is_shown(state: State, buffer: Bytes, slot: int) -> bool:
    """Whether a lost track's box is worth reporting. Foreground under it speaks for it, and none against."""
    k, t, track = state.settings[0], state.tuning[0], state.tracks[slot]
    given_up = (track.misses > 1 and track.box_odds < HOPELESS) or track.time_since_update > SHOWN_S
    if given_up or track.hidden > WELL_HIDDEN or not k.predict_hidden or k.refines:
        return False
    if track.misses > 1 and not is_due(track.time_since_update, state.turn[0].dt):
        return bool(track.box_odds > 0.0)
    track.box_odds = odds_of_being_there(buffer, slot) + t.show_odds
    if state.turn[0].extractor:
        x1, y1, x2, y2 = corners(track.box)
        excess = _foreground_under(state.turn[0].extractor, x1, y1, x2, y2) - k.foreground_hidden * (1.0 - track.hidden)
        track.box_odds += 0.0 if math.isnan(excess) else k.foreground_shown * excess
    return bool(track.box_odds > 0.0)


@stage
def write_rows(state: State, buffer: Bytes, out: Floats) -> int:
    """Write the rows of this frame, and close up the tracks over those that ended."""
    progress, tracks = state.progress[0], state.tracks
    rows = kept = 0
    for slot in range(progress.tracks):
        track = tracks[slot]
        if track.id > 0 and (track.misses == 0 or _is_shown(state, buffer, slot)):
            row = out[unsigned(rows)]
            row[X1], row[Y1], row[X2], row[Y2] = corners(track.box)
            row[TRACK_ID], row[TRACK_SCORE], row[TRACK_CLASS], row[TRACK_INDEX] = (
                track.id,
                track.score,
                track.label,
                track.source,
            )
            rows += 1
        if track.id != ENDED:
            if kept != slot:
                tracks[unsigned(kept)] = track
                if has_memories(state):
                    gallery.move(state.gallery, slot, kept)
            kept += 1
    progress.tracks = kept
    return rows
