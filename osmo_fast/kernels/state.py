"""A tracker's whole state: one buffer of bytes that the caller owns, and typed views into it.

The buffer starts with what lasts from frame to frame, in the order of `HEAD`, then the tracks. Scratch follows,
and last the scene's maps.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from osmo_fast.arrays import Bytes, Ints, Records
from osmo_fast.kernels.grid import FRAME, POINT, Grid
from osmo_fast.kernels.jit import kernel
from osmo_fast.kernels.lowlevel import LANES, view
from osmo_fast.kernels.records import DETECTION, FOOTAGE, NOTE, PROGRESS, SETTINGS, SIZE_FIT, TRACK
from osmo_fast.kernels.solver import PAIRS_PER_ROW, SCRATCH_PER_COLUMN, Pairs

SIZE_FITS = 128  # classes beyond this share a fit
SPARE_SLOTS = LANES  # the grid reads this far past its last point. Capacities are multiples of it, for alignment.

HEAD = np.dtype(
    [
        ("settings", SETTINGS),
        ("progress", PROGRESS),
        ("footage", FOOTAGE),
        ("sizes", SIZE_FIT, SIZE_FITS),
        ("grid", FRAME),
    ]
)
_PROGRESS_AT, _FOOTAGE_AT, _SIZES_AT, _GRID_AT = (HEAD.fields[name][1] for name in HEAD.names[1:])  # type: ignore[index]
HEAD_BYTES = HEAD.itemsize

_U32, _I32, _F32, _F64 = map(np.dtype, (np.uint32, np.int32, np.float32, np.float64))
# The per-object regions, in order: an element's type, and how many a slot has.
_REGIONS = (
    (TRACK, 1),
    (DETECTION, 1),
    (_U32, 1),
    (NOTE, 1),
    *((POINT, 1), (_F32, 1), (_F32, 1), (_U32, 1), (_U32, 1), (_U32, 3)),
    *((_U32, 1), (_U32, PAIRS_PER_ROW), (_F64, PAIRS_PER_ROW), (_I32, 1), (_F64, SCRATCH_PER_COLUMN)),
)
_COUNTS = tuple(count for _, count in _REGIONS)
_OFFSETS = tuple(accumulate((dtype.itemsize * count for dtype, count in _REGIONS), initial=0))
SLOT_BYTES = _OFFSETS[-1]


class State(NamedTuple):
    """The first three hold one record each: Numba cannot return a record in a tuple."""

    settings: Records
    progress: Records
    footage: Records
    sizes: Records
    tracks: Records
    detections: Records
    chosen: Ints  # scratch: a list of tracks
    notes: Records
    grid: Grid
    pairs: Pairs
    maps: Ints  # (layers * rows * columns) int32: the scene's summed-area tables


@kernel
def _region(capacity: int, index: int) -> tuple[int, int]:
    return HEAD_BYTES + capacity * _OFFSETS[index], capacity * _COUNTS[index]


@kernel
def open_state(buffer: Bytes) -> State:
    settings = view(buffer, (0, 1), SETTINGS)
    k = settings[0]
    n = k.capacity
    return State(
        settings,
        view(buffer, (_PROGRESS_AT, 1), PROGRESS),
        view(buffer, (_FOOTAGE_AT, 1), FOOTAGE),
        view(buffer, (_SIZES_AT, SIZE_FITS), SIZE_FIT),
        view(buffer, _region(n, 0), TRACK),
        view(buffer, _region(n, 1), DETECTION),
        view(buffer, _region(n, 2), _U32),
        view(buffer, _region(n, 3), NOTE),
        Grid(
            view(buffer, (_GRID_AT, 1), FRAME),
            view(buffer, _region(n, 4), POINT),
            view(buffer, _region(n, 5), _F32),
            view(buffer, _region(n, 6), _F32),
            view(buffer, _region(n, 7), _U32),
            view(buffer, _region(n, 8), _U32),
            view(buffer, _region(n, 9), _U32),
        ),
        Pairs(
            view(buffer, _region(n, 10), _U32),
            view(buffer, _region(n, 11), _U32),
            view(buffer, _region(n, 12), _F64),
            view(buffer, _region(n, 13), _I32),
            view(buffer, _region(n, 14), _F64),
        ),
        view(buffer, (HEAD_BYTES + n * SLOT_BYTES, k.map_layers * k.map_rows * k.map_columns), _I32),
    )
