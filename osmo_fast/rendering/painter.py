"""Drawing one camera's tracks on its frames."""

import colorsys
import math
from collections import deque
from functools import lru_cache

import numpy as np

from osmo_fast.config import Config
from osmo_fast.io.opencv import cv2
from osmo_fast.notices import heard_by
from osmo_fast.rows import CORNERS, TRACK_ID, TRACK_INDEX, TRACK_SCORE, Bytes, Floats
from osmo_fast.scene.model import Scene
from osmo_fast.tracker import Tracker

TRAIL_S = 2.0
OVERDUE_S = 2.0  # an exit is no longer shown this long after it was due
OBSTACLE, IGNORED, INK = (60, 60, 255), (255, 160, 60), (20, 20, 20)
FONT, LINE_PX = cv2.FONT_HERSHEY_SIMPLEX, 480  # lines get a pixel thicker for each so many of the picture's height
SPECK = 0.002  # a hole in an obstacle that is less of the picture gets no outline
FARTHEST_PX = 30_000
_SEES_ALL = Config(score_range=(0, 1), size_filter=False, predict_hidden=False)
Point = tuple[int, int]


class Painter:
    """Tracks from any tracker will do. Exits come from a tracker of its own, which loses sight at the obstacles."""

    def __init__(self, size: tuple[int, int], fps: float, scene: Scene | None) -> None:
        self._line = max(1, round(min(size) / LINE_PX))
        self._trails: dict[int, deque[tuple[float, Point]]] = {}
        self._outlines: list[tuple[list[Bytes], tuple[int, int, int]]] = []
        self._shadow: Tracker | None = None
        self._shown_as: dict[int, int] = {}  # by the shadow's id
        if scene is not None:
            scene = scene.resized(size)
            masks = [
                (mask, ink) for mask, ink in ((scene.obstacles, OBSTACLE), (scene.ignore, IGNORED)) if mask is not None
            ]
            for mask, ink in masks:
                found = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
                holes = (0 < cv2.contourArea(outline, oriented=True) < SPECK * mask.size for outline in found)
                self._outlines.append(
                    ([np.asarray(one) for one, hole in zip(found, holes, strict=True) if not hole], ink)
                )
            hiding = np.logical_or.reduce([mask for mask, _ in masks])
            self._shadow = Tracker(fps, Scene(hiding, hiding), "none", _SEES_ALL) if hiding.any() else None

    def draw(self, frame: Bytes, tracks: Floats, time_s: float) -> Bytes:
        """Return a copy of a BGR frame with (N, 5 or more) x1, y1, x2, y2, id on it."""
        picture, tracks = frame.copy(), tracks[np.isfinite(tracks[:, :TRACK_SCORE]).all(axis=1), :TRACK_SCORE]
        for outlines, ink in self._outlines:
            cv2.polylines(picture, outlines, True, ink, self._line, cv2.LINE_AA)
        boxes = list(zip(_pixels(tracks), tracks[:, TRACK_ID].astype(np.int64).tolist(), strict=True))
        for (left, _, right, bottom), track_id in boxes:
            if track_id >= 0:
                self._trails.setdefault(track_id, deque()).append((time_s, ((left + right) // 2, bottom)))
        self._draw_trails(picture, time_s)
        if self._shadow is not None:
            self._draw_exits(picture, self._shadow, tracks, time_s)
        for (left, top, right, bottom), track_id in boxes:
            cv2.rectangle(picture, (left, top), (right, bottom), colour_of(track_id), self._line + 1)
            if track_id >= 0:
                self._label(picture, str(track_id), (left, top), colour_of(track_id))
        return picture

    def _draw_trails(self, picture: Bytes, time_s: float) -> None:
        for track_id, trail in list(self._trails.items()):
            while trail and trail[0][0] < time_s - TRAIL_S:
                trail.popleft()
            if trail:
                points = np.array([point for _, point in trail], np.int32)
                cv2.polylines(picture, [points], False, colour_of(track_id), self._line)
            else:
                del self._trails[track_id]

    def _draw_exits(self, picture: Bytes, shadow: Tracker, tracks: Floats, time_s: float) -> None:
        with heard_by(lambda _: None):  # a box with no area is no concern of a picture's
            seen = shadow.update(np.column_stack([tracks[:, CORNERS], np.ones(len(tracks))]), timestamp=time_s)
        events, in_view = (
            shadow.events(),
            tracks[seen[:, TRACK_INDEX].astype(np.intp), TRACK_ID].astype(np.int64).tolist(),
        )
        self._shown_as.update(zip(seen[:, TRACK_ID].astype(np.int64).tolist(), in_view, strict=True))
        for ended in events.ended.tolist():
            self._shown_as.pop(ended, None)
        for box, (own_id, wait_s) in zip(_pixels(events.exits), events.exits[:, TRACK_ID:].tolist(), strict=True):
            track_id = self._shown_as.get(int(own_id), -1)
            if track_id >= 0 and track_id not in in_view and -OVERDUE_S < wait_s < math.inf:
                left, top, right, bottom = box
                corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
                ends = np.linspace(corners, np.roll(corners, -1, axis=0), 8, axis=1).round().astype(np.int32)
                cv2.polylines(picture, list(ends.reshape(-1, 2, 2)), False, colour_of(track_id), self._line + 1)
                text = f"{track_id} in {wait_s:.0f} s" if wait_s >= 0.5 else f"{track_id} due"
                self._label(picture, text, (left, top), colour_of(track_id))

    def _label(self, picture: Bytes, text: str, corner: Point, colour: tuple[int, int, int]) -> None:
        scale, pad = 0.4 * self._line, 2 * self._line
        (width, height), _ = cv2.getTextSize(text, FONT, scale, self._line)
        left, bottom = max(corner[0], 0), max(corner[1], height + 2 * pad)
        cv2.rectangle(picture, (left, bottom - height - 2 * pad), (left + width + 2 * pad, bottom), colour, -1)
        cv2.putText(picture, text, (left + pad, bottom - pad), FONT, scale, INK, self._line, cv2.LINE_AA)


def _pixels(boxes: Floats) -> list[list[int]]:
    return boxes[:, CORNERS].clip(-FARTHEST_PX, FARTHEST_PX).round().astype(int).tolist()  # type: ignore[no-any-return]


@lru_cache(4096)
def colour_of(track_id: int) -> tuple[int, int, int]:
    """Steps of the golden ratio round the hues, so that near ids differ."""
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(track_id * 0.618034 % 1, 0.6, 1))
    return blue, green, red
