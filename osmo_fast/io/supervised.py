"""supervision's and Ultralytics' objects. They are known by their attributes, so neither library is imported."""

from typing import Any, Protocol

import numpy as np

from osmo_fast.rows import CORNERS, NO_CLASS, TRACK_ID, TRACK_INDEX, Floats


class Detections(Protocol):
    xyxy: Any
    confidence: Any
    class_id: Any
    tracker_id: Any

    def __getitem__(self, index: Any) -> Any: ...


def is_supervised(given: object) -> bool:
    return hasattr(given, "tracker_id") and hasattr(given, "xyxy")


def plain(given: Any) -> Any:
    """What NumPy can read: the rows of Ultralytics' `Results` or `Boxes`, or a tensor from any device."""
    if getattr(given, "boxes", ()) is None:
        raise ValueError("these results have no `boxes`; pass a detection model's, or rows of x1, y1, x2, y2, score")
    given = getattr(given, "boxes", given)
    given = given.data if hasattr(given, "xyxy") else given
    return () if given is None else given.detach().cpu().double() if hasattr(given, "detach") else given


def rows_of(given: Any, with_ids: bool = False) -> Floats:
    """(N, 6) x1, y1, x2, y2, score, class; or (N, 7), with the id before the score."""
    columns = [(given.tracker_id, -1.0)] * with_ids + [(given.confidence, 1.0), (given.class_id, NO_CLASS)]
    rows = np.empty((len(given.xyxy), 4 + len(columns)))
    rows[:, CORNERS] = given.xyxy
    for place, (values, default) in enumerate(columns, 4):
        rows[:, place] = default if values is None else values
    return rows


def named(given: Any, tracks: Floats, first: int = 0) -> Any:
    """Return those of `given` that `tracks` point to, in their order and with their ids. Indices count from `first`."""
    index = tracks[:, TRACK_INDEX].astype(np.intp) - first
    own = np.flatnonzero((index >= 0) & (index < len(given.xyxy)))
    own = own[index[own].argsort()]
    chosen = given[index[own]]
    chosen = type(given)(**vars(chosen)) if chosen is given else chosen  # an empty one may return itself
    chosen.tracker_id = tracks[own, TRACK_ID].astype(np.int64)
    return chosen
