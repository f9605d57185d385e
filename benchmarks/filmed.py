"""The cases that have video, with their obstacles painted in."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from benchmarks.footage import DATA, walkers
from benchmarks.pillars import behind, with_pillars
from osmo_fast import Scene, Tracker
from osmo_fast.io.video import Video
from osmo_fast.online.constants import Constants
from osmo_fast.online.engine import Engine
from osmo_fast.pipeline.jobs import Plan, result_of
from osmo_fast.pipeline.loop import tracking
from osmo_fast.pipeline.opening import open_table
from osmo_fast.pipeline.sources import TableSource


@cache
def _decoded(sequence):
    return list(Video(DATA / sequence / "video.mp4").frames())


class Film(Video):
    """A case's video, from memory."""

    def __init__(self, case):
        self.case = case
        super().__init__(DATA / case.sequence / "video.mp4", case.fps)

    def _decode(self, wanted):
        size = _decoded(self.case.sequence)[0].shape[1::-1]
        rng, mask = np.random.default_rng(0), np.zeros(size[::-1], np.uint8)
        if self.case.scene is not None:
            drawn = self.case.scene.obstacles[: size[1], : size[0]]
            mask[: drawn.shape[0], : drawn.shape[1]] = drawn
        stone = cv2.resize(rng.integers(0, 50, (40, 50, 1), np.uint8) + rng.integers(70, 150, 3, np.uint8), size)
        for frame in _decoded(self.case.sequence)[:: -1 if self.case.reversed else 1]:
            yield cv2.copyTo(stone, mask, frame.copy()) if mask.any() else frame


def recording_of(case):
    recording = open_table(case.detections, case.fps)
    return replace(recording, video=Film(case), size=Film(case).size)


def watch(case, appearance="color", constants=Constants(), fitted=None):  # noqa: B008
    """Track a case with its pixels. `fitted` is a scene's `appearance`."""
    recording, scene = recording_of(case), case.scene
    if fitted is not None:
        scene = replace(scene or Scene(np.zeros((1, 1))), appearance=fitted)
    tracker = Tracker(case.fps, scene, appearance, recording.config)
    tracker.attach(Engine(case.fps, recording.config, scene, constants))
    return result_of(Plan(TableSource(recording, pictures=True), [tracking(tracker)]))


def filmed():
    return [case for case in walkers() if (DATA / case.sequence / "video.mp4").exists()]


def both_ways():
    return filmed() + [case.backwards() for case in filmed()]


def wide_pillars(case, seed):
    """Two upright ones from top to bottom, each one to one and a half people's heights wide."""
    rng, (width, height) = np.random.default_rng(seed), Film(case).size
    mask, left, tall = np.zeros((height, width), bool), rng.uniform(0.2, 0.43) * width, np.median(case.truth[:, 5])
    for _ in range(2):
        right = left + rng.uniform(1, 1.5) * tall
        mask[:, round(left) : round(right)] = True
        left = right + rng.uniform(0.15, 0.25) * width
    return behind(case, mask)


def filmed_pillars(seeds):
    """The long cases both ways, with random obstacles and with wide pillars."""
    long = [case for case in both_ways() if len(case.detections) > 2000]
    return with_pillars(long, seeds) + [wide_pillars(case, (seed, k)) for seed in seeds for k, case in enumerate(long)]
