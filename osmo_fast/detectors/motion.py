"""The built-in detector: what moves against a fixed camera's background, split into objects of the usual size."""

import math
from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast import _core
from osmo_fast.config import FPS_LIMITS, Config, check_number
from osmo_fast.detectors.steadying import Steadier
from osmo_fast.detectors.usual import PIECE, UsualSize
from osmo_fast.io.frames import as_frame
from osmo_fast.io.images import reduced_size, shrunk
from osmo_fast.io.opencv import cv2
from osmo_fast.rows import BOTTOM_RIGHT, CORNERS, DETECTION_SCORE, TOP_LEFT, X1, X2, Y1, Y2, Bytes, Floats, Ints

LEAST_AREA_PX = 24  # of a blob
CLEAN_FILL = 0.4  # one that fills less of its box is a group, or has a shadow
MOST_MOVING, JUMP_S = 0.6, 0.4  # with more of the picture moving for so long, the camera or the light has jumped
MUCH_MOVING = 0.25  # the same, where a plain background's few corners are gone too
SETTLING_S = 1.2  # until then, the holes that objects left in the first frame look like objects
JUDGING_S = 5  # by then the background has taken in all still patches but objects
SAMPLE_S = 0.1  # blobs teach the usual size this often
# A blob that fills its convex hull this well is one object, whatever its size. Once known as one, less will do.
SOLID, STILL_SOLID = 0.88, 0.75
LARGER, SMALLER, SMALLEST = 1.6, 0.45, 0.08  # its box's area, in usual ones
TALLEST_GROUP = 4.0  # in usual heights. A taller blob is one object too, or the usual size is wrong.
WHOLE_SCORE, SURE_SCORE, MOSTLY = 0.9, 0.7, 0.5


class Blob(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int
    area: float
    outline: Ints


class MotionDetector:
    """Call it with each frame of one camera, in order. It needs no training and no download, and knows no classes.

    Args:
        fps: Frames a second, for calls that give no timestamp.
    """

    def __init__(self, fps: float) -> None:
        self._frame_s, self._clock_s = 1 / check_number("fps", fps, *FPS_LIMITS), math.nan
        self._size, self._found_any = (0, 0), False
        self._first_background: Bytes | None = None

    def __call__(self, frame: ArrayLike, timestamp: float | None = None) -> Floats:
        """Return (N, 5) x1, y1, x2, y2, score for a BGR or grey picture. `timestamp` is in seconds."""
        picture = as_frame(frame)
        size = picture.shape[1], picture.shape[0]
        small = shrunk(picture[..., :3], reduced_size(size))
        step_s, self._clock_s = (timestamp or 0) - self._clock_s, math.nan if timestamp is None else timestamp
        found = self._boxes(*self._learn(small, step_s if step_s > 0 else self._frame_s))
        found = self._steadier.placed(found)
        # Until then, faint ones continue nothing.
        self._found_any |= bool((found[:, DETECTION_SCORE] >= Config.start_score).any())
        found[:, CORNERS] *= np.tile(np.divide(size, self._size), 2)
        return found if self._found_any else found[:0]

    @property
    def travels(self) -> bool:
        """Whether the camera moves by more than sway. Nothing is found until it is steady again."""
        return self._size != (0, 0) and self._steadier.travels

    @property
    def has_settled(self) -> bool:
        """Whether the camera was moved, and is steady again."""
        return self._size != (0, 0) and self._steadier.has_settled

    def preview(self, frames: Sequence[Bytes], step_s: float) -> None:
        """Learn from a recording's opening, backwards, so that those who are in its first frame are found there."""
        for frame in reversed(frames):
            self._learn(shrunk(frame, reduced_size((frame.shape[1], frame.shape[0]))), step_s)
        if frames and self._age_s:
            self._first_background = self._backdrop.draw()
            self._backdrop.adopt(self._first_background)
            self._steadier.forget_moves()

    def rewound(self) -> MotionDetector | None:
        """If objects stood through the whole preview and have since left: a detector that knows what they hid."""
        if self._first_background is None or self._age_s <= SETTLING_S:
            return None
        other = MotionDetector(1 / self._frame_s)
        other._learn(self._backdrop.draw(), self._frame_s)
        other._usual, other._age_s = deepcopy(self._usual), self._age_s
        found = [other._boxes(*other._learn(self._first_background, 1.0)) for _ in range(JUDGING_S)][-1]
        return other if (found[:, DETECTION_SCORE] >= SURE_SCORE).any() else None

    def _learn(self, picture: Bytes, step_s: float) -> tuple[Bytes, list[Blob]]:
        height, width = picture.shape[:2]
        if (width, height) != self._size:
            self._size, self._backdrop, self._usual = (width, height), _core.Backdrop(height, width), UsualSize(height)
            self._steadier = Steadier(self._size)
            self._unsampled_s = self._age_s = self._jumped_s = 0.0
            self._large = self._sure = np.empty((0, 5))  # boxes of the last frame
        picture = np.ascontiguousarray(picture if picture.shape[2:] == (3,) else np.dstack([picture] * 3))
        picture = self._steadier.steady(picture, self._backdrop, step_s) if self._age_s else picture
        mask = self._backdrop.subtract(picture, step_s)
        self._age_s += step_s
        moving = cv2.countNonZero(mask) / mask.size
        jumped = moving > MOST_MOVING or (self._steadier.is_lost and (self._steadier.is_sure or moving > MUCH_MOVING))
        self._jumped_s = self._jumped_s + step_s if jumped else 0.0
        if self._jumped_s > JUMP_S:
            self._steadier.restart()
            self._backdrop, self._age_s = _core.Backdrop(height, width), 0.0
        if self._age_s <= SETTLING_S or self._jumped_s or self.travels:
            mask[:] = 0
        if rim := self._steadier.rim:
            mask[:rim] = mask[-rim:] = mask[:, :rim] = mask[:, -rim:] = 0
        blobs = _blobs(mask)
        self._unsampled_s += step_s
        if self._unsampled_s >= SAMPLE_S or self._usual.fit is None:
            self._unsampled_s = 0.0
            for blob in blobs:
                wide, tall = blob.right - blob.left, blob.bottom - blob.top
                self._usual.add(
                    blob.bottom, wide, tall, self._is_inside(blob) and blob.area >= CLEAN_FILL * wide * tall
                )
        return mask, blobs

    def _is_inside(self, blob: Blob) -> bool:
        return blob.left > 0 and blob.top > 0 and blob.right < self._size[0] and blob.bottom < self._size[1]

    def _boxes(self, mask: Bytes, blobs: list[Blob]) -> Floats:
        if self._usual.fit is None:
            tallest = max((blob.bottom - blob.top for blob in blobs), default=0)
            return _as_boxes([blob for blob in blobs if blob.bottom - blob.top >= PIECE * tallest])
        height, slope, least, aspect = self._usual.fit
        solid = []
        for blob in blobs:
            usual, tall = max(height + slope * blob.bottom, least), blob.bottom - blob.top
            area = (blob.right - blob.left) * tall / (aspect * usual**2)
            if tall > TALLEST_GROUP * usual or (area > SMALLEST and self._is_one(blob)):
                solid.append((blob, area))
        wholes = [blob for blob, area in solid if area > SMALLER]
        for blob in wholes:
            cv2.fillPoly(mask, [blob.outline], 0)
        parts = _core.cover(mask, height, slope, least, aspect).astype(np.float64)
        sure = np.vstack([parts[parts[:, DETECTION_SCORE] >= Config.start_score], _as_boxes(wholes)])
        small = [
            blob for blob, area in solid if area <= SMALLER and self._is_inside(blob) and not _shared(blob, sure).any()
        ]
        self._large = _as_boxes([blob for blob, area in solid if area > LARGER])
        self._sure = sure[sure[:, DETECTION_SCORE] >= SURE_SCORE]
        return np.vstack([parts, _as_boxes(wholes + small)])

    def _is_one(self, blob: Blob) -> bool:
        """Objects that were found apart in the last frame are still several, however solid they now look."""
        solidity = blob.area / cv2.contourArea(cv2.convexHull(blob.outline))
        if solidity < STILL_SOLID:
            return False
        if (_shared(blob, self._large) > MOSTLY * (blob.right - blob.left) * (blob.bottom - blob.top)).any():
            return True
        return bool(solidity > SOLID and (_shared(blob, self._sure) > MOSTLY * _areas(self._sure)).sum() < 2)


def _blobs(mask: Bytes) -> list[Blob]:
    blobs = []
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if (area := cv2.contourArea(outline)) >= LEAST_AREA_PX:
            left, top, width, height = cv2.boundingRect(outline)
            blobs.append(Blob(left, top, left + width, top + height, area, np.asarray(outline)))
    return blobs


def _as_boxes(blobs: list[Blob]) -> Floats:
    return np.array([(*blob[:4], WHOLE_SCORE) for blob in blobs]).reshape(-1, 5)


def _areas(boxes: Floats) -> Floats:
    return (boxes[:, X2] - boxes[:, X1]) * (boxes[:, Y2] - boxes[:, Y1])


def _shared(blob: Blob, boxes: Floats) -> Floats:
    """The area that each box shares with a blob's."""
    sides = (np.minimum(boxes[:, BOTTOM_RIGHT], blob[2:4]) - np.maximum(boxes[:, TOP_LEFT], blob[:2])).clip(0)
    return np.asarray(sides[:, 0] * sides[:, 1])
