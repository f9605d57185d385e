"""Running any detector over frames, and over a whole video."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from os import PathLike

import numpy as np

from osmo_fast.arrays import Bytes, Detector, Floats
from osmo_fast.detectors.hub import HubDetector
from osmo_fast.detectors.motion import MotionDetector
from osmo_fast.io.video import Video
from osmo_fast.online.records import NO_CLASS
from osmo_fast.progress import progress
from osmo_fast.scene.guard import Guard
from osmo_fast.supervised import is_supervised, rows_of

PREVIEW_S, PREVIEW_FPS, PREVIEW_BYTES = 20.0, 7.0, 2**28


class Finder:
    """Gives any detector's result as (N, 6) x1, y1, x2, y2, score, class."""

    def __init__(self, detector: Detector | None, device: str) -> None:
        if not (detector is None or callable(detector) or isinstance(detector, str | PathLike)):
            raise TypeError(f"`detector` is {detector!r}; pass 'motion', a model's name or folder, or a function")
        self.built_in = detector is None or detector == "motion"
        self._own = None
        if detector is not None and not self.built_in:
            self._own = detector if callable(detector) else HubDetector(detector, device=device)

    @property
    def score_range(self) -> tuple[float, float] | None:
        return (0.0, 1.0) if self.built_in or isinstance(self._own, HubDetector) else None

    def start(self, fps: float) -> None:
        self.detect = self._own or MotionDetector(fps)

    def __call__(self, frame: Bytes, time_s: float, scale: Floats | float = 1.0) -> Floats:
        given = self.detect(frame, time_s) if isinstance(self.detect, MotionDetector) else self.detect(frame)
        found = rows_of(given) if is_supervised(given) else np.asarray([] if given is None else given, np.float64)
        if found.size and (found.ndim != 2 or found.shape[1] not in (5, 6)):
            raise ValueError(
                f"the detector returned shape {found.shape}; return rows of x1, y1, x2, y2, score[, class]"
            )
        if not found.size:
            return np.empty((0, 6))
        rows = np.full((len(found), 6), NO_CLASS)
        rows[:, : found.shape[1]] = found
        rows[:, :4] = (rows[:, :4] * scale).astype(np.float32)  # so that corners come back exactly from a table
        return rows


def as_table(number: int, detections: Floats) -> Floats:
    """One frame's detections as MOTChallenge rows, with the class in the eighth column."""
    rows = np.empty((len(detections), 8))
    rows[:, :2], rows[:, 2:] = (number, -1), detections
    with np.errstate(invalid="ignore"):  # the tracker reports bad rows
        rows[:, 4:6] -= rows[:, 2:4]
    return rows


def detect_video(video: Video, finder: Finder, online: bool) -> Floats:
    """Unless `online`, the built-in detector first looks at the opening."""
    finder.start(video.rate)
    guard = Guard(None)
    source = video.reduced(keep=not online) if finder.built_in else video
    scale, tables = np.tile(np.divide(video.size, source.size), 2), [np.empty((0, 8))]
    with closing(source.shots()) as shots:
        frames: Iterator[tuple[int, float, Bytes]] = shots
        if isinstance(finder.detect, MotionDetector) and finder.built_in and not online:
            most = min(round(PREVIEW_S * video.rate), PREVIEW_BYTES // (3 * source.size[0] * source.size[1]))
            opening, step = list(islice(shots, most)), max(1, round(video.rate / PREVIEW_FPS))
            finder.detect.preview([frame for *_, frame in opening[1::step]], step / video.rate)
            frames = chain(opening, shots)
        for number, time_s, frame in progress(frames, "Detecting", video.count):
            if finder.built_in:
                guard.check(frame, number, time_s)
            tables.append(as_table(number, finder(frame, time_s, scale)))
    return np.vstack(tables)
