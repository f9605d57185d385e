"""The frame-by-frame tracker."""

import math
import threading
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.arrays import Floats
from osmo_fast.config import DEFAULTS, Config
from osmo_fast.engine import Engine
from osmo_fast.kernels.step import step_from_python
from osmo_fast.scene.model import Scene, as_scene

_FLOAT64 = np.dtype(np.float64)
_NO_DETECTIONS = np.empty((0, 5))
_LAYOUT = "pass shape (N, 5 or 6): x1, y1, x2, y2, score[, class]"


class Tracker:
    """Follows the objects in one fixed camera's frames. It can be pickled and copied at any frame.

    Args:
        fps: Frames a second. Where timestamps are given, it serves only for steps that do not go forward.
        scene: The camera's obstacles, as a `Scene` or the path of one. Boxes are then in its pixels, or in those
            of the frames given to `update`.
        config: The options.

    >>> tracker = Tracker(fps=30)
    >>> for frame in range(5):
    ...     tracks = tracker.update([[100, 100, 140, 200, 0.9]])
    >>> tracks.tolist()
    [[100.0, 100.0, 140.0, 200.0, 1.0, 0.9, -1.0, 0.0]]
    """

    def __init__(
        self, fps: float, scene: Scene | str | PathLike[str] | None = None, *, config: Config = DEFAULTS
    ) -> None:
        self._attach(Engine(fps, config, as_scene(scene)))

    def _attach(self, engine: Engine) -> None:
        self._engine, self._step = engine, step_from_python()
        self._lock = threading.Lock()  # the step runs without the GIL

    @property
    def fps(self) -> float:
        return self._engine.fps

    @property
    def config(self) -> Config:
        return self._engine.config

    @property
    def scene(self) -> Scene | None:
        return self._engine.scene

    def update(
        self, detections: ArrayLike | None, frame: ArrayLike | None = None, timestamp: float | None = None
    ) -> Floats:
        """Track one frame. Call it for frames with no detections too, or give timestamps.

        Args:
            detections: (N, 5 or 6) x1, y1, x2, y2, score[, class], in any unit of length. None is no detections.
            frame: The picture. Only its size is read, to rescale the scene.
            timestamp: The frame's time in seconds, from any origin.

        Returns:
            A new float64 array (M, 8): x1, y1, x2, y2, id, score, class (-1 if none was given), and the index
            into `detections` (-1 for a predicted box).
        """
        rows = _NO_DETECTIONS if detections is None else np.asarray(detections, _FLOAT64, "C")
        if rows.ndim != 2 or not 5 <= rows.shape[1] <= 6:
            if rows.size:
                raise ValueError(f"`detections` has shape {rows.shape}; {_LAYOUT}")
            rows = _NO_DETECTIONS
        time_s = math.nan if timestamp is None else float(timestamp)
        with self._lock:
            engine = self._engine
            if frame is not None and engine.scene is not None:
                scene = engine.scene.resized(_size_of(frame))
                if scene is not engine.scene:
                    engine.use_scene(scene)
            count, status = self._step(engine.buffer, rows, time_s, engine.out)
            if status:
                if engine.make_room(status, len(rows), "`detections`"):
                    count, status = self._step(engine.buffer, rows, time_s, engine.out)
                engine.warn(status)
            return engine.out[:count].copy()

    def reset(self) -> None:
        """Forget all tracks and all that was learned, but keep the scene. Ids start at 1 again."""
        with self._lock:
            self._engine = Engine(self.fps, self.config, self.scene)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return self._engine.save()

    def __setstate__(self, saved: dict[str, Any]) -> None:
        self._attach(Engine.restore(saved))


def _size_of(frame: ArrayLike) -> tuple[int, int]:
    shape = np.shape(frame)
    if len(shape) != 2 and shape[2:] not in ((1,), (3,), (4,)):
        raise ValueError(f"`frame` has shape {shape}; pass a picture of (H, W) or (H, W, 3)")
    return shape[1], shape[0]
