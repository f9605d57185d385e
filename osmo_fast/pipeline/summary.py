"""A table with a row for each track."""

from pathlib import Path

import numpy as np

from osmo_fast.io.tables import EXACT, SHORT, TIME, WHOLE, Layout, format_of
from osmo_fast.rows import CLASS, CORNER, FRAME, ID, INDEX, SIZE, Floats

_END = {"frame": WHOLE, "time_s": TIME, "x": SHORT, "y": SHORT}
_ENDS = {f"{end}_{name}": form for end in ("first", "last") for name, form in _END.items()}
COLUMNS = {"id": WHOLE, **_ENDS, "class": EXACT, "seen_s": TIME, "hidden_s": TIME}
TRACK, FIRST, LAST, SEEN = 0, slice(1, 5), slice(5, 10), 10  # the class is as it was last
FIRST_TIME, LAST_TIME = 2, 6
LEAST_WAITING = 256  # batches


class Summary:
    """Takes in a result a few frames at a time. Its memory grows with the tracks, and not with their length."""

    def __init__(self) -> None:
        self._parts = [np.empty((0, len(COLUMNS)))]

    def add(self, rows: Floats, time_s: Floats, step_s: Floats | float) -> None:
        """Rows as `track` returns them, with their times, and the time since the detector's look before each."""
        x, y = (rows[:, CORNER] + rows[:, SIZE] / 2).T
        end = rows[:, FRAME], time_s, x, y
        part = np.column_stack(np.broadcast_arrays(rows[:, ID], *end, *end, rows[:, CLASS], step_s, step_s))
        self._parts.append(part[rows[:, INDEX] >= 0])
        if len(self._parts) > LEAST_WAITING + len(self._parts[0]) // 16 or len(rows) > LEAST_WAITING**2 // 4:
            self._merge()

    def _merge(self) -> Floats:
        """Until `table`, the last column holds the step before a track's first box, which is no part of its span."""
        rows = np.vstack(self._parts)
        order = np.argsort(rows[:, TRACK], kind="stable")
        starts = np.flatnonzero(np.diff(rows[order, TRACK], prepend=-np.inf))
        merged = rows[order[starts]]
        if len(merged):
            merged[:, LAST] = rows[order[np.roll(starts, -1) - 1], LAST]
            merged[:, SEEN] = np.add.reduceat(rows[order, SEEN], starts)
        self._parts = [merged]
        return merged

    def table(self) -> Floats:
        """(T, 12), in the order of `COLUMNS`."""
        table = self._merge().copy()
        span_s = table[:, LAST_TIME] - table[:, FIRST_TIME]
        table[:, SEEN] = np.minimum(table[:, SEEN] - table[:, -1], span_s).clip(0)
        table[:, -1] = span_s - table[:, SEEN]
        return table

    def save(self, path: Path, live: bool = False) -> None:
        with Layout(COLUMNS, "jsonl" if format_of(path) == "jsonl" else "csv").writing(path, live) as add:
            add(self.table())
