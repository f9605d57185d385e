"""Writing video that plays in a browser."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import numpy as np

from osmo_fast.io.opencv import cv2
from osmo_fast.io.output import replacing
from osmo_fast.rows import Bytes

TICK_S = Fraction(1, 90_000)
BT601 = 6  # FFmpeg's number for the colours that OpenCV converts to
_H264 = "libx264", {"preset": "superfast", "crf": "23"}
_KINDS = {
    ".mp4": ("mp4", *_H264),
    ".mov": ("mov", *_H264),
    ".mkv": ("matroska", *_H264),
    ".webm": ("webm", "libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "32", "b": "0", "row-mt": "1"}),
}


def check_film(path: Path) -> None:
    if path.suffix.lower() not in _KINDS:
        raise ValueError(f"the video {path} must end in one of {', '.join(_KINDS)}")


@contextmanager
def filming(
    path: Path, size: tuple[int, int], fps: float, live: bool = False, pixel_aspect: Fraction = Fraction(1)
) -> Iterator[Callable[[Bytes, float], None]]:
    """Yield a function that adds a BGR frame, at a time in seconds. A `live` film plays as far as it has come."""
    check_film(path)
    kind, encoder, options = _KINDS[path.suffix.lower()]
    flags = {"movflags": "frag_keyframe+empty_moov" if live else "faststart"} if kind in ("mp4", "mov") else {}
    if live:  # so that even a killed run loses only its last second
        flags |= {"flush_packets": "1"} | ({"frag_duration": "1000000"} if flags else {"cluster_time_limit": "1000"})
        options = options | ({"tune": "zerolatency"} if encoder == "libx264" else {"lag-in-frames": "0"})
    with replacing(path, live) as file, av.open(str(Path(file.name).absolute()), "w", kind, flags) as container:
        stream = cast(av.VideoStream, container.add_stream(encoder, Fraction(fps).limit_denominator(10_000), options))
        codec = stream.codec_context
        codec.width, codec.height = even_size = size[0] + size[0] % 2, size[1] + size[1] % 2  # codecs take no odd ones
        codec.pix_fmt, codec.time_base, codec.colorspace, codec.thread_type = "yuv420p", TICK_S, BT601, "AUTO"
        codec.sample_aspect_ratio = pixel_aspect
        first_s: float | None = None
        tick = -1

        def add(picture: Bytes, time_s: float) -> None:
            nonlocal first_s, tick
            first_s = time_s if first_s is None else first_s
            if size != even_size:
                picture = np.pad(picture, ((0, size[1] % 2), (0, size[0] % 2), (0, 0)), "edge")
            frame = av.VideoFrame.from_numpy_buffer(
                cast(Bytes, cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)), "yuv420p"
            )
            frame.pts = tick = max(round((time_s - first_s) / TICK_S), tick + 1)
            frame.time_base = TICK_S
            container.mux(stream.encode(frame))

        try:
            yield add
        finally:
            if tick >= 0:
                container.mux(stream.encode())
