"""Checking a frame of another tracker's output, and laying it out for the step."""

from osmo_fast.arrays import Floats, Ints
from osmo_fast.io.mot import LARGEST_WHOLE
from osmo_fast.kernels.intake import DETECTED, HINT
from osmo_fast.kernels.jit import entry
from osmo_fast.kernels.lowlevel import signed, unsigned
from osmo_fast.kernels.pairing import INTS
from osmo_fast.kernels.records import NO_CLASS
from osmo_fast.kernels.step import TABLE

FINE, NOT_WHOLE = -1, -2
_MIX = 0x5851F42D4C957F2D


@entry(TABLE, TABLE, TABLE, INTS)
def gather(tracks: Floats, detections: Floats, rows: Floats, seen: Ints) -> int:
    """Returns FINE, NOT_WHOLE, or an id that comes twice.

    Args:
        tracks: (N, 5 or more) x1, y1, x2, y2, id[, score[, class]].
        detections: (K, 5 or more) x1, y1, x2, y2, score[, class].
        rows: (N + K, 7) for the step.
        seen: Scratch of more than 2 N, for a hash table.
    """
    for slot in range(len(seen)):
        seen[slot] = FINE
    for n in range(len(rows)):
        named = n < len(tracks)
        given, row = tracks[n] if named else detections[n - len(tracks)], rows[n]
        row[0], row[1], row[2], row[3] = given[0], given[1], given[2], given[3]
        row[4] = given[4 + named] if len(given) > 4 + named else 1.0
        row[5] = given[5 + named] if len(given) > 5 + named else NO_CLASS
        row[HINT] = (-1.0 if given[4] < 0.0 else given[4]) if named else DETECTED
        if row[HINT] < 0.0:
            continue
        if not row[HINT] < LARGEST_WHOLE or signed(row[HINT]) != row[HINT]:
            return NOT_WHOLE
        track_id = signed(row[HINT])
        slot = signed((unsigned(track_id) * unsigned(_MIX) >> unsigned(32)) * unsigned(len(seen)) >> unsigned(32))
        while seen[slot] != FINE:
            if seen[slot] == track_id:
                return track_id
            slot = slot + 1 if slot + 1 < len(seen) else 0
        seen[slot] = track_id
    return FINE
