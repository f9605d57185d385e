import numpy as np
from numpy.typing import ArrayLike, NDArray

LAP_DENSE_ADDRESS: int
LAP_SPARSE_ADDRESS: int
LAP_SPARSE_BYTES_PER_COLUMN: int

def assign(cost: ArrayLike, max_cost: float = ...) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
def add_energy(events: ArrayLike, energy: NDArray[np.float32]) -> None: ...
def aggregate_edges(
    cores: ArrayLike,
    frame: ArrayLike,
    background: ArrayLike,
    known: ArrayLike,
    tolerance: int,
    sums: NDArray[np.float32],
) -> None: ...
