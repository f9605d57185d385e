"""Drawn people in clothes of their own, on a textured ground."""

from dataclasses import dataclass

import cv2
import numpy as np

from osmo_fast import Scene, Tracker
from tests.yard import FPS, HEIGHT, SIZE, WIDTH, walk

RED, BLUE, YELLOW, BLACK, WHITE, GREEN = (
    (30, 30, 220),
    (220, 60, 20),
    (20, 220, 230),
    (10,) * 3,
    (250,) * 3,
    (20, 110, 0),
)
OUTFITS = [(top, legs) for legs in (BLACK, WHITE, BLUE) for top in (RED, BLUE, YELLOW, GREEN, BLACK) if top != legs]
GROUND = cv2.resize(np.random.default_rng(0).integers(120, 170, (25, 40, 1), np.uint8) + np.uint8([0, 8, 0]), SIZE)
XS = np.arange(10, 310, 4)
WALL = np.zeros(SIZE[::-1], bool)
WALL[:, 130:190] = True


@dataclass
class Play:
    """`people` are MOTChallenge rows, whose id picks the outfit. Those over half behind the wall are not detected."""

    people: np.ndarray
    wall: bool = False

    def __post_init__(self):
        self.people = self.people[np.argsort(self.people[:, 0], kind="stable")]
        centre = self.people[:, 2] + WIDTH / 2
        self.truth = self.people[~(self.wall & (centre > 130) & (centre < 190))]
        self.table = self.truth * [1, 0, 1, 1, 1, 1, 1] - [0, 1, 0, 0, 0, 0, 0]
        self.scene = Scene(WALL) if self.wall else None
        self.numbers = range(1, int(self.people[:, 0].max()) + 1)

    def frame(self, number):
        rng, frame = np.random.default_rng(number), GROUND.copy()
        for _, person, left, top, *_ in self.people[self.people[:, 0] == number].round().astype(int):
            for half, colour in enumerate(OUTFITS[person % len(OUTFITS)]):
                rows = slice(top + half * HEIGHT // 2, top + (half + 1) * HEIGHT // 2)
                frame[rows, max(left + 2, 0) : max(left + WIDTH - 2, 0)] = colour
        frame[WALL & self.wall] = (90, 120, 140)
        return (frame + rng.normal(0, 2, frame.shape)).clip(0, 255).astype(np.uint8)

    def frames(self):
        return map(self.frame, self.numbers)

    def detections(self, number):
        rows = self.table[self.table[:, 0] == number, 2:]
        return np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:4], rows[:, 4:]])

    def who(self, number):
        return self.truth[self.truth[:, 0] == number, 1].astype(int)

    def run(self, tracker=None, numbers=None, shown=lambda frame: frame, embed=lambda who: None):
        tracker = tracker or Tracker(FPS, self.scene)
        return [
            tracker.update(self.detections(n), shown(self.frame(n)), embeddings=embed(self.who(n)))
            for n in numbers or self.numbers
        ]

    def ids(self, results):
        """For each person, the ids that they were given."""
        given = {}
        for number, rows in zip(self.numbers, results, strict=True):
            for track_id, index in rows[rows[:, 7] >= 0][:, [4, 7]].astype(int).tolist():
                given.setdefault(int(self.who(number)[index]), set()).add(track_id)
        return given


def person(outfit, first, y, xs):
    rows = walk(first, np.asarray(y), xs)
    rows[:, 1] = outfit
    return rows


def changing_lanes(a=0, b=6, xs=XS):
    """Two walk behind the wall side by side, and each comes out where the other should."""
    lanes = (np.interp(xs, [130, 190], ys) for ys in ([80, 108], [108, 80]))
    return np.vstack([person(who, 1, y, xs) for who, y in zip((a, b), lanes, strict=True)])


def parade(count=12):
    """Several at a time, each along a line of its own."""
    xs = np.arange(10, 310, 6)
    return np.vstack([person(k, 1 + 12 * k, 30 + 45 * (k % 4), xs if k % 2 else SIZE[0] - xs) for k in range(count)])
