"""Holding a swaying camera's frames to its background, and telling when the camera has really moved."""

import math
from collections import deque

import numpy as np

from osmo_fast import _core
from osmo_fast.io.opencv import cv2
from osmo_fast.rows import BOTTOM_RIGHT, CORNERS, TOP_LEFT, Bytes, Floats, Ints

CELLS, WINDOW_PX = 10, 15  # a side. Each cell gives its best corner, which is followed in such a window.
LEAST_SLOPE = 2.5  # grey levels a pixel, in a corner's weaker direction. Sensor noise has less.
STILL_PX, REST_PX, AGREES_PX = 0.25, 0.4, 0.7
LEAST_CORNERS, LEAST_SPREAD = 8, 0.15  # that agree on a pose, and the share of the picture that they span
FOLLOWED, LOST = 0.25, 0.15  # shares of the corners: enough for a pose, and so few that the view is gone
RICH, SETTLED_S = 0.5, 5.0  # a share of the cells; and the time until fewer corners are followed
RENEW_S = 2.0
SWAY, CREEP = 0.05, 0.015  # of the longer side: a move that is no longer sway, and the same once the camera travels
TRAVEL_MOVES, TRAVEL_S, STEADY_S = 3, 30.0, 3.0  # so many moves in so long are travel, and so are two with no rest
_ENOUGH = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03
_ACROSS = np.multiply.outer([-1, 0, 1], np.eye(2))[:, :, None]  # three pixels over each kind of edge
_AT_REST = np.eye(2, 3)


class Steadier:
    """A pose is (2, 3): the similarity that takes the background's pixels to a frame's.

    Attributes:
        travels: Whether the camera keeps moving, so that it has no background.
        is_lost: Whether the latest picture lacks the background's corners, and has others.
        rim: The pixels along each edge that sway takes in and out of view.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self._corners_of_view = np.array([[x, y, 1] for x in (0, size[0]) for y in (0, size[1])]).T
        self._size, self._clock_s = size, 0.0
        self._moves_s: deque[float] = deque(maxlen=TRAVEL_MOVES)
        self.travels = self.is_lost = False
        self.restart()

    def restart(self) -> None:
        """For a new background."""
        if self.is_lost:
            self._count_move()
        self._pose, self._since_s, self._renewed_s = _AT_REST, self._clock_s, -math.inf
        self._posed_s, self.is_lost, self.rim = self._clock_s, False, 0
        self._probes: Ints = np.empty((2, 0), int)

    @property
    def has_settled(self) -> bool:
        """Whether the camera was moved, and has been steady since."""
        return bool(self._moves_s) and self._clock_s - self._moves_s[-1] >= STEADY_S

    @property
    def is_sure(self) -> bool:
        """Whether the background has so many corners that they cannot all be objects'."""
        return len(self._corners) >= RICH * CELLS**2

    def forget_moves(self) -> None:
        self._moves_s.clear()
        self.travels = False

    def steady(self, picture: Bytes, backdrop: _core.Backdrop, step_s: float) -> Bytes:
        """Return a BGR picture in the background's pose."""
        self._clock_s += step_s
        self.travels = self.travels and not self.has_settled
        self.is_lost = not self._is_still(picture) and not self._follow(picture, backdrop)
        self.rim *= self._clock_s - self._posed_s < RENEW_S
        if self._pose is _AT_REST or self.is_lost:
            return picture
        offset = self._distance(self._pose, _AT_REST)
        moved = offset > (CREEP if self.travels else SWAY) * max(self._size)
        if moved and not self.is_sure:  # a few corners that go off together are likelier objects than the view
            self.restart()
            return picture
        self.rim = max(self.rim, 1 + math.ceil(offset))
        if not moved and self._clock_s - self._posed_s < RENEW_S:
            return _warped(picture, cv2.invertAffineTransform(self._pose), backdrop.draw())
        backdrop.adopt(_warped(backdrop.draw(), self._pose, picture.copy()))  # it has a new place of rest
        self._pose, self._renewed_s, self._probes = _AT_REST, -math.inf, self._probes[:, :0]
        if moved:
            self._count_move()
        return picture

    def placed(self, boxes: Floats) -> Floats:
        """Move rows of x1, y1, x2, y2, ... from the background's pose to the latest picture's."""
        if self._pose is not _AT_REST:
            centres = (boxes[:, TOP_LEFT] + boxes[:, BOTTOM_RIGHT]) / 2
            boxes[:, CORNERS] += np.tile(centres @ self._pose[:, :2].T + self._pose[:, 2] - centres, 2)
        return boxes

    def _count_move(self) -> None:
        self.travels |= bool(self._moves_s) and not self.has_settled
        self._moves_s.append(self._clock_s)
        self.travels |= len(self._moves_s) == TRAVEL_MOVES and self._clock_s - self._moves_s[0] < TRAVEL_S

    def _distance(self, pose: Floats, other: Floats) -> float:
        return float(np.hypot(*(pose - other) @ self._corners_of_view).max())

    def _is_still(self, picture: Bytes) -> bool:
        """Most frames stop here: most of the steep edges, across and down, are where they were at the latest pose."""
        if not self._probes.size:
            return False
        now = picture.take(self._probes).sum(axis=0)
        alike = np.abs(now * (self._light / (now.sum() + 1.0)) - self._probed) < self._tolerance
        return bool(2 * alike.sum(axis=1).min() > alike.shape[1])

    def _follow(self, picture: Bytes, backdrop: _core.Backdrop) -> bool:
        """Find the picture's pose. Returns False if it shows another view."""
        if self._clock_s - self._renewed_s > RENEW_S:
            self._renewed_s, self._reference = self._clock_s, _grey(backdrop.draw())
            self._corners, self._edges, self._tolerance = _features(self._reference)
            self._probes = self._probes[:, :0]
        if not self.is_sure and (len(self._corners) < LEAST_CORNERS or self._clock_s - self._since_s < SETTLED_S):
            return True
        grey = _grey(picture)
        share, pose = self._match(grey)
        if share >= FOLLOWED:
            if self._distance(pose, self._pose) > STILL_PX / 2:
                self._posed_s = self._clock_s
                self._pose = _AT_REST if self._distance(pose, _AT_REST) < REST_PX else pose
            x, y = (self._edges @ self._pose.T + _ACROSS).round().clip(0, np.subtract(self._size, 1)).astype(int).T
            self._probes = (3 * (y * self._size[0] + x) + 1).T  # of green
            self._probed = picture.take(self._probes).sum(axis=0)
            self._light = float(self._probed.sum())
        return share >= LOST or 2 * len(_features(grey)[0]) < len(self._corners)  # darkness is no other view

    def _match(self, grey: Bytes) -> tuple[float, Floats]:
        """The pose that most corners agree on, and their share. Those that stay put outweigh a crowd that moves."""
        lit = cv2.convertScaleAbs(grey, alpha=cv2.mean(self._reference)[0] / max(cv2.mean(grey)[0], 1))
        corners, window = self._corners, (WINDOW_PX, WINDOW_PX)
        before = (corners @ self._pose[:, :2].T + self._pose[:, 2]).astype(np.float32)
        now, status, _ = cv2.calcOpticalFlowPyrLK(
            self._reference,
            lit,
            corners,
            before.copy(),
            winSize=window,
            criteria=_ENOUGH,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        found = np.asarray(status).ravel() > 0
        stay = found & (np.hypot(*(now - before).T) < STILL_PX)
        if found.sum() >= LEAST_CORNERS:
            pose, agree = cv2.estimateAffinePartial2D(corners[found], now[found], None, cv2.RANSAC, AGREES_PX, 200)
            found[found] = agree.ravel() > 0
            outweighed = stay.mean() >= FOLLOWED and 2 * (stay & found).sum() < stay.sum()
            spread = found.sum() >= LEAST_CORNERS and cv2.contourArea(cv2.convexHull(corners[found]))
            if spread > LEAST_SPREAD * grey.size and not outweighed:
                return float(found.mean()), np.asarray(pose, float)
        return float(stay.mean()), self._pose


def _grey(picture: Bytes) -> Bytes:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))


def _warped(picture: Bytes, pose: cv2.typing.MatLike, beyond: Bytes) -> Bytes:
    """`beyond` is overwritten, and shows where the picture does not reach."""
    return np.asarray(
        cv2.warpAffine(picture, pose, picture.shape[1::-1], beyond, cv2.INTER_CUBIC, cv2.BORDER_TRANSPARENT)
    )


def _features(grey: Bytes) -> tuple[np.ndarray, Floats, Floats]:
    """For C cells with a corner: its x, y (C, 2); x, y, 1 of the steepest pixels across and down (2, C, 3); and how
    much the sum of three pixels over each changes with a shift of STILL_PX (2, C)."""
    height, width = (side // CELLS for side in grey.shape)
    if min(height, width) < 4:
        return np.empty((0, 2), np.float32), np.empty((2, 0, 3)), np.empty((2, 0))
    smooth = cv2.GaussianBlur(grey, (5, 5), 0)
    strength = 127.5 * np.sqrt(np.abs(cv2.cornerMinEigenVal(smooth, 7)))  # it scales a slope by 2 / 255
    slopes = [np.abs(cv2.Sobel(grey, cv2.CV_32F, *order, scale=1 / 8)) for order in ((1, 0), (0, 1))]
    cells = np.array([strength, *slopes])[:, : CELLS * height, : CELLS * width].reshape(3, CELLS, height, CELLS, width)
    cells = cells.transpose(0, 1, 3, 2, 4).reshape(3, CELLS**2, -1)
    best, values, cell = cells.argmax(axis=2), cells.max(axis=2), np.arange(CELLS**2)
    places = np.dstack([cell % CELLS * width + best % width, cell // CELLS * height + best // width, 0 * best + 1.0])
    used = values[0] >= LEAST_SLOPE
    return (
        places[0, used, :2].astype(np.float32),
        np.asarray(places[1:, used], float),
        2.5 * STILL_PX * values[1:, used],
    )
