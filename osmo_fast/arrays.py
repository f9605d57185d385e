"""Names for the array types that the package passes around."""

from collections.abc import Callable
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of a record array; Numba reads its fields as attributes
Table: TypeAlias = str | PathLike[str] | ArrayLike  # a MOTChallenge file, or its rows
Seen: TypeAlias = tuple[Singles, Singles]  # N rows' looks (N, D), and their shares of foreground (N)
Detector: TypeAlias = str | PathLike[str] | Callable[[Bytes], Any]  # "motion", a model, or a function of a frame
