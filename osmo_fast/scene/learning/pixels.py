"""What the video shows: the background, and the edges that stay put while objects pass (OSMO section 3.2).

Frames are taken a spell at a time. Each spell has its own background, so that the light may change.
"""

import numpy as np

from osmo_fast._core import GpuEdgeSums, aggregate_edges
from osmo_fast.io.images import gradients
from osmo_fast.io.opencv import cv2
from osmo_fast.native.devices import CPU
from osmo_fast.rows import Bytes, Flags, Floats, Singles
from osmo_fast.scene.learning.traffic import rectangles, union

CORE = (0.4, 0.7)  # the part of a box's width and height that its object nearly always fills
MARGIN = (1.3, 1.1)  # the part that it may reach
TOLERANCE = 20  # grey levels on each channel, within which a pixel looks like the background
MEDIAN_FRAMES, LEAST_CLEAR = 11, 3
MOST_VIEWS = 12
STRONG_EDGE = 30  # grey levels


class PixelEvidence:
    """Sums over the spells so far, for pictures of H by W pixels.

    Attributes:
        sums: float32 (4, H, W). How often an object's core covered each pixel, how often the pixel still looked like
            the background then, and the sum of its gradient's x and y at those times.
        views: Spells' backgrounds, spread evenly over the footage, each with where it is known.
        stillness: For each view, the share of a frame's strong edges that the background has too.
    """

    def __init__(self, shape: tuple[int, int], gpu: int = CPU) -> None:
        self._sums = np.zeros((4, *shape), np.float32)
        self._on_gpu = None if gpu == CPU else GpuEdgeSums(gpu, *shape)
        self.views: list[tuple[Bytes, Flags]] = []
        self.stillness: list[float] = []
        self._spells, self._view_step = 0, 1

    @property
    def sums(self) -> Singles:
        if self._on_gpu:
            self._on_gpu.move_into(self._sums)
        return self._sums

    def add_spell(self, frames: list[Bytes], seen: list[Floats], unseen: list[Floats]) -> None:
        """Take in frames, with the boxes of the objects that were seen in each and of those that were missed."""
        chosen = np.unique(np.linspace(0, len(frames) - 1, MEDIAN_FRAMES).round().astype(int))
        clear = [~union(rectangles(seen[k], MARGIN), frames[k].shape[:2]) for k in chosen]
        background, known = masked_median([frames[k] for k in chosen], clear, LEAST_CLEAR)
        if self._on_gpu:
            self._on_gpu.set_background(background, known)
        for frame, *boxes in zip(frames, seen, unseen, strict=True):
            cores = rectangles(np.vstack(boxes), CORE)
            if self._on_gpu:
                self._on_gpu.add(cores, frame, TOLERANCE)
            else:
                aggregate_edges(cores, frame, background, known, TOLERANCE, self._sums)
        if self._spells % self._view_step == 0:
            self.views.append((background, known))
            self.stillness.append(_stillness(frames[chosen[0]], background, known & clear[0]))
        if len(self.views) > MOST_VIEWS:
            self.views, self.stillness, self._view_step = self.views[::2], self.stillness[::2], 2 * self._view_step
        self._spells += 1

    def background(self) -> Bytes:
        return masked_median([view for view, _ in self.views], [known for _, known in self.views], 1)[0]


def masked_median(images: list[Bytes], clear: list[Flags], least: int) -> tuple[Bytes, Flags]:
    """Return each pixel's median over the images where it is clear, and where at least `least` of them are.

    The other values turn black and white by turns, so that they cancel. Elsewhere the first image stands in.
    """
    blocked, layers = np.zeros(clear[0].shape, np.uint8), []
    black, white = np.zeros_like(images[0]), np.full_like(images[0], 255)
    for image, is_clear in zip(images, clear, strict=True):
        mask = (~is_clear).view(np.uint8)
        blocked += mask
        layers.append(cv2.copyTo(white, mask & blocked, cv2.copyTo(black, mask, image.copy())))
    middle = (len(layers) - 1) // 2
    spare = np.empty_like(images[0])
    for place in range(middle + 1):  # a selection sort, as far as the middle
        for other in range(place + 1, len(layers)):
            cv2.min(layers[place], layers[other], spare)
            cv2.max(layers[place], layers[other], layers[other])
            layers[place], spare = spare, layers[place]  # type: ignore[assignment]
    known = blocked <= len(images) - least
    return np.asarray(cv2.copyTo(images[0], (~known).view(np.uint8), layers[middle])), known


def _stillness(frame: Bytes, background: Bytes, where: Flags) -> float:
    now, always = (gradients(np.asarray(cv2.pyrDown(image))) for image in (frame, background))
    strength = (now * now).sum(axis=0)
    strong = (strength > STRONG_EDGE**2) & where[::2, ::2]
    kept = (now * always).sum(axis=0) > 0.5 * strength
    return float(kept[strong].mean()) if strong.mean() > 0.01 else 1.0
