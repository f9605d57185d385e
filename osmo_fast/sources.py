"""Opening a whole source, which has its detections or is a video that needs a detector."""

from dataclasses import replace
from os import PathLike

from numpy.typing import ArrayLike

from osmo_fast.arrays import Detector, Table
from osmo_fast.config import Config
from osmo_fast.io.sequence import as_path, find_footage
from osmo_fast.recording import Recording


def open_source(
    source: Table,
    fps: float | None,
    video: str | PathLike[str] | None,
    size: tuple[int, int] | None,
    timestamps: ArrayLike | None,
    config: Config,
    detector: Detector | None = None,
    device: str = "auto",
    online: bool = False,
) -> Recording:
    footage = find_footage(as_path(source), detector is not None) if isinstance(source, str | PathLike) else None
    if footage is None:
        if detector is not None:
            raise ValueError("a `detector` needs a video; pass its path in place of the table")
        return Recording.open(source, fps, video, size, timestamps, config)
    check_footage_alone(video, size)
    # Imported here, so that tracking boxes does not import OpenCV.
    from osmo_fast.detectors.running import Finder, detect_video
    from osmo_fast.io.video import Video

    opened, finder = Video(footage, fps), Finder(detector, device)
    opened.fps = opened.rate
    rows = detect_video(opened, finder, online)
    config = replace(config, score_range=config.score_range or finder.score_range)
    return Recording.open(rows, None, opened, None, timestamps, config)


def check_footage_alone(video: object, size: object) -> None:
    if video is not None or size is not None:
        raise ValueError("the source is itself a video; leave out `video` and `size` (--video, --size)")
