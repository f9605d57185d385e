"""Public sequences in MOTChallenge folders, from the folder that OSMO_DATA names."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from osmo_fast import Config, Scene, evaluate
from osmo_fast.engine import Engine
from osmo_fast.io import read_mot
from osmo_fast.io.sequence import find_fps
from osmo_fast.online.constants import Constants
from osmo_fast.sources import open_table

DATA = Path(os.environ.get("OSMO_DATA", Path(__file__).parents[2] / "shared" / "data"))
TRAINED_ON_FIRST_HALF = {"yolox"}


@dataclass(frozen=True)
class Case:
    sequence: str
    detector: str
    fps: float
    detections: np.ndarray
    truth: np.ndarray
    scene: Scene | None = None
    seen: tuple | None = None  # each detection's look and its share of foreground
    reversed: bool = False

    def backwards(self):
        """The same footage played in reverse: as good a test, with other entries and other occlusions."""
        detections, truth = self.detections[::-1].copy(), self.truth[::-1].copy()
        for rows in detections, truth:
            rows[:, 0] = self.truth[:, 0].max() + 1 - rows[:, 0]
        return replace(self, detections=detections, truth=truth, reversed=not self.reversed)

    def hurried(self, step=3):
        """Every third frame at the same frame rate: objects as quick as cyclists and cars."""
        detections, truth = (rows[rows[:, 0] % step == 0] for rows in (self.detections, self.truth))
        for rows in detections, truth:
            rows[:, 0] //= step
        return replace(self, detections=detections, truth=truth)

    def score(self, constants=Constants(), **options):  # noqa: B008
        return evaluate(self.track(constants, **options), self.truth)

    def track(self, constants=Constants(), **options):  # noqa: B008
        recording = open_table(self.detections, self.fps, None, None, None, Config(**options))
        return recording.run(Engine(self.fps, recording.config, self.scene, constants), self.seen)


def cases():
    """Every detections file that has ground truth beside it."""
    found = []
    for path in sorted(DATA.glob("*/det/*.txt")):
        folder = path.parents[1]
        if (folder / "gt" / "gt.txt").exists():
            detections, truth = read_mot(path)[:, :7], read_mot(folder / "gt" / "gt.txt")
            first = truth[:, 0].max() // 2 + 2 if path.stem in TRAINED_ON_FIRST_HALF else 0
            detections, truth = (rows[np.argsort(rows[:, 0], kind="stable")] for rows in (detections, truth))
            detections, truth = (rows[rows[:, 0] >= first] for rows in (detections, truth))
            found.append(Case(folder.name, path.stem, find_fps(path), detections, truth))
    return found


def with_variations(originals):
    """The cases, then each backwards, then those hurried that have frames to spare."""
    return [*originals, *(case.backwards() for case in originals), *(c.hurried() for c in originals if c.fps > 10)]
