"""Where the frame loop's pieces come from: a table, a table with its video, or footage alone."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice

import numpy as np

from osmo_fast.config import Config
from osmo_fast.io.recording import Recording
from osmo_fast.notices import progress
from osmo_fast.rows import CLASS, FRAME, Bytes, Flags, Floats, Ints
from osmo_fast.scene.model import Scene
lazy from osmo_fast.io.stream import Stream
lazy from osmo_fast.io.video import Video
lazy from osmo_fast.scene.guard import Guard

OUTAGE_S = 2.0  # the most that a break in a live source ages the tracks, unless it outlasts `max_hidden_s`
_NO_ROWS = np.empty((0, CLASS + 1))


@dataclass(slots=True)
class Piece:
    """One frame; or, with no `number`, a run of frames that have no pictures. Each stage fills in its part."""

    rows: Floats  # its detections, as a table
    number: int | None = None
    picture: Bytes | None = None
    time_s: float = math.nan
    timestamp: float = math.nan  # what the tracker is told, where frames are not evenly spaced
    place: slice = field(default_factory=lambda: slice(0, None))  # of `rows`, in their table
    tracks: Floats = field(init=False)  # of one frame, as `Tracker.update` returns them
    result: Floats = field(init=False)  # as `track` returns it, but that its index points into `rows`
    scene: Scene | None = None
    forward_ids: Floats | Ints | None = None  # offline: what the forward pass made of each row, or -1
    admitted: Flags | None = None  # and the rows that WASH left


class TableSource:
    """A recording's parts, each whole; or, with `pictures`, its frames."""

    live, frames = False, 0

    def __init__(self, recording: Recording, pictures: bool = False, to_the_end: bool = False) -> None:
        self.recording, self._pictures, self._to_the_end = recording, pictures, to_the_end
        self.fps, self.scale = recording.fps, recording.video_scale if pictures else 1.0
        self.pixel_aspect = recording.video.pixel_aspect if recording.video else Fraction(1)

    def pieces(self) -> Generator[Piece]:
        recording = self.recording
        if not self._pictures:
            yield from map(Piece, chain([recording.rows], recording.later))
            return
        (times, first_timed), video = recording.frame_times(), recording.require_video()
        with closing(recording.shots(to_the_end=self._to_the_end)) as shots:
            for number, picture, rows, place in shots:
                timestamp = times[number - first_timed] if 0 <= number - first_timed < len(times) else math.nan
                yield Piece(rows, number, picture, video.time_of(number - recording.origin), timestamp, place)

    def times_of(self, piece: Piece, frames_back: float = 0) -> Floats:
        return self.recording.times_of(piece.result[:, FRAME] - frames_back)

    def steps_of(self, piece: Piece) -> Floats:
        """For each of the result's rows, the time since the detector last looked."""
        return self.times_of(piece) - self.times_of(piece, self._stride)

    @cached_property
    def _stride(self) -> float:
        steps = np.diff(np.unique(self.recording.rows[:, FRAME]))
        return float(np.median(steps)) if len(steps) else 1.0


class FootageSource:
    """A video's or a stream's frames, with no detections yet.

    Attributes:
        frames, dropped: Those so far, and those of them that were damaged, or came while the detector was busy.
    """

    scale = 1.0

    def __init__(self, footage: Video | Stream, config: Config, scene: Scene | None = None) -> None:
        self.fps, self.size, self.pixel_aspect = footage.rate, footage.size, footage.pixel_aspect
        self.live, self.frames, self._damaged, self._step_s = footage.is_live, 0, 0, 0.0
        self._footage, self._config, self._guard = footage, config, scene and Guard(scene)
        self._shots, self._opening = footage.shots(), list[tuple[int, float, Bytes]]()

    @property
    def dropped(self) -> int:
        return getattr(self._footage, "dropped", self._damaged)

    def opening(self, count: int) -> list[Bytes]:
        """Look ahead at the first pictures."""
        self._opening = list(islice(self._shots, count))
        return [picture for *_, picture in self._opening]

    def pieces(self) -> Generator[Piece]:
        footage, config, last_s, skipped_s = self._footage, self._config, math.nan, 0.0
        shots: Iterator[tuple[int, float, Bytes]] = chain(self._opening, self._shots)
        with closing(self._shots):
            for number, time_s, picture in progress(shots, "Watching", footage.count):
                for lost in range(self.frames + 1, 0 if footage.is_timed else number):
                    yield Piece(_NO_ROWS, lost, None, (lost - 1) / self.fps)
                unseen_s = time_s - last_s - (number - self.frames) / self.fps
                if self.live and unseen_s <= config.max_hidden_s:
                    skipped_s += max(unseen_s - min(OUTAGE_S, config.max_lost_s / 2), 0.0)
                self._damaged += number - self.frames - 1
                self.frames, self._step_s, last_s = number, time_s - last_s if self.frames else 0.0, time_s
                if self._guard:
                    self._guard.check(picture, number, time_s)
                yield Piece(_NO_ROWS, number, picture, time_s, time_s - skipped_s if footage.is_timed else math.nan)

    def times_of(self, piece: Piece) -> Floats:
        return np.full(len(piece.result), piece.time_s)

    def steps_of(self, piece: Piece) -> float:
        return self._step_s


type Source = TableSource | FootageSource
