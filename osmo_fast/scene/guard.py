"""Noticing that a camera no longer looks where it did."""

import math

import numpy as np

from osmo_fast.io.images import gradients, shrunk
from osmo_fast.io.opencv import cv2
from osmo_fast.notices import warn
from osmo_fast.rows import Bytes, Floats
from osmo_fast.scene.model import Scene, scaled_size

CHECK_S, PATIENCE = 1.0, 3  # so many checks in a row must fail: someone may have stood before the lens
SIDE_PX = 192
SOFT_EDGE = 12.0  # grey levels at which an edge counts half. Stronger ones count about alike, in any light.
LEAST_MATCH = 0.2  # the cosine between the edges of two pictures of one view, with a crowd in one


class Guard:
    """Compares frames with the scene's background, or with the first of them if it has none."""

    def __init__(self, scene: Scene) -> None:
        self._reference = scene.background
        self._subject = "the first frame" if self._reference is None else "the scene"
        self._edges: Floats | None = None
        self._due_s, self._failures = -math.inf, 0

    def check(self, frame: Bytes, number: int, time_s: float) -> None:
        if time_s < self._due_s:
            return
        self._due_s, size = time_s + CHECK_S, scaled_size(frame.shape[1::-1], min(1.0, SIDE_PX / max(frame.shape)))
        if self._edges is None:
            edges = _edges(frame if self._reference is None else self._reference, size)
            self._edges = edges if np.abs(edges).mean() > 0.02 else None  # a blank view has nothing to compare
            return
        now = _edges(frame, size)
        match = (now * self._edges).sum() / (np.sqrt((now**2).sum() * (self._edges**2).sum()) + 1e-9)
        self._failures = 0 if match >= LEAST_MATCH else self._failures + 1
        if self._failures == PATIENCE:
            warn(
                f"at frame {number:,} the picture no longer matches {self._subject}; "
                "the camera must be fixed, and one that was moved needs a new scene"
            )


def _edges(picture: Bytes, size: tuple[int, int]) -> Floats:
    steps = gradients(shrunk(picture, size))
    return np.asarray(steps / (cv2.magnitude(*steps) + SOFT_EDGE))
