"""Reading a detector's score scale off its scores."""

import numpy as np

from osmo_fast.config import Config
from osmo_fast.rows import Floats

# A margin (an SVM's or a boosted classifier's) has no top. The least one kept, and the distance from there to
# the 90th percentile, place 0 and 1.
MARGIN_ZERO, MARGIN_ONE = -0.3, 0.6
CROWDED_TOP = 0.1  # where the top twentieth lies within this share of the range, scores saturate, as probabilities do
MOST_SAMPLED = 2**20


class ScoreSample:
    """Evenly spaced scores of a table of any length, and the extreme ones. It does not matter how they are added."""

    def __init__(self) -> None:
        self._kept, self._extremes, self._count, self._stride = np.empty(0), np.empty(0), 0, 1

    def add(self, scores: Floats) -> ScoreSample:
        scores = scores[np.isfinite(scores)]
        self._kept = np.append(self._kept, scores[-self._count % self._stride :: self._stride])
        self._count += len(scores)
        while len(self._kept) > MOST_SAMPLED:
            self._kept, self._stride = self._kept[::2], 2 * self._stride
        if len(scores := np.append(self._extremes, scores)):
            self._extremes = np.array([scores.min(), scores.max(), *scores[(scores > 0) & (scores < 1)][:1]])
        return self

    def scores(self) -> Floats:
        return self._kept if self._stride == 1 else np.append(self._kept, self._extremes)


def fit_score_range(scores: Floats, start_score: float) -> tuple[float, float] | None:
    """Return the `Config.score_range` for these scores, or None if they are usable as they are.

    >>> fit_score_range(np.array([0.2, 0.9]), 0.5) is None
    True
    >>> fit_score_range(np.array([20.0, 99, 100, 100]), 0.5)
    (0.0, 100.0)
    """
    scores = scores[np.isfinite(scores)]
    if not len(scores):
        return None
    least, most = float(scores.min()), float(scores.max())
    binary = (least, most) == (0, 1) and not ((scores > 0) & (scores < 1)).any()
    if least >= 0 and min(start_score, Config.start_score) <= most <= 1 and not binary:
        return None
    bottom, high, higher, top = np.quantile(scores, [0.001, 0.9, 0.95, 0.999]).tolist()
    if binary or bottom == high:  # the scores say nothing, so every box is a sure one
        return least - max(1.0, abs(least)), least
    if top - higher < CROWDED_TOP * (top - bottom):
        return min(0.0, bottom), top
    return bottom + MARGIN_ZERO * (high - bottom), bottom + MARGIN_ONE * (high - bottom)
