"""One recording's detections, frame rate, picture size and video, gathered from what the caller gave."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.arrays import Bytes, Floats, Ints, Seen, Singles, Table
from osmo_fast.config import FPS_LIMITS, LONGEST_LOST_S, Config, check_number, check_size
from osmo_fast.engine import Engine
from osmo_fast.io.mot import as_rows, check_unique_ids, has_classes
from osmo_fast.io.sequence import UNKNOWN_FPS, as_path, find_detections, find_fps, find_size, find_video
from osmo_fast.kernels.intake import DETECTED, SHORTEST_STEP_S
from osmo_fast.kernels.records import NO_CLASS
from osmo_fast.progress import progress
from osmo_fast.scene.model import same_shape
from osmo_fast.score_scale import fit_score_range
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
    video: "Video | None" = None
    timestamps: ArrayLike | None = None
    refines: bool = False  # whether the rows are another tracker's, with any of its detections among them
    order: Ints | None = None  # each row's place in the caller's table, if that was in another order
    warns: bool = True  # of bad rows and odd scores

    @classmethod
    def open(
        cls,
        table: Table,
        fps: float | None,
        video: "str | PathLike[str] | Video | None",
        size: tuple[int, int] | None,
        timestamps: ArrayLike | None,
        config: Config,
        refines: bool = False,
        detections: Table | None = None,
    ) -> "Recording":
        """The frame rate and the size come from the arguments, else the video, else the table's seqinfo.ini."""
        source = as_path(table) if isinstance(table, str | PathLike) else None
        path = source if source is None or refines else find_detections(source)
        rows = as_rows(table if path is None else path, "table")
        if refines:
            rows = _with_detections(rows, str(path or "`table`"), detections)
        opened = open_video(video or (source and find_video(source)), fps)
        if opened is not None:
            fps, size = opened.fps, opened.size if size is None else size
            if timestamps is None and opened.uneven_times is not None and len(rows):
                timestamps = _video_times(opened, rows)
        if fps is None and path is not None:
            fps = find_fps(path)
        if fps is None:
            raise ValueError(UNKNOWN_FPS)
        if opened is not None:
            opened.fps = fps
        if config.score_range is None:
            config = replace(
                config,
                score_range=fit_score_range(
                    rows[rows[:, 1] < 0, 6] if refines else rows[:, 6].copy(), config.start_score
                ),
            )
        size = None if size is None else check_size(size)
        if opened is not None and size is not None and not same_shape(size, opened.size):
            raise ValueError(
                f"`size` is {size}, and the video's is {opened.size}, another shape; leave out `size` (--size)"
            )
        order = np.argsort(rows[:, 0], kind="stable") if (rows[1:, 0] < rows[:-1, 0]).any() else None
        rows, fps = rows if order is None else rows[order], check_number("fps", fps, *FPS_LIMITS)
        return cls(rows, fps, config, path, size, opened, timestamps, refines, order)

    def require_video(self, user: str = "the network") -> "Video":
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

    def frames(
        self, step: int, size: tuple[int, int], first: int | None = None
    ) -> Generator[tuple[int, Bytes], None, None]:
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


def open_video(video: "str | PathLike[str] | Video | None", fps: float | None) -> "Video | None":
    if not isinstance(video, str | PathLike):
        return video
    from osmo_fast.io.video import Video  # here, so that tracking boxes does not import OpenCV

    return Video(video, fps)


def _video_times(video: "Video", rows: Floats) -> Floats:
    assert video.uneven_times is not None
    origin, last = min(int(rows[:, 0].min()), 1), int(rows[:, 0].max())
    if last - origin >= 2 * len(video.uneven_times):  # nearer the end, decoding has the last word
        raise video.too_short(len(video.uneven_times) + origin - 1, last)
    return np.append(video.uneven_times, [video.time_of(k) for k in range(len(video.uneven_times), last - origin + 1)])


def _with_detections(tracks: Floats, name: str, detections: Table | None) -> Floats:
    """Return a tracker's rows and then its detections. A negative id is none."""
    named = tracks[:, 1] >= 0
    if len(tracks) and not named.any():
        raise ValueError(f"{name} has no ids; these look like detections, which `track` takes")
    check_unique_ids(tracks[:, 0][named], tracks[:, 1][named], name)
    if detections is None and named.all():
        return tracks
    parts = [tracks, as_rows([] if detections is None else detections, "detections")]
    rows = np.full((sum(map(len, parts)), 8), NO_CLASS)
    for part, place in zip(parts, np.split(rows, [len(tracks)]), strict=True):
        place[:, : 7 + has_classes(part)] = part[:, : 7 + has_classes(part)]
    rows[: len(tracks), 1][~named], rows[len(tracks) :, 1] = -1, DETECTED
    return rows
