"""Names for the array types that the package passes around."""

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
type Seen = tuple[Singles, Singles]  # N rows' looks (N, D), and their shares of foreground (N)
type Detector = str | PathLike[str] | Callable[[Bytes], Any]  # "motion", a model, or a function of a frame
