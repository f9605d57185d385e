"""Boxes as vectors of x, y, width and height, and the two filters' side by side."""

from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import overlap
from osmo_fast.native.vectors import Vector, load4, shuffler
from osmo_fast.rows import H, Record, W, X, Y

both, join = shuffler(0, 1, 2, 3, 0, 1, 2, 3), shuffler(*range(8))
steady, agile = shuffler(0, 1, 2, 3), shuffler(4, 5, 6, 7)
sides, sides_swapped = shuffler(2, 3, 2, 3), shuffler(3, 2, 3, 2)
_twice = shuffler(0, 0, 1, 1, 2, 2, 3, 3)


@kernel
def each(constants: Record) -> Vector:
    """From one constant for each filter's place and one for its size."""
    return _twice(load4(constants))


@kernel
def total(box: Vector) -> float:
    return float((box[X] + box[Y]) + (box[W] + box[H]))


@kernel
def shared_area(a: Vector, b: Vector) -> float:
    return overlap(a[0], a[2], b[0], b[2]) * overlap(a[1], a[3], b[1], b[3])


@kernel
def iou(a: Vector, b: Vector) -> float:
    shared = shared_area(a, b)
    return float(shared / (a[2] * a[3] + b[2] * b[3] - shared))


@kernel
def corners(box: Record) -> tuple[float, float, float, float]:
    half_width, half_height = 0.5 * box.width, 0.5 * box.height
    return box.x - half_width, box.y - half_height, box.x + half_width, box.y + half_height
