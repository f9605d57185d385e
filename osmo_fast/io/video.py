"""Video files and folders of images."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from os import PathLike
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from osmo_fast.arrays import Bytes
from osmo_fast.config import check_size
from osmo_fast.io.images import images_in, read_image, shrunk

AHEAD = 8  # frames that may wait, decoded, for the reader
Frames = Generator[Bytes | None, None, None]


class Video:
    """A video file, or a folder of images in the order of their numbers.

    Attributes:
        size: The width and height of a decoded frame.
        fps: Frames a second, or None for a folder.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self.path.stat()  # an absent file gets the system's own error
        self.fps: float | None = None
        if self.path.is_dir():
            self._images = images_in(self.path)
        with closing(self._decode(lambda _: True)) as frames:
            first = next(frames, None)
        if first is None:
            raise ValueError(f"{self.path} has no frames that can be read; pass a video file or a folder of images")
        self.size = check_size((first.shape[1], first.shape[0]))

    def frames(
        self, wanted: Callable[[int], bool] = lambda _: True, size: tuple[int, int] | None = None
    ) -> Generator[Bytes | None, None, None]:
        """Yield each frame as BGR of `size`, decoded ahead on another thread.

        A frame whose index, from 0, is not `wanted` comes as None, and costs less.
        """
        source = self._resized(self._decode(wanted), size or self.size)
        with closing(source), ThreadPoolExecutor(1) as thread:
            waiting = deque(thread.submit(next, source, False) for _ in range(AHEAD))
            while (frame := waiting.popleft().result()) is not False:
                waiting.append(thread.submit(next, source, False))
                yield cast(Bytes | None, frame)

    def _resized(self, frames: Iterator[Bytes | None], size: tuple[int, int]) -> Frames:
        for index, frame in enumerate(frames):
            if frame is not None and frame.shape[1::-1] != self.size:
                where = self._images[index] if self.path.is_dir() else f"{self.path}, frame {index + 1},"
                raise ValueError(f"{where} is not {self.size[0]}x{self.size[1]}, as the first frame is")
            yield None if frame is None else shrunk(frame, size)

    def _decode(self, wanted: Callable[[int], bool]) -> Frames:
        if self.path.is_dir():
            yield from (read_image(file) if wanted(index) else None for index, file in enumerate(self._images))
            return
        capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        try:
            stated = capture.get(cv2.CAP_PROP_FPS)
            self.fps = stated if stated > 0 else None
            for index in count():
                if not capture.grab():
                    return
                yield np.asarray(capture.retrieve()[1]) if wanted(index) else None
        finally:
            capture.release()
