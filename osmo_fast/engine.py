"""The memory that the compiled step works in: making, growing and saving it, and acting on the step's status."""

import math
import warnings
from dataclasses import asdict
from typing import Any

import numpy as np

from osmo_fast.arrays import Floats, Record, Records
from osmo_fast.config import FPS_LIMITS, Config, check_number
from osmo_fast.kernels import intake, sequence
from osmo_fast.kernels.constants import Constants
from osmo_fast.kernels.records import TRACK
from osmo_fast.kernels.state import HEAD, HEAD_BYTES, SLOT_BYTES, SPARE_SLOTS
from osmo_fast.scene.model import SIZE_COLUMNS, Scene

SAVE_FORMAT = 1
FIRST_CAPACITY = 4 * SPARE_SLOTS
_NO_MAPS = np.empty((0, 0, 0), np.int32)
_SAVED = ("progress", "footage", "sizes")


class Engine:
    """A `buffer` of state and an `out` array for one frame's rows, as `kernels.step.step` takes them."""

    def __init__(
        self,
        fps: float,
        config: Config,
        scene: Scene | None = None,
        constants: Constants = Constants(),  # noqa: B008
    ) -> None:
        if not isinstance(config, Config):
            raise TypeError(f"`config` is {config!r}; pass a Config")
        self.fps, self.config = check_number("fps", fps, *FPS_LIMITS), config
        low, high = config.score_range or (0.0, 1.0)
        values = constants._asdict() | vars(config) | {
            "frame_s": 1 / self.fps,
            "max_lost_s": max(config.max_lost_s, 1.5 / self.fps),
            "max_hidden_s": max(config.max_hidden_s, config.max_lost_s, 1.5 / self.fps),
            "keep_score": min(config.keep_score, config.start_score),
            "score_low": low,
            "score_gain": 1 / (high - low),
            "scale_known": config.score_range is not None,
        }  # fmt: skip
        self.buffer = np.zeros(HEAD_BYTES, np.uint8)
        self._head["settings"] = tuple(values.get(name, 0) for name in HEAD["settings"].names or ())
        self._head["progress"]["clock_s"] = math.nan
        self.out = np.empty((FIRST_CAPACITY, 8))
        self.use_scene(scene)

    def use_scene(self, scene: Scene | None) -> None:
        self.scene = scene
        self._maps, scale = (_NO_MAPS, 0.0) if scene is None else scene.maps
        settings = self._head["settings"]
        settings["map_layers"], settings["map_rows"], settings["map_columns"] = self._maps.shape
        settings["map_scale"] = scale
        self._resize(len(self.out))

    def learned_sizes(self) -> Floats:
        """The fits of height over place so far, as `Scene.sizes`."""
        fits = self._head["sizes"]
        return np.array(fits[fits["samples"] > 0].tolist()).reshape(-1, len(SIZE_COLUMNS))

    @property
    def _head(self) -> Record:
        return self.buffer[:HEAD_BYTES].view(HEAD)[0]

    @property
    def tracks(self) -> Records:
        return self.buffer[HEAD_BYTES:][: self._head["progress"]["tracks"] * TRACK.itemsize].view(TRACK)

    def _resize(self, slots: int) -> None:
        capacity = math.ceil(slots / SPARE_SLOTS) * SPARE_SLOTS
        lasting = self.buffer[: HEAD_BYTES + self.tracks.nbytes]
        maps_at = HEAD_BYTES + capacity * SLOT_BYTES
        buffer, out = np.empty(maps_at + self._maps.nbytes, np.uint8), np.empty((capacity, 8))
        buffer[: len(lasting)], buffer[maps_at:] = lasting, self._maps.ravel().view(np.uint8)
        self.buffer, self.out = buffer, out
        self._head["settings"]["capacity"] = capacity

    def make_room(self, status: int, detections: int, where: str) -> bool:
        """Act on the status of a step that was given so many detections. True if the step is to be taken again."""
        if status & intake.TOO_MANY:
            raise ValueError(f"{where} has {detections:,} detections; the limit is {intake.MOST_DETECTIONS:,} a frame")
        if status & intake.NEEDS_ROOM:
            # Each detection may start a track, and the next frame brings as many again.
            self._resize(3 * (max(len(self.tracks), detections) + detections) // 2 + FIRST_CAPACITY)
        return bool(status & intake.NEEDS_ROOM)

    def run(self, rows: Floats, times: Floats, first_timed: int) -> tuple[Floats, int]:
        """Step through a table's checked rows. Returns `track`'s result, and the notices to give."""
        order = None
        if (rows[1:, 0] < rows[:-1, 0]).any():
            order = np.argsort(rows[:, 0], kind="stable")
            rows = rows[order]
        result, cursor, statuses = np.empty((len(rows) * 5 // 4, 9)), np.zeros(4, np.int64), 0
        while cursor[sequence.ROW] < len(rows):
            frame_rows = np.empty((len(self.out), 6))
            status = sequence.run()(self.buffer, rows, times, first_timed, cursor, frame_rows, self.out, result)
            statuses |= status
            self.make_room(status, int(cursor[sequence.FRAME_ROWS]), f"frame {cursor[sequence.FRAME]}")
            if status & sequence.NEEDS_OUTPUT:
                result, written = (
                    np.empty((len(result) * 3 // 2 + len(self.out), 9)),
                    result[: cursor[sequence.WRITTEN]],
                )
                result[: len(written)] = written
        result = result[: cursor[sequence.WRITTEN]]
        if order is not None:
            result[:, 8] = np.append(order, -1)[result[:, 8].astype(np.intp)]
        return result, statuses

    def warn(self, status: int, stacklevel: int = 3) -> None:
        low, high = self.config.score_range or (0, 1)
        scale = "set Config(score_range=(low, high)), or --score-range, to the scores of a sure miss and a sure hit"
        messages = {
            intake.BAD_ROW: "skipped a detection with NaN, infinity, no area or swapped corners; "
            "any more like it are skipped without a warning",
            intake.SCORE_OFF_SCALE: f"a score is outside the expected scale of 0 to 1, and was clipped; {scale}",
            intake.SCORES_TOO_LOW: f"no score so far reaches {low + self.config.start_score * (high - low):g} on the "
            f"scale of {low:g} to {high:g}, so no track has started; lower `start_score`, or {scale}",
        }
        for notice, message in messages.items():
            if status & notice:
                warnings.warn(message, stacklevel=stacklevel)

    def save(self) -> dict[str, Any]:
        """Return plain Python values under the records' field names, so that no layout in memory is a format."""
        records = {name: _plain(np.asarray(self._head[name])) for name in _SAVED} | {"tracks": _plain(self.tracks)}
        scene = None if self.scene is None else self.scene.to_bytes()
        return {"format": SAVE_FORMAT, "fps": self.fps, "config": asdict(self.config), "scene": scene, **records}

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> "Engine":
        if saved.get("format") != SAVE_FORMAT:
            raise ValueError(
                f"this tracker was saved in format {saved.get('format')}, and this release reads format {SAVE_FORMAT}; "
                "upgrade osmo_fast"
            )
        engine = cls(saved["fps"], Config(**saved["config"]), saved["scene"] and Scene.from_bytes(saved["scene"]))
        count = len(saved["tracks"]["id"])
        engine._resize(count + FIRST_CAPACITY)
        for name in _SAVED:
            _fill(engine._head[name], saved[name])
        engine._head["progress"]["tracks"] = count
        _fill(engine.tracks, saved["tracks"])
        return engine


def _plain(records: Records) -> Any:
    return {name: _plain(records[name]) for name in records.dtype.names} if records.dtype.names else records.tolist()


def _fill(records: Record, values: dict[str, Any]) -> None:
    for name in records.dtype.names:
        if records.dtype[name].names:
            _fill(records[name], values[name])
        else:
            records[name] = values[name]
