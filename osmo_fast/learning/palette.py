"""Fitting the colour model to a camera, from its own tracks."""

import numpy as np

from osmo_fast._core import LOOK_WIDTH
from osmo_fast.appearance.colour import WHITENING, Colour
from osmo_fast.appearance.whitening import Scatter
from osmo_fast.arrays import Bytes, Floats, Ints, Singles
from osmo_fast.config import DEFAULTS
from osmo_fast.learning.traffic import rectangles

RIDGE = 10.0  # less does no better on this footage, and worse on the same camera in other light


class Palette:
    def __init__(self, frames_per_s: float) -> None:
        self._colour, self._scatter = Colour(frames_per_s, DEFAULTS, {}), Scatter(LOOK_WIDTH)

    def add_spell(self, frames: list[Bytes], boxes: list[Floats], pieces: list[Ints]) -> None:
        """Take in frames, with the boxes in each, as `Traffic` has them, and their pieces of track."""
        sure = (np.column_stack([rectangles(seen), np.ones(len(seen))]).astype(np.float64) for seen in boxes)
        looks = np.vstack([self._colour.look(*given, 1.0)[0] for given in zip(frames, sure, strict=True)])
        described = looks.any(axis=1)
        self._scatter.add(looks[described], np.concatenate(pieces)[described])

    def fitted(self) -> dict[str, Singles]:
        """For `Scene.appearance`."""
        whitening = self._scatter.whitening(RIDGE)
        return {} if whitening is None else {WHITENING: whitening.astype(np.float32)}
