"""The memory that the compiled step works in: making it, growing it, saving it, and wording its notices."""

import math
import warnings
from dataclasses import asdict
from typing import Any

import numpy as np

from osmo_fast.arrays import Record, Records
from osmo_fast.config import FPS_LIMITS, Config, check_number
from osmo_fast.kernels import intake
from osmo_fast.kernels.constants import Constants
from osmo_fast.kernels.records import TRACK
from osmo_fast.kernels.state import HEAD, HEAD_BYTES, SLOT_BYTES, SPARE_SLOTS

SAVE_FORMAT = 1
FIRST_CAPACITY = 4 * SPARE_SLOTS
_SAVED = ("progress", "footage", "sizes")


class Engine:
    """A `buffer` of state and an `out` array for one frame's rows, as `kernels.step.step` takes them."""

    def __init__(self, fps: float, config: Config, constants: Constants = Constants()) -> None:  # noqa: B008
        if not isinstance(config, Config):
            raise TypeError(f"`config` is {config!r}; pass a Config")
        self.fps, self.config = check_number("fps", fps, *FPS_LIMITS), config
        low, high = config.score_range or (0.0, 1.0)
        values = constants._asdict() | vars(config) | {
            "frame_s": 1 / self.fps,
            "max_lost_s": max(config.max_lost_s, 1.5 / self.fps),
            "keep_score": min(config.keep_score, config.start_score),
            "score_low": low,
            "score_gain": 1 / (high - low),
            "scale_known": config.score_range is not None,
            "capacity": 0,
        }  # fmt: skip
        self.buffer = np.zeros(HEAD_BYTES, np.uint8)
        self._head["settings"] = tuple(values[name] for name in HEAD["settings"].names or ())
        self._head["progress"]["clock_s"] = math.nan
        self._resize(FIRST_CAPACITY)

    @property
    def _head(self) -> Record:
        return self.buffer[:HEAD_BYTES].view(HEAD)[0]

    @property
    def tracks(self) -> Records:
        return self.buffer[HEAD_BYTES:][: self._head["progress"]["tracks"] * TRACK.itemsize].view(TRACK)

    def _resize(self, slots: int) -> None:
        capacity = math.ceil(slots / SPARE_SLOTS) * SPARE_SLOTS
        lasting = self.buffer[: HEAD_BYTES + self.tracks.nbytes]
        buffer, out = np.empty(HEAD_BYTES + capacity * SLOT_BYTES, np.uint8), np.empty((capacity, 8))
        buffer[: len(lasting)] = lasting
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

    def warn(self, status: int) -> None:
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
                warnings.warn(message, stacklevel=3)

    def save(self) -> dict[str, Any]:
        """Return plain Python values under the records' field names, so that no layout in memory is a format."""
        records = {name: _plain(np.asarray(self._head[name])) for name in _SAVED} | {"tracks": _plain(self.tracks)}
        return {"format": SAVE_FORMAT, "fps": self.fps, "config": asdict(self.config), **records}

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> "Engine":
        if saved.get("format") != SAVE_FORMAT:
            raise ValueError(
                f"this tracker was saved in format {saved.get('format')}, and this release reads format {SAVE_FORMAT}; "
                "upgrade osmo_fast"
            )
        engine = cls(saved["fps"], Config(**saved["config"]))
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
