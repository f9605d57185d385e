"""Finding the points inside a rectangle, in time that does not grow with the crowd.

Cells are numbered row by row, modulo the table's size. So the table covers the whole plane, and a
far-away point costs what any other does. Points are float32: rounding keeps their order, so none is missed.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import LANES, between, bit_count, clip, lowest_bit, rough_log, signed, unsigned
from osmo_fast.rows import H, Ints, Records, W, X, Y

MOST_FOUND = 256  # a search stops once it has this many, so that a heap of boxes costs linear time
CELL_WIDTH, TALL = 1.0, 6.0  # in typical box heights, and in its widths: a row of cells is read in one run
FEW = 96  # up to this many points, looking at all is faster than sorting them
_FARTHEST_CELL = 2.0**40

POINT = np.dtype([("x", np.float32), ("y", np.float32), ("height", np.float32), ("cell", np.uint32)])
FRAME = np.dtype([("points", np.int64), ("cells", np.int64), ("stride", np.int64), ("scale", np.float64)])


class Grid(NamedTuple):
    """Use: `add` the points 0 .. N - 1, `sort`, then `search`."""

    frame: Records  # (1) FRAME
    added: Records  # (N) POINT
    x: NDArray[np.float32]  # (N + LANES) sorted by cell
    y: NDArray[np.float32]
    number: Ints  # (N) uint32: of each sorted point
    start: Ints  # uint32: cell c holds the sorted points start[c] .. start[c + 1] - 1
    found: Ints  # uint32: what searches have listed. One adds at most N, and writes 2 further.


@kernel
def add(grid: Grid, number: int, x: float, y: float, height: float) -> None:
    point = grid.added[unsigned(number)]
    point.x, point.y, point.height = x, y, height


@kernel
def _line(place: float | np.float32, scale: float) -> int:
    return int(clip(float(place * scale), -_FARTHEST_CELL, _FARTHEST_CELL) + _FARTHEST_CELL)


@kernel
def _typical_height(grid: Grid, points: int) -> float:
    """The geometric mean of a sample, which one huge box hardly moves."""
    total, sample = 0.0, range(0, points, points // 64)
    for k in sample:
        total += rough_log(np.float64(grid.added[k].height))
    return math.exp(total / len(sample))


@kernel
def sort(grid: Grid, points: int) -> None:
    frame = grid.frame[0]
    frame.points = points
    if points <= FEW:
        frame.cells = 1
        for k in range(points):
            grid.x[k], grid.y[k], grid.number[k] = grid.added[k].x, grid.added[k].y, k
        return
    cells = 1
    while 2 * cells <= points:
        cells *= 2
    stride, scale = int(math.sqrt(cells * TALL)) | 1, 1.0 / (CELL_WIDTH * _typical_height(grid, points))
    frame.cells, frame.stride, frame.scale = cells, stride, scale
    for c in range(cells + 1):
        grid.start[c] = 0
    for k in range(points):
        cell = np.uint32(
            (_line(grid.added[k].y, scale * (1 / TALL)) * stride + _line(grid.added[k].x, scale)) & (cells - 1)
        )
        grid.added[k].cell = cell
        grid.start[cell] += 1
    total = 0
    for c in range(cells + 1):
        total += grid.start[c]
        grid.start[c] = total
    for k in range(points - 1, -1, -1):  # so that a cell keeps their order
        grid.start[grid.added[k].cell] -= 1
        place = grid.start[grid.added[k].cell]
        grid.x[place], grid.y[place], grid.number[place] = grid.added[k].x, grid.added[k].y, k


@kernel
def hide_taken(grid: Grid, detections: Records) -> None:
    """Until `show_all`, searches find only the detections that are free."""
    for k in range(grid.frame[0].points):
        grid.x[k] = math.nan if detections[grid.number[k]].taken else grid.x[k]


@kernel
def show_all(grid: Grid) -> None:
    for k in range(grid.frame[0].points):
        grid.x[k] = grid.added[grid.number[k]].x


@kernel
def _scan(grid: Grid, first: int, end: int, box: tuple[np.float32, ...], count: int, most: int) -> int:
    left, right, top, bottom = box
    while first < end and count < most:
        inside = between(grid.x, first, left, right) & between(grid.y, first, top, bottom)
        inside &= (1 << min(end - first, LANES)) - 1
        found = count + bit_count(inside)
        while True:  # two at a time, wanted or not: most searches then take the same branches
            for slot in range(count, count + 2):
                grid.found[unsigned(slot)] = grid.number[unsigned(first + lowest_bit(inside | 1 << (LANES - 1)))]
                inside &= inside - 1
            count += 2
            if not inside:
                break
        count = found
        first += LANES
    return count


@kernel
def search(grid: Grid, x: float, y: float, reach_x: float, reach_y: float, listed: int) -> int:
    """List in `grid.found`, after its first `listed`, the points within reach of (x, y). Returns the list's length."""
    frame, most = grid.frame[0], listed + MOST_FOUND
    box = np.float32(x - reach_x), np.float32(x + reach_x), np.float32(y - reach_y), np.float32(y + reach_y)
    if frame.cells > 1:
        cells, stride = frame.cells, frame.stride
        column, row = _line(box[X], frame.scale), _line(box[W], frame.scale * (1 / TALL))
        columns, rows = _line(box[Y], frame.scale) - column + 1, _line(box[H], frame.scale * (1 / TALL)) - row + 1
        if 0 < columns <= stride and rows * stride <= cells:  # else it would meet a cell twice
            count = listed
            for r in range(row, row + rows):
                cell = (r * stride + column) & (cells - 1)
                end = min(cell + columns, cells)
                count = _scan(
                    grid, signed(grid.start[unsigned(cell)]), signed(grid.start[unsigned(end)]), box, count, most
                )
                if cell + columns > cells:
                    count = _scan(grid, 0, signed(grid.start[unsigned(cell + columns - cells)]), box, count, most)
            return count
    return _scan(grid, 0, frame.points, box, listed, most)
