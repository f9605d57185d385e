"""A tracker's whole state: one buffer of bytes that the caller owns, and typed views into it.

The buffer starts with `HEAD`. Then come the regions, the scene's maps, and last the descriptors.
"""

from collections import namedtuple
from itertools import accumulate
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from osmo_fast.native.jit import kernel, stage
from osmo_fast.native.lowlevel import LANES, view
from osmo_fast.native.solver import PAIRS_PER_ROW, SCRATCH_PER_COLUMN, Pairs
from osmo_fast.online.features import FEATURES, WIDTH
from osmo_fast.online.gallery import Gallery, rows_for
from osmo_fast.online.grid import FRAME, POINT, Grid
from osmo_fast.online.model import NETWORK_SIZE, NETWORKS, TUNING
from osmo_fast.online.records import (
    DETECTION,
    DISTANCES,
    GLANCE,
    MEMORY,
    NOTE,
    PROGRESS,
    SETTINGS,
    SIZE_FIT,
    STATISTICS,
    TRACE,
    TRACK,
    TURN,
    WISH,
)
from osmo_fast.rows import Bytes, Ints, Records, Singles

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
    ("distances", DISTANCES),
    ("turn", TURN),
    ("trace", TRACE),
    ("wish", WISH),
]
HEAD = np.dtype([*_PARTS, ("padding", np.int64, 1 + (-8 - np.dtype(_PARTS).itemsize) % ALIGNMENT // 8)])
HEAD_BYTES = HEAD.itemsize
AT: Any = namedtuple("AT", HEAD.names)(*(HEAD.fields[name][1] for name in HEAD.names))  # type: ignore

_U8, _U32, _I32, _F32, _F64 = map(np.dtype, (np.uint8, np.uint32, np.int32, np.float32, np.float64))
# The regions that grow with the capacity, in order: an element's type, and how many a slot has.
_REGIONS = {
    "tracks": (TRACK, 1),
    "detections": (DETECTION, 1),
    "chosen": (_U32, 1),
    "notes": (NOTE, 1),
    "grid_added": (POINT, 1),
    "grid_x": (_F32, 1),
    "grid_y": (_F32, 1),
    "grid_number": (_U32, 1),
    "grid_start": (_U32, 1),
    "grid_found": (_U32, 3),
    "pair_start": (_U32, 1),
    "pair_column": (_U32, PAIRS_PER_ROW),
    "pair_cost": (_F64, PAIRS_PER_ROW),
    "pair_column_of": (_I32, 1),
    "pair_scratch": (_F64, SCRATCH_PER_COLUMN),
    "memories": (MEMORY, 1),
    "glances": (GLANCE, 1),
    "fates": (_U8, 1),
}
*_OFFSETS, SLOT_BYTES = accumulate((dtype.itemsize * count for dtype, count in _REGIONS.values()), initial=0)
PLACE: Any = namedtuple("PLACE", _REGIONS)(*zip(_OFFSETS, (count for _, count in _REGIONS.values()), strict=True))


class State(NamedTuple):
    """The first eight hold one record each: Numba cannot return a record in a tuple."""

    settings: Records
    progress: Records
    statistics: Records
    tuning: Records
    trace: Records
    features: Records
    turn: Records
    wish: Records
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
    gallery: Gallery


def region(buffer: Bytes, capacity: int, name: str) -> Records:
    """For Python."""
    offset, count = getattr(PLACE, name)
    return np.ndarray(capacity * count, _REGIONS[name][0], buffer, HEAD_BYTES + capacity * offset)


def _opener(name: str) -> Any:
    """A function of the buffer and its capacity. It is inlined, since compiled code cannot return an array."""
    (offset, count), dtype = getattr(PLACE, name), _REGIONS[name][0]
    return stage(lambda buffer, capacity: view(buffer, (HEAD_BYTES + capacity * offset, capacity * count), dtype))


_open = ModuleType("regions")  # compiled code can take a function from a module by its name
vars(_open).update({name: _opener(name) for name in _REGIONS})


@kernel
def has_memories(state: State) -> bool:
    return bool(state.settings[0].descriptor_width or state.settings[0].refines)


@kernel
def open_state(buffer: Bytes) -> State:
    settings = view(buffer, (AT.settings, 1), SETTINGS)
    k, n = settings[0], settings[0].capacity
    return State(
        settings,
        view(buffer, (AT.progress, 1), PROGRESS),
        view(buffer, (AT.statistics, 1), STATISTICS),
        view(buffer, (AT.tuning, 1), TUNING),
        view(buffer, (AT.trace, 1), TRACE),
        view(buffer, (AT.features, 1), FEATURES),
        view(buffer, (AT.turn, 1), TURN),
        view(buffer, (AT.wish, 1), WISH),
        view(buffer, (AT.features, WIDTH), _F32),
        view(buffer, (AT.activations, WIDTH), _F32),
        view(buffer, (AT.networks, NETWORKS * NETWORK_SIZE), _F32),
        view(buffer, (AT.sizes, SIZE_FITS), SIZE_FIT),
        _open.tracks(buffer, n),
        _open.detections(buffer, n),
        _open.chosen(buffer, n),
        _open.notes(buffer, n),
        _open.fates(buffer, n),
        Grid(
            view(buffer, (AT.grid, 1), FRAME),
            _open.grid_added(buffer, n),
            _open.grid_x(buffer, n),
            _open.grid_y(buffer, n),
            _open.grid_number(buffer, n),
            _open.grid_start(buffer, n),
            _open.grid_found(buffer, n),
        ),
        Pairs(
            _open.pair_start(buffer, n),
            _open.pair_column(buffer, n),
            _open.pair_cost(buffer, n),
            _open.pair_column_of(buffer, n),
            _open.pair_scratch(buffer, n),
        ),
        view(buffer, (HEAD_BYTES + n * SLOT_BYTES, k.map_layers * k.map_rows * k.map_columns), _I32),
        Gallery(
            settings,
            view(buffer, (AT.distances, 1), DISTANCES),
            _open.memories(buffer, n),
            _open.glances(buffer, n),
            view(buffer, (k.descriptors_at, rows_for(n), k.descriptor_width), _F32),
        ),
    )
