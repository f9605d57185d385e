"""Live sources: network streams and cameras. An address may hold a password, so no message repeats it."""

import math
import ssl
import threading
import time
from collections import deque
from collections.abc import Generator
from contextlib import closing

import av
import cv2
import numpy as np

from osmo_fast.arrays import Bytes
from osmo_fast.config import FPS_LIMITS, check_number, check_size
from osmo_fast.io.images import shrunk
from osmo_fast.io.sequence import is_address
from osmo_fast.io.video import Shots
from osmo_fast.notices import warn

OPEN_S, SILENCE_S = 10.0, 4.0  # how long a source may take to answer, and to send its next frame
FIRST_RETRY_S, LAST_RETRY_S = 0.25, 2.0
WAITING_S, MOST_WAITING = 0.5, 16  # of frames that wait for the reader; beyond it the oldest is dropped
CATCH_UP = 2.0  # frames that come in a burst are handed on at up to this many times their own pace
ASSUMED_FPS = 25.0  # of a source that states none. Its frames have times, so little depends on it.
UNTIMED = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}  # FFmpeg makes their times up
OPTIONS = {"rtsp_flags": "prefer_tcp", "analyzeduration": "500000", "tls_verify": "1"}
Pictures = Generator[tuple[float, Bytes], None, None]  # with the source's own time in seconds, or NaN


class Stream:
    """Reads on a thread of its own from the moment that it is made, and reconnects until it is closed.

    An address that leads to a recording, with a stated length, is read once to its end, and loses no frame.

    Attributes:
        size, rate: The first frame's width and height, which all then have, and the stated frames a second.
        dropped: The frames that the reader was too slow for.
    """

    count = None

    def __init__(self, source: str | int, fps: float | None = None) -> None:
        self._source, self._name = source, "the stream" if is_address(source) else f"camera {source}"
        self.rate, self.dropped, self.is_recording = ASSUMED_FPS, 0, False
        self._epoch_s = time.time() - time.monotonic()
        self._waiting: deque[tuple[int, float, Bytes] | str | BaseException | None] = deque()
        self._changed, self._closed = threading.Condition(), threading.Event()
        given = None if fps is None else check_number("fps", fps, *FPS_LIMITS)
        pictures = self._connect()
        first = next(pictures)
        self.size, self.rate = check_size((first[1].shape[1], first[1].shape[0])), given or self.rate
        self._room = min(max(2, round(WAITING_S * self.rate)), MOST_WAITING)
        self._number, self._time_s = 0, -math.inf
        self._reader = threading.Thread(target=self._read, args=(first, pictures), daemon=True)
        self._reader.start()

    def shots(self) -> Shots:
        """Numbers count dropped frames too. Times are seconds since 1970, or since the start of a recording."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                shot = self._waiting.popleft()
                self._changed.notify()
            if shot is None:
                return
            if isinstance(shot, BaseException):
                raise shot
            if isinstance(shot, str):
                warn(shot)
            else:
                yield shot

    def close(self) -> None:
        self._closed.set()
        with self._changed:
            self._changed.notify_all()
        self._reader.join(1.0)  # one that waits for the network ends at its timeout

    def _connect(self) -> Pictures:
        """Yield frames until the connection breaks, which raises ConnectionError."""
        try:
            yield from self._from_address(str(self._source)) if is_address(self._source) else self._from_camera()
            cause = "it sends no frames"
        except av.ExitError:
            cause = "it does not answer in time"
        except av.FFmpegError as error:
            cause = str(error.strerror)
        else:
            if self.is_recording and self._started:
                return
        raise ConnectionError(f"cannot read {self._name}: {cause}")  # outside the handler, whose error has the address

    def _from_address(self, address: str) -> Pictures:
        self._started = False
        trusted = ssl.get_default_verify_paths().cafile  # SSL_CERT_FILE can name a camera's own certificate
        with av.open(
            address, options=OPTIONS | ({"ca_file": trusted} if trusted else {}), timeout=(OPEN_S, SILENCE_S)
        ) as container:
            for video in container.streams.video[:1]:
                self.is_recording, timed = bool(container.duration), container.format.name not in UNTIMED
                if not hasattr(self, "size") and 0 < (rate := video.average_rate or video.guessed_rate or 0) <= 1000:
                    self.rate = float(rate)
                for packet in container.demux(video):
                    try:
                        frames = packet.decode()
                    except av.InvalidDataError:  # a damaged packet costs its own frame
                        continue
                    for frame in frames:
                        picture = np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90))
                        self._started = True
                        yield (
                            frame.time if timed and frame.time is not None else math.nan,
                            np.ascontiguousarray(picture),
                        )

    def _from_camera(self) -> Pictures:
        camera = cv2.VideoCapture(int(self._source))
        try:
            if not hasattr(self, "size") and (rate := camera.get(cv2.CAP_PROP_FPS)) > 0:
                self.rate = rate
            while (shot := camera.read())[0]:
                yield math.nan, np.asarray(shot[1])
        finally:
            camera.release()

    def _read(self, first: tuple[float, Bytes], pictures: Pictures) -> None:
        try:
            while not self._closed.is_set():
                try:
                    with closing(pictures):
                        self._hand_on(first, pictures)
                    break
                except ConnectionError as error:
                    if self.is_recording:
                        raise
                    self._put(f"{error}; reconnecting (after frame {self._number:,})")
                pause_s = FIRST_RETRY_S
                while not self._closed.wait(pause_s):
                    try:
                        first = next(pictures := self._connect())
                        break
                    except ConnectionError:
                        pause_s = min(2 * pause_s, LAST_RETRY_S)
        except BaseException as error:
            self._put(error)
        self._put(None)

    def _hand_on(self, shot: tuple[float, Bytes] | None, pictures: Pictures) -> None:
        """The source's own steps in time are used where it has sane ones, and the clock's elsewhere."""
        last_s, handed_s = math.nan, time.monotonic()
        while shot is not None and not self._closed.is_set():
            step_s, last_s = shot[0] - last_s, shot[0]
            if self.is_recording:
                self._time_s = self._time_s + (step_s if step_s > 0 else 1 / self.rate) if self._number else 0.0
            elif 0 < step_s < OPEN_S:
                self._time_s += step_s
                self._closed.wait(handed_s + step_s / CATCH_UP - time.monotonic())
            else:
                self._time_s = max(self._epoch_s + time.monotonic(), self._time_s + 1e-3)
            self._number, handed_s = self._number + 1, time.monotonic()
            self._put((self._number, self._time_s, shrunk(shot[1], self.size)))
            shot = next(pictures, None)

    def _put(self, item: tuple[int, float, Bytes] | str | BaseException | None) -> None:
        with self._changed:
            if self.is_recording:
                self._changed.wait_for(lambda: len(self._waiting) < self._room or self._closed.is_set())
            frames = [place for place, waiting in enumerate(self._waiting) if isinstance(waiting, tuple)]
            if isinstance(item, tuple) and len(frames) >= self._room:
                del self._waiting[frames[0]]
                self.dropped += 1
            self._waiting.append(item)
            self._changed.notify_all()
