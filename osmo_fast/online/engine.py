"""The memory that the compiled step works in: holding and saving it, running whole tables, and acting on statuses."""

import math
from dataclasses import asdict
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from osmo_fast.config import FPS_LIMITS, Config, check_number
from osmo_fast.io.times import not_seconds
from osmo_fast.notices import warn
from osmo_fast.online import intake, layout, sequence, state
from osmo_fast.online.constants import Constants
from osmo_fast.online.gallery import GIVEN, MEAN
from osmo_fast.online.model import TUNING, Model, trained
from osmo_fast.online.records import REMARK, stored
from osmo_fast.online.state import ALIGNMENT, HEAD, HEAD_BYTES
from osmo_fast.rows import INPUT_ID, RESULT_COLUMNS, TRACK_COLUMNS, Flags, Floats, Ints, Record, Records, Seen, Singles

SAVED = ("progress", "statistics", "sizes", "distances")
NO_CLOCK = np.empty(0), 0
_NO_DESCRIPTORS = np.empty((0, 0), np.float32), np.empty(0, np.float32)
_NO_MASK = np.empty(0, np.uint8)
type Clock = tuple[Floats, int]  # timestamps in seconds or none, and the number of the frame that has the first


class Masks(Protocol):
    """What the step uses of a `Scene`."""

    @property
    def size(self) -> tuple[int, int]: ...

    def masks(self) -> list[Flags]: ...


class Engine:
    """A `buffer` of state and an `out` array for one frame's rows, as `online.step.step` takes them.

    Attributes:
        notices: The statuses of its runs that have not been warned of.
    """

    def __init__(
        self,
        fps: float,
        config: Config,
        scene: Masks | None = None,
        constants: Constants = Constants(),  # noqa: B008
        refines: bool = False,
        model: Model | None = None,
    ) -> None:
        if not isinstance(config, Config):
            raise TypeError(f"`config` is {config!r}; pass a Config")
        self.fps, self.config, self.refines = check_number("fps", fps, *FPS_LIMITS), config, refines
        self.notices, self._next_frame = 0, sequence.UNSTARTED
        low, high = config.score_range or (math.nan, math.nan)
        values = constants._asdict() | vars(config) | vars(self) | {"score_low": low, "score_high": high}
        self.buffer, model = np.zeros(HEAD_BYTES, np.uint8), model or trained()
        self._head["settings"] = tuple(values.get(name, 0) for name in HEAD["settings"].names or ())
        self._head["networks"], self._head["tuning"] = model.networks.ravel(), np.ndarray(1, TUNING, model.tuning)[0]
        self.lay_out(scene=scene)

    def lay_out(
        self, slots: int = 0, detections: int = 0, descriptor_width: int = 0, scene: Masks | None = None
    ) -> None:
        """Move into a new buffer, as `records.WISH` says."""
        masks = scene.masks() if scene else []
        sizes = (*scene.size, *masks[0].shape[::-1]) if scene else (0, 0, 0, 0)
        self._head["wish"] = slots, detections, descriptor_width, *sizes, len(masks)
        obstacles, ignore, *_ = *(mask.ravel().view(np.uint8) for mask in masks), _NO_MASK, _NO_MASK
        room = np.zeros(layout.lay_out()(self.buffer, _NO_MASK, obstacles, ignore) + ALIGNMENT, np.uint8)
        layout.lay_out()(self.buffer, aligned := room[-room.ctypes.data % ALIGNMENT :], obstacles, ignore)
        capacity, width = np.ndarray(1, HEAD, aligned)["settings"][["capacity", "descriptor_width"]].item()
        self.buffer, self.out, self.descriptor_width = aligned, np.empty((capacity, TRACK_COLUMNS)), width

    def lend_slots(self, count: int) -> None:
        """Give up the tracks for so many empty ones, whose first descriptors take in all that they are shown."""
        self._head["progress"]["tracks"] = 0
        self.lay_out(count)
        self._head["progress"]["tracks"], self._head["settings"]["appearance_first_s"] = count, math.inf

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
        return np.array(fits[fits["samples"] > 0].tolist()).reshape(-1, len(fits.dtype))

    @property
    def _head(self) -> Record:
        return np.ndarray(1, HEAD, self.buffer)[0]

    def region(self, name: str) -> Records:
        return state.region(self.buffer, len(self.out), name)

    @property
    def turn(self) -> Record:
        return self._head["turn"]

    @property
    def tracks(self) -> Records:
        return self.region("tracks")[: self._head["progress"]["tracks"]]

    @property
    def memories(self) -> Records:
        return self.region("memories")[: self._head["progress"]["tracks"]]

    @property
    def weights(self) -> Floats:
        """Of the descriptors of the latest frame's rows."""
        return self.region("glances")["weight"]

    @property
    def _descriptors(self) -> tuple[Singles, Singles]:
        """The mean descriptor (D), and each track's first and latest (T, 2, D)."""
        count, width = len(self.tracks), self.descriptor_width
        descriptors = np.ndarray(
            (1 + 3 * count, width), np.float32, self.buffer, self._head["settings"]["descriptors_at"]
        )
        return descriptors[MEAN], descriptors[1:].reshape(count, 3, width)[:, :GIVEN]

    def link_offers(self) -> tuple[Ints, Ints, Floats]:
        """While the step is asking: each pair's lost track and newcomer, and its cost as stored, to be changed."""
        starts = self.region("pair_start")[: len(self.tracks) + 1]
        columns, costs = (self.region(name)[: starts[-1]] for name in ("pair_column", "pair_cost"))
        return np.repeat(np.arange(len(self.tracks)), np.diff(starts)), self.region("chosen")[columns], costs

    def make_room(self, status: int, detections: int, where: str) -> bool:
        """Act on the status of a step that was given so many detections. True if the step is to be taken again."""
        if status & intake.TOO_MANY:
            raise ValueError(f"{where} has {detections:,} detections; the limit is {intake.MOST_DETECTIONS:,} a frame")
        if status & intake.NEEDS_ROOM:
            self.lay_out(detections=max(detections, 1))
        return bool(status & intake.NEEDS_ROOM)

    def run(self, rows: Floats, clock: Clock = NO_CLOCK, seen: Seen | None = None) -> Floats:
        """Step through a table's checked rows, in order of frame, for `track`'s result. A later call goes on."""
        result = np.empty((len(rows) * 5 // 4, RESULT_COLUMNS))
        return self._run(rows, clock, seen, 1, result, np.empty(0, REMARK), np.empty(0, np.int32))

    def label(self, rows: Floats, clock: Clock, seen: Seen | None, direction: int) -> tuple[Records, NDArray[np.int32]]:
        """The same with no regard to any ids that the rows have, for their remarks and each serial's id."""
        self._head["settings"]["refines"] = False
        remarks, ids = np.zeros(len(rows), REMARK), np.zeros(len(rows) + 1, np.int32)
        self._run(rows, clock, seen, direction, np.empty((0, RESULT_COLUMNS)), remarks, ids)
        return remarks, ids

    def _run(
        self, rows: Floats, clock: Clock, seen: Seen | None, direction: int, result: Floats, remarks: Records, ids: Ints
    ) -> Floats:
        if seen is not None:
            self.lay_out(descriptor_width=seen[0].shape[1])
        self.trust_seconds()
        cursor = np.array([0, self._next_frame, 0, 0, direction])
        while cursor[sequence.DONE] < len(rows):
            given = rows, *(seen or _NO_DESCRIPTORS), *clock, cursor, np.empty((len(self.out), INPUT_ID + self.refines))
            status = sequence.run()(self.buffer, *given, self.out, result, remarks, ids)
            self.notices |= status
            self.make_room(status, int(cursor[sequence.FRAME_ROWS]), f"frame {cursor[sequence.CURRENT]}")
            if status & sequence.NEEDS_OUTPUT:
                written = result[: cursor[sequence.WRITTEN]]
                result = np.empty((len(result) * 3 // 2 + len(self.out), RESULT_COLUMNS))
                result[: len(written)] = written
        self._next_frame = cursor[sequence.CURRENT]
        return result[: cursor[sequence.WRITTEN]]

    def warn(self, status: int = 0) -> None:
        status, self.notices = status | self.notices, 0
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
        records = {stored(name): _plain(np.asarray(self._head[name])) for name in SAVED} | {
            "tracks": _plain(self.tracks)
        }
        mean, descriptors = (values.astype("<f4").tobytes() for values in self._descriptors)
        records["looks"] = {
            "width": self.descriptor_width,
            "mean": mean,
            "tracks": descriptors,
            "memories": _plain(self.memories),
        }
        return {"fps": self.fps, "refines": self.refines, "config": asdict(self.config), **records}

    @classmethod
    def restore(cls, saved: dict[str, Any], scene: Masks | None) -> Engine:
        """Open what `save` returned, in this format."""
        engine = cls(saved["fps"], Config(**saved["config"]), scene, refines=saved["refines"])
        engine.lay_out(count := len(saved["tracks"]["id"]), descriptor_width=saved["looks"]["width"])
        for name in SAVED:
            _fill(engine._head[name], saved[stored(name)])
        engine._head["progress"]["tracks"] = count
        _fill(engine.tracks, saved["tracks"])
        if engine.descriptor_width or engine.refines:
            _fill(engine.memories, saved["looks"]["memories"])
            for name, descriptors in zip(("mean", "tracks"), engine._descriptors, strict=True):
                descriptors[:] = np.frombuffer(saved["looks"][name], "<f4").reshape(descriptors.shape)
        return engine


def _plain(records: Records) -> Any:
    return (
        {stored(name): _plain(records[name]) for name in records.dtype.names}
        if records.dtype.names
        else records.tolist()
    )


def _fill(records: Record, values: dict[str, Any]) -> None:
    for name in records.dtype.names:
        if records.dtype[name].names:
            _fill(records[name], values[stored(name)])
        else:
            records[name] = values[stored(name)]
