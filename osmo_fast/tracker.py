"""Tracking, and repairing another tracker's output, frame by frame."""

import math
import threading
from dataclasses import asdict
from os import PathLike
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.appearance.choice import Appearance, Network, check_appearance
from osmo_fast.appearance.colour import Colour
from osmo_fast.config import DEFAULTS, Config
from osmo_fast.io.frames import as_embeddings, as_frame
from osmo_fast.io.supervised import Detections, is_supervised, named, plain, rows_of
from osmo_fast.io.times import Timestamp, as_seconds
from osmo_fast.online import saving
from osmo_fast.online.engine import Engine
from osmo_fast.online.events import Events, events_of, reasons_of
from osmo_fast.online.gathering import NOT_WHOLE, gather
from osmo_fast.online.intake import MOST_DETECTIONS, TOO_MANY
from osmo_fast.online.step import show, step
from osmo_fast.rows import INPUT_ID, TRACK_ID, Bytes, Floats, Singles
from osmo_fast.scene.file import pack, unpack
from osmo_fast.scene.model import Scene, as_scene
lazy from osmo_fast.appearance.network.judge import Judge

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
        self._lock = threading.Lock()  # the step runs without the GIL
        self._appearance, self._device, self._scene = check_appearance(appearance, device), device, as_scene(scene)
        self.attach(Engine(fps, config, self._scene, refines=isinstance(self, Refiner)))

    def attach(self, engine: Engine) -> None:
        """Go on from that state, with nothing seen of the pictures."""
        self.engine, self._step, self._embedded = engine, step(), False
        fitted = self._scene.appearance if self._scene else {}
        self._colour = None if self._appearance == "none" else Colour(engine.fps, engine.config, fitted)
        self._judge = None
        if isinstance(self._appearance, Network):
            self._judge = Judge(engine.fps, fitted, self._appearance, self._device)

    @property
    def fps(self) -> float:
        return self.engine.fps

    @property
    def config(self) -> Config:
        return self.engine.config

    @property
    def scene(self) -> Scene | None:
        return self._scene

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
        time_s = math.nan if timestamp is None else timestamp if type(timestamp) is float else self._read(timestamp)
        if frame is not None:
            frame = as_frame(frame)
            self.fit_picture((frame.shape[1], frame.shape[0]))
        with self._lock:
            engine = self.engine
            if frame is None and embeddings is None:
                count, status = self._step(engine.buffer, rows, time_s, engine.out)
                if not status:
                    return engine.out[:count].copy()
                if not engine.make_room(status, len(rows), "`detections`"):
                    engine.warn(status)
                    return engine.out[:count].copy()
            return self.advance(rows, time_s, frame, as_embeddings(embeddings, len(rows)))

    def _read(self, timestamp: Timestamp) -> float:
        if isinstance(timestamp, float | int):
            return float(timestamp)
        time_s, in_seconds = as_seconds(timestamp, "timestamp")
        if in_seconds:
            self.engine.trust_seconds()
        return float(time_s.item())

    def fit_picture(self, size: tuple[int, int]) -> None:
        if self._scene is not None and (scene := self._scene.resized(size)) is not self._scene:
            with self._lock:
                self.engine.lay_out(scene=scene)
                self._scene = scene

    def advance(
        self, rows: Floats, time_s: float, picture: Bytes | None, embeddings: Singles | None, scale: float = 1.0
    ) -> Floats:
        """`update` for input that is checked already. `scale` is the picture's pixels for each unit of the boxes."""
        engine = self.engine
        try:
            if embeddings is not None or (picture is not None and self._colour):
                self._show(rows, picture, embeddings, scale)
            if self._judge and picture is not None and not self._embedded:
                count, status = self._judge.step(engine, rows, time_s, picture, scale)
            else:
                count, status = self._step(engine.buffer, rows, time_s, engine.out)
            if status and engine.make_room(status, len(rows), "`detections`"):
                count, status = self._step(engine.buffer, rows, time_s, engine.out)
        except BaseException:  # such as Ctrl-C: a later step must not read a picture that is gone
            engine.drop_turn()
            raise
        if status:
            engine.warn(status)
        return engine.out[:count].copy()

    def _show(self, rows: Floats, picture: Bytes | None, embeddings: Singles | None, scale: float) -> None:
        """Once embeddings have been given, they are the descriptors, and pixels only vouch for the boxes."""
        engine, extractor = self.engine, 0
        if len(rows) > MOST_DETECTIONS:  # before the pictures are learned from
            engine.make_room(TOO_MANY, len(rows), "a frame")
        if embeddings is not None and not self._embedded:
            engine.lay_out(descriptor_width=embeddings.shape[1])
            self._embedded = True
        if embeddings is not None and (width := embeddings.shape[1]) != engine.descriptor_width:
            raise ValueError(f"`embeddings` has {width} columns, and earlier ones had {engine.descriptor_width}")
        if self._colour and picture is not None:
            descriptors, foreground = self._colour.extract(picture, rows, scale)
            extractor = self._colour.extractor.address
        else:
            foreground = np.full(len(rows), math.nan, np.float32)
        if self._embedded:
            descriptors = np.empty((len(rows), 0), np.float32) if embeddings is None else embeddings
        elif not engine.descriptor_width:
            engine.lay_out(descriptor_width=descriptors.shape[1])
        while status := show()(engine.buffer, descriptors, foreground, extractor):
            engine.make_room(status, len(rows), "a frame")

    def events(self) -> Events:
        """Which ids started, are hidden or ended in the latest `update`."""
        with self._lock:
            return events_of(self.engine)

    def reasons(self) -> list[str]:
        """For each detection of the latest `update`: "tracked", or why it got no id."""
        with self._lock:
            return reasons_of(self.engine)

    def reset(self) -> None:
        """Forget all tracks and all that was learned, but keep the scene. Ids start at 1 again."""
        with self._lock:
            self.attach(Engine(self.fps, self.config, self._scene, refines=self.engine.refines))

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            models = {name: array for own in (self._colour, self._judge) if own for name, array in own.save().items()}
            values = {
                "scene": self._scene and self._scene.original.to_bytes(),
                "picture": self._scene and self._scene.size,
                "appearance": asdict(self._appearance) if isinstance(self._appearance, Network) else self._appearance,
                "device": self._device,
                "embedded": self._embedded,
                "model": pack(models) if models else None,
            }
            return saving.sealed(self.engine.save() | values)

    def __setstate__(self, saved: dict[str, Any]) -> None:
        saving.restore(saved, self._restore)

    def _restore(self, saved: dict[str, Any]) -> None:
        self._lock, self._device, given = threading.Lock(), saved["device"], saved["appearance"]
        self._appearance = check_appearance(Network(**given) if isinstance(given, dict) else given, self._device)
        self._scene = saved["scene"] and Scene.from_bytes(saved["scene"])
        self._scene = self._scene and self._scene.resized(saved["picture"] or self._scene.size)
        self.attach(Engine.restore(saved, self._scene))
        self._embedded = saved["embedded"]
        for model in self._colour, self._judge:
            if model and saved["model"]:
                model.restore(unpack(saved["model"], "the saved tracker"))


class Refiner(Tracker):
    """Takes another tracker's boxes and ids, and gives them back with better ids. Its options are `Tracker`'s.

    An id stays as it came unless there is evidence against it. New ids count from the next million above the input's.

    >>> refiner = Refiner(fps=30)
    >>> for frame in range(30):  # a tracker that changes its mind half way
    ...     tracks = refiner.update([[100 + frame, 100, 140 + frame, 200, 7 if frame < 15 else 8]])
    >>> tracks[:, :5].tolist()
    [[129.0, 100.0, 169.0, 200.0, 7.0]]
    """

    _COLUMNS = (INPUT_ID + 1,)

    def update(  # type: ignore[override]
        self,
        tracks: Any,
        frame: Given = None,
        timestamp: Timestamp | None = None,
        embeddings: Given = None,
        detections: Any = None,
    ) -> Any:
        """Repair one frame. It returns rows, or `supervision.Detections`, as `Tracker.update` does.

        Args:
            tracks: (N, 5 or more) x1, y1, x2, y2, id[, score[, class]]. More are not read. A negative id is none.
                Nor has a frame of x1, y1, x2, y2, score, class any, as Ultralytics gives before it has a track.
            frame, timestamp: As for `Tracker.update`.
            embeddings: One row for each of `tracks`, then one for each of `detections`.
            detections: (K, 5 or 6) what the tracker was given. They show which of its boxes it made up, and those
                that it left unused may continue tracks. In the result, their indices count from N.
        """
        if type(tracks) is not np.ndarray and is_supervised(tracks):
            result = self.update(rows_of(tracks, with_ids=True), frame, timestamp, embeddings, detections)
            kept = named(tracks, result)
            return kept.merge([kept, named(detections, result, len(tracks))]) if is_supervised(detections) else kept
        given = _as_table(tracks, "tracks", "x1, y1, x2, y2, id[, score[, class]]")
        if given.shape[1] == 6 and _are_scores(given[:, TRACK_ID]):
            given = np.insert(given, 4, -1, axis=1)
        spare = (
            _NO_DETECTIONS
            if detections is None
            else _as_table(
                rows_of(detections) if is_supervised(detections) else detections,
                "detections",
                "x1, y1, x2, y2, score[, class]",
            )
        )
        rows = np.empty((len(given) + len(spare), INPUT_ID + 1))
        fault = gather()(given, spare, rows)
        if fault == NOT_WHOLE:
            raise ValueError("the ids, in the fifth column of `tracks`, must be whole numbers below 2**53")
        if fault >= 0:
            raise ValueError(f"`tracks` holds id {fault} twice")
        return Tracker.update(self, rows, frame, timestamp, embeddings)


def _are_scores(values: Floats) -> bool:
    return bool(0 < values[0] <= 1 and 0 < values.min() < 1 and values.max() <= 1)


def _as_table(given: Given, name: str, layout: str) -> Floats:
    if not (rows := np.asarray(given if type(given) is np.ndarray else plain(given), np.float64, "C")).size:
        return _NO_DETECTIONS
    if rows.ndim != 2 or rows.shape[1] < 5:
        raise ValueError(f"`{name}` has shape {rows.shape}; pass rows of {layout}")
    return rows
