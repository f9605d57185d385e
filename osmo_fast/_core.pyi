import numpy as np
from numpy.typing import ArrayLike, NDArray

LAP_DENSE_ADDRESS: int
LAP_SPARSE_ADDRESS: int
LAP_SPARSE_BYTES_PER_COLUMN: int

def assign(cost: ArrayLike, max_cost: float = ...) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
