"""Turn a file of detections into a file of tracks."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from osmo_fast import running
from osmo_fast.cli.options import DETECTIONS, add_appearance, add_recording, appearance_of, check_paths, recording_of
from osmo_fast.io import write_mot
from osmo_fast.recording import Recording
from osmo_fast.scene.model import as_scene

EXAMPLE = "example: osmo track det.txt --video camera.mp4 -o tracks.txt"


def add_options(parser: ArgumentParser, source: str = DETECTIONS) -> None:
    add_recording(parser, "the tracks, as MOTChallenge text", source)
    parser.add_argument(
        "--scene", type=Path, help="the camera's scene, from `osmo learn` (default: learned, unless online)"
    )
    parser.add_argument("--online", action="store_true", help="let no frame's result depend on later boxes")
    add_appearance(parser)


def run(options: Namespace) -> None:
    check_paths(options, [options.scene])
    write(recording_of(options), options)


def write(recording: Recording, options: Namespace) -> None:
    outcome = running.run(recording, as_scene(options.scene), options.online, appearance_of(options), options.device)
    write_mot(options.output, outcome.rows)
    print(f"{outcome.account()}: {options.output}", file=sys.stderr)
