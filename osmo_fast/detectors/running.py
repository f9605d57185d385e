"""Running any detector over frames, and over a whole video."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, islice
from os import PathLike

import numpy as np

from osmo_fast.arrays import Bytes, Detector, Floats
from osmo_fast.detectors.hub import HubDetector
from osmo_fast.detectors.motion import MotionDetector
from osmo_fast.io.video import Video
from osmo_fast.notices import warn
from osmo_fast.online.records import NO_CLASS
from osmo_fast.progress import progress
from osmo_fast.supervised import is_supervised, rows_of

PREVIEW_S, PREVIEW_FPS, PREVIEW_BYTES = 20.0, 7.0, 2**28
STANDING_S = 280.0  # one who leaves by then is found from the start. Soon after, they would be background anyway.


class Finder:
    """Gives any detector's result as (N, 6) x1, y1, x2, y2, score, class."""

    def __init__(self, detector: Detector | None, device: str) -> None:
        if not (detector is None or callable(detector) or isinstance(detector, str | PathLike)):
            raise TypeError(f"`detector` is {detector!r}; pass 'motion', a model's name or folder, or a function")
        self.built_in = detector is None or detector == "motion"
        self._own, self._travelled, self._settled = None, False, False
        if detector is not None and not self.built_in:
            self._own = detector if callable(detector) else HubDetector(detector, device=device)

    @property
    def score_range(self) -> tuple[float, float] | None:
        return (0.0, 1.0) if self.built_in or isinstance(self._own, HubDetector) else None

    def start(self, fps: float) -> None:
        self.detect = self._own or MotionDetector(fps)

    def check_camera(self, number: int, live: bool = False) -> None:
        """The built-in detector finds nothing under a camera that travels. A live one may come to rest."""
        if not isinstance(self.detect, MotionDetector):
            return
        travels, settled = self.detect.travels, self.detect.has_settled
        if settled and not self._settled:
            warn(f"before frame {number:,} the camera was moved; the built-in detector goes on in the new view")
        if travels and not self._travelled:
            problem = f"at frame {number:,} the camera moves, and the built-in detector needs a fixed one"
            if not live:
                raise ValueError(f"{problem}; pass a model as `detector` (--detector)")
            warn(f"{problem}; nothing is reported until it is steady, unless you pass a `detector` (--detector)")
        self._travelled, self._settled = travels, settled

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
    """Unless `online`, the built-in detector first looks at the opening, and may start again once it knows more."""
    finder.start(video.rate)
    source = video.reduced(keep=not online) if finder.built_in else video
    motion = finder.detect if isinstance(finder.detect, MotionDetector) and finder.built_in and not online else None
    with closing(_tables(source, finder, video.size, motion)) as tables:
        opening = list(islice(tables, round(STANDING_S * video.rate)))
        if not (motion := motion and motion.rewound()):
            return np.vstack([np.empty((0, 8)), *opening, *tables])
    finder.detect = motion
    return np.vstack(list(_tables(source, finder, video.size, motion)))


def _tables(
    source: Video, finder: Finder, size: tuple[int, int], previewer: MotionDetector | None
) -> Generator[Floats]:
    """Yield each frame's detections, in pictures of that size."""
    scale = np.tile(np.divide(size, source.size), 2)
    with closing(source.shots()) as shots:
        frames: Iterator[tuple[int, float, Bytes]] = shots
        if previewer:
            most = min(round(PREVIEW_S * source.rate), PREVIEW_BYTES // (3 * source.size[0] * source.size[1]))
            opening, step = list(islice(shots, most)), max(1, round(source.rate / PREVIEW_FPS))
            previewer.preview([frame for *_, frame in opening[1::step]], step / source.rate)
            frames = chain(opening, shots)
        for number, time_s, frame in progress(frames, "Detecting", source.count):
            table = as_table(number, finder(frame, time_s, scale))
            finder.check_camera(number)
            yield table
