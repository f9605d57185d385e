"""The C++ assignment solvers, as calls from Numba. See csrc/include/osmo/lap.hpp."""

from typing import NamedTuple

from numba import types

from osmo_fast import _core
from osmo_fast.native.jit import external, kernel
from osmo_fast.native.lowlevel import unsigned
from osmo_fast.rows import Floats, Ints

PAIRS_PER_ROW = 12
SCRATCH_PER_COLUMN = _core.LAP_SPARSE_BYTES_PER_COLUMN // 8

_size, _pointer = types.int32, types.voidptr
_signature = types.void(_size, _size, _pointer, _pointer, _pointer, types.float64, _pointer, _pointer)
_sparse = external("osmo_lap_sparse", _core.LAP_SPARSE_ADDRESS, _signature)


class Pairs(NamedTuple):
    """A sparse assignment problem of R rows, C columns and E allowed pairs, with room for its answer."""

    start: Ints  # (R + 1) uint32: row i owns the pairs start[i] .. start[i + 1] - 1
    column: Ints  # (E) uint32
    cost: Floats  # (E)
    column_of: Ints  # (R) int32: the answer, or -1
    scratch: Floats  # (C * SCRATCH_PER_COLUMN)


@kernel
def offer(pairs: Pairs, first: int, end: int, column: int, cost: float) -> int:
    """Add a pair of negative cost to the row that owns first .. end - 1, and return the row's new end.

    A row keeps its PAIRS_PER_ROW cheapest.
    """
    if end - first < PAIRS_PER_ROW:
        pairs.column[unsigned(end)], pairs.cost[unsigned(end)] = column, cost
        return end + (cost < 0.0)
    worst = first
    for pair in range(first + 1, end):
        if pairs.cost[pair] > pairs.cost[worst]:
            worst = pair
    if cost < pairs.cost[worst]:
        pairs.column[worst], pairs.cost[worst] = column, cost
    return end


@kernel
def solve_sparse(pairs: Pairs, rows: int, columns: int, max_cost: float) -> None:
    start, column, cost, column_of, scratch = pairs
    _sparse(rows, columns, start.ctypes, column.ctypes, cost.ctypes, max_cost, column_of.ctypes, scratch.ctypes)
