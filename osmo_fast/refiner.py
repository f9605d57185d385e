"""Repairing another tracker's output, frame by frame."""

from typing import Any

import numpy as np

from osmo_fast.arrays import Floats
from osmo_fast.online.gathering import NOT_WHOLE, gather
from osmo_fast.online.intake import HINT
from osmo_fast.supervised import is_supervised, named, plain, rows_of
from osmo_fast.times import Timestamp
from osmo_fast.tracker import Given, Tracker

_NONE = np.empty((0, 5))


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
        timestamp: Timestamp | None = None,
        embeddings: Given = None,
        detections: Any = None,
    ) -> Any:
        """Repair one frame. It returns rows, or `supervision.Detections`, as `Tracker.update` does.

        Args:
            tracks: (N, 5 or more) x1, y1, x2, y2, id[, score[, class]]. More are not read. A negative id is none.
                Nor has a frame of x1, y1, x2, y2, score, class any, as Ultralytics gives before it has a track.
            frame, timestamp: As for `Tracker.update`.
            embeddings: One row for each of `tracks`, then one for each of `detections`.
            detections: (K, 5 or 6) what the tracker was given. They show which of its boxes it made up, and those
                that it left unused may continue tracks. In the result, their indices count from N.
        """
        if type(tracks) is not np.ndarray and is_supervised(tracks):
            result = self.update(rows_of(tracks, with_ids=True), frame, timestamp, embeddings, detections)
            kept = named(tracks, result)
            return kept.merge([kept, named(detections, result, len(tracks))]) if is_supervised(detections) else kept
        given = _as_table(tracks, "tracks", "x1, y1, x2, y2, id[, score[, class]]")
        if given.shape[1] == 6 and _are_scores(given[:, 4]):
            given = np.insert(given, 4, -1, axis=1)
        spare = (
            _NONE
            if detections is None
            else _as_table(
                rows_of(detections) if is_supervised(detections) else detections,
                "detections",
                "x1, y1, x2, y2, score[, class]",
            )
        )
        rows = np.empty((len(given) + len(spare), HINT + 1))
        fault = gather()(given, spare, rows)
        if fault == NOT_WHOLE:
            raise ValueError("the ids, in the fifth column of `tracks`, must be whole numbers below 2**53")
        if fault >= 0:
            raise ValueError(f"`tracks` holds id {fault} twice")
        return Tracker.update(self, rows, frame, timestamp, embeddings)


def _are_scores(values: Floats) -> bool:
    return bool(0 < values[0] <= 1 and 0 < values.min() < 1 and values.max() <= 1)


def _as_table(given: Given, name: str, layout: str) -> Floats:
    if not (rows := np.asarray(given if type(given) is np.ndarray else plain(given), np.float64, "C")).size:
        return _NONE
    if rows.ndim != 2 or rows.shape[1] < 5:
        raise ValueError(f"`{name}` has shape {rows.shape}; pass rows of {layout}")
    return rows
