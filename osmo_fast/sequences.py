"""Tracking a whole table of detections."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.arrays import Floats, Table
from osmo_fast.config import Config
from osmo_fast.engine import Engine
from osmo_fast.io.mot import as_rows
from osmo_fast.io.sequence import find_detections, find_fps
from osmo_fast.kernels import sequence
from osmo_fast.score_scale import fit_score_range


def track(
    table: Table,
    fps: float | None = None,
    *,
    online: bool = False,
    timestamps: ArrayLike | None = None,
    config: Config = Config(),  # noqa: B008 (it is frozen)
) -> Floats:
    """Track a sequence's detections.

    Args:
        table: A MOTChallenge file, sequence folder or array: frame, id (not read), left, top, width, height, score.
            In a table of 8 or 9 columns, the eighth is the class.
        fps: Frames a second. For a path, the default is what its seqinfo.ini states.
        online: True promises a causal result, equal to `Tracker.update`'s. False asks for the best result there is,
            which is at present the same one.
        timestamps: Each frame's time in seconds, from frame 1 (or 0, if the table has it). Or exactly one for
            each frame from the table's first to its last.
        config: The options. With no `score_range`, the scale is read off the table's scores.

    Returns:
        float64 (M, 9), by frame: frame, id, left, top, width, height, score, class (-1 if none was given), and
        the detection's row in `table` (-1 for a predicted box).

    >>> rows = track([[frame, -1, 100, 100, 40, 100, 0.9] for frame in range(1, 6)], fps=30, online=True)
    >>> rows[-1].tolist()
    [5.0, 1.0, 100.0, 100.0, 40.0, 100.0, 0.9, -1.0, 4.0]
    """
    if isinstance(table, str | PathLike):
        table = find_detections(Path(table))
        fps = find_fps(table) if fps is None else fps
    rows = as_rows(table, "table")
    if fps is None:
        raise ValueError("the frame rate is unknown: no seqinfo.ini states it; pass `fps` (--fps)")
    if config.score_range is None:
        config = replace(config, score_range=fit_score_range(rows[:, 6].copy(), config.start_score))
    engine = Engine(fps, config)
    result, status = run_online(engine, rows, timestamps)
    engine.warn(status)
    return result


def run_online(engine: Engine, rows: Floats, timestamps: ArrayLike | None = None) -> tuple[Floats, int]:
    """Step an engine through checked rows. Returns `track`'s result, and the notices to give."""
    order = None
    if (rows[1:, 0] < rows[:-1, 0]).any():
        order = np.argsort(rows[:, 0], kind="stable")
        rows = rows[order]
    times, first_timed = _frame_times(timestamps, rows)
    result, cursor, statuses = np.empty((len(rows) * 5 // 4, 9)), np.zeros(4, np.int64), 0
    while cursor[sequence.ROW] < len(rows):
        frame_rows = np.empty((len(engine.out), 6))
        status = sequence.run()(engine.buffer, rows, times, first_timed, cursor, frame_rows, engine.out, result)
        statuses |= status
        engine.make_room(status, int(cursor[sequence.FRAME_ROWS]), f"frame {cursor[sequence.FRAME]}")
        if status & sequence.NEEDS_OUTPUT:
            result, written = np.empty((len(result) * 3 // 2 + len(engine.out), 9)), result[: cursor[sequence.WRITTEN]]
            result[: len(written)] = written
    result = result[: cursor[sequence.WRITTEN]]
    if order is not None:
        result[:, 8] = np.append(order, -1)[result[:, 8].astype(np.intp)]
    return result, statuses


def _frame_times(timestamps: ArrayLike | None, rows: Floats) -> tuple[Floats, int]:
    """Return the timestamps, and the number of the frame that the first belongs to."""
    if timestamps is None or not len(rows):
        return np.empty(0), 0
    times = np.array(timestamps, np.float64)
    first, last = int(rows[0, 0]), int(rows[-1, 0])
    origin = min(first, 1)
    if times.ndim == 1 and len(times) > last - origin:
        return times, origin
    if times.shape == (last - first + 1,):
        return times, first
    raise ValueError(f"`timestamps` has shape {times.shape}; pass one for each frame from {origin} to {last}")
