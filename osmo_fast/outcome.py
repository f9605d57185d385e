"""What a run over a whole table made, and the account of it."""

from dataclasses import dataclass

import numpy as np

from osmo_fast.arrays import Flags, Floats, Ints
from osmo_fast.scene.model import Scene


@dataclass
class Outcome:
    """A run's result for N rows in order of frame."""

    rows: Floats  # as `track` returns them
    given: Floats | Ints | None = None  # (N) the ids that were repaired, or -1
    admitted: Flags | None = None  # (N) the rows that WASH left. None is those in `rows`.
    scene: Scene | None = None
    order: Ints | None = None  # (N) as `Recording.order`

    def account(self) -> str:
        made = f"{len(np.unique(self.rows[:, 1])):,} tracks, {len(self.rows):,} boxes"
        if self.given is None:
            return made
        seen = np.flatnonzero(self.rows[:, 8] >= 0)
        given = (self.given if self.order is None else self.given[np.argsort(self.order)])[
            self.rows[seen, 8].astype(np.intp)
        ]
        seen, given = seen[given >= 0], given[given >= 0]
        ids, offered = self.rows[seen, 1], self.given >= 0
        admitted = len(seen) if self.admitted is None else int((self.admitted & offered).sum())
        links = [seen[side] for side in _changes(ids, given)]
        return (
            f"{len(np.unique(self.given[offered])):,} tracks in; {offered.sum() - admitted:,} boxes washed, "
            f"{len(_changes(given, ids)[0]):,} cuts, {len(links[0]):,} links "
            f"({self._behind(*links):,} behind obstacles), {admitted - len(seen):,} ghost boxes dropped, "
            f"{(self.rows[:, 8] < 0).sum():,} filled in; out: {made}"
        )

    def _behind(self, earlier: Ints, later: Ints) -> int:
        """Count the links that have an obstacle half way."""
        if self.scene is None:
            return 0
        boxes = (self.rows[earlier, 2:6] + self.rows[later, 2:6]) / 2
        x, y = (boxes[:, :2] + boxes[:, 2:] / 2).clip(0, np.subtract(self.scene.size, 1)).astype(np.intp).T
        return int(self.scene.obstacles[y, x].sum())


def _changes(same: Floats | Ints, other: Floats | Ints) -> tuple[Ints, Ints]:
    """Of rows in order of frame, the pairs that follow each other under one id, but differ in the other."""
    order = np.argsort(same, kind="stable")
    found = np.flatnonzero((np.diff(same[order]) == 0) & (np.diff(other[order]) != 0))
    return order[found], order[found + 1]
