"""The memory that the compiled step works in: making, growing and saving it, and acting on the step's status."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osmo_fast.arrays import Bytes, Floats, Ints, Record, Records, Seen, Singles
from osmo_fast.config import FPS_LIMITS, Config, check_number
from osmo_fast.notices import warn
from osmo_fast.online import intake, sequence, state
from osmo_fast.online.constants import Constants
from osmo_fast.online.gallery import GIVEN
from osmo_fast.online.model import TUNING, Model, trained
from osmo_fast.online.records import REMARK
from osmo_fast.online.state import ALIGNMENT, HEAD, HEAD_BYTES, SLOT_BYTES, SPARE_SLOTS
from osmo_fast.scene.model import SIZE_COLUMNS, Scene
from osmo_fast.times import not_seconds

FIRST_CAPACITY = 4 * SPARE_SLOTS
_NO_MAPS = np.empty((0, 0, 0), np.int32)
SAVED = ("progress", "statistics", "sizes", "sight")
_NO_LOOKS = np.empty((0, 0), np.float32), np.empty(0, np.float32)


class Engine:
    """A `buffer` of state and an `out` array for one frame's rows, as `online.step.step` takes them."""

    def __init__(
        self,
        fps: float,
        config: Config,
        scene: Scene | None = None,
        constants: Constants = Constants(),  # noqa: B008
        refines: bool = False,
        model: Model | None = None,
    ) -> None:
        if not isinstance(config, Config):
            raise TypeError(f"`config` is {config!r}; pass a Config")
        self.fps, self.config = check_number("fps", fps, *FPS_LIMITS), config
        self.refines = refines
        low, high = config.score_range or (0.0, 1.0)
        values = constants._asdict() | vars(config) | {
            "frame_s": 1 / self.fps,
            "max_lost_s": max(config.max_lost_s, 1.5 / self.fps),
            "max_hidden_s": max(config.max_hidden_s, config.max_lost_s, 1.5 / self.fps),
            "keep_score": min(config.keep_score, config.start_score),
            "refines": refines,
            "score_low": low,
            "score_gain": 1 / (high - low),
            "scale_known": config.score_range is not None,
        }  # fmt: skip
        self.buffer = np.zeros(HEAD_BYTES, np.uint8)
        self._head["settings"] = tuple(values.get(name, 0) for name in HEAD["settings"].names or ())
        self._head["progress"]["clock_s"] = math.nan
        model = model or trained()
        self._head["networks"], self._head["tuning"] = model.networks.ravel(), np.ndarray(1, TUNING, model.tuning)[0]
        self.out, self.look_width, self._next_frame = np.empty((0, 8)), 0, sequence.UNSTARTED
        self.use_scene(scene)

    def use_scene(self, scene: Scene | None) -> None:
        self.scene = scene
        self._maps, scale = (_NO_MAPS, 0.0) if scene is None else scene.maps
        settings = self._head["settings"]
        settings["map_layers"], settings["map_rows"], settings["map_columns"] = self._maps.shape
        settings["map_scale"] = scale
        self._resize(max(len(self.out), FIRST_CAPACITY))

    def use_looks(self, width: int) -> None:
        """Make room for looks of so many numbers, and forget any others."""
        self._resize(len(self.out), width)
        for name in "same", "spread", "other", "looks":
            self._head["sight"][name] = np.zeros((), HEAD["sight"][name])
        self.memories["first_weight"] = self.memories["latest_weight"] = 0
        self.memories["key"] = -np.arange(len(self.memories))

    def lend_slots(self, count: int, spare: int) -> None:
        """Give up the tracks for so many empty ones, whose first looks take in all that they are shown."""
        self._head["progress"]["tracks"] = 0
        self._resize(count + spare + SPARE_SLOTS)
        self._head["progress"]["tracks"], self._head["settings"]["look_first_s"] = count, math.inf

    def trace_into(self, rows: Singles) -> None:
        """Have the features of all that is scored written to these, which the caller must keep."""
        self._head["trace"] = rows.ctypes.data, len(rows), 0

    @property
    def traced(self) -> int:
        return int(self._head["trace"]["rows"])

    def trust_seconds(self) -> None:
        """Take the timestamps for seconds, however far apart they are."""
        self._head["progress"]["unit_votes"] = -intake.UNIT_VOTES

    def drop_turn(self) -> None:
        self._head["turn"] = np.zeros((), HEAD["turn"])

    def ask_within(self, margin: float) -> None:
        self._head["settings"]["ask_margin"] = margin

    def learned_sizes(self) -> Floats:
        """The fits of height over place so far, as `Scene.sizes`."""
        fits = self._head["sizes"]
        return np.array(fits[fits["samples"] > 0].tolist()).reshape(-1, len(SIZE_COLUMNS))

    @property
    def _head(self) -> Record:
        return np.ndarray(1, HEAD, self.buffer)[0]

    def region(self, index: int) -> Records:
        return state.region(self.buffer, len(self.out), index)

    @property
    def turn(self) -> Record:
        return self._head["turn"]

    @property
    def tracks(self) -> Records:
        return self.region(state.TRACKS)[: self._head["progress"]["tracks"]]

    @property
    def memories(self) -> Records:
        return self.region(state.MEMORIES)[: self._head["progress"]["tracks"]]

    @property
    def weights(self) -> Floats:
        """Of the looks of the latest frame's rows."""
        return self.region(state.GLANCES)["weight"]

    @property
    def _looks(self) -> tuple[Singles, Singles]:
        """The mean look (D), and each track's first and latest (T, 2, D)."""
        slots, width = len(self.out), self.look_width
        looks = self.buffer[len(self.buffer) - 4 * (1 + 3 * slots) * width :].view(np.float32)
        return looks[:width], looks[width:].reshape(slots, 3, width)[: len(self.tracks), :GIVEN]

    def link_offers(self) -> tuple[Ints, Ints, Floats]:
        """While the step is asking: each pair's lost track and newcomer, and its cost as stored, to be changed."""
        starts = self.region(state.PAIR_STARTS)[: len(self.tracks) + 1]
        columns, costs = (self.region(index)[: starts[-1]] for index in (state.PAIR_COLUMNS, state.PAIR_COSTS))
        return np.repeat(np.arange(len(self.tracks)), np.diff(starts)), self.region(state.CHOSEN)[columns], costs

    def _resize(self, slots: int, look_width: int | None = None) -> None:
        """Looks of a new width start empty."""
        capacity, width = math.ceil(slots / SPARE_SLOTS) * SPARE_SLOTS, look_width or self.look_width
        lasting = self.buffer[: HEAD_BYTES + self.tracks.nbytes]
        seen = (self.memories, *self._looks) if len(self.out) and (width or self.refines) else None
        maps_at = HEAD_BYTES + capacity * SLOT_BYTES
        looks_at = maps_at + self._maps.nbytes
        buffer, out = _aligned(looks_at + 4 * (1 + 3 * capacity) * width), np.empty((capacity, 8))
        buffer[: len(lasting)], buffer[maps_at:looks_at] = lasting, self._maps.ravel().view(np.uint8)
        self.buffer, self.out, self.look_width = buffer, out, width
        self._head["settings"]["capacity"], self._head["settings"]["look_width"] = capacity, width
        if seen:
            self.memories[:] = seen[0]
        if seen and not look_width:
            self._looks[0][:], self._looks[1][:] = seen[1:]

    def make_room(self, status: int, detections: int, where: str) -> bool:
        """Act on the status of a step that was given so many detections. True if the step is to be taken again."""
        if status & intake.TOO_MANY:
            raise ValueError(f"{where} has {detections:,} detections; the limit is {intake.MOST_DETECTIONS:,} a frame")
        if status & intake.NEEDS_ROOM:
            # Each detection may start a track, and the next frame brings as many again.
            self._resize(3 * (max(len(self.tracks), detections) + detections) // 2 + FIRST_CAPACITY)
        return bool(status & intake.NEEDS_ROOM)

    def run(self, rows: Floats, times: Floats, first_timed: int, seen: Seen | None = None) -> tuple[Floats, int]:
        """Step through a table's checked rows, in order of frame. Returns `track`'s result, and the notices to give.

        A later call goes on with later frames.
        """
        result = np.empty((len(rows) * 5 // 4, 9))
        return self._run(rows, times, first_timed, seen, 1, result, np.empty(0, REMARK), np.empty(0, np.int32))

    def label(
        self, rows: Floats, times: Floats, first_timed: int, seen: Seen | None, backwards: bool
    ) -> tuple[Records, NDArray[np.int32], int]:
        """The same with no regard to any ids that the rows have, for their remarks and each serial's id."""
        self._head["settings"]["refines"] = False
        remarks, ids = np.zeros(len(rows), REMARK), np.zeros(len(rows) + 1, np.int32)
        _, status = self._run(rows, times, first_timed, seen, -1 if backwards else 1, np.empty((0, 9)), remarks, ids)
        return remarks, ids, status

    def _run(
        self,
        rows: Floats,
        times: Floats,
        first_timed: int,
        seen: Seen | None,
        direction: int,
        result: Floats,
        remarks: Records,
        ids: Ints,
    ) -> tuple[Floats, int]:
        if seen is not None:
            self.use_looks(seen[0].shape[1])
        self.trust_seconds()
        cursor, statuses = np.array([0, self._next_frame, 0, 0, direction]), 0
        while cursor[sequence.DONE] < len(rows):
            given = rows, *(seen or _NO_LOOKS), times, first_timed, cursor, np.empty((len(self.out), 6 + self.refines))
            status = sequence.run()(self.buffer, *given, self.out, result, remarks, ids)
            statuses |= status
            self.make_room(status, int(cursor[sequence.FRAME_ROWS]), f"frame {cursor[sequence.FRAME]}")
            if status & sequence.NEEDS_OUTPUT:
                written = result[: cursor[sequence.WRITTEN]]
                result = np.empty((len(result) * 3 // 2 + len(self.out), 9))
                result[: len(written)] = written
        self._next_frame = cursor[sequence.FRAME]
        return result[: cursor[sequence.WRITTEN]], statuses

    def warn(self, status: int) -> None:
        low, high = self.config.score_range or (0, 1)
        scale = "set Config(score_range=(low, high)), or --score-range, to the scores of a sure miss and a sure hit"
        messages = {
            intake.BAD_ROW: "skipped a detection with NaN, infinity, no area or swapped corners; "
            "any more like it are skipped without a warning",
            intake.SCORE_OFF_SCALE: f"a score is outside the expected scale of 0 to 1, and was clipped; {scale}",
            intake.SCORES_TOO_LOW: f"no score so far reaches {low + self.config.start_score * (high - low):g} on the "
            f"scale of {low:g} to {high:g}, so no track has started; lower `start_score`, or {scale}",
            intake.NOT_SECONDS: not_seconds(self._head["progress"]["per_second"], self.fps),
        }
        for notice, message in messages.items():
            if status & notice:
                warn(message)

    def save(self) -> dict[str, Any]:
        """Return plain Python values under the records' field names, so that no layout in memory is a format."""
        records = {name: _plain(np.asarray(self._head[name])) for name in SAVED} | {"tracks": _plain(self.tracks)}
        mean, looks = (values.astype("<f4").tobytes() for values in self._looks)
        records["looks"] = {"width": self.look_width, "mean": mean, "tracks": looks, "memories": _plain(self.memories)}
        scene = None if self.scene is None else self.scene.to_bytes()
        return {"fps": self.fps, "refines": self.refines, "config": asdict(self.config), "scene": scene, **records}

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> Engine:
        """Open what `save` returned, in this format."""
        engine = cls(
            saved["fps"],
            Config(**saved["config"]),
            saved["scene"] and Scene.from_bytes(saved["scene"]),
            refines=saved["refines"],
        )
        count = len(saved["tracks"]["id"])
        engine._resize(count + FIRST_CAPACITY, saved["looks"]["width"])
        for name in SAVED:
            _fill(engine._head[name], saved[name])
        engine._head["progress"]["tracks"] = count
        _fill(engine.tracks, saved["tracks"])
        if engine.look_width or engine.refines:
            _fill(engine.memories, saved["looks"]["memories"])
            for name, looks in zip(("mean", "tracks"), engine._looks, strict=True):
                looks[:] = np.frombuffer(saved["looks"][name], "<f4").reshape(looks.shape)
        return engine


def _aligned(size: int) -> Bytes:
    room = np.zeros(size + ALIGNMENT, np.uint8)
    return room[-room.ctypes.data % ALIGNMENT :][:size]


def _plain(records: Records) -> Any:
    return {name: _plain(records[name]) for name in records.dtype.names} if records.dtype.names else records.tolist()


def _fill(records: Record, values: dict[str, Any]) -> None:
    for name in records.dtype.names:
        if records.dtype[name].names:
            _fill(records[name], values[name])
        else:
            records[name] = values[name]
