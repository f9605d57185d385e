import numpy as np
from numpy.typing import ArrayLike, NDArray

FOREGROUND_ADDRESS: int
LOOK_WIDTH: int
LAP_DENSE_ADDRESS: int
LAP_SPARSE_ADDRESS: int
LAP_SPARSE_BYTES_PER_COLUMN: int

class Eye:
    background: tuple[int, NDArray[np.uint32], float, float]
    def __init__(self, frame_s: float, least_score: float, sure_score: float, whitening: ArrayLike | None) -> None: ...
    def look(
        self, frame: NDArray[np.uint8], boxes: ArrayLike, scale: float
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
    @property
    def address(self) -> int: ...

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
