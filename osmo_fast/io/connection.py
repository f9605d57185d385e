"""One connection to a network stream or a camera. An address may hold a password, so no error repeats it."""

import math
import ssl
import sys
import time
from collections.abc import Generator
from fractions import Fraction
from typing import Any, cast

import av
from av.container import InputContainer

from osmo_fast.io.decoding import Converter, is_timed, stated_rates, video_of
from osmo_fast.io.sequence import is_address
from osmo_fast.rows import Bytes

OPEN_S, SILENCE_S = 10.0, 4.0  # how long a source may take to answer, and to send its next frame
KEY_FRAME_S = 30.0  # further, for the first frame that can be decoded
OPTIONS = {"rtsp_flags": "prefer_tcp", "analyzeduration": "500000", "tls_verify": "1"}
Picture = tuple[float, Bytes | None]  # the source's own time in seconds or NaN, and a picture unless it is damaged
Pictures = Generator[Picture]


class Connection:
    """It is made once the first picture has come. Any failure, then or later, is a ConnectionError.

    Attributes:
        first, rest: The pictures. Only those of a recording come to an end.
        rate: The stated frames a second, or 0.
        is_recording: Whether the source states its length.
        pixel_aspect: A pixel's width over its height.
    """

    def __init__(self, source: str) -> None:
        self._name = "the stream" if is_address(source) else f"camera {source}"
        self.rate, self.is_recording = 0.0, False
        self.pixel_aspect, self.rest = Fraction(1), self._guarded(self._pictures(source))
        time_s, first = next(self.rest, (math.nan, None))
        if first is None:
            raise ConnectionError(f"cannot read {self._name}: it has no frames")
        self.first = time_s, first

    def _guarded(self, pictures: Pictures) -> Pictures:
        try:
            yield from pictures
            if self.is_recording:
                return
            cause = "it sends no frames"
        except av.ExitError:
            cause = "it does not answer in time"
        except av.FFmpegError as error:
            cause = str(error.strerror)
        raise ConnectionError(f"cannot read {self._name}: {cause}")  # outside the handler, whose error has the address

    def _pictures(self, source: str) -> Pictures:
        with _open(source) as container:
            video, convert = video_of(container), None
            self.rate, self.is_recording = next(iter(stated_rates(video)), 0.0), _is_recording(container, video)
            timed, shown_s = is_timed(video) and is_address(source), time.monotonic() + KEY_FRAME_S
            for packet in container.demux():  # of all streams: sound that goes on would hide that the pictures stop
                if time.monotonic() - shown_s > SILENCE_S and not self.is_recording:
                    return
                try:
                    frames = video.decode(cast(Any, packet)) if packet.stream_index == video.index else []
                except av.InvalidDataError, av.PatchWelcomeError:
                    yield from [(math.nan, None)] * (convert is not None)
                    continue
                for frame in frames:
                    convert = convert or Converter(video, frame)
                    self.pixel_aspect = convert.pixel_aspect
                    yield frame.time if timed and frame.time is not None else math.nan, convert(frame)
                    shown_s = time.monotonic()


def _open(source: str) -> InputContainer:
    if is_address(source):
        trusted = ssl.get_default_verify_paths().cafile  # SSL_CERT_FILE can name a camera's own certificate
        kind, options = None, OPTIONS | ({"ca_file": trusted} if trusted else {})
    elif sys.platform == "darwin":
        kind, options = "avfoundation", {"framerate": "30"}  # its default is 29.97, which cameras refuse
    else:
        source, kind, options = f"/dev/video{int(source)}", "v4l2", {}
    return av.open(source, "r", kind, options, timeout=(OPEN_S, SILENCE_S))


def _is_recording(container: InputContainer, video: av.VideoStream) -> bool:
    """A playlist's size is not its video's, and the first fragment of a live MP4 gives it a duration."""
    kind = container.format.name
    sized = (container.size or 0) > 0 and kind not in ("hls", "dash", "mpjpeg")
    return sized or bool(container.duration and ("mp4" not in kind or video.frames))
