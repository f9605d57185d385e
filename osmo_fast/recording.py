"""One recording's detections, frame rate, picture size and video, and stepping through them."""

import math
from collections.abc import Container, Generator, Iterable, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from osmo_fast.arrays import Bytes, Floats, Ints, Seen, Singles
from osmo_fast.config import LONGEST_LOST_S, Config
from osmo_fast.engine import Engine
from osmo_fast.io.mot import has_classes
from osmo_fast.io.sequence import find_size
from osmo_fast.online.intake import SHORTEST_STEP_S
from osmo_fast.online.records import NO_CLASS
from osmo_fast.progress import progress
from osmo_fast.sight import Sight
lazy from osmo_fast.io.video import Video

type Footage = Video | None  # a dataclass evaluates its annotations, which would import OpenCV
type Pictures = Generator[tuple[int, Bytes | None]]  # by number; a damaged frame has none
_TO_TABLE = np.array([4, 0, 1, 2, 3, 5, 6])  # the step's columns, in a table's order


@dataclass(frozen=True)
class Recording:
    rows: Floats  # in order of frame
    fps: float
    config: Config  # with the scale of the rows' scores
    path: Path | None = None
    size: tuple[int, int] | None = None  # as the caller or the video gives it
    video: Footage = None
    timestamps: Floats | None = None  # in seconds
    refines: bool = False  # whether the rows are another tracker's, with any of its detections among them
    order: Ints | None = None  # each row's place in the caller's table, if that was in another order
    warns: bool = True  # of bad rows and odd scores
    span: tuple[int, int] | None = None  # the first and last frames of the whole, if `rows` are a part
    later: Iterable[Floats] = ()  # the parts after it

    def parts(self) -> Iterator[Recording]:
        return (replace(self, rows=rows, later=()) for rows in chain([self.rows], self.later))

    def require_video(self, user: str = "the network") -> Video:
        if self.video is None:
            raise ValueError(f"{user} needs pixels; pass the `video` (--video)")
        return self.video

    def picture_size(self) -> tuple[int, int] | None:
        return find_size(self.path) if self.size is None and self.path is not None else self.size

    @property
    def first_frame(self) -> int:
        return 1 if not len(self.rows) else self.span[0] if self.span else int(self.rows[0, 0])

    @property
    def last_frame(self) -> int:
        return 1 if not len(self.rows) else self.span[1] if self.span else int(self.rows[-1, 0])

    @property
    def origin(self) -> int:
        """The number of the video's first frame."""
        return min(self.first_frame, 1)

    def run(self, engine: Engine, seen: Seen | None = None) -> Floats:
        """Step an engine through the rows, and return `track`'s result."""
        result, status = engine.run(self.rows, *self._frame_times(), seen)
        engine.warn(status * self.warns)
        return result

    def watch(self, sight: Sight, embeddings: Singles | None = None, pictures: Pictures | None = None) -> Floats:
        """The same with each frame's picture, from the video's first."""
        assert self.video is not None
        times, first_timed = self._frame_times()
        results, statuses = [np.empty((0, 9))], 0
        sight.engine.trust_seconds()
        for number, frame, index in self.shots(pictures):
            time_s = times[number - first_timed] if len(times) and number >= first_timed else math.nan
            looks = None if embeddings is None else embeddings[index]
            count, status = sight.step(self.detections(index), time_s, frame, looks, self.video_scale)
            results.append(as_result(number, sight.engine.out[:count], index.start))
            statuses |= status
        sight.engine.warn(statuses * self.warns)
        return np.vstack(results)

    def detections(self, index: slice = slice(None)) -> Floats:
        """Some of the rows, as the step takes them."""
        boxes = self.rows[index].take([2, 3, 4, 5, 6, 7, 1][: 6 + self.refines], axis=1, mode="clip")
        if not has_classes(self.rows):
            boxes[:, 5] = NO_CLASS
        with np.errstate(invalid="ignore", over="ignore"):  # the step reports bad rows
            boxes[:, 2:4] += boxes[:, :2]
        return boxes

    @property
    def video_scale(self) -> float:
        """The video's pixels for each unit of the boxes."""
        assert self.video is not None and self.size is not None
        return self.video.size[1] / self.size[1]

    def shots(self, pictures: Pictures | None = None) -> Iterator[tuple[int, Bytes | None, slice]]:
        """Yield each frame up to the rows' last: its number, its picture and its rows.

        They start with the video's first, or go on with the `pictures` that an earlier part has left.
        """
        numbers, start = self.rows[:, 0].copy(), 0
        with nullcontext(pictures) if pictures else closing(self.pictures()) as frames:
            for number, frame in frames if len(numbers) else ():
                end = int(numbers.searchsorted(number, "right"))
                yield number, frame, slice(start, end)
                if (start := end) == len(numbers):
                    return

    def clock(self) -> tuple[Floats, int]:
        """`_frame_times` as the tracker counts them: a step forward is that much time, and any other is one frame."""
        times, first = self._frame_times()
        with np.errstate(invalid="ignore"):
            steps = np.diff(times, prepend=math.nan)
        return np.where(
            (steps > 0) & (steps < math.inf), steps.clip(SHORTEST_STEP_S, 2 * LONGEST_LOST_S), 1 / self.fps
        ).cumsum(), first

    def times_of(self, frames: Floats) -> Floats:
        """The seconds from the video's first frame to each of these, or their timestamps."""
        times, first = self._frame_times()
        if not len(times):
            return (frames - self.origin) / self.fps
        return times.take(frames.astype(np.intp) - first, mode="clip")

    def _frame_times(self) -> tuple[Floats, int]:
        """Return the timestamps, and the number of the frame that the first belongs to."""
        if self.timestamps is None or not len(self.rows):
            return np.empty(0), 0
        times, first, last = self.timestamps, self.first_frame, self.last_frame
        origin = min(first, 1)
        if times.ndim == 1 and len(times) > last - origin:
            return times, origin
        if times.shape == (last - first + 1,):
            return times, first
        raise ValueError(f"`timestamps` has shape {times.shape}; pass one for each frame from {origin} to {last}")

    def pictures(self, wanted: Container[int] | None = None, size: tuple[int, int] | None = None) -> Pictures:
        """Yield the video's frames up to the rows' last. Only those that are `wanted` have a picture."""
        assert self.video is not None
        number, origin, last = self.origin, self.origin, self.last_frame
        with closing(self.video.frames(lambda index: wanted is None or index + origin in wanted, size)) as frames:
            for number, frame in enumerate(progress(frames, "Watching", last + 1 - origin), origin):
                yield number, frame
                if number == last:
                    return
        raise self.video.too_short(number, last)


def as_result(number: int, tracks: Floats, first_index: int) -> Floats:
    """One frame of `Tracker.update`'s rows, as `track` returns them."""
    rows = np.empty((len(tracks), 9))
    rows[:, 0], rows[:, 1:8] = number, tracks[:, _TO_TABLE]
    rows[:, 4:6] -= rows[:, 2:4]
    rows[:, 8] = np.where(tracks[:, 7] < 0, -1, tracks[:, 7] + first_index)
    return rows
