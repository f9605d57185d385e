"""Track the objects in a video, a live source or a file of detections."""

import os
import sys
from argparse import ArgumentParser, Namespace

from osmo_fast import running
from osmo_fast.cli import results
from osmo_fast.cli.options import (
    add_detector,
    add_source,
    add_tracking,
    appearance_of,
    config_of,
    detector_of,
    footage_of,
    recording_of,
)
from osmo_fast.following import watch
from osmo_fast.io.sequence import is_live
from osmo_fast.scene.model import as_scene
from osmo_fast.sources import check_footage_alone

SOURCE = "OSMO_SOURCE"  # other users of a machine can read a command's arguments, but not its environment
EXAMPLES = [
    "camera.mp4 -o tracks.txt --render tracks.mp4",
    "camera.mp4 --detector facebook/detr-resnet-50 --classes person car --save-detections det.txt -o tracks.csv",
    "det.txt --video camera.mp4 -o tracks.txt --summary objects.csv",
    "rtsp://camera.local/stream --scene camera.scene -o tracks.jsonl",
]


def add_options(parser: ArgumentParser) -> None:
    kinds = "a video, an RTSP or HTTP address, a camera's number, detections or a sequence folder"
    add_source(parser, "the tracks, or - for standard output", f"{kinds} (default: ${SOURCE})", optional=True)
    results.add_options(parser, saves_detections=True)
    add_detector(parser)
    parser.set_defaults(parser=parser)
    add_tracking(parser)


def run(options: Namespace) -> None:
    options.source = options.source or os.environ.get(SOURCE)
    if not options.source:
        options.parser.error(f"name a source, as an argument or in {SOURCE}")
    print(f"{perform(options)}: {options.output}", file=sys.stderr)


def perform(options: Namespace) -> str:
    """Returns the account of what was made."""
    results.check(options, [options.scene])
    scene, appearance, live = as_scene(options.scene), appearance_of(options), is_live(options.source)
    footage = options.source if live else footage_of(options)
    if footage is None and options.save_detections:
        raise ValueError("the source has its detections already; leave out --save-detections")
    if footage is not None and (live or options.online):
        check_footage_alone(options.video, options.size)
        given = detector_of(options), options.fps, scene, appearance, config_of(options), options.device
        return results.write_as_they_come(watch(footage, *given), options)
    recording = recording_of(options, options.online)
    outcomes = running.run_in_parts(recording, scene, options.online, appearance, options.device)
    return results.write(recording, outcomes, options)
