"""Repair the identities in another tracker's output."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from osmo_fast import running
from osmo_fast.cli import results
from osmo_fast.cli.options import add_source, add_tracking, appearance_of, config_of
from osmo_fast.scene.model import as_scene
from osmo_fast.sources import open_table

EXAMPLES = [
    "bytetrack.txt --fps 30 -o repaired.txt",
    "norfair.txt --video camera.mp4 --detections det.txt -o repaired.txt",
]


def add_options(parser: ArgumentParser) -> None:
    add_source(parser, "the repaired tracks", "a tracker's output, as MOTChallenge text")
    parser.add_argument(
        "--detections", type=Path, help="what that tracker was given: shows its made-up and missed boxes"
    )
    results.add_options(parser)
    add_tracking(parser)


def run(options: Namespace) -> None:
    results.check(options, [options.scene, options.detections])
    given = options.source, options.fps, options.video, options.size, None, config_of(options)
    recording = open_table(*given, refines=True, detections=options.detections, in_parts=options.online)
    how = as_scene(options.scene), options.online, appearance_of(options), options.device
    account = results.write(recording, running.run_in_parts(recording, *how), options)
    print(f"{account}: {options.output}", file=sys.stderr)
