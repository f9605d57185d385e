"""A live source's frames, with their numbers and times, through breaks and past a slow reader."""

import math
import threading
import time
from collections import deque
from contextlib import closing, suppress
from itertools import chain

from osmo_fast.config import FPS_LIMITS, check_number, check_size
from osmo_fast.io.connection import Connection
from osmo_fast.io.decoding import LONGEST_STEP_S
from osmo_fast.io.images import shrunk
from osmo_fast.io.video import Shots
from osmo_fast.notices import warn
from osmo_fast.rows import Bytes

FIRST_RETRY_S, LAST_RETRY_S = 0.25, 2.0
WAITING_S, MOST_WAITING = 0.5, 16  # of frames that wait for the reader; beyond it the oldest is dropped
CATCH_UP = 2.0  # frames that come in a burst are handed on at up to this many times their own pace
ASSUMED_FPS, MOST_FPS = 25.0, 1000.0  # for a source that states no sane rate. Its frames have times, which count more.
Item = tuple[int, float, Bytes] | str | BaseException | None  # a frame, a warning, a failure, or the end


class Stream:
    """Reads on a thread of its own from the moment that it is made, and reconnects until it is closed.

    An address that leads to a recording, with a stated length, is read once to its end, and loses no frame.

    Attributes:
        size, rate: The first frame's width and height, which all then have, and the stated frames a second.
        dropped: The frames that the reader was too slow for, or that came damaged.
    """

    count, is_timed = None, True

    def __init__(self, source: str, fps: float | None = None) -> None:
        given = None if fps is None else check_number("fps", fps, *FPS_LIMITS)
        self._source, connection = source, Connection(source)
        height, width = connection.first[1].shape[:2]
        self.size, self.is_recording, self.dropped = check_size((width, height)), connection.is_recording, 0
        self.rate = given or (connection.rate if 0 < connection.rate <= MOST_FPS else ASSUMED_FPS)
        self.pixel_aspect, self.is_live = connection.pixel_aspect, not self.is_recording
        self._room = min(max(2, round(WAITING_S * self.rate)), MOST_WAITING)
        self._epoch_s, self._number, self._time_s = time.time() - time.monotonic(), 0, -math.inf
        self._waiting: deque[Item] = deque()
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._reader = threading.Thread(target=self._read, args=(connection,), daemon=True)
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

    def _read(self, connection: Connection | None) -> None:
        try:
            while connection is not None:
                try:
                    with closing(connection.rest):
                        self._hand_on(connection)
                    break
                except ConnectionError as error:
                    if self.is_recording:
                        raise
                    self._put(f"{error}; reconnecting (after frame {self._number:,})")
                connection = self._reconnect()
        except BaseException as error:
            self._put(error)
        self._put(None)

    def _reconnect(self) -> Connection | None:
        pause_s = FIRST_RETRY_S
        while not self._closed.wait(pause_s):
            with suppress(ConnectionError):
                return Connection(self._source)
            pause_s = min(2 * pause_s, LAST_RETRY_S)
        return None

    def _hand_on(self, connection: Connection) -> None:
        """The source's own steps in time are used where it has sane ones, and the clock's elsewhere."""
        last_s, handed_s = math.nan, time.monotonic()
        for own_s, picture in chain([connection.first], connection.rest):
            if picture is None:
                self._number, self.dropped = self._number + 1, self.dropped + 1
                continue
            step_s, last_s = own_s - last_s, own_s
            if self.is_recording:
                self._time_s = self._time_s + (step_s if step_s > 0 else 1 / self.rate) if self._number else 0.0
            elif 0 < step_s < LONGEST_STEP_S:
                self._time_s += step_s
                self._closed.wait(handed_s + step_s / CATCH_UP - time.monotonic())
            else:
                self._time_s = max(self._epoch_s + time.monotonic(), self._time_s + 1e-3)
            if self._closed.is_set():
                return
            self._number, handed_s = self._number + 1, time.monotonic()
            self._put((self._number, self._time_s, shrunk(picture, self.size)))

    def _put(self, item: Item) -> None:
        with self._changed:
            if self.is_recording:
                self._changed.wait_for(lambda: len(self._waiting) < self._room or self._closed.is_set())
            frames = [place for place, waiting in enumerate(self._waiting) if isinstance(waiting, tuple)]
            if isinstance(item, tuple) and len(frames) >= self._room:
                del self._waiting[frames[0]]
                self.dropped += 1
            self._waiting.append(item)
            self._changed.notify_all()
