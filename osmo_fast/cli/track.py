"""Turn a file of detections into a file of tracks."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from osmo_fast import track
from osmo_fast.cli.options import add_appearance, add_recording, appearance_of, check_paths, config_of
from osmo_fast.io import write_mot

EXAMPLE = "example: osmo track det.txt --fps 25 --scene camera.scene --online -o tracks.txt"


def add_options(parser: ArgumentParser) -> None:
    add_recording(parser, "the tracks, as MOTChallenge text")
    parser.add_argument("--scene", type=Path, help="the camera's scene, from `osmo learn`")
    parser.add_argument("--online", action="store_true", help="let no frame's result depend on later boxes")
    add_appearance(parser)


def run(options: Namespace) -> None:
    check_paths(options, [options.scene])
    given = options.source, options.fps, options.video, options.scene, options.online
    rows = track(
        *given, size=options.size, appearance=appearance_of(options), config=config_of(options), device=options.device
    )
    write_mot(options.output, rows)
    print(f"{len(np.unique(rows[:, 1])):,} tracks, {len(rows):,} boxes: {options.output}", file=sys.stderr)
