"""The line that tells what a run made."""

from collections import Counter

import numpy as np

from osmo_fast.pipeline.sources import FootageSource, Piece, Source
from osmo_fast.rows import BOX, ID, INDEX, WH, XY, Floats, Ints
from osmo_fast.scene.model import Scene

MOST_WAITING = 256  # pieces
_GIVEN, _MADE, _BOX = 0, 1, slice(2, None)  # a kept row's ids in the input and in the result, and its box


class Account:
    """A sink that keeps no more than a row for each track, and for footage not even that."""

    def __init__(self, source: Source) -> None:
        self._source, self._counts, self._waiting = source, Counter[str](), list[Floats]()
        self._ids_in, self._ids_out, self._latest = set[float](), set[float](), np.empty((0, 6))
        self._repairs = False

    def add(self, piece: Piece) -> None:
        result, counts = piece.result, self._counts
        counts["boxes"] += len(result)
        if isinstance(self._source, FootageSource):
            counts["tracks"] = int(result[:, ID].max(initial=counts["tracks"]))
            return
        self._ids_out.update(np.unique(result[:, ID]).tolist())
        counts["tracks"] = len(self._ids_out)
        if (offered := piece.rows[:, ID] if self._source.recording.refines else piece.forward_ids) is None:
            return
        self._ids_in.update(np.unique(offered[offered >= 0]).tolist())
        seen = result[result[:, INDEX] >= 0]
        given = offered[seen[:, INDEX].astype(int)]
        kept = np.column_stack([given, seen[:, ID], seen[:, BOX]])[given >= 0]
        admitted = len(kept) if piece.admitted is None else int((piece.admitted & (offered >= 0)).sum())
        counts.update(
            washed=int((offered >= 0).sum()) - admitted, ghosts=admitted - len(kept), filled=len(result) - len(seen)
        )
        self._waiting.append(kept)
        self._repairs = True
        if (
            len(self._waiting) > MOST_WAITING
            or piece.number is None
            or piece.number == self._source.recording.last_frame
        ):
            self._count_changes(piece.scene)

    def _count_changes(self, scene: Scene | None) -> None:
        rows, earlier, self._waiting = np.vstack([self._latest, *self._waiting]), len(self._latest), []
        cuts, _, lasts = _changes(rows[:, _GIVEN], rows[:, _MADE], earlier)
        after, before, more_lasts = _changes(rows[:, _MADE], rows[:, _GIVEN], earlier)
        behind = _behind(scene, (rows[before, _BOX] + rows[after, _BOX]) / 2)
        self._counts.update(cuts=len(cuts), links=len(after), behind=behind)
        self._latest = rows[np.union1d(lasts, more_lasts)]

    def __str__(self) -> str:
        made, source = "{tracks:,} tracks, {boxes:,} boxes".format_map(self._counts), self._source
        if isinstance(source, FootageSource):
            dropped = f", {source.dropped:,} of them dropped" if source.live or source.dropped else ""
            return f"{source.frames:,} frames{dropped}; {made}"
        repairs = (
            "{washed:,} boxes washed, {cuts:,} cuts, {links:,} links ({behind:,} behind obstacles), "
            "{ghosts:,} ghost boxes dropped, {filled:,} filled in"
        ).format_map(self._counts)
        return f"{len(self._ids_in):,} tracks in; {repairs}; out: {made}" if self._repairs else made


def _behind(scene: Scene | None, boxes: Floats) -> int:
    """Count the boxes whose centres are on an obstacle."""
    if scene is None:
        return 0
    x, y = (boxes[:, XY] + boxes[:, WH] / 2).clip(0, np.subtract(scene.size, 1)).astype(np.intp).T
    return int(scene.obstacles[y, x].sum())


def _changes(same: Floats, other: Floats, first: int) -> tuple[Ints, Ints, Ints]:
    """Of rows in order of frame, those from `first` on that keep one id but change the other; the row before each; and
    each id's last row."""
    order = np.argsort(same, kind="stable")
    goes_on = np.diff(same[order], append=np.inf) == 0
    found = np.flatnonzero(goes_on[:-1] & (np.diff(other[order]) != 0) & (order[1:] >= first))
    return order[found + 1], order[found], order[~goes_on]
