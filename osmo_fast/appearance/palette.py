"""Fitting the colour model to a camera, from its own tracks."""

import numpy as np

from osmo_fast._core import DESCRIPTOR_WIDTH
from osmo_fast.appearance.colour import WHITENING, Colour
from osmo_fast.appearance.whitening import Scatter
from osmo_fast.config import DEFAULTS
from osmo_fast.rows import Bytes, Floats, Ints, Singles
from osmo_fast.scene.learning.learn import LOOKS_PER_S
from osmo_fast.scene.learning.traffic import rectangles

RIDGE = 10.0  # less does no better on this footage, and worse on the same camera in other light


class Palette:
    def __init__(self, fps: float) -> None:
        self._colour, self._scatter = Colour(min(fps, LOOKS_PER_S), DEFAULTS, {}), Scatter(DESCRIPTOR_WIDTH)

    def add_spell(self, frames: list[Bytes], boxes: list[Floats], pieces: list[Ints]) -> None:
        """Take in frames, with the boxes in each, as `Traffic` has them, and their pieces of track."""
        sure = (np.column_stack([rectangles(seen), np.ones(len(seen))]).astype(np.float64) for seen in boxes)
        descriptors = np.vstack([self._colour.extract(*given, 1.0)[0] for given in zip(frames, sure, strict=True)])
        described = descriptors.any(axis=1)
        self._scatter.add(descriptors[described], np.concatenate(pieces)[described])

    def fitted(self) -> dict[str, Singles]:
        """For `Scene.appearance`."""
        whitening = self._scatter.whitening(RIDGE)
        return {} if whitening is None else {WHITENING: whitening.astype(np.float32)}
