"""The colour model. Its methods are those of every appearance model: a look for each box, and a state to save."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osmo_fast import _core
from osmo_fast.arrays import Bytes, Floats, Singles
from osmo_fast.config import Config
from osmo_fast.online.intake import HINT

WHITENING = "colour/whitening"  # in `Scene.appearance`


class Colour:
    """HSV histograms in stripes, weighted to what differs from a background that it learns as it goes."""

    def __init__(self, fps: float, config: Config, fitted: Mapping[str, NDArray[Any]]) -> None:
        self.eye = _core.Eye(1 / fps, *config.score_thresholds, fitted.get(WHITENING))

    def look(self, frame: Bytes, boxes: Floats, scale: float) -> tuple[Singles, Singles]:
        """Return the looks of the step's N rows, and their shares of foreground. `scale` makes them pixels."""
        if boxes.shape[1] > HINT:  # another tracker's boxes all count, whatever it writes as their scores
            boxes = np.column_stack([boxes[:, :4], np.where(boxes[:, HINT] >= 0, np.inf, boxes[:, 4])])
        return self.eye.look(frame, boxes, scale)

    def save(self) -> dict[str, NDArray[Any]]:
        step, cells, next_row, unrest = self.eye.background
        height, width, thumbnail = self.eye.thumbnail
        return {
            "background": cells,
            "background_state": np.array([step, next_row, unrest]),
            "thumbnail": thumbnail,
            "thumbnail_of": np.array([height, width], np.int64),
        }

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        step, next_row, unrest = saved["background_state"].tolist()
        self.eye.background = int(step), saved["background"], next_row, unrest
        if "thumbnail" in saved:  # older states have none
            height, width = saved["thumbnail_of"].tolist()
            self.eye.thumbnail = height, width, saved["thumbnail"]
