"""One recording's detections, frame rate, picture size and video, and stepping through them."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.arrays import Bytes, Floats, Ints, Seen, Singles
from osmo_fast.config import LONGEST_LOST_S, Config
from osmo_fast.engine import Engine
from osmo_fast.io.mot import has_classes
from osmo_fast.io.sequence import find_size
from osmo_fast.online.intake import SHORTEST_STEP_S
from osmo_fast.online.records import NO_CLASS
from osmo_fast.progress import progress
from osmo_fast.sight import Sight

if TYPE_CHECKING:
    from osmo_fast.io.video import Video

_TO_TABLE = np.array([4, 0, 1, 2, 3, 5, 6])  # the step's columns, in a table's order


@dataclass(frozen=True)
class Recording:
    rows: Floats  # in order of frame
    fps: float
    config: Config  # with the scale of the rows' scores
    path: Path | None = None
    size: tuple[int, int] | None = None  # as the caller or the video gives it
    video: Video | None = None
    timestamps: ArrayLike | None = None
    refines: bool = False  # whether the rows are another tracker's, with any of its detections among them
    order: Ints | None = None  # each row's place in the caller's table, if that was in another order
    warns: bool = True  # of bad rows and odd scores

    def require_video(self, user: str = "the network") -> Video:
        if self.video is None:
            raise ValueError(f"{user} needs pixels; pass the `video` (--video)")
        return self.video

    def picture_size(self) -> tuple[int, int] | None:
        return find_size(self.path) if self.size is None and self.path is not None else self.size

    @property
    def first_frame(self) -> int:
        return int(self.rows[0, 0]) if len(self.rows) else 1

    @property
    def last_frame(self) -> int:
        return int(self.rows[-1, 0]) if len(self.rows) else 1

    def run(self, engine: Engine, seen: Seen | None = None) -> Floats:
        """Step an engine through the rows, and return `track`'s result."""
        result, status = engine.run(self.rows, *self._frame_times(), seen)
        engine.warn(status * self.warns)
        return result

    def watch(self, sight: Sight, embeddings: Singles | None = None) -> Floats:
        """The same with each frame's picture, from the video's first."""
        assert self.video is not None
        times, first_timed = self._frame_times()
        results, statuses = [np.empty((0, 9))], 0
        for number, frame, index in self.shots():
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

    def shots(self) -> Iterator[tuple[int, Bytes, slice]]:
        """Yield each frame from the video's first to the rows' last: its number, its picture and its rows."""
        assert self.video is not None
        numbers, start = self.rows[:, 0].copy(), 0
        for number, frame in self.frames(1, self.video.size, min(self.first_frame, 1)) if len(numbers) else ():
            end = int(numbers.searchsorted(number, "right"))
            yield number, frame, slice(start, end)
            start = end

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
            return (frames - min(self.first_frame, 1)) / self.fps
        return times.take(frames.astype(np.intp) - first, mode="clip")

    def _frame_times(self) -> tuple[Floats, int]:
        """Return the timestamps, and the number of the frame that the first belongs to."""
        if self.timestamps is None or not len(self.rows):
            return np.empty(0), 0
        times, first, last = np.array(self.timestamps, np.float64), self.first_frame, self.last_frame
        origin = min(first, 1)
        if times.ndim == 1 and len(times) > last - origin:
            return times, origin
        if times.shape == (last - first + 1,):
            return times, first
        raise ValueError(f"`timestamps` has shape {times.shape}; pass one for each frame from {origin} to {last}")

    def frames(self, step: int, size: tuple[int, int], first: int | None = None) -> Generator[tuple[int, Bytes]]:
        """Yield every `step`-th frame that the rows span, with its number. The video starts at 1, or 0 if they do."""
        assert self.video is not None
        wanted = range(self.first_frame if first is None else first, self.last_frame + 1, step)
        number = origin = min(wanted.start, 1)
        with closing(self.video.frames(lambda index: index + origin in wanted, size)) as frames:
            for number, frame in enumerate(progress(frames, "Watching", wanted.stop - origin), origin):
                if frame is not None:
                    yield number, frame
                if number == wanted.stop - 1:
                    return
        raise self.video.too_short(number, wanted.stop - 1)


def as_result(number: int, tracks: Floats, first_index: int) -> Floats:
    """One frame of `Tracker.update`'s rows, as `track` returns them."""
    rows = np.empty((len(tracks), 9))
    rows[:, 0], rows[:, 1:8] = number, tracks[:, _TO_TABLE]
    rows[:, 4:6] -= rows[:, 2:4]
    rows[:, 8] = np.where(tracks[:, 7] < 0, -1, tracks[:, 7] + first_index)
    return rows
