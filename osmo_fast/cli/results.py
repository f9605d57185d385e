"""The files that `track` and `refine` write, from a whole result or frame by frame."""

from argparse import ArgumentParser, Namespace
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

import numpy as np

from osmo_fast.arrays import Floats
from osmo_fast.cli.options import check_paths
from osmo_fast.following import Moment, is_live_footage
from osmo_fast.io.mot import write_table
from osmo_fast.io.output import replacing
from osmo_fast.io.spool import Spool
from osmo_fast.io.tables import DETECTIONS, TRACK_LAYOUTS, Layout, format_of
from osmo_fast.outcome import Account, Outcome
from osmo_fast.recording import Recording, as_result
from osmo_fast.summary import Summary
lazy from osmo_fast.detectors.running import as_table
lazy from osmo_fast.io.film import check_film, filming
lazy from osmo_fast.io.stream import Stream
lazy from osmo_fast.io.video import Video
lazy from osmo_fast.rendering.painter import Painter
lazy from osmo_fast.rendering.whole import render_rows


def add_options(parser: ArgumentParser, saves_detections: bool = False) -> None:
    add = parser.add_argument_group("results").add_argument
    add("--format", choices=TRACK_LAYOUTS, help="of the tracks (default: by the suffix .csv or .jsonl, else mot)")
    add("--summary", type=Path, metavar="CSV", help="also write a row for each track")
    add("--render", type=Path, metavar="MP4", help="also write the video with the tracks drawn on it")
    if saves_detections:
        add("--save-detections", type=Path, metavar="TXT", help="also write what the detector found, to track again")
    parser.set_defaults(save_detections=None)


def check(options: Namespace, inputs: list[Path | None]) -> None:
    """Refuse what cannot be written, before the work."""
    check_paths(options, inputs, [options.summary, options.render, options.save_detections])
    for table in filter(None, (None if options.format else options.output, options.summary, options.save_detections)):
        format_of(table)
    if options.render:
        check_film(options.render)


def _detections_layout(path: Path) -> Layout:
    return DETECTIONS._replace(kind="jsonl") if format_of(path) == "jsonl" else DETECTIONS


def write(recording: Recording, outcomes: Iterable[Outcome], options: Namespace) -> str:
    """Each file is complete before the next is begun, so that a render that fails takes no tracks with it."""
    if options.render:
        recording.require_video("--render")
    if options.save_detections:
        write_table(options.save_detections, recording.rows, _detections_layout(options.save_detections))
    account, summary, drawn, scene = Account(), Summary(), Spool(), None
    with ExitStack() as stack:
        tracks = _Appender(stack, options.output, TRACK_LAYOUTS[options.format or format_of(options.output)], False, 1)
        for outcome in outcomes:
            rows, times, scene = outcome.rows, recording.times_of(outcome.rows[:, 0]), outcome.scene
            tracks.add(np.column_stack([rows[:, :8], times]))
            account.add(outcome)
            if options.summary:
                steps = np.diff(np.unique(outcome.recording.rows[:, 0]))
                summary.add(
                    rows, times, times - recording.times_of(rows[:, 0] - (np.median(steps) if len(steps) else 1))
                )
            if options.render and len(rows):
                drawn.add(rows[:, :6])
    if options.summary:
        summary.save(options.summary)
    if options.render:
        render_rows(drawn, recording, options.render, scene)
    return str(account)


class _Appender:
    """Takes a table in parts, and writes `most` of them at once."""

    def __init__(self, stack: ExitStack, path: Path, layout: Layout, live: bool, most: int) -> None:
        self._file, self._layout, self._most = stack.enter_context(replacing(path, live)), layout, most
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


def write_as_they_come(watched: Generator[tuple[Stream | Video, Moment]], options: Namespace) -> str:
    """A live source's files grow frame by frame, and are complete after Ctrl-C, or any error."""

    boxes, highest_id, summary, ended = 0, 0, Summary(), False
    with closing(watched), ExitStack() as stack:
        footage, first = next(watched)  # an older output stays until there is something to put in its place
        moment, live = first, is_live_footage(footage)
        most = 1 if live else 256
        size, fps, last_s = (first.frame.shape[1], first.frame.shape[0]), first.tracker.fps, first.time_s
        tracks = _Appender(
            stack, options.output, TRACK_LAYOUTS[options.format or format_of(options.output)], live, most
        )
        detections = options.save_detections and _Appender(
            stack, options.save_detections, _detections_layout(options.save_detections), live, most
        )
        film = options.render and stack.enter_context(filming(options.render, size, fps, live, footage.pixel_aspect))
        painter = Painter(size, fps, first.tracker.scene if film else None)
        try:
            for moment in chain([first], (moment for _, moment in watched)):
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
    dropped = f", {moment.dropped:,} of them dropped" if live or moment.dropped else ""
    return f"{moment.number:,} frames{dropped}; {highest_id:,} tracks, {boxes:,} boxes"
