"""Any detector, as the frame loop calls it."""

from collections.abc import Callable
from functools import lru_cache
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from osmo_fast.config import Config
from osmo_fast.detectors.hub import HubDetector
from osmo_fast.io.supervised import is_supervised, plain, rows_of
from osmo_fast.notices import warn
from osmo_fast.rows import CORNERS, DETECTION_CLASS, NO_CLASS, Bytes, Detector, Floats
lazy from osmo_fast.detectors.motion import MotionDetector


class ModelChoice(NamedTuple):
    """A hub model that is yet to be loaded, so that it can be sent to a worker."""

    name: str
    classes: tuple[str, ...] | None = None
    least_score: float = Config.keep_score


@lru_cache(1)  # a batch's worker loads it once
def _load(model: ModelChoice, device: str) -> HubDetector:
    return HubDetector(model.name, model.classes, device, model.least_score)


class Finder:
    """Gives any detector's result as (N, 6) x1, y1, x2, y2, score, class."""

    def __init__(self, detector: Detector | ModelChoice | None, device: str) -> None:
        self.built_in = detector is None or detector == "motion"
        self._own: Callable[[Bytes], Any] | None = None
        self._travelled = self._settled = False
        if isinstance(detector, ModelChoice):
            self._own = _load(detector, device)
        elif isinstance(detector, str | PathLike) and not self.built_in:
            self._own = HubDetector(detector, device=device)
        elif callable(detector):
            self._own = detector
        elif not self.built_in:
            raise TypeError(f"`detector` is {detector!r}; pass 'motion', a model's name or folder, or a function")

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
        found = rows_of(given) if is_supervised(given) else np.asarray(plain(given), np.float64)
        if found.size and (found.ndim != 2 or found.shape[1] not in (DETECTION_CLASS, DETECTION_CLASS + 1)):
            raise ValueError(
                f"the detector returned shape {found.shape}; return rows of x1, y1, x2, y2, score[, class]"
            )
        rows = np.full((len(found) if found.size else 0, DETECTION_CLASS + 1), NO_CLASS)
        if found.size:
            rows[:, : found.shape[1]] = found
        # So that corners come back exactly from a table.
        rows[:, CORNERS] = (rows[:, CORNERS] * scale).astype(np.float32)
        return rows
