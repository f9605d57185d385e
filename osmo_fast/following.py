"""Detecting and tracking frame by frame, in a live source or a video."""

import math
from collections.abc import Generator
from contextlib import ExitStack, closing
from os import PathLike
from typing import NamedTuple

from osmo_fast.appearance.choice import Appearance, check_appearance
from osmo_fast.arrays import Bytes, Detector, Floats
from osmo_fast.config import DEFAULTS, Config
from osmo_fast.io.sequence import as_path, find_video, is_live
from osmo_fast.online.step import step
from osmo_fast.progress import progress
from osmo_fast.scene.model import Scene, as_scene
from osmo_fast.tracker import Tracker

OUTAGE_S = 2.0  # the most that a break in a live source ages the tracks, unless it outlasts `max_hidden_s`


class Moment(NamedTuple):
    """One frame, and what was found in it."""

    number: int  # from 1. A live source's dropped frames count too.
    time_s: float  # since the first frame, or since 1970 in a live source
    frame: Bytes  # BGR
    detections: Floats  # (N, 6) x1, y1, x2, y2, score, class
    tracks: Floats  # as `Tracker.update` returns them
    tracker: Tracker  # to ask for its `events` and `reasons`
    dropped: int  # the frames so far that came while the detector was busy


def follow(
    source: str | int | PathLike[str],
    detector: Detector | None = None,
    *,
    fps: float | None = None,
    scene: Scene | str | PathLike[str] | None = None,
    appearance: Appearance = "color",
    config: Config = DEFAULTS,
    device: str = "auto",
) -> Generator[Moment]:
    """Yield a `Moment` for each frame. A live source goes on, through breaks, until you stop asking.

    Args:
        source: An RTSP or HTTP address, a camera's number, a video file or a folder of images.
        detector: As for `detect`.
        fps: In place of the source's own.
        scene, appearance, config, device: As for `Tracker`.
    """
    # Imported here, so that tracking boxes does not import OpenCV.
    from osmo_fast.detectors.running import Finder
    from osmo_fast.io.stream import Stream
    from osmo_fast.io.video import Video
    from osmo_fast.scene.guard import Guard

    scene, appearance, finder = as_scene(scene), check_appearance(appearance, device), Finder(detector, device)
    step()  # all that is slow comes before the first frame
    with ExitStack() as stack:
        if is_live(source):
            footage: Stream | Video = stack.enter_context(closing(Stream(str(source), fps)))
        else:
            footage = Video(find_video(as_path(str(source))) or str(source), fps)
        timed = isinstance(footage, Stream) or footage.uneven_times is not None
        finder.start(footage.rate)
        tracker, guard = Tracker(footage.rate, scene, appearance, config, device), Guard(scene)
        shots = stack.enter_context(closing(footage.shots()))
        last_number, last_s, skipped_s = 0, math.nan, 0.0
        for number, time_s, frame in progress(shots, "Tracking", footage.count):
            unseen_s = time_s - last_s - (number - last_number) / footage.rate
            if isinstance(footage, Stream) and not footage.is_recording and unseen_s <= config.max_hidden_s:
                skipped_s += max(unseen_s - min(OUTAGE_S, config.max_lost_s / 2), 0.0)
            last_number, last_s = number, time_s
            if scene is not None or finder.built_in:  # nothing else needs a fixed camera
                guard.check(frame, number, time_s)
            detections = finder(frame, time_s)
            tracks = tracker.update(detections, frame, time_s - skipped_s if timed else None)
            yield Moment(number, time_s, frame, detections, tracks, tracker, getattr(footage, "dropped", 0))
