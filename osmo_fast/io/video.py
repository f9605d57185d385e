"""Video files and folders of images."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from copy import copy
from functools import cached_property
from itertools import count, dropwhile
from os import PathLike
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np

from osmo_fast.arrays import Bytes, Floats
from osmo_fast.config import FPS_LIMITS, check_number, check_size
from osmo_fast.io.images import read_image, reduced_size, shrunk
from osmo_fast.io.sequence import UNKNOWN_FPS, as_path, find_fps, images_in

AHEAD, KEPT_AHEAD = 8, 400  # frames that may wait, decoded, for the reader; more, if they are kept anyway
KEPT_BYTES = 2**29  # a reduced video of up to this much is decoded only once
Frames = Generator[Bytes | None]
Shots = Generator[tuple[int, float, Bytes]]  # each frame's number, time in seconds, and picture


class Video:
    """A video file, or a folder of images in the order of their numbers.

    Attributes:
        size: The width and height of a frame, upright.
        fps: Frames a second: as given, else the file's usual rate. None for a folder.
        count: The frames that it seems to have. Decoding may find fewer.
        uneven_times: The frames' times from 0, if their rate varies and no `fps` was given. Otherwise None.
    """

    def __init__(self, path: str | PathLike[str], fps: float | None = None) -> None:
        self.path = as_path(path)
        self.path.stat()  # an absent file gets the system's own error
        self._images = images_in(self.path) if self.path.is_dir() else None
        self._stated_fps = 0.0
        with closing(self._decode(lambda _: True)) as frames:
            first = next(frames, None)
        if first is None:
            raise ValueError(f"{self.path} has no frames that can be read; pass a video file or a folder of images")
        self.size = self._decoded_size = check_size((first.shape[1], first.shape[0]))
        self.fps, self.uneven_times = self._stated_fps if self._stated_fps > 0 else None, None
        times = np.empty(0) if self._images else _frame_times(self.path)
        self.count = len(self._images or times) or None
        if fps is not None:
            self.fps = check_number("fps", fps, *FPS_LIMITS)
        elif len(times) > 1 and np.abs(times * self._stated_fps - np.arange(len(times))).max() > 0.5:
            self.fps, self.uneven_times = 1 / float(np.median(np.diff(times))), times
        self._kept: dict[tuple[int, int], list[Bytes]] = {}  # shared with its reduced copies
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
        """The same in `reduced_size`. With `keep`, `shots` holds on to a short one's frames for all later readers."""
        small = copy(self)
        small.size = reduced_size(self.size)
        small._keeps = keep and 3 * small.size[0] * small.size[1] * (self.count or KEPT_BYTES) <= KEPT_BYTES
        return small

    def shots(self) -> Shots:
        """Yield every frame, numbered from 1."""
        kept = []
        with closing(self.frames()) as frames:
            for index, frame in enumerate(cast(Iterator[Bytes], frames)):
                kept += [frame] * self._keeps
                yield index + 1, self.time_of(index), frame
        if kept:
            self._kept[self.size] = kept

    def frames(self, wanted: Callable[[int], bool] = lambda _: True, size: tuple[int, int] | None = None) -> Frames:
        """Yield each frame as BGR of `size`, decoded ahead on another thread.

        A frame whose index, from 0, is not `wanted` comes as None, and costs less.
        """
        size = size or self.size
        if size in self._kept:
            yield from (frame if wanted(index) else None for index, frame in enumerate(self._kept[size]))
            return
        source = self._resized(self._decode(wanted), size)
        with closing(source), ThreadPoolExecutor(1) as thread:
            waiting = deque(thread.submit(next, source, False) for _ in range(KEPT_AHEAD if self._keeps else AHEAD))
            try:
                while (frame := waiting.popleft().result()) is not False:
                    waiting.append(thread.submit(next, source, False))
                    yield cast(Bytes | None, frame)
            finally:
                thread.shutdown(cancel_futures=True)

    def _resized(self, frames: Iterator[Bytes | None], size: tuple[int, int]) -> Frames:
        for index, frame in enumerate(frames):
            if frame is not None and frame.shape[1::-1] != self._decoded_size:
                where = self._images[index] if self._images else f"{self.path}, frame {index + 1},"
                raise ValueError("{} is not {}x{}, as the first frame is".format(where, *self._decoded_size))
            yield None if frame is None else shrunk(frame, size)

    def _decode(self, wanted: Callable[[int], bool]) -> Frames:
        if self._images is not None:
            yield from (read_image(file) if wanted(index) else None for index, file in enumerate(self._images))
            return
        capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        try:
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            self._stated_fps = capture.get(cv2.CAP_PROP_FPS)
            for index in count():
                if not capture.grab():
                    return
                yield np.asarray(capture.retrieve()[1]) if wanted(index) else None
        finally:
            capture.release()


def _frame_times(path: Path) -> Floats:
    """Read the frames' times off the packets, with no decoding. Returns none if the file has none that can be right."""
    try:
        with av.open(str(path.absolute())) as container:
            packets = dropwhile(lambda packet: not packet.is_keyframe, container.demux(video=0))
            stamps = (p.dts if p.pts is None else p.pts for p in packets if p.size and not p.is_discard)
            times = np.fromiter((np.nan if stamp is None else stamp for stamp in stamps), float)
            times *= float(container.streams.video[0].time_base or np.nan)
    except av.FFmpegError:
        return np.empty(0)
    times = np.sort(times[times >= times[:1]] - times[:1]) if np.isfinite(times).all() else times[:0]
    return times if (np.diff(times) > 0).all() else times[:0]
