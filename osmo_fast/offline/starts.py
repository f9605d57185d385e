"""Where trajectories begin, by place and time, so that an end need not be compared with all in a wide view."""

from typing import NamedTuple

import numpy as np
from numba import types

from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import clip, signed
from osmo_fast.native.pairing import INTS
from osmo_fast.rows import Ints, Records

CELL_HEIGHTS, MOST_SIDE = 15.0, 64  # an ordinary view is one cell. The outer ones reach out for ever.


class Starts(NamedTuple):
    """A square of cells."""

    left: float
    top: float
    per_px: float
    side: int
    slot: Ints  # in order of cell, and then of time
    first: Ints  # (side * side) each cell's earliest that is still to come
    end: Ints  # (side * side)


STARTS = types.NamedTuple([*[types.float64] * 3, types.int64, INTS, INTS, INTS], Starts)


def sort_starts(ends: Records, starting: Ints) -> Starts:
    """`starting` are slots of `ends`, in order of time."""
    places = np.array([ends["box"][axis][starting] for axis in "xy"])
    low, extent = places.min(axis=1), float(np.ptp(places, axis=1).max()) or 1.0
    side = int(np.clip(extent / (CELL_HEIGHTS * np.median(ends["box"]["height"][starting])), 1, MOST_SIDE))
    column, row = ((places - low[:, None]) * (side / extent)).clip(0, side - 1).astype(np.int16)
    cell = row * side + column
    counts = np.bincount(cell, minlength=side * side)
    order, end = np.argsort(cell, kind="stable"), counts.cumsum()
    return Starts(float(low[0]), float(low[1]), side / extent, side, starting[order], end - counts, end)


@kernel
def _line(starts: Starts, offset: float) -> int:
    return signed(clip(offset * starts.per_px, 0.0, starts.side - 1.0))


@kernel
def cells_round(starts: Starts, x: float, y: float, reach: float) -> tuple[int, int, int, int]:
    """The first column and row within reach, and the number of each."""
    x, y = x - starts.left, y - starts.top
    left, top = _line(starts, x - reach), _line(starts, y - reach)
    return left, top, _line(starts, x + reach) - left + 1, _line(starts, y + reach) - top + 1
