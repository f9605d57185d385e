"""Where tracks were seen, and where they went unseen. A box here is x, y (its centre), width, height."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from osmo_fast.rows import BOX, FRAME, ID, WH, XY, Flags, Floats, H, Ints, W
from osmo_fast.scene.learning.masks import integral

LEAST_GAP_S, LEAST_GAP_STEPS = 0.3, 3  # a shorter absence is the detector's flicker
HEADING_S = 0.6  # a track's direction is taken over this long
LEAST_CROSSING = 0.5  # in box sizes
FILLS_PER_S = 10.0
WHOLE = 0.8  # of an area
_CENTRING = np.eye(4) + np.eye(4, k=-2) / 2  # from left, top, width, height


@dataclass(frozen=True)
class Traffic:
    """N seen boxes in order of track and time, G gaps among them, and F boxes that fill the gaps."""

    frame: Floats  # (N)
    box: Floats  # (N, 4)
    velocity: Floats  # (N, 2) pixels a frame
    first: Flags  # (N) whether it starts its track
    piece: Ints  # (N) counts the tracks' unbroken pieces
    gaps: Ints  # (G) the box before each
    anchors: Ints  # (G, 2) the nearest whole box on either side: those next to a gap are often cut
    fill_box: Floats  # (F, 4)
    fill_gap: Ints  # (F) from 0 to G - 1
    fps: float

    @classmethod
    def of(cls, rows: Floats, fps: float, scale: float) -> Traffic:
        """From a tracker's MOTChallenge rows, in order of frame and with no predicted boxes. Lengths are scaled."""
        ids = rows[:, ID].astype(np.min_scalar_type(int(rows[:, ID].max(initial=0))))  # short ones sort by radix
        order = np.argsort(ids, kind="stable")
        frame, box = rows[:, FRAME][order], (rows[:, BOX] @ (scale * _CENTRING)).take(order, axis=0)
        first = np.diff(ids[order], prepend=-1) != 0
        steps = np.diff(frame) * ~first[1:]
        usual = float(np.median(steps)) if len(steps) else 1.0
        gaps = np.flatnonzero(steps >= max(LEAST_GAP_S * fps, LEAST_GAP_STEPS * usual, 2))

        starts = first.copy()
        starts[gaps + 1] = True
        reach, piece = max(1, round(HEADING_S * fps / max(usual, 1))), starts.cumsum()
        velocity = _velocities(frame, box, starts, reach)
        anchors = np.column_stack([_whole(box, piece, gaps, -reach), _whole(box, piece, gaps + 1, reach)])

        fills = np.ceil(steps[gaps] * min(1.0, FILLS_PER_S / fps)).astype(int)
        fill_gap = np.repeat(np.arange(len(gaps)), fills)
        share = (np.arange(len(fill_gap)) - (fills.cumsum() - fills)[fill_gap] + 0.5) / fills[fill_gap]
        fill_box = _across(frame, box, anchors[fill_gap], frame[gaps[fill_gap]] + share * steps[gaps[fill_gap]])
        return cls(frame, box, velocity, first, piece, gaps, anchors, fill_box, fill_gap, fps)

    @cached_property
    def last(self) -> Flags:
        return np.roll(self.first, -1)

    @property
    def objects(self) -> int:
        return int(self.first.sum())

    @cached_property
    def height(self) -> float:
        """Of a typical box."""
        return float(np.median(self.box[:, H])) if len(self.box) else 1.0

    @cached_property
    def way(self) -> Floats:
        """(G, 2) from where each gap begins to where it ends."""
        return self.box[self.gaps + 1, XY] - self.box[self.gaps, XY]

    @cached_property
    def fill_crosses(self) -> Flags:
        """(F) whether the object went through that gap, as opposed to standing, or turning back as at a doorway."""
        lost, found, way = self.gaps, self.gaps + 1, self.way
        onward = ((way * self.velocity[lost]).sum(axis=1) >= 0) & ((way * self.velocity[found]).sum(axis=1) >= 0)
        crossed: Flags = onward & (np.hypot(*(way / self.box[lost, WH]).T) > LEAST_CROSSING)
        return crossed[self.fill_gap]

    def boxes_at(self, frames: list[int]) -> tuple[list[Floats], list[Floats], list[Ints]]:
        """For each of some nearby frames, in order: the boxes in view, those in a gap, and the former's `piece`."""
        until = np.where(self.last, self.frame + 1, np.roll(self.frame, -1))
        near = np.flatnonzero((self.frame <= frames[-1]) & (until > frames[0]))
        since, until, in_gap = self.frame[near], until[near], np.isin(near, self.gaps)
        seen, unseen, pieces = [], [], []
        for frame in frames:
            now = (since <= frame) & (until > frame)
            boxes = _between(self.box, near[now], (frame - since[now]) / (until - since)[now])
            missed = (in_gap & (since < frame))[now]
            seen.append(boxes[~missed])
            anchors = self.anchors[self.gaps.searchsorted(near[now][missed])]
            unseen.append(_across(self.frame, self.box, anchors, frame))
            pieces.append(self.piece[near[now][~missed]])
        return seen, unseen, pieces


def _between(box: Floats, before: Ints, share: Floats) -> Floats:
    return box[before] + share[:, None] * (box.take(before + 1, axis=0, mode="clip") - box[before])


def _across(frame: Floats, box: Floats, anchors: Ints, at: Floats | int) -> Floats:
    """The boxes at these frames, on straight lines between pairs of boxes."""
    before, after = anchors.T
    return np.asarray(
        box[before] + ((at - frame[before]) / (frame[after] - frame[before]))[:, None] * (box[after] - box[before])
    )


def _whole(box: Floats, piece: Ints, ends: Ints, reach: int) -> Ints:
    """For each end of a piece, the nearest box within `reach` of it that is about as large as any there."""
    near = (ends[:, None] + np.linspace(0, reach, min(abs(reach), 8) + 1).astype(int)).clip(0, max(len(box) - 1, 0))
    area = box[near, W] * box[near, H] * (piece[near] == piece[ends, None])
    return np.asarray(near[np.arange(len(ends)), (area >= WHOLE * area.max(axis=1, keepdims=True)).argmax(axis=1)])


def _velocities(frame: Floats, box: Floats, starts: Flags, reach: int) -> Floats:
    """Over `reach` boxes to each side, within the unbroken piece of track."""
    index, piece, bounds = np.arange(len(frame)), starts.cumsum(), np.append(np.flatnonzero(starts), len(frame))
    before, after = np.maximum(index - reach, bounds[piece - 1]), np.minimum(index + reach, bounds[piece] - 1)
    frames = np.maximum(frame[after] - frame[before], 1)
    return np.array([(place[after] - place[before]) / frames for place in box.T[:2]]).T


def rectangles(boxes: Floats, share: tuple[float, float] = (1.0, 1.0)) -> Ints:
    """The middle part of each box, as int32 left, top, right, bottom. It has at least one pixel."""
    half = np.maximum(boxes[:, WH] * share, 1) / 2
    return np.floor(np.hstack([boxes[:, XY] - half, boxes[:, XY] + half]) + 0.5).clip(-1e6, 1e6).astype(np.int32)


def union(rects: Ints, shape: tuple[int, ...]) -> Flags:
    """The pixels that any of a few rectangles covers."""
    mask = np.zeros(shape, bool)
    for left, top, right, bottom in rects.clip(0).tolist():
        mask[top:bottom, left:right] = True
    return mask


def painted(rects: Ints, weights: Floats, shape: tuple[int, int]) -> Floats:
    """Sum the weights of the rectangles that cover each pixel."""
    left, top, right, bottom = rects.clip(0, [shape[1], shape[0]] * 2).T
    stride = shape[1] + 1
    corners = np.concatenate(
        [top * stride + left, top * stride + right, bottom * stride + left, bottom * stride + right]
    )
    steps = np.bincount(corners, np.concatenate([weights, -weights, -weights, weights]), (shape[0] + 1) * stride)
    return integral(steps.astype(float, copy=False).reshape(-1, stride))[:-1, :-1]
