"""The columns of every table, and the types of the arrays that hold them."""

from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Singles = NDArray[np.float32]
type Ints = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]
type Bytes = NDArray[np.uint8]
type Records = NDArray[Any]
type Record = Any  # one element of a record array; Numba reads its fields as attributes
type Table = str | PathLike[str] | ArrayLike  # a MOTChallenge file, or its rows
type Seen = tuple[Singles, Singles]  # N rows' descriptors (N, D), and their shares of foreground (N)
type Detector = str | PathLike[str] | Callable[[Bytes], Any]  # "motion", a model, or a function of a frame

# A table: MOTChallenge's rows. A result has all nine columns; its last is the detection's row, or -1.
FRAME, ID, LEFT, TOP, WIDTH, HEIGHT, SCORE, CLASS, INDEX = range(9)
BOX, CORNER, SIZE = slice(LEFT, SCORE), slice(LEFT, WIDTH), slice(WIDTH, SCORE)
VISIBILITY = INDEX  # in ground truth

# One frame's boxes, by their corners: its detections, with another tracker's ids when refining, and its tracks.
X1, Y1, X2, Y2, DETECTION_SCORE, DETECTION_CLASS, INPUT_ID = range(7)
TRACK_ID, TRACK_SCORE, TRACK_CLASS, TRACK_INDEX = range(4, 8)
CORNERS, TOP_LEFT, BOTTOM_RIGHT = slice(X1, Y2 + 1), slice(X1, X2), slice(X2, Y2 + 1)
RESULT_COLUMNS, TRACK_COLUMNS = INDEX + 1, TRACK_INDEX + 1

# A box on its own: a point, which is its centre unless its name says `ltwh`, and its size.
X, Y, W, H = range(4)
XY, WH = slice(X, W), slice(W, H + 1)

NO_CLASS = -1.0
DETECTED = -2.0  # the id of a detector's row among another tracker's
_TO_DETECTIONS = np.array([LEFT, TOP, WIDTH, HEIGHT, SCORE, CLASS, ID])
_TO_TABLE = np.array([TRACK_ID, X1, Y1, X2, Y2, TRACK_SCORE, TRACK_CLASS])


def has_classes(table: Floats) -> bool:
    """Of 10 columns, the last three are a place in the world."""
    return bool(CLASS < table.shape[1] <= RESULT_COLUMNS)


def as_detections(table: Floats, with_ids: bool = False) -> Floats:
    detections = table.take(_TO_DETECTIONS[: INPUT_ID + with_ids], axis=1, mode="clip")
    if not has_classes(table):
        detections[:, DETECTION_CLASS] = NO_CLASS
    with np.errstate(invalid="ignore", over="ignore"):  # the step reports bad rows
        detections[:, BOTTOM_RIGHT] += detections[:, TOP_LEFT]
    return detections


def as_table(frame: int, detections: Floats) -> Floats:
    table = np.empty((len(detections), CLASS + 1))
    table[:, FRAME], table[:, ID], table[:, LEFT:] = frame, -1, detections
    with np.errstate(invalid="ignore"):
        table[:, SIZE] -= table[:, CORNER]
    return table


def as_result(frame: int, tracks: Floats) -> Floats:
    table = np.empty((len(tracks), RESULT_COLUMNS))
    table[:, FRAME], table[:, ID:INDEX], table[:, INDEX] = frame, tracks[:, _TO_TABLE], tracks[:, TRACK_INDEX]
    table[:, SIZE] -= table[:, CORNER]
    return table
