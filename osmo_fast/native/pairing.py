"""One-to-one choices among listed pairs, from Python."""

import numpy as np
from numba import types

from osmo_fast.native.jit import entry
from osmo_fast.native.solver import SCRATCH_PER_COLUMN, Pairs, solve_sparse
from osmo_fast.rows import Flags, Floats, Ints

FLOATS, INTS = types.float64[::1], types.int64[::1]
PAIRS = types.NamedTuple([types.uint32[::1], types.uint32[::1], FLOATS, types.int32[::1], FLOATS], Pairs)


def as_pairs(row: Ints, column: Ints, gain: Floats, rows: int, columns: int) -> Pairs:
    """Lay out E pairs, in order of `row`, for the solver."""
    start = np.zeros(rows + 1, np.uint32)
    start[1:] = np.bincount(row, minlength=rows).cumsum()
    scratch = np.empty(columns * SCRATCH_PER_COLUMN)
    return Pairs(start, column.astype(np.uint32), -gain, np.empty(rows, np.int32), scratch)


def best_matching(row: Ints, column: Ints, gain: Floats) -> Flags:
    """Of E pairs in order of `row`, flag the one-to-one choice with the greatest total gain."""
    rows, columns = int(row.max(initial=-1)) + 1, int(column.max(initial=-1)) + 1
    pairs = as_pairs(row, column, gain, rows, columns)
    _solve()(pairs, rows, columns)
    return np.equal(pairs.column_of[row], column)


@entry(PAIRS, types.int64, types.int64)
def _solve(pairs: Pairs, rows: int, columns: int) -> None:
    solve_sparse(pairs, rows, columns, 0.0)


def weigh_rivals(row: Ints, column: Ints, cost: Floats, margin: float) -> tuple[Flags, Flags]:
    """Of an assignment's pairs, flag those that might be made if costs moved by `margin`, and those that then have
    no such rival and still beat no pair."""
    close, rivals = np.ones(len(cost), bool), np.zeros(len(cost), bool)
    for side in row, column:
        best = np.zeros(side.max(initial=0) + 1)
        np.minimum.at(best, side, cost)
        close &= cost < best[side] + margin
    for side in row, column:
        rivals |= np.bincount(side, close)[side] > 1
    return close, ~rivals & (cost <= -margin)
