"""Turn a file of detections into a file of tracks."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np

from osmo_fast import Config, track
from osmo_fast.io import write_mot
from osmo_fast.io.output import check_output
from osmo_fast.io.sequence import find_detections, find_seqinfo

EXAMPLE = "example: osmo track det.txt --fps 25 --online -o tracks.txt"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, help="MOTChallenge detections, or a sequence folder that has them")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the tracks, as MOTChallenge text")
    parser.add_argument("--fps", type=float, help="frames a second (default: from seqinfo.ini)")
    parser.add_argument("--online", action="store_true", help="let no frame's result depend on later boxes")
    add = parser.add_argument_group("tracker options").add_argument
    add("--max-lost-s", type=float, metavar="S", help="how long an unseen object keeps its id (default: %(default)s)")
    add("--start-score", type=float, metavar="P", help="the least that starts a track, of 1 (default: %(default)s)")
    add("--keep-score", type=float, metavar="P", help="the least that continues one (default: %(default)s)")
    add(
        "--score-range",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="the detector's scores that stand for 0 and 1 (default: read off the file)",
    )
    add("--attraction", action=BooleanOptionalAction, help="foresee objects hiding each other (default: on)")
    add("--predict-hidden", action=BooleanOptionalAction, help="write boxes for briefly hidden objects (default: on)")
    add("--size-filter", action=BooleanOptionalAction, help="doubt still boxes of an odd size (default: on)")
    parser.set_defaults(**asdict(Config()))


def run(options: Namespace) -> None:
    config = Config(**{field.name: getattr(options, field.name) for field in fields(Config)})
    source = find_detections(options.source)
    check_output(options.output, filter(None, [source, find_seqinfo(source)]))
    rows = track(source, options.fps, online=options.online, config=config)
    write_mot(options.output, rows)
    print(f"{len(np.unique(rows[:, 1])):,} tracks, {len(rows):,} boxes: {options.output}", file=sys.stderr)
