"""A tracker's whole state: one buffer of bytes that the caller owns, and typed views into it.

The buffer starts with what lasts from frame to frame, in the order of `HEAD`, then the tracks. Scratch follows,
then the scene's maps, and last the looks.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from osmo_fast.arrays import Bytes, Ints, Records
from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import LANES, view
from osmo_fast.native.solver import PAIRS_PER_ROW, SCRATCH_PER_COLUMN, Pairs
from osmo_fast.online.grid import FRAME, POINT, Grid
from osmo_fast.online.looks import Album
from osmo_fast.online.records import (
    DETECTION,
    FOOTAGE,
    GLANCE,
    MEMORY,
    NOTE,
    PROGRESS,
    SETTINGS,
    SIGHT,
    SIZE_FIT,
    TRACK,
    TURN,
)

SIZE_FITS = 128  # classes beyond this share a fit
SPARE_SLOTS = LANES  # the grid reads this far past its last point. Capacities are multiples of it, for alignment.

HEAD = np.dtype(
    [
        ("settings", SETTINGS),
        ("progress", PROGRESS),
        ("footage", FOOTAGE),
        ("sizes", SIZE_FIT, SIZE_FITS),
        ("grid", FRAME),
        ("sight", SIGHT),
        ("turn", TURN),
    ]
)
_PROGRESS_AT, _FOOTAGE_AT, _SIZES_AT, _GRID_AT, _SIGHT_AT, _TURN_AT = (HEAD.fields[name][1] for name in HEAD.names[1:])  # type: ignore[index]
HEAD_BYTES = HEAD.itemsize

_U8, _U32, _I32, _F32, _F64 = map(np.dtype, (np.uint8, np.uint32, np.int32, np.float32, np.float64))
# The per-object regions, in order: an element's type, and how many a slot has.
_REGIONS = (
    (TRACK, 1),
    (DETECTION, 1),
    (_U32, 1),
    (NOTE, 1),
    *((POINT, 1), (_F32, 1), (_F32, 1), (_U32, 1), (_U32, 1), (_U32, 3)),
    *((_U32, 1), (_U32, PAIRS_PER_ROW), (_F64, PAIRS_PER_ROW), (_I32, 1), (_F64, SCRATCH_PER_COLUMN)),
    (MEMORY, 1),
    (GLANCE, 1),
    (_U8, 1),
)
_COUNTS = tuple(count for _, count in _REGIONS)
OFFSETS = tuple(accumulate((dtype.itemsize * count for dtype, count in _REGIONS), initial=0))
_PLACES = tuple(zip(OFFSETS, _COUNTS, strict=False))
SLOT_BYTES = OFFSETS[-1]


class State(NamedTuple):
    """The first four hold one record each: Numba cannot return a record in a tuple."""

    settings: Records
    progress: Records
    footage: Records
    turn: Records
    sizes: Records
    tracks: Records
    detections: Records
    chosen: Ints  # scratch: a list of tracks
    notes: Records
    fates: Bytes  # of the caller's rows
    grid: Grid
    pairs: Pairs
    maps: Ints  # (layers * rows * columns) int32: the scene's summed-area tables
    album: Album


TRACKS, DETECTIONS, CHOSEN, NOTES = range(4)
PAIR_STARTS, PAIR_COLUMNS, PAIR_COSTS, MEMORIES, GLANCES, FATES = 10, 11, 12, 15, 16, 17


def region(buffer: Bytes, capacity: int, index: int) -> Records:
    """One of the per-object regions, for Python."""
    return buffer[HEAD_BYTES + capacity * OFFSETS[index] : HEAD_BYTES + capacity * OFFSETS[index + 1]].view(
        _REGIONS[index][0]
    )


@kernel
def _region(capacity: int, place: tuple[int, int]) -> tuple[int, int]:
    return HEAD_BYTES + capacity * place[0], capacity * place[1]


@kernel
def has_memories(state: State) -> bool:
    return bool(state.settings[0].look_width or state.settings[0].refines)


@kernel
def open_state(buffer: Bytes) -> State:
    settings = view(buffer, (0, 1), SETTINGS)
    k = settings[0]
    n, maps_at, cells = k.capacity, HEAD_BYTES + k.capacity * SLOT_BYTES, k.map_layers * k.map_rows * k.map_columns
    return State(
        settings,
        view(buffer, (_PROGRESS_AT, 1), PROGRESS),
        view(buffer, (_FOOTAGE_AT, 1), FOOTAGE),
        view(buffer, (_TURN_AT, 1), TURN),
        view(buffer, (_SIZES_AT, SIZE_FITS), SIZE_FIT),
        view(buffer, _region(n, _PLACES[TRACKS]), TRACK),
        view(buffer, _region(n, _PLACES[DETECTIONS]), DETECTION),
        view(buffer, _region(n, _PLACES[CHOSEN]), _U32),
        view(buffer, _region(n, _PLACES[NOTES]), NOTE),
        view(buffer, _region(n, _PLACES[FATES]), _U8),
        Grid(
            view(buffer, (_GRID_AT, 1), FRAME),
            view(buffer, _region(n, _PLACES[4]), POINT),
            view(buffer, _region(n, _PLACES[5]), _F32),
            view(buffer, _region(n, _PLACES[6]), _F32),
            view(buffer, _region(n, _PLACES[7]), _U32),
            view(buffer, _region(n, _PLACES[8]), _U32),
            view(buffer, _region(n, _PLACES[9]), _U32),
        ),
        Pairs(
            view(buffer, _region(n, _PLACES[PAIR_STARTS]), _U32),
            view(buffer, _region(n, _PLACES[PAIR_COLUMNS]), _U32),
            view(buffer, _region(n, _PLACES[PAIR_COSTS]), _F64),
            view(buffer, _region(n, _PLACES[13]), _I32),
            view(buffer, _region(n, _PLACES[14]), _F64),
        ),
        view(buffer, (maps_at, cells), _I32),
        Album(
            settings,
            view(buffer, (_SIGHT_AT, 1), SIGHT),
            view(buffer, _region(n, _PLACES[MEMORIES]), MEMORY),
            view(buffer, _region(n, _PLACES[GLANCES]), GLANCE),
            view(buffer, (maps_at + 4 * cells, 1 + 3 * n, k.look_width), _F32),
        ),
    )
