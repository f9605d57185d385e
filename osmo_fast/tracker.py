"""The frame-by-frame tracker."""

import math
import threading
from os import PathLike
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast import saving
from osmo_fast.appearance.choice import Appearance
from osmo_fast.arrays import Floats
from osmo_fast.config import DEFAULTS, Config
from osmo_fast.engine import Engine
from osmo_fast.events import Events, events_of, reasons_of
from osmo_fast.frames import as_embeddings, as_frame
from osmo_fast.online.intake import HINT
from osmo_fast.online.step import step
from osmo_fast.scene.model import Scene, as_scene
from osmo_fast.sight import Sight
from osmo_fast.supervised import Detections, is_supervised, named, plain, rows_of
from osmo_fast.times import Timestamp, as_seconds

Given = ArrayLike | None
_FLOAT64 = np.dtype(np.float64)
_NO_DETECTIONS = np.empty((0, 5))
_LAYOUT = "pass shape (N, 5 or 6): x1, y1, x2, y2, score[, class]"


class Tracker:
    """Follows the objects in one camera's frames. It can be pickled and copied at any frame.

    Args:
        fps: Frames a second. Where timestamps are given, it serves only for steps that do not go forward.
        scene: The camera's obstacles, as a `Scene` or the path of one. Boxes are then in its pixels, or in those
            of the frames given to `update`.
        appearance: How frames are used to tell objects apart: "color", "network" or a `Network`, or "none".
        config: The options.
        device: Where the network runs: "cpu", "cuda", "cuda:N", or "auto" for CUDA if there is any.

    >>> tracker = Tracker(fps=30)
    >>> for frame in range(5):
    ...     tracks = tracker.update([[100, 100, 140, 200, 0.9]])
    >>> tracks.tolist()
    [[100.0, 100.0, 140.0, 200.0, 1.0, 0.9, -1.0, 0.0]]
    """

    _COLUMNS: tuple[int, ...] = (5, 6)

    def __init__(
        self,
        fps: float,
        scene: Scene | str | PathLike[str] | None = None,
        appearance: Appearance = "color",
        config: Config = DEFAULTS,
        device: str = "auto",
    ) -> None:
        self._attach(Sight(Engine(fps, config, as_scene(scene), refines=HINT + 1 in self._COLUMNS), appearance, device))
        self._lock = threading.Lock()  # the step runs without the GIL

    def _attach(self, sight: Sight) -> None:
        self._sight, self._engine, self._step = sight, sight.engine, step()

    @property
    def fps(self) -> float:
        return self._engine.fps

    @property
    def config(self) -> Config:
        return self._engine.config

    @property
    def scene(self) -> Scene | None:
        return self._engine.scene

    @overload
    def update[D: Detections](
        self, detections: D, frame: Given = None, timestamp: Timestamp | None = None, embeddings: Given = None
    ) -> D: ...

    @overload
    def update(
        self, detections: Given, frame: Given = None, timestamp: Timestamp | None = None, embeddings: Given = None
    ) -> Floats: ...

    def update(
        self, detections: Any, frame: Given = None, timestamp: Timestamp | None = None, embeddings: Given = None
    ) -> Any:
        """Track one frame. Call it for frames with no detections too, or give timestamps.

        Args:
            detections: (N, 5 or 6) x1, y1, x2, y2, score[, class], in any unit of length. None is no detections.
            frame: The picture, BGR or grey. Boxes are then in its pixels, and the scene is rescaled to it.
            timestamp: The frame's time: seconds from any origin, a date or a duration.
            embeddings: (N, D) your own description of each detection, compared by angle. It takes colour's place.

        Returns:
            A new float64 array (M, 8): x1, y1, x2, y2, id, score, class (-1 if none was given), and the index
            into `detections` (-1 for a predicted box). Given `supervision.Detections`, it returns those of them that
            have an id, with `tracker_id` set.
        """
        if type(detections) is not np.ndarray and is_supervised(detections):
            return named(detections, self.update(rows_of(detections), frame, timestamp, embeddings))
        rows = detections if type(detections) is np.ndarray else plain(detections)
        rows = np.asarray(rows, _FLOAT64, "C")
        if rows.ndim != 2 or rows.shape[1] not in self._COLUMNS:
            if rows.size:
                raise ValueError(f"`detections` has shape {rows.shape}; {_LAYOUT}")
            rows = _NO_DETECTIONS
        with self._lock:
            engine = self._engine
            time_s = math.nan if timestamp is None else timestamp if type(timestamp) is float else self._read(timestamp)
            if frame is None and embeddings is None:
                count, status = self._step(engine.buffer, rows, time_s, engine.out)
            else:
                count, status = self._see(rows, time_s, frame, embeddings)
            if status:
                if engine.make_room(status, len(rows), "`detections`"):
                    count, status = self._step(engine.buffer, rows, time_s, engine.out)
                engine.warn(status)
            return engine.out[:count].copy()

    def _read(self, timestamp: Timestamp) -> float:
        if isinstance(timestamp, float | int):
            return float(timestamp)
        time_s, in_seconds = as_seconds(timestamp, "timestamp")
        if in_seconds:
            self._engine.trust_seconds()
        return float(time_s.item())

    def _see(
        self, rows: Floats, time_s: float, frame: ArrayLike | None, embeddings: ArrayLike | None
    ) -> tuple[int, int]:
        engine, picture, looks = (
            self._engine,
            None if frame is None else as_frame(frame),
            as_embeddings(embeddings, len(rows)),
        )
        if picture is not None and engine.scene is not None:
            scene = engine.scene.resized((picture.shape[1], picture.shape[0]))
            if scene is not engine.scene:
                engine.use_scene(scene)
        if looks is None and self._sight.model is None:
            return self._step(engine.buffer, rows, time_s, engine.out)
        return self._sight.step(rows, time_s, picture, looks)

    def events(self) -> Events:
        """Which ids started, are hidden or ended in the latest `update`."""
        with self._lock:
            return events_of(self._engine)

    def reasons(self) -> list[str]:
        """For each detection of the latest `update`: "tracked", or why it got no id."""
        with self._lock:
            return reasons_of(self._engine)

    def reset(self) -> None:
        """Forget all tracks and all that was learned, but keep the scene. Ids start at 1 again."""
        with self._lock:
            self._attach(
                Sight(
                    Engine(self.fps, self.config, self.scene, refines=self._engine.refines),
                    self._sight.appearance,
                    self._sight.device,
                )
            )

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return saving.save(self._sight)

    def __setstate__(self, saved: dict[str, Any]) -> None:
        self._attach(saving.restore(saved))
        self._lock = threading.Lock()
