"""Checking a frame of another tracker's output, and laying it out for the step."""

from osmo_fast.arrays import Floats
from osmo_fast.config import LARGEST_WHOLE
from osmo_fast.native.jit import entry, kernel
from osmo_fast.native.lowlevel import signed, unsigned
from osmo_fast.online.intake import DETECTED, HINT
from osmo_fast.online.records import NO_CLASS
from osmo_fast.online.step import TABLE

FINE, NOT_WHOLE = -1, -2
_MIX = 0x5851F42D4C957F2D


@kernel
def _check_ids(tracks: Floats, seen: Floats) -> int:
    """`seen` is a hash table, of two columns for each track."""
    slots = 2 * len(tracks)
    for n in range(len(tracks)):
        seen[n, 0] = seen[n, 1] = FINE
    for n in range(len(tracks)):
        given = tracks[n, 4]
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
        row[0], row[1], row[2], row[3] = given[0], given[1], given[2], given[3]
        row[4] = given[4 + named] if len(given) > 4 + named else 1.0
        row[5] = given[5 + named] if len(given) > 5 + named else NO_CLASS
        row[HINT] = max(given[4], -1.0) if named else DETECTED
    return fault
