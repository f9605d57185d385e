"""What a run over a table made, and the account of it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from osmo_fast.arrays import Flags, Floats, Ints
from osmo_fast.recording import Recording
from osmo_fast.scene.model import Scene


@dataclass
class Outcome:
    """A run's result for a recording of N rows, or for a part of one."""

    rows: Floats  # as `track` returns them
    recording: Recording
    scene: Scene | None = None
    tracked: Floats | Ints | None = None  # (N) the forward pass's ids, or -1
    admitted: Flags | None = None  # (N) the rows that WASH left. None is those in `rows`.


class Account:
    """It takes the outcomes of a recording's parts in order, and keeps only a row for each track."""

    def __init__(self) -> None:
        self._counts, self._repairs = Counter[str](), False
        self._ids_in, self._ids_out, self._latest = np.empty(0), np.empty(0), np.empty((0, 6))

    def add(self, outcome: Outcome) -> None:
        rows, recording = outcome.rows, outcome.recording
        self._ids_out = np.union1d(self._ids_out, np.unique(rows[:, 1]))
        self._counts["boxes"] += len(rows)
        if (offered := recording.rows[:, 1] if recording.refines else outcome.tracked) is None:
            return
        self._repairs, self._ids_in = True, np.union1d(self._ids_in, np.unique(offered[offered >= 0]))
        seen = rows[rows[:, 8] >= 0]
        given = (offered if recording.order is None else offered[np.argsort(recording.order)])[seen[:, 8].astype(int)]
        kept, earlier = int((given >= 0).sum()), len(self._latest)
        admitted = kept if outcome.admitted is None else int((outcome.admitted & (offered >= 0)).sum())
        both = np.vstack([self._latest, np.column_stack([given, seen[:, 1:6]])[given >= 0]])
        (cuts, _, lasts), (after, before, more_lasts) = (_changes(both[:, k], both[:, 1 - k], earlier) for k in (0, 1))
        self._latest = both[np.union1d(lasts, more_lasts)]
        self._counts.update(
            washed=int((offered >= 0).sum()) - admitted,
            cuts=len(cuts),
            links=len(after),
            behind=_behind(outcome.scene, (both[before, 2:] + both[after, 2:]) / 2),
            ghosts=admitted - kept,
            filled=len(rows) - len(seen),
        )

    def __str__(self) -> str:
        made = f"{len(self._ids_out):,} tracks, {self._counts['boxes']:,} boxes"
        repairs = (
            "{washed:,} boxes washed, {cuts:,} cuts, {links:,} links ({behind:,} behind obstacles), "
            "{ghosts:,} ghost boxes dropped, {filled:,} filled in"
        ).format_map(self._counts)
        return f"{len(self._ids_in):,} tracks in; {repairs}; out: {made}" if self._repairs else made


def _behind(scene: Scene | None, boxes: Floats) -> int:
    """Count the boxes whose centres are on an obstacle."""
    if scene is None:
        return 0
    x, y = (boxes[:, :2] + boxes[:, 2:] / 2).clip(0, np.subtract(scene.size, 1)).astype(np.intp).T
    return int(scene.obstacles[y, x].sum())


def _changes(same: Floats, other: Floats, first: int) -> tuple[Ints, Ints, Ints]:
    """Of rows in order of frame, those from `first` on that keep one id but change the other; the row before each; and
    each id's last row."""
    order = np.argsort(same, kind="stable")
    goes_on = np.diff(same[order], append=np.inf) == 0
    found = np.flatnonzero(goes_on[:-1] & (np.diff(other[order]) != 0) & (order[1:] >= first))
    return order[found + 1], order[found], order[~goes_on]
