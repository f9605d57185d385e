"""From trajectories to the result: lay out their frames, drop the false ones, and name the rest."""

from typing import Any

import numpy as np
from numba import types

from osmo_fast.native.jit import entry
from osmo_fast.native.lowlevel import signed
from osmo_fast.native.pairing import FLOATS
from osmo_fast.offline import boxes
from osmo_fast.offline.adopting import adopt
from osmo_fast.offline.boxes import FIRST_FRAME, FIRST_ROW, LAST_ROW, LENGTH, PLACE, TRAJECTORY
from osmo_fast.offline.judge import Judge
from osmo_fast.offline.rows import FLAGS, NONE, ROWS, Numbers, Rows, time_of
from osmo_fast.offline.smoothing import SMOOTHED
from osmo_fast.online.engine import Engine
from osmo_fast.online.refining import ID_BLOCK
from osmo_fast.online.sequence import NUMBERS
from osmo_fast.online.step import TABLE
from osmo_fast.rows import FRAME, ID, Flags, Floats, Ints

FILL_S = 5.0  # the longest gap that may be filled
EXTEND_S, MOST_EXTENDED = 0.3, 8  # how far a track may be continued beyond its ends, and in frames


def finish(
    engine: Engine, judge: Judge, rows: Rows, first: Numbers, head: Ints, given: Floats | None, log: list[Any] | None
) -> Floats:
    """Return `track`'s result. Each tracklet has its `first` row, its trajectory's `head`, and any input id or -1.

    `log` gets all the boxes that were judged, and their features, for training.
    """
    trajectories = np.flatnonzero(head == np.arange(len(head)))
    first = first[trajectories]
    adopt(rows, first, judge.settings["adopt_iou"][0])
    extension, stretches = min(round(EXTEND_S / rows.frame_s), MOST_EXTENDED), np.empty((len(head), 6))
    fill_s = max(FILL_S, judge.settings["step_s"][0])
    stretches = stretches[: _split()(rows, first, fill_s, extension, stretches)]
    counts = _place(rows, stretches, extension)
    result, shown, kept = np.empty((counts.sum(), 9)), np.empty(counts.sum(), bool), np.empty(len(trajectories), bool)
    judge = judge if log is None else judge.tracing(len(result), boxes.TRACE_BOXES + 16)
    frames = np.empty(int(stretches[:, LENGTH].max()), SMOOTHED)
    boxes.write()(engine.buffer, judge, rows, stretches, counts.cumsum() - counts, frames, result, shown, kept)
    if log is not None:
        log.append((result.copy(), judge.trace))
    ids = (
        np.cumsum(kept, dtype=float) if given is None else _input_ids(given, np.searchsorted(trajectories, head), kept)
    )
    return result[: _close_up()(result, shown, np.where(kept, ids, -1))]


def _input_ids(given: Floats, trajectory: Ints, real: Flags) -> Floats:
    """An input id stays with the trajectory that has its first box. That keeps the first it gets, else a new one."""
    ids = np.full(len(real), -1.0)
    offering = np.flatnonzero(real[trajectory] & (given >= 0))
    offering = np.sort(offering[np.unique(given[offering], return_index=True)[1]])
    named, first = np.unique(trajectory[offering], return_index=True)
    ids[named] = given[offering[first]]
    unnamed = real & (ids < 0)
    ids[unnamed] = (given.max(initial=0) // ID_BLOCK + 1) * ID_BLOCK + np.arange(unnamed.sum())
    return ids


def _place(rows: Rows, stretches: Floats, extension: int) -> Ints:
    """Set the stretches' frames and places. Returns the number of stretches in each frame that any spans."""
    first, last = (rows.table[stretches[:, column].astype(np.intp), FRAME] for column in (FIRST_ROW, LAST_ROW))
    first = np.maximum(first - extension, rows.table[0, FRAME]).astype(np.int64)
    end = np.minimum(last + extension, rows.table[-1, FRAME]).astype(np.int64) + 1
    order, place = np.argsort(first, kind="stable"), np.empty_like(first)
    skipped = (first[order[1:]] - np.maximum.accumulate(end[order])[:-1]).clip(0)
    place[order] = first[order] - np.append(first[order[0]], skipped).cumsum()
    stretches[:, FIRST_FRAME], stretches[:, LENGTH], stretches[:, PLACE] = first, end - first, place
    ending = np.bincount(place + end - first)
    return (np.bincount(place, minlength=len(ending)) - ending).cumsum()


@entry(ROWS, NUMBERS, types.float64, types.int64, TABLE)
def _split(rows: Rows, heads: Numbers, fill_s: float, extension: int, stretches: Floats) -> int:
    """Split each trajectory at the gaps that are too long to fill, and count the stretches."""
    count = 0
    for trajectory in range(len(heads)):
        row = first = signed(heads[trajectory])
        while row != NONE:
            following = signed(rows.after[row])
            if following == NONE or (
                time_of(rows, following) - time_of(rows, row) > fill_s
                and rows.table[following, FRAME] - rows.table[row, FRAME] > 1.0 + 2.0 * extension
            ):
                stretches[count, FIRST_ROW], stretches[count, LAST_ROW], stretches[count, TRAJECTORY] = (
                    first,
                    row,
                    trajectory,
                )
                count, first = count + 1, following
            row = following
    return count


@entry(TABLE, FLAGS, FLOATS)
def _close_up(result: Floats, shown: Flags, ids: Floats) -> int:
    """Keep the shown rows of the trajectories that have an id, under it. Returns their number."""
    kept = 0
    for n in range(len(result)):
        result[n, ID] = ids[signed(result[n, ID])]
        for column in range(9):
            result[kept, column] = result[n, column]
        kept += shown[n] and result[n, ID] >= 0.0
    return kept
