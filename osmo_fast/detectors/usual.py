"""The size of a camera's usual object, learned from blobs. Many are groups or pieces, so it is their mode."""

from collections import deque

import numpy as np

from osmo_fast.rows import Floats

FIRST_FIT, REFIT_GROWTH, LONGEST_WAIT = 10, 1.3, 600  # in blobs
REMEMBERED, SAMPLED, GUESSES = 5000, 600, 30
HEIGHT_SPREAD, ASPECT_SPREAD = 0.1, 0.3  # of one kind of object, in logarithms
GROWTHS = np.array([0, 0.7, 1.5, 3])  # of a height, in itself, from the picture's top to its bottom
RIDGE = 0.02  # in squared heights: feet that vary by less say nothing of the slope
WIDEST, REFINEMENTS = 8.0, 4
PIECE = 0.5  # a blob under this share of the typical height is a piece of an object
FARTHER = 0.6  # the line holds down to this share of the mean height, and so never reaches a horizon
Fit = tuple[float, float, float, float]


class UsualSize:
    """`fit` is None, or the four numbers of osmo::UsualSize."""

    def __init__(self, picture_height: int) -> None:
        self.fit: Fit | None = None
        self._picture_height, self._seen, self._due = picture_height, 0, float(FIRST_FIT)
        self._blobs: deque[tuple[int, int, int, bool]] = deque(maxlen=REMEMBERED)

    def add(self, foot: int, width: int, height: int, clean: bool) -> None:
        """A blob that is not `clean`, but ragged or cut off, only helps to tell which of the others are pieces."""
        self._blobs.append((foot, width, height, clean))
        self._seen += 1
        if self._seen < self._due:
            return
        self._due = min(self._seen * REFIT_GROWTH, self._seen + LONGEST_WAIT)
        blobs = np.array(list(self._blobs)[:: 1 + len(self._blobs) // SAMPLED], float)
        heights = np.sort(blobs[:, 2])
        typical = heights[np.searchsorted(heights.cumsum(), heights.sum() / 2)]
        whole = blobs[(blobs[:, 3] > 0) & (blobs[:, 2] >= PIECE * typical), :3]
        if len(whole) >= FIRST_FIT:
            self.fit = _mode(whole, self._picture_height)


def _mode(blobs: Floats, picture_height: int) -> Fit:
    """Try lines through some of the blobs, and refine the one that most agree with. Taller ones count for more."""
    foot, width, height = blobs.T
    shape = np.log(width / height)

    def agreement(expected: Floats, usual_shape: Floats) -> Floats:
        mahalanobis = (np.log(height / np.maximum(expected, 1)) / HEIGHT_SPREAD) ** 2
        return np.asarray(np.exp(-0.5 * (mahalanobis + ((shape - usual_shape) / ASPECT_SPREAD) ** 2)))

    k = np.linspace(0, len(blobs) - 1, GUESSES).astype(int)[:, None, None]
    lines = height[k] * (1 + GROWTHS[:, None] / picture_height * (foot - foot[k]))
    votes = (agreement(lines, shape[k]) * height).reshape(-1, len(blobs))
    weights = votes[votes.sum(axis=1).argmax()]
    for _ in range(REFINEMENTS):
        weights = weights / weights.sum()
        middle, tall, usual_shape = weights @ foot, weights @ height, weights @ shape
        slope = weights @ ((foot - middle) * (height - tall)) / (weights @ (foot - middle) ** 2 + RIDGE * tall**2)
        slope = min(max(slope, 0.0), 1.0)
        weights = agreement(tall + slope * (foot - middle), usual_shape)
    return (
        float(tall - slope * middle),
        float(slope),
        float(FARTHER * tall),
        float(np.exp(usual_shape).clip(1 / WIDEST, WIDEST)),
    )
