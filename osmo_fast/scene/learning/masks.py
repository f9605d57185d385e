"""Sums, squares and connected parts of a map. OpenCV has them all, but tracking boxes must work without it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from osmo_fast.native.jit import entry, kernel
from osmo_fast.rows import Flags, Floats, Ints

Window = tuple[slice, slice]


def integral(values: Floats) -> Floats:
    """Turn each value of a C-ordered (H, W) array into the sum of all from the top left corner to it."""
    _integrate()(values)
    return values


@entry(types.float64[:, ::1])
def _integrate(values: Floats) -> None:
    for y in range(values.shape[0]):
        total = 0.0
        for x in range(values.shape[1]):
            total += values[y, x]
            values[y, x] = total + values[y - 1, x] if y else total


def blurred(values: NDArray[Any], side: int) -> Floats:
    """The mean over an odd square around each pixel. The map is mirrored at its edges."""
    sums = integral(np.pad(values.astype(float), (side // 2 + 1, side // 2), "reflect"))
    return np.asarray((sums[side:, side:] - sums[side:, :-side] - sums[:-side, side:] + sums[:-side, :-side]) / side**2)


def dilated(values: NDArray[Any], side: float) -> NDArray[Any]:
    """The greatest value in an odd square around each pixel, in a map with none below zero."""
    side = min(round(side), min(values.shape)) | 1
    padded = np.pad(values, ((side // 2, side // 2 + 1), (side // 2, side // 2)))
    flat, width, done = padded.ravel(), padded.shape[1], 1  # whole runs of memory are quicker than rows
    while done < side:
        step = min(done, side - done)
        flat = np.maximum(flat[step * width :], flat[: -step * width])
        flat, done = np.maximum(flat[step:], flat[:-step]), done + step
    return np.ascontiguousarray(flat[: len(values) * width].reshape(-1, width)[:, : values.shape[1]])


def eroded(mask: Flags, side: float) -> Flags:
    return ~dilated(~mask, side)


def opened(mask: Flags, side: float) -> Flags:
    return dilated(eroded(mask, side), side)


def closed(mask: Flags, side: float) -> Flags:
    return eroded(dilated(mask, side), side)


def labelled(mask: Flags) -> tuple[Ints, Ints]:
    """Number from 1 the P parts that touch at sides or corners. Also returns (P, 4) top, bottom, left, right."""
    labels = np.pad(mask, 1).astype(np.int32)
    pixels = np.count_nonzero(mask)
    bounds = np.empty((pixels, 4), np.int32)
    count = _label()(np.negative(labels, labels).ravel(), labels.shape[1], np.empty(pixels, np.int64), bounds)
    return labels[1:-1, 1:-1], bounds[:count]


@kernel
def _flood(labels: Ints, width: int, seed: int, label: int, queue: Ints, bounds: Ints) -> None:
    queue[0], labels[seed], done, count = seed, label, 0, 1
    bounds[0], bounds[1], bounds[2], bounds[3] = seed // width - 1, 0, width, 0
    while done < count:
        y, x = queue[done] // width, queue[done] % width
        bounds[1], bounds[2], bounds[3] = max(bounds[1], y), min(bounds[2], x - 1), max(bounds[3], x)
        for row in range(y - 1, y + 2):
            for at in range(row * width + x - 1, row * width + x + 2):
                if labels[at] < 0:
                    labels[at], queue[count] = label, at
                    count += 1
        done += 1


@entry(types.int32[::1], types.int64, types.int64[::1], types.int32[:, ::1])
def _label(labels: Ints, width: int, queue: Ints, bounds: Ints) -> int:
    """`labels` is the flat mask in a clear frame, with -1 for its pixels."""
    count = 0
    for seed in range(len(labels)):
        if labels[seed] < 0:
            _flood(labels, width, seed, count + 1, queue, bounds[count])
            count += 1
    return count


def regions(mask: Flags) -> Iterator[tuple[Window, Flags]]:
    """Yield the bounds of each connected part of a mask, and the part within them."""
    labels, bounds = labelled(mask)
    for label, (top, bottom, left, right) in enumerate(bounds.tolist(), 1):
        window = slice(top, bottom), slice(left, right)
        yield window, labels[window] == label


def connected(mask: Flags, seeds: Flags) -> Flags:
    """The parts of a mask that hold a seed."""
    labels, bounds = labelled(mask)
    kept = np.zeros(len(bounds) + 1, bool)
    kept[labels[seeds & mask]] = True
    return kept.take(labels)


def grown(window: Window, margin: int) -> Window:
    rows, columns = (slice(max(0, part.start - margin), part.stop + margin) for part in window)
    return rows, columns
