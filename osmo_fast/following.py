"""Detecting and tracking frame by frame, in a live source or a video."""

import math
from collections.abc import Generator
from contextlib import ExitStack, closing
from datetime import timedelta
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
lazy from osmo_fast.detectors.running import Finder
lazy from osmo_fast.io.stream import Stream
lazy from osmo_fast.io.video import Video
lazy from osmo_fast.scene.guard import Guard

OUTAGE_S = 2.0  # the most that a break in a live source ages the tracks, unless it outlasts `max_hidden_s`


class Moment(NamedTuple):
    """One frame, and what was found in it."""

    number: int  # from 1. A live source's dropped frames count too.
    time_s: float  # since the first frame, or since 1970 in a live source
    frame: Bytes  # BGR
    detections: Floats  # (N, 6) x1, y1, x2, y2, score, class
    tracks: Floats  # as `Tracker.update` returns them
    tracker: Tracker  # to ask for its `events` and `reasons`
    dropped: int  # the frames so far that were damaged, or came while the detector was busy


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

    with closing(watch(source, detector, fps, as_scene(scene), appearance, config, device)) as watched:
        yield from (moment for _, moment in watched)


def is_live_footage(footage: Stream | Video) -> bool:
    return isinstance(footage, Stream) and not footage.is_recording


def watch(
    source: str | int | PathLike[str],
    detector: Detector | None,
    fps: float | None,
    scene: Scene | None,
    appearance: Appearance,
    config: Config,
    device: str,
) -> Generator[tuple[Stream | Video, Moment]]:
    """`follow`, with the footage beside each moment."""
    appearance, finder = check_appearance(appearance, device), Finder(detector, device)
    step()  # all that is slow comes before the first frame
    with ExitStack() as stack:
        if is_live(source):
            footage: Stream | Video = stack.enter_context(closing(Stream(str(source), fps)))
        else:
            footage = Video(find_video(as_path(str(source))) or str(source), fps)
        timed, live = isinstance(footage, Stream) or footage.uneven_times is not None, is_live_footage(footage)
        finder.start(footage.rate)
        tracker, guard = Tracker(footage.rate, scene, appearance, config, device), scene and Guard(scene)
        shots = stack.enter_context(closing(footage.shots()))
        last_number, last_s, skipped_s, damaged = 0, math.nan, 0.0, 0
        for number, time_s, frame in progress(shots, "Tracking", footage.count):
            unseen_s = time_s - last_s - (number - last_number) / footage.rate
            if live and unseen_s <= config.max_hidden_s:
                skipped_s += max(unseen_s - min(OUTAGE_S, config.max_lost_s / 2), 0.0)
            for _ in range(0 if timed else number - last_number - 1):
                tracker.update(None)
            damaged, last_number, last_s = damaged + number - last_number - 1, number, time_s
            if guard:
                guard.check(frame, number, time_s)
            detections = finder(frame, time_s)
            finder.check_camera(number, live)
            timestamp = timedelta(seconds=time_s - skipped_s) if timed else None
            tracks, dropped = tracker.update(detections, frame, timestamp), getattr(footage, "dropped", damaged)
            yield footage, Moment(number, time_s, frame, detections, tracks, tracker, dropped)
