"""Repair the identities in another tracker's output."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from osmo_fast.cli import track
from osmo_fast.cli.options import check_paths, recording_of

EXAMPLE = "example: osmo refine bytetrack.txt --video camera.mp4 --detections det.txt -o repaired.txt"


def add_options(parser: ArgumentParser) -> None:
    track.add_options(parser, "a tracker's output, as MOTChallenge text")
    parser.add_argument(
        "--detections", type=Path, help="what that tracker was given: shows its made-up and missed boxes"
    )


def run(options: Namespace) -> None:
    check_paths(options, [options.scene, options.detections])
    track.write(recording_of(options, refines=True, detections=options.detections), options)
