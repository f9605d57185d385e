"""The files that `track` and `refine` write, from a whole result or frame by frame."""

from argparse import ArgumentParser, Namespace
from collections.abc import Generator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

import numpy as np

from osmo_fast.arrays import Floats
from osmo_fast.following import Moment
from osmo_fast.io.mot import write_table, write_tracks
from osmo_fast.io.output import replacing
from osmo_fast.io.tables import DETECTIONS, TRACK_LAYOUTS, Layout, format_of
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


class _Appender:
    """Takes a table a frame at a time. Unless it is `live`, it writes many frames at once, which is quicker."""

    def __init__(self, stack: ExitStack, path: Path, layout: Layout, live: bool) -> None:
        self._file, self._layout, self._most = stack.enter_context(replacing(path, live)), layout, 1 if live else 256
        self._waiting: list[Floats] = []
        layout.start(self._file)
        stack.callback(self._flush)

    def add(self, rows: Floats) -> None:
        self._waiting.append(rows)
        if len(self._waiting) >= self._most:
            self._flush()

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting:
            self._layout.write(self._file, np.vstack(waiting))
            self._file.flush()


def write_as_they_come(moments: Generator[Moment], options: Namespace, live: bool) -> str:
    """A live source's files grow frame by frame, and are complete after Ctrl-C, or any error."""
    from osmo_fast.detectors.running import as_table
    from osmo_fast.io.film import filming
    from osmo_fast.rendering.painter import Painter

    boxes, highest_id, summary, ended = 0, 0, Summary(), False
    with closing(moments), ExitStack() as stack:
        first = moment = next(moments)  # an older output stays until there is something to put in its place
        size, fps, last_s = (first.frame.shape[1], first.frame.shape[0]), first.tracker.fps, first.time_s
        tracks = _Appender(stack, options.output, TRACK_LAYOUTS[options.format or format_of(options.output)], live)
        detections = options.save_detections and _Appender(stack, options.save_detections, DETECTIONS, live)
        film = options.render and stack.enter_context(filming(options.render, size, fps, live))
        painter = Painter(size, fps, first.tracker.scene if film else None)
        try:
            for moment in chain([first], moments):
                rows = as_result(moment.number, moment.tracks, 0)
                if options.summary:
                    summary.add(rows, np.array(moment.time_s), moment.time_s - last_s)
                boxes, highest_id, last_s = boxes + len(rows), int(rows[:, 1].max(initial=highest_id)), moment.time_s
                rows[:, 8] = moment.time_s
                tracks.add(rows)
                if detections:
                    detections.add(as_table(moment.number, moment.detections))
                if film:
                    film(painter.draw(moment.frame, moment.tracks, moment.time_s), moment.time_s)
            ended = True
        except KeyboardInterrupt:
            if not live:
                raise
        finally:
            if options.summary and (live or ended):
                summary.save(options.summary)
    dropped = f", {moment.dropped:,} of them dropped" if live else ""
    return f"{moment.number:,} frames{dropped}; {highest_id:,} tracks, {boxes:,} boxes"
