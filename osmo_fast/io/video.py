"""Video files and folders of images."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from copy import copy
from fractions import Fraction
from functools import cached_property
from itertools import chain, count
from os import PathLike
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer

from osmo_fast.config import FPS_LIMITS, check_number, check_size
from osmo_fast.io.decoding import Converter, open_file, packets_of, stated_rates, tells_order, video_of
from osmo_fast.io.images import read_image, reduced_size, shrunk
from osmo_fast.io.sequence import UNKNOWN_FPS, as_path, find_fps, images_in
from osmo_fast.io.timeline import Timeline
from osmo_fast.notices import warn
from osmo_fast.rows import Bytes

AHEAD, KEPT_AHEAD = 8, 400  # frames that may wait, decoded, for the reader; more, if they are kept anyway
KEPT_BYTES = 2**29  # a reduced video of up to this much is decoded only once
Frames = Generator[Bytes | None]
Shots = Generator[tuple[int, float, Bytes]]  # each frame's number, time in seconds, and picture


class Video:
    """A video file, or a folder of images in the order of their numbers.

    Attributes:
        size: The width and height of a frame, upright.
        fps: Frames a second: as given, else the file's usual rate. None for a folder, or a bare stream.
        count: The frames that it seems to have. Decoding may find fewer.
        pixel_aspect: A pixel's width over its height.
        uneven_times: The frames' times from 0, if their rate varies and no `fps` was given. Otherwise None.
    """

    is_live = False

    def __init__(self, path: str | PathLike[str], fps: float | None = None) -> None:
        self.path = as_path(path)
        self.path.stat()  # an absent file gets the system's own error
        self._images = images_in(self.path) if self.path.is_dir() else None
        self.pixel_aspect, self._damage = Fraction(1), _Damage()
        first, rates = self._read_header() if self._images is None else (next(self._decode(lambda _: True), None), [])
        if first is None:
            raise ValueError(f"{self.path} has no frames that can be read; pass a video file or a folder of images")
        self.size = self._decoded_size = check_size((first.shape[1], first.shape[0]))
        times = np.empty(0) if self._images else self._timeline.times
        self.count = len(self._images) if self._images else self._timeline.length
        even = (rate for rate in rates if np.abs(times * rate - np.arange(len(times))).max(initial=0) <= 0.5)
        self.fps, self.uneven_times = next(even, None) if fps is None else check_number("fps", fps, *FPS_LIMITS), None
        if self.fps is None and len(times) > 1:
            self.fps, self.uneven_times = 1 / float(np.median(np.diff(times))), times
        self.is_timed = self.uneven_times is not None
        self._kept: dict[tuple[int, int], list[Bytes | None]] = {}  # shared with its reduced copies
        self._keeps = False

    @cached_property
    def rate(self) -> float:
        """`fps`, else what a seqinfo.ini states."""
        if fps := self.fps or find_fps(self.path):
            return fps
        raise ValueError(UNKNOWN_FPS)

    def time_of(self, index: int) -> float:
        """Of a frame, counted from 0."""
        if self.uneven_times is None:
            return index / self.rate
        known = min(index, len(self.uneven_times) - 1)
        return float(self.uneven_times[known]) + (index - known) / self.rate

    def too_short(self, last: int, needed: int) -> ValueError:
        return ValueError(
            f"{self.path} ends at frame {last}, but the detections go on to frame {needed}; "
            "the video is cut short, or is not theirs"
        )

    def reduced(self, keep: bool = False) -> Video:
        """The same in `reduced_size`. With `keep`, a short one's frames are held for all later readers."""
        small = copy(self)
        small.size = reduced_size(self.size)
        small._keeps = keep and 3 * small.size[0] * small.size[1] * (self.count or KEPT_BYTES) <= KEPT_BYTES
        return small

    def shots(self) -> Shots:
        """Yield every frame that is not lost to damage, numbered from 1."""
        with closing(self.frames()) as frames:
            for index, frame in enumerate(frames):
                if frame is not None:
                    yield index + 1, self.time_of(index), frame

    def frames(self, wanted: Callable[[int], bool] = lambda _: True, size: tuple[int, int] | None = None) -> Frames:
        """Yield each frame as BGR of `size`, decoded ahead on another thread.

        A frame whose index, from 0, is not `wanted` comes as None, and costs less. So does a damaged one.
        """
        size = size or self.size
        if size in self._kept:
            yield from (frame if wanted(index) else None for index, frame in enumerate(self._kept[size]))
            return
        kept: list[Bytes | None] = []
        keeps = self._keeps and size == self.size
        source = self._resized(self._decode((lambda _: True) if keeps else wanted), size)
        with closing(source), ThreadPoolExecutor(1) as thread:
            waiting = deque(thread.submit(next, source, False) for _ in range(KEPT_AHEAD if self._keeps else AHEAD))
            try:
                for index in count():
                    if (frame := waiting.popleft().result()) is False:
                        break
                    waiting.append(thread.submit(next, source, False))
                    kept += [cast(Bytes | None, frame)] * keeps
                    yield cast(Bytes | None, frame) if wanted(index) else None
                if keeps:
                    self._kept[size] = kept
            finally:
                thread.shutdown(cancel_futures=True)
                self._damage.tell(self.path)

    def _resized(self, frames: Iterator[Bytes | None], size: tuple[int, int]) -> Frames:
        for index, frame in enumerate(frames):
            if frame is not None and frame.shape[1::-1] != self._decoded_size:
                where = (self._images or [])[index]
                raise ValueError("{} is not {}x{}, as the first frame is".format(where, *self._decoded_size))
            yield None if frame is None else shrunk(frame, size)

    def _decode(self, wanted: Callable[[int], bool]) -> Frames:
        if self._images is not None:
            yield from (read_image(file) if wanted(index) else None for index, file in enumerate(self._images))
            return
        done, damaged = 0, self._timeline.is_damaged
        with open_file(self.path) as container:
            ordered = tells_order(video_of(container))
            for frame in _frames(container, self._timeline.frame_of.tolist()):
                if frame is None or frame.is_corrupt:
                    damaged = True
                    self._damage.note(done, 0)
                if frame is None:
                    continue
                if damaged and frame.pts is not None and (ordered or frame.key_frame):
                    if ordered and frame.pts < done:  # it comes too late
                        continue
                    if frame.pts > done:
                        yield from self._damage.note(done, frame.pts - done)
                        done = frame.pts
                yield self._convert(frame) if wanted(done) else None
                done += 1
        if (damaged and done < self.count) or self._timeline.is_cut_short:
            yield from self._damage.note(done, max(self.count - done, 0))

    def _read_header(self) -> tuple[Bytes | None, list[float]]:
        """Returns the first picture, and the stated rates."""
        with suppress(av.FFmpegError, StopIteration):
            with open_file(self.path) as container:
                video, first = video_of(container), next(filter(None, _frames(container, [])))
                self._convert, rates = Converter(video, first), stated_rates(video)
            check_size((first.width, first.height))
            with open_file(self.path) as container:
                self._timeline = Timeline.of(container, first.interlaced_frame)
            self.pixel_aspect = self._convert.pixel_aspect
            return self._convert(first), rates
        return None, []


class _Damage:
    """What decoding has met. It is warned of once, however often the video is decoded."""

    def __init__(self) -> None:
        self._lost: dict[int, int] = {}  # by the index of the first of them
        self._told = -1

    def note(self, index: int, lost: int) -> list[None]:
        self._lost[index] = max(lost, self._lost.get(index, 0))
        return [None] * lost

    def tell(self, path: Path) -> None:
        if self._lost and (lost := sum(self._lost.values())) > self._told:
            self._told, skipped = lost, f"{lost:,} of its frames were skipped" if lost else "frames may be missing"
            warn(f"{path} is damaged or cut short, first near frame {min(self._lost) + 1:,}; {skipped}")


def _frames(container: InputContainer, indices: list[int]) -> Iterator[av.VideoFrame | None]:
    """Each frame has its packet's index as `pts`. None stands for a packet that cannot be decoded."""
    video, labels = video_of(container), iter(indices)
    video.codec_context.thread_type = "AUTO"
    for packet in chain((packet for packet in packets_of(container) if packet.stream_index == video.index), [None]):
        if packet is not None:
            packet.pts, packet.dts = next(labels, None), None
        try:
            yield from video.decode(packet)
        except av.FFmpegError:
            yield None
