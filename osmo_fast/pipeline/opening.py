"""Opening a table, with its frame rate, picture size, times and video."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.config import DEFAULTS, FPS_LIMITS, Config, check_number, check_size
from osmo_fast.io.mot import as_rows, check_unique_ids, parts_of
from osmo_fast.io.recording import Recording
from osmo_fast.io.score_scale import ScoreSample, fit_score_range
from osmo_fast.io.sequence import UNKNOWN_FPS, as_path, find_detections, find_fps, find_video
from osmo_fast.io.spool import Spool
from osmo_fast.io.times import as_seconds, not_seconds
from osmo_fast.notices import warn
from osmo_fast.online.intake import UNIT_VOTES, units_per_second
from osmo_fast.rows import DETECTED, FRAME, ID, NO_CLASS, SCORE, Floats, Table, has_classes
from osmo_fast.scene.model import same_shape
lazy from osmo_fast.io.video import Video


def open_table(
    table: Table,
    fps: float | None = None,
    video: str | PathLike[str] | Video | None = None,
    size: tuple[int, int] | None = None,
    timestamps: ArrayLike | None = None,
    config: Config = DEFAULTS,
    refines: bool = False,
    detections: Table | None = None,
    in_parts: bool = False,
) -> Recording:
    """The frame rate and the size come from the arguments, else the video, else the table's seqinfo.ini.

    With `in_parts`, a file in order of frame is not held whole: the recording's `later` brings the rest.
    """
    source = as_path(table) if isinstance(table, str | PathLike) else None
    path = source if source is None or refines else find_detections(source)
    sample, name = ScoreSample(), str(path or "`table`")

    def sampled(rows: Floats) -> Floats:
        if config.score_range is None:
            sample.add(rows[rows[:, ID] < 0, SCORE] if refines else rows[:, SCORE])
        return rows

    later: Iterator[Floats] = iter(())
    if path is not None and in_parts and detections is None:
        spool = Spool()
        for part in parts_of(path):
            spool.add(sampled(part))
        later = iter(spool) if spool.in_order else iter([np.vstack(list(spool))])
        rows, span = next(later, np.empty((0, 7))), None
        span = spool.span if spool.in_order and len(rows) else None
        rows = _with_detections(rows, name, None) if refines else rows
        later = (_with_detections(part, name, None, False) for part in later) if refines else later
    else:
        rows, span = as_rows(table if path is None else path, "table"), None
        rows = sampled(_with_detections(rows, name, detections) if refines else rows)
    video = video or (source and find_video(source))
    opened, size = (
        Video(video, fps) if isinstance(video, str | PathLike) else video,
        size if size is None else check_size(size),
    )
    fps = fps if opened is None else opened.fps
    fps = find_fps(path) if fps is None and path is not None else fps
    if fps is None:
        raise ValueError(UNKNOWN_FPS)
    fps = check_number("fps", fps, *FPS_LIMITS)
    times = None if timestamps is None else _in_seconds(timestamps, fps)
    if opened is not None:
        opened.fps, size = fps, size or opened.size
        if not same_shape(size, opened.size):
            raise ValueError(
                f"`size` is {size}, and the video's is {opened.size}, another shape; leave out `size` (--size)"
            )
        if timestamps is None and opened.uneven_times is not None and len(rows):
            times = _video_times(opened, *span or (int(rows[:, FRAME].min()), int(rows[:, FRAME].max())))
    if config.score_range is None:
        config = replace(config, score_range=fit_score_range(sample.scores(), config.start_score))
    order = np.argsort(rows[:, FRAME], kind="stable") if (rows[1:, FRAME] < rows[:-1, FRAME]).any() else None
    rows = rows if order is None else rows[order]
    return Recording(rows, fps, config, path, size, opened, times, refines, order, span=span, later=later)


def _in_seconds(timestamps: ArrayLike, fps: float) -> Floats:
    times, in_seconds = as_seconds(timestamps, "timestamps")
    steps = np.diff(times[np.isfinite(times)])
    steps = steps[steps > 0]
    if in_seconds or len(steps) < UNIT_VOTES:
        return times
    if (per_second := cast(Any, units_per_second).py_func(np.median(steps), 1 / fps)) > 1:
        warn(not_seconds(per_second, fps))
    return times / float(per_second)


def _video_times(video: Video, first: int, last: int) -> Floats:
    assert video.uneven_times is not None
    origin = min(first, 1)
    if last - origin >= 2 * len(video.uneven_times):  # nearer the end, decoding has the last word
        raise video.too_short(len(video.uneven_times) + origin - 1, last)
    return np.append(video.uneven_times, [video.time_of(k) for k in range(len(video.uneven_times), last - origin + 1)])


def _with_detections(tracks: Floats, name: str, detections: Table | None, needs_ids: bool = True) -> Floats:
    """Return a tracker's rows and then its detections. A negative id is none."""
    named = tracks[:, ID] >= 0
    if needs_ids and len(tracks) and not named.any():
        raise ValueError(f"{name} has no ids; these look like detections, which `track` takes")
    check_unique_ids(tracks[:, FRAME][named], tracks[:, ID][named], name)
    if detections is None and named.all():
        return tracks
    parts = [tracks, as_rows([] if detections is None else detections, "detections")]
    rows = np.full((sum(map(len, parts)), 8), NO_CLASS)
    for part, place in zip(parts, np.split(rows, [len(tracks)]), strict=True):
        place[:, : 7 + has_classes(part)] = part[:, : 7 + has_classes(part)]
    rows[: len(tracks), ID][~named], rows[len(tracks) :, ID] = -1, DETECTED
    return rows
