"""Repairing another tracker's output, frame by frame."""

from typing import Any

import numpy as np

from osmo_fast.arrays import Floats
from osmo_fast.io.mot import LARGEST_WHOLE
from osmo_fast.kernels.intake import DETECTED, HINT
from osmo_fast.kernels.records import NO_CLASS
from osmo_fast.supervised import is_supervised, named, rows_of
from osmo_fast.tracker import Given, Tracker


class Refiner(Tracker):
    """Takes another tracker's boxes and ids, and gives them back with better ids. Its options are `Tracker`'s.

    An id stays as it came unless there is evidence against it. New ids count from the next million above the input's.

    >>> refiner = Refiner(fps=30)
    >>> for frame in range(30):  # a tracker that changes its mind half way
    ...     tracks = refiner.update([[100 + frame, 100, 140 + frame, 200, 7 if frame < 15 else 8]])
    >>> tracks[:, :5].tolist()
    [[129.0, 100.0, 169.0, 200.0, 7.0]]
    """

    _COLUMNS = (HINT + 1,)

    def update(  # type: ignore[override]
        self,
        tracks: Any,
        frame: Given = None,
        timestamp: float | None = None,
        embeddings: Given = None,
        detections: Any = None,
    ) -> Any:
        """Repair one frame. It returns rows, or `supervision.Detections`, as `Tracker.update` does.

        Args:
            tracks: (N, 5 or more) x1, y1, x2, y2, id[, score[, class]]. More are not read. A negative id is none.
            frame, timestamp: As for `Tracker.update`.
            embeddings: One row for each of `tracks`, then one for each of `detections`.
            detections: (K, 5 or 6) what the tracker was given. They show which of its boxes it made up, and those
                that it left unused may continue tracks. In the result, their indices count from N.
        """
        if is_supervised(tracks):
            result = self.update(rows_of(tracks, with_ids=True), frame, timestamp, embeddings, detections)
            kept = named(tracks, result)
            return kept.merge([kept, named(detections, result, len(tracks))]) if is_supervised(detections) else kept
        detections = rows_of(detections) if is_supervised(detections) else detections
        given = _as_table(tracks, "tracks", "x1, y1, x2, y2, id[, score[, class]]")
        spare = _as_table(detections, "detections", "x1, y1, x2, y2, score[, class]")[:, :HINT]
        ids = [track_id for track_id in given[:, 4].tolist() if not track_id < 0]
        if not all(track_id.is_integer() and track_id < LARGEST_WHOLE for track_id in ids):
            raise ValueError("the ids, in the fifth column of `tracks`, must be whole numbers below 2**53")
        if len(set(ids)) < len(ids):
            raise ValueError(f"`tracks` holds id {np.sort(ids)[np.diff(np.sort(ids)).argmin()]:.0f} twice")
        rows, count, more = np.empty((len(given) + len(spare), HINT + 1)), len(given), given[:, 5:7]
        rows[:, 4:] = 1.0, NO_CLASS, DETECTED
        rows[:count, :4], rows[:count, 4 : 4 + more.shape[1]] = given[:, :4], more
        rows[:count, HINT], rows[count:, : spare.shape[1]] = np.maximum(given[:, 4], -1), spare
        return super().update(rows, frame, timestamp, embeddings)


def _as_table(given: Given, name: str, layout: str) -> Floats:
    if given is None or not (rows := np.asarray(given, np.float64)).size:
        return np.empty((0, 5))
    if rows.ndim != 2 or rows.shape[1] < 5:
        raise ValueError(f"`{name}` has shape {rows.shape}; pass rows of {layout}")
    return rows
