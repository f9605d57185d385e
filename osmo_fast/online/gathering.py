"""Checking a frame of another tracker's output, and laying it out for the step."""

from osmo_fast.config import LARGEST_WHOLE
from osmo_fast.native.jit import entry, kernel
from osmo_fast.native.lowlevel import signed, unsigned
from osmo_fast.online.step import TABLE
from osmo_fast.rows import (
    DETECTED,
    DETECTION_CLASS,
    DETECTION_SCORE,
    INPUT_ID,
    NO_CLASS,
    TRACK_ID,
    X1,
    X2,
    Y1,
    Y2,
    Floats,
)

FINE, NOT_WHOLE = -1, -2
_MIX = 0x5851F42D4C957F2D


@kernel
def _check_ids(tracks: Floats, seen: Floats) -> int:
    """`seen` is a hash table, of two columns for each track."""
    slots = 2 * len(tracks)
    for n in range(len(tracks)):
        seen[n, 0] = seen[n, 1] = FINE
    for n in range(len(tracks)):
        given = tracks[n, TRACK_ID]
        if given < 0.0:
            continue
        if not given < LARGEST_WHOLE or signed(given) != given:
            return NOT_WHOLE
        slot = signed((unsigned(given) * unsigned(_MIX) >> unsigned(32)) * unsigned(slots) >> unsigned(32))
        while seen[slot >> 1, slot & 1] != FINE:
            if seen[slot >> 1, slot & 1] == given:
                return signed(given)
            slot = slot + 1 if slot + 1 < slots else 0
        seen[slot >> 1, slot & 1] = given
    return FINE


@entry(TABLE, TABLE, TABLE)
def gather(tracks: Floats, detections: Floats, rows: Floats) -> int:
    """Returns FINE, NOT_WHOLE, or an id that comes twice.

    Args:
        tracks: (N, 5 or more) x1, y1, x2, y2, id[, score[, class]].
        detections: (K, 5 or more) x1, y1, x2, y2, score[, class].
        rows: (N + K, 7) for the step.
    """
    fault = _check_ids(tracks, rows)
    for n in range(len(rows)):
        named = n < len(tracks)
        given, row = tracks[n] if named else detections[n - len(tracks)], rows[n]
        row[X1], row[Y1], row[X2], row[Y2] = given[X1], given[Y1], given[X2], given[Y2]
        row[DETECTION_SCORE] = given[DETECTION_SCORE + named] if len(given) > DETECTION_SCORE + named else 1.0
        row[DETECTION_CLASS] = given[DETECTION_CLASS + named] if len(given) > DETECTION_CLASS + named else NO_CLASS
        row[INPUT_ID] = max(given[TRACK_ID], -1.0) if named else DETECTED
    return fault
