"""One connection to a network stream or a camera. An address may hold a password, so no error repeats it."""

import math
import ssl
from collections.abc import Generator

import av
import cv2
import numpy as np

from osmo_fast.arrays import Bytes
from osmo_fast.io.sequence import is_address

OPEN_S, SILENCE_S = 10.0, 4.0  # how long a source may take to answer, and to send its next frame
UNTIMED = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}  # FFmpeg makes their times up
OPTIONS = {"rtsp_flags": "prefer_tcp", "analyzeduration": "500000", "tls_verify": "1"}
Picture = tuple[float, Bytes]  # with the source's own time in seconds, or NaN
Pictures = Generator[Picture]


class Connection:
    """It is made once the first picture has come. Any failure, then or later, is a ConnectionError.

    Attributes:
        first, rest: The pictures. Only those of a recording come to an end.
        rate: The stated frames a second, or 0.
        is_recording: Whether the source states its length.
    """

    def __init__(self, source: str) -> None:
        self._name = "the stream" if is_address(source) else f"camera {source}"
        self.rate, self.is_recording = 0.0, False
        self.rest = self._guarded(self._from_address(source) if is_address(source) else self._from_camera(int(source)))
        first = next(self.rest, None)
        if first is None:
            raise ConnectionError(f"cannot read {self._name}: it has no frames")
        self.first = first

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

    def _from_address(self, address: str) -> Pictures:
        trusted = ssl.get_default_verify_paths().cafile  # SSL_CERT_FILE can name a camera's own certificate
        options = OPTIONS | ({"ca_file": trusted} if trusted else {})
        with av.open(address, options=options, timeout=(OPEN_S, SILENCE_S)) as container:
            for video in container.streams.video[:1]:
                self.rate = float(video.average_rate or video.guessed_rate or 0)
                self.is_recording, timed = bool(container.duration), container.format.name not in UNTIMED
                for packet in container.demux(video):
                    try:
                        frames = packet.decode()
                    except av.InvalidDataError:  # a damaged packet costs its own frame
                        continue
                    for frame in frames:
                        time_s = frame.time if timed and frame.time is not None else math.nan
                        picture = np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90))
                        yield time_s, np.ascontiguousarray(picture)

    def _from_camera(self, number: int) -> Pictures:
        camera = cv2.VideoCapture(number)
        try:
            self.rate = camera.get(cv2.CAP_PROP_FPS)
            while (shot := camera.read())[0]:
                yield math.nan, np.asarray(shot[1])
        finally:
            camera.release()
