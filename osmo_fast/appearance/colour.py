"""The colour model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osmo_fast import _core
from osmo_fast.config import Config
from osmo_fast.rows import CORNERS, DETECTION_SCORE, INPUT_ID, Bytes, Floats, Singles

WHITENING = "colour/whitening"  # in `Scene.appearance`


class Colour:
    """HSV histograms in stripes, weighted to what differs from a background that it learns as it goes."""

    def __init__(self, fps: float, config: Config, fitted: Mapping[str, NDArray[Any]]) -> None:
        self.extractor = _core.Extractor(1 / fps, *config.score_thresholds, fitted.get(WHITENING))

    def extract(self, frame: Bytes, boxes: Floats, scale: float) -> tuple[Singles, Singles]:
        """Return the descriptors of the step's N rows, and their shares of foreground. `scale` makes them pixels."""
        if boxes.shape[1] > INPUT_ID:  # another tracker's boxes all count, whatever it writes as their scores
            boxes = np.column_stack(
                [boxes[:, CORNERS], np.where(boxes[:, INPUT_ID] >= 0, np.inf, boxes[:, DETECTION_SCORE])]
            )
        return self.extractor.extract(frame, boxes, scale)

    def save(self) -> dict[str, NDArray[Any]]:
        step, cells, next_row, unrest = self.extractor.background
        height, width, thumbnail = self.extractor.thumbnail
        return {
            "background": cells,
            "background_state": np.array([step, next_row, unrest]),
            "thumbnail": thumbnail,
            "thumbnail_of": np.array([height, width], np.int64),
        }

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        step, next_row, unrest = saved["background_state"].tolist()
        self.extractor.background = int(step), saved["background"], next_row, unrest
        if "thumbnail" in saved:  # older states have none
            height, width = saved["thumbnail_of"].tolist()
            self.extractor.thumbnail = height, width, saved["thumbnail"]
