"""Crops to train on: from a folder for each identity, from ground truth, or from a camera's own tracks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from osmo_fast.appearance.network.backbone import crop
from osmo_fast.appearance.network.heads import LONGEST_TRACK
from osmo_fast.io.images import read_image
from osmo_fast.io.recording import Recording
from osmo_fast.io.sequence import images_in
from osmo_fast.rows import (
    BOTTOM_RIGHT,
    BOX,
    CORNERS,
    FRAME,
    ID,
    INDEX,
    SCORE,
    TOP_LEFT,
    VISIBILITY,
    Bytes,
    Flags,
    Floats,
    Ints,
    as_detections,
)

CROPS_PER_S, SPELL_S = 8.0, 30.0  # of a track. Footage with too many is taken in spells, evenly spread.
MOST_OWN, MOST_LABELLED = 6_000, 20_000
LONGEST_GAP_S = 0.6  # after a longer one, a track may be another object's
NEIGHBOURS = 8
LEAST_CROPS = 3  # of an identity
LEAST_VISIBLE = 0.3


@dataclass(frozen=True)
class Pairs:
    """B tracks of up to T crops, each with one crop of its own identity and one of another. All are crops' numbers."""

    tracks: Ints  # (B, T)
    lengths: Ints  # (B)
    own: Ints  # (B)
    other: Ints  # (B)


@dataclass(frozen=True)
class Samples:
    """N crops, in order of identity and then of time."""

    pictures: Sequence[Bytes | Path]
    identity: Ints  # (N) from 0
    neighbours: Ints  # (N, NEIGHBOURS) the nearest crops that are surely of other identities, then -1
    labelled: bool  # if not, two identities may be one object

    @property
    def identities(self) -> int:
        return int(self.identity.max(initial=-1)) + 1

    def crops(self, numbers: Ints) -> list[Bytes]:
        return [
            _read(picture) if isinstance(picture, Path) else picture
            for picture in map(self.pictures.__getitem__, numbers)
        ]

    def draw(self, rng: np.random.Generator, count: int, allowed: Flags, near: bool) -> Pairs:
        """Draw from the `allowed` identities. The other crop is a neighbour of the own one if `near`, else any."""
        usable = allowed[self.identity]
        beside = (self.neighbours >= 0) & (usable[self.neighbours] | (not self.labelled))
        near = (near or not self.labelled) and bool(beside[usable].any())
        pool = np.flatnonzero(usable & beside.any(axis=1) if near else usable)
        own = rng.choice(pool, count)
        first, end = (np.searchsorted(self.identity, self.identity[own], side) for side in ("left", "right"))
        if near:
            other = self.neighbours[own, (rng.random((count, NEIGHBOURS)) * beside[own]).argmax(axis=1)]
        else:  # skip over the own identity
            pool, skipped = np.flatnonzero(usable), end - first
            place = rng.integers(len(pool) - skipped)
            other = pool[place + skipped * (place >= np.searchsorted(pool, first))]
        # The track is on the longer side of the own crop, as far off as an occlusion would leave it.
        before, after = own - first, end - own - 1
        room, side = np.maximum(before, after), np.where(before > after, -1, 1)
        gap = rng.integers(np.minimum(room // 2, LONGEST_TRACK // 2), np.minimum(room, 2 * LONGEST_TRACK))
        lengths = rng.integers(np.minimum(room - gap, LONGEST_TRACK)) + 1
        stride = np.minimum((room - gap) // lengths, rng.integers(1, 5, count))
        back = np.maximum(lengths[:, None] - 1 - np.arange(lengths.max()), 0)
        return Pairs(own[:, None] + side[:, None] * (1 + gap[:, None] + stride[:, None] * back), lengths, own, other)


def _read(path: Path) -> Bytes:
    image = read_image(path)
    return np.asarray(crop(image, np.array([0, 0, image.shape[1], image.shape[0]])))


def from_folders(folder: Path) -> Samples:
    """Each folder inside is one identity. Pictures have no places, so their neighbours are left to be found."""
    groups = [images_in(inner) for inner in sorted(folder.iterdir()) if inner.is_dir() and inner.name[0] != "."]
    groups = [group for group in groups if len(group) >= LEAST_CROPS]
    identity = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    return Samples(
        [path for group in groups for path in group], identity, np.full((len(identity), NEIGHBOURS), -1), True
    )


def from_truth(recording: Recording) -> Samples:
    """The recording's rows are MOTChallenge ground truth. Those that it marks as ignored or hidden are left out."""
    recording.require_video()
    rows = recording.rows
    usable = (rows[:, SCORE] != 0) & (rows[:, ID] >= 0)
    if rows.shape[1] == 9:
        usable &= (rows[:, VISIBILITY] >= LEAST_VISIBLE) | (rows[:, VISIBILITY] < 0)
    return _from_rows(recording, rows[usable], MOST_LABELLED, True)


def from_tracks(recording: Recording, tracks: Floats) -> Samples:
    """`tracks` is the tracker's result on the recording. Each unbroken piece is an identity."""
    tracks = tracks[tracks[:, INDEX] >= 0]
    tracks = tracks[np.lexsort((tracks[:, FRAME], tracks[:, ID]))]
    steps = np.diff(tracks[:, FRAME], prepend=0)
    longest = max(LONGEST_GAP_S * recording.fps, np.median(steps) if len(steps) else 0)
    rows = recording.rows[tracks[:, INDEX].astype(np.intp)]
    rows[:, ID] = np.cumsum((np.diff(tracks[:, ID], prepend=0) != 0) | (steps > longest))
    return _from_rows(recording, rows, MOST_OWN, False)


def _from_rows(recording: Recording, rows: Floats, most: int, labelled: bool) -> Samples:
    rows = rows[np.isfinite(rows[:, BOX]).all(axis=1)]
    frames = np.unique(rows[:, FRAME])
    _, first_in_step = np.unique(frames // math.ceil(recording.fps / CROPS_PER_S), return_index=True)
    rows = rows[np.isin(rows[:, FRAME], frames[first_in_step])]
    _, spell = np.unique(rows[:, FRAME] // (SPELL_S * recording.fps), return_inverse=True)
    rows = rows[spell % max(1, round(len(rows) / most)) == 0]
    rows = rows[np.argsort(rows[:, FRAME], kind="stable")[:most]]
    recording = replace(recording, rows=rows, span=(recording.origin, int(rows[:, FRAME].max(initial=0))))
    boxes, pictures = recording.video_scale * as_detections(rows)[:, CORNERS], []
    for _, frame, _, index in recording.shots():
        pictures += [None if frame is None else crop(frame, box) for box in boxes[index]]

    kept = np.flatnonzero([picture is not None for picture in pictures])
    _, identity, counts = np.unique(rows[kept, ID], return_inverse=True, return_counts=True)
    kept = kept[counts[identity] >= LEAST_CROPS]
    kept = kept[np.argsort(rows[kept, ID], kind="stable")]
    identity, centres = (
        np.unique(rows[kept, ID], return_inverse=True)[1],
        boxes[kept, TOP_LEFT] + boxes[kept, BOTTOM_RIGHT],
    )
    neighbours = np.full((len(kept), NEIGHBOURS), -1)
    order = np.argsort(rows[kept, FRAME], kind="stable")
    for together in np.split(order, np.flatnonzero(np.diff(rows[kept[order], FRAME])) + 1):
        distances = np.linalg.norm(centres[together, None] - centres[together], axis=2)
        neighbours[together] = nearest(distances, identity[together], identity[together], together)
    return Samples([np.asarray(pictures[number]) for number in kept], identity, neighbours, labelled)


def nearest(distances: Floats, identity: Ints, other_identity: Ints, numbers: Ints) -> Ints:
    """For each row of (A, B) distances, the `numbers` of the nearest columns of other identities, then -1."""
    distances = np.where(identity[:, None] == other_identity, np.inf, distances)
    order = distances.argsort(axis=1, kind="stable")[:, :NEIGHBOURS]
    found = np.where(np.isfinite(np.take_along_axis(distances, order, 1)), numbers[order], -1)
    return np.pad(found, ((0, 0), (0, NEIGHBOURS - found.shape[1])), constant_values=-1)
