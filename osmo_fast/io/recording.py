"""One recording's table, with its frame rate, picture size, times and video."""

import math
from collections.abc import Container, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from osmo_fast.config import LONGEST_LOST_S, SHORTEST_STEP_S, Config
from osmo_fast.io.sequence import find_size
from osmo_fast.notices import progress
from osmo_fast.rows import FRAME, Bytes, Floats, Ints
lazy from osmo_fast.io.video import Video

type AnyVideo = Video | None  # a dataclass evaluates its annotations, which would import OpenCV


class Shot(NamedTuple):
    number: int
    picture: Bytes | None  # unless it is damaged, or was not wanted
    rows: Floats
    place: slice  # of those rows, in their part


@dataclass(frozen=True)
class Recording:
    rows: Floats  # in order of frame
    fps: float
    config: Config  # with the scale of the rows' scores
    path: Path | None = None
    size: tuple[int, int] | None = None  # as the caller or the video gives it
    video: AnyVideo = None
    timestamps: Floats | None = None  # in seconds
    refines: bool = False  # whether the rows are another tracker's, with any of its detections among them
    order: Ints | None = None  # each row's place in the caller's table, if that was in another order
    later: Iterable[Floats] = ()  # further parts of a long table, each of whole frames
    span: tuple[int, int] | None = None  # the first frame and the last, if they are not those of `rows`

    def require_video(self, user: str = "the network") -> Video:
        if self.video is None:
            raise ValueError(f"{user} needs pixels; pass the `video` (--video)")
        return self.video

    def picture_size(self) -> tuple[int, int] | None:
        return find_size(self.path) if self.size is None and self.path is not None else self.size

    @property
    def first_frame(self) -> int:
        return self.span[0] if self.span else int(self.rows[0, FRAME]) if len(self.rows) else 1

    @property
    def last_frame(self) -> int:
        return self.span[1] if self.span else int(self.rows[-1, FRAME]) if len(self.rows) else 1

    @property
    def origin(self) -> int:
        """The number of the video's first frame."""
        return min(self.first_frame, 1)

    @property
    def video_scale(self) -> float:
        """The video's pixels for each unit of the boxes."""
        assert self.video is not None and self.size is not None
        return self.video.size[1] / self.size[1]

    def shots(
        self, wanted: Container[int] | None = None, size: tuple[int, int] | None = None, to_the_end: bool = False
    ) -> Generator[Shot]:
        """Yield each of the video's frames up to the table's last, with a picture if it is `wanted`."""
        video, origin, last = self.require_video(), self.origin, self.last_frame
        parts, rows, number, start = chain([self.rows], self.later), self.rows[:0], origin - 1, 0
        with closing(video.frames(lambda index: wanted is None or index + origin in wanted, size)) as pictures:
            count = video.count if to_the_end else last + 1 - origin
            for number, picture in enumerate(progress(pictures, "Watching", count) if count else (), origin):
                if start == len(rows):
                    rows, start = next(parts, rows[:0]), 0
                    numbers = rows[:, FRAME].copy()
                end = int(numbers.searchsorted(number, "right"))
                yield Shot(number, picture, rows[start:end], slice(start, start := end))
                if number == last and not to_the_end:
                    return
        if number < last:
            raise video.too_short(number, last)

    def clock(self) -> tuple[Floats, int]:
        """`frame_times` as the tracker counts them: a step forward is that much time, and any other is one frame."""
        times, first = self.frame_times()
        with np.errstate(invalid="ignore"):
            steps = np.diff(times, prepend=math.nan)
        return np.where(
            (steps > 0) & (steps < math.inf), steps.clip(SHORTEST_STEP_S, 2 * LONGEST_LOST_S), 1 / self.fps
        ).cumsum(), first

    def times_of(self, frames: Floats) -> Floats:
        """The seconds from the video's first frame to each of these, or their timestamps."""
        times, first = self.frame_times()
        if not len(times):
            return (frames - self.origin) / self.fps
        return times.take(frames.astype(np.intp) - first, mode="clip")

    def frame_times(self) -> tuple[Floats, int]:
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
