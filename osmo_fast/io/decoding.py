"""What files and streams share of PyAV: their packets, their rate, and their frames as pictures."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from osmo_fast.rows import Bytes

LONGEST_STEP_S = 10.0  # a longer one in a stream's own times is a jump of its clock
MOST_FAULTS = 1000  # in a row, before a file counts as ended


def open_file(path: Path) -> InputContainer:
    """A relative name could be read as a protocol. The flag has AVI read by its index, which damage does not shift."""
    return av.open(str(path.absolute()), container_options={"fflags": "+sortdts"})


def video_of(container: InputContainer) -> av.VideoStream:
    if not isinstance(video := container.streams.best("video"), av.VideoStream):
        raise av.InvalidDataError(0, "it holds no video")
    return video


def packets_of(container: InputContainer) -> Iterator[av.Packet[Any]]:
    """Those of all of a file's streams, on past what cannot be read."""
    faults = 0
    while faults < MOST_FAULTS:
        try:
            for packet in container.demux():
                if packet.size:
                    faults = 0
                    yield packet
            return
        except av.InvalidDataError, av.PatchWelcomeError:
            faults += 1


def is_timed(video: av.VideoStream) -> bool:
    """Bare streams of pictures have no times, and FFmpeg makes some up."""
    kind = video.container.format
    return not (kind.flags & av.format.Flags.no_timestamps.value or kind.name.endswith(("jpeg", "_pipe")))


def tells_order(video: av.VideoStream) -> bool:
    """Whether packets say in which order their frames are shown. If not, only a key frame knows its own place."""
    return not video.codec_context.has_b_frames or (
        is_timed(video) and video.container.format.name not in ("avi", "asf")
    )


def stated_rates(video: av.VideoStream) -> list[float]:
    """Frames a second, the likeliest first. A bare stream may have its encoder's word."""
    rates = (video.average_rate, video.guessed_rate) if is_timed(video) else (video.codec_context.framerate,)
    return [float(rate) for rate in rates if rate]


class Converter:
    """Turns a stream's frames into upright BGR pictures of the size of its first.

    Attributes:
        pixel_aspect: The width of such a picture's pixel, over its height.
    """

    def __init__(self, video: av.VideoStream, first: av.VideoFrame) -> None:
        self._size, self._turns = (first.width, first.height), round(first.rotation / 90)
        self._reformatter = VideoReformatter()
        aspect = video.sample_aspect_ratio or 1
        self.pixel_aspect = Fraction(aspect.numerator, aspect.denominator) ** (-1 if self._turns % 2 else 1)

    def __call__(self, frame: av.VideoFrame) -> Bytes:
        picture = self._reformatter.reformat(frame, *self._size, "bgr24", threads=1).to_ndarray()
        return np.ascontiguousarray(np.rot90(picture, self._turns), np.uint8)
