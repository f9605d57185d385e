"""Repair the identities in another tracker's output."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from osmo_fast.cli.options import add_results, add_source, add_tracking, job_of, outputs_of

EXAMPLES = [
    "bytetrack.txt --fps 30 -o repaired.txt",
    "norfair.txt --video camera.mp4 --detections det.txt -o repaired.txt",
]


def add_options(parser: ArgumentParser) -> None:
    add_source(parser, "the repaired tracks", "a tracker's output, as MOTChallenge text")
    parser.add_argument(
        "--detections", type=Path, help="what that tracker was given: shows its made-up and missed boxes"
    )
    add_results(parser)
    add_tracking(parser)


def run(options: Namespace) -> None:
    account = job_of(options, refines=True).write(outputs_of(options), options.settings)
    print(f"{account}: {options.output}", file=sys.stderr)
