"""The files that `track` and `refine` write, from a whole result or frame by frame."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Generator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

import numpy as np

from osmo_fast.following import Moment
from osmo_fast.io.mot import write_table, write_tracks
from osmo_fast.io.output import replacing
from osmo_fast.io.tables import DETECTIONS, TRACK_LAYOUTS, format_of
from osmo_fast.outcome import Outcome
from osmo_fast.recording import Recording, as_result
from osmo_fast.summary import Summary


def add_options(parser: ArgumentParser, saves_detections: bool = False) -> None:
    add = parser.add_argument_group("results").add_argument
    add("--format", choices=TRACK_LAYOUTS, help="of the tracks (default: by the suffix .csv or .jsonl, else mot)")
    add("--summary", type=Path, metavar="CSV", help="also write a row for each track")
    add("--render", type=Path, metavar="MP4", help="also write the video with the tracks drawn on it")
    if saves_detections:
        add("--save-detections", type=Path, metavar="TXT", help="also write what the detector found, to track again")
    parser.set_defaults(save_detections=None)


def further_paths(options: Namespace) -> list[Path | None]:
    if options.render:
        from osmo_fast.io.film import check_film  # here and below, so that tracking boxes does not import OpenCV

        check_film(options.render)
    return [options.summary, options.render, options.save_detections]


def prepare(recording: Recording, options: Namespace) -> None:
    """Do what need not wait for the tracks."""
    if options.render:
        recording.require_video("--render")
    if options.save_detections:
        write_table(options.save_detections, recording.rows, DETECTIONS)


def write(recording: Recording, outcome: Outcome, options: Namespace) -> str:
    rows, times = outcome.rows, recording.times_of(outcome.rows[:, 0])
    write_tracks(options.output, rows, times, options.format)
    if options.summary:
        steps, summary = np.diff(np.unique(recording.rows[:, 0])), Summary()
        summary.add(rows, times, times - recording.times_of(rows[:, 0] - (np.median(steps) if len(steps) else 1)))
        summary.save(options.summary)
    if options.render:
        from osmo_fast.rendering.whole import render_rows

        render_rows(rows, recording.require_video(), options.render, outcome.scene, recording.video_scale)
    return outcome.account()


def write_as_they_come(moments: Generator[Moment, None, None], options: Namespace, live: bool) -> str:
    """A live source's files grow frame by frame, and are complete after Ctrl-C, or any error."""
    from osmo_fast.detectors.running import as_table
    from osmo_fast.io.film import filming
    from osmo_fast.rendering.painter import Painter

    layout, summary = TRACK_LAYOUTS[options.format or format_of(options.output)], Summary()
    boxes, highest_id, last_s = 0, 0, math.nan
    with closing(moments), ExitStack() as stack:
        moment = next(moments)  # an older output stays until there is something to put in its place
        size, fps = (moment.frame.shape[1], moment.frame.shape[0]), moment.tracker.fps
        tracks = stack.enter_context(replacing(options.output, live))
        detections = options.save_detections and stack.enter_context(replacing(options.save_detections, live))
        film = options.render and stack.enter_context(filming(options.render, size, fps, live))
        painter, ended = Painter(size, fps, moment.tracker.scene if film else None), False
        layout.start(tracks)
        try:
            for moment in chain([moment], moments):  # noqa: B020
                rows = as_result(moment.number, moment.tracks, 0)
                if options.summary:
                    step_s = moment.time_s - last_s
                    summary.add(rows, np.array(moment.time_s), step_s if step_s < math.inf else 0.0)
                boxes, highest_id, last_s = boxes + len(rows), int(rows[:, 1].max(initial=highest_id)), moment.time_s
                rows[:, 8] = moment.time_s
                layout.write(tracks, rows)
                if detections:
                    DETECTIONS.write(detections, as_table(moment.number, moment.detections))
                for file in filter(None, (tracks, detections) * live):
                    file.flush()
                if film:
                    film(painter.draw(moment.frame, moment.tracks, moment.time_s), moment.time_s)
            ended = True
        except KeyboardInterrupt:
            if not live:
                raise
        finally:
            if options.summary and (live or ended):
                summary.save(options.summary)
    dropped = f", {moment.dropped:,} of them dropped" * live
    return f"{moment.number:,} frames{dropped}; {highest_id:,} tracks, {boxes:,} boxes"
