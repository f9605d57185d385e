"""A tracker's whole state: one buffer of bytes that the caller owns, and typed views into it.

The buffer starts with `HEAD`, then the tracks. Scratch follows, then
the scene's maps, and last the looks.
"""

from collections import namedtuple
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from osmo_fast.arrays import Bytes, Ints, Records, Singles
from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import LANES, view
from osmo_fast.native.solver import PAIRS_PER_ROW, SCRATCH_PER_COLUMN, Pairs
from osmo_fast.online.features import FEATURES, WIDTH
from osmo_fast.online.gallery import Album
from osmo_fast.online.grid import FRAME, POINT, Grid
from osmo_fast.online.model import NETWORK_SIZE, NETWORKS, TUNING
from osmo_fast.online.records import (
    DETECTION,
    GLANCE,
    MEMORY,
    NOTE,
    PROGRESS,
    SETTINGS,
    SIGHT,
    SIZE_FIT,
    STATISTICS,
    TRACE,
    TRACK,
    TURN,
)

SIZE_FITS = 128  # classes beyond this share a fit
SPARE_SLOTS = LANES  # the grid reads this far past its last point. Capacities are multiples of it, for alignment.

ALIGNMENT = 64  # vectors are read fastest from a buffer that starts at a multiple of this

_PARTS: list[Any] = [
    ("networks", np.float32, NETWORKS * NETWORK_SIZE),
    ("features", np.float32, WIDTH),
    ("activations", np.float32, WIDTH),
    ("statistics", STATISTICS),
    ("tuning", TUNING),
    ("settings", SETTINGS),
    ("progress", PROGRESS),
    ("sizes", SIZE_FIT, SIZE_FITS),
    ("grid", FRAME),
    ("sight", SIGHT),
    ("turn", TURN),
    ("trace", TRACE),
]
HEAD = np.dtype([*_PARTS, ("padding", np.int64, 1 + (-8 - np.dtype(_PARTS).itemsize) % ALIGNMENT // 8)])
HEAD_BYTES = HEAD.itemsize
_AT: Any = namedtuple("_AT", HEAD.names)(*(HEAD.fields[name][1] for name in HEAD.names))  # type: ignore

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
    """The first seven hold one record each: Numba cannot return a record in a tuple."""

    settings: Records
    progress: Records
    statistics: Records
    tuning: Records
    trace: Records
    features: Records
    turn: Records
    feature_row: Singles  # the same bytes as `features`
    activations: Singles  # scratch
    networks: Singles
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
    dtype, count = _REGIONS[index]
    return np.ndarray(capacity * count, dtype, buffer, HEAD_BYTES + capacity * OFFSETS[index])


@kernel
def _region(capacity: int, place: tuple[int, int]) -> tuple[int, int]:
    return HEAD_BYTES + capacity * place[0], capacity * place[1]


@kernel
def has_memories(state: State) -> bool:
    return bool(state.settings[0].look_width or state.settings[0].refines)


@kernel
def open_state(buffer: Bytes) -> State:
    settings = view(buffer, (_AT.settings, 1), SETTINGS)
    k = settings[0]
    n, maps_at, cells = k.capacity, HEAD_BYTES + k.capacity * SLOT_BYTES, k.map_layers * k.map_rows * k.map_columns
    return State(
        settings,
        view(buffer, (_AT.progress, 1), PROGRESS),
        view(buffer, (_AT.statistics, 1), STATISTICS),
        view(buffer, (_AT.tuning, 1), TUNING),
        view(buffer, (_AT.trace, 1), TRACE),
        view(buffer, (_AT.features, 1), FEATURES),
        view(buffer, (_AT.turn, 1), TURN),
        view(buffer, (_AT.features, WIDTH), _F32),
        view(buffer, (_AT.activations, WIDTH), _F32),
        view(buffer, (_AT.networks, NETWORKS * NETWORK_SIZE), _F32),
        view(buffer, (_AT.sizes, SIZE_FITS), SIZE_FIT),
        view(buffer, _region(n, _PLACES[TRACKS]), TRACK),
        view(buffer, _region(n, _PLACES[DETECTIONS]), DETECTION),
        view(buffer, _region(n, _PLACES[CHOSEN]), _U32),
        view(buffer, _region(n, _PLACES[NOTES]), NOTE),
        view(buffer, _region(n, _PLACES[FATES]), _U8),
        Grid(
            view(buffer, (_AT.grid, 1), FRAME),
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
            view(buffer, (_AT.sight, 1), SIGHT),
            view(buffer, _region(n, _PLACES[MEMORIES]), MEMORY),
            view(buffer, _region(n, _PLACES[GLANCES]), GLANCE),
            view(buffer, (maps_at + 4 * cells, 1 + 3 * n, k.look_width), _F32),
        ),
    )
