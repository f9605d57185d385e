"""Track the objects in a video, a live source or a file of detections."""

import sys
from argparse import ArgumentParser, Namespace

from osmo_fast import running
from osmo_fast.cli import results
from osmo_fast.cli.options import (
    add_detector,
    add_source,
    add_tracking,
    appearance_of,
    check_paths,
    config_of,
    detector_of,
    footage_of,
    recording_of,
)
from osmo_fast.following import follow
from osmo_fast.io.sequence import is_live
from osmo_fast.scene.model import as_scene
from osmo_fast.sources import check_footage_alone

EXAMPLES = [
    "camera.mp4 -o tracks.txt --render tracks.mp4",
    "camera.mp4 --detector facebook/detr-resnet-50 --classes person car --save-detections det.txt -o tracks.csv",
    "det.txt --video camera.mp4 -o tracks.txt --summary objects.csv",
    "rtsp://camera.local/stream --scene camera.scene -o tracks.jsonl",
]


def add_options(parser: ArgumentParser) -> None:
    add_source(
        parser, "the tracks", "a video, an RTSP or HTTP address, a camera's number, detections or a sequence folder"
    )
    results.add_options(parser, saves_detections=True)
    add_detector(parser)
    add_tracking(parser)


def run(options: Namespace) -> None:
    print(f"{perform(options)}: {options.output}", file=sys.stderr)


def perform(options: Namespace) -> str:
    """Returns the account of what was made."""
    check_paths(options, [options.scene], results.further_paths(options))
    scene, appearance, live = as_scene(options.scene), appearance_of(options), is_live(options.source)
    footage = options.source if live else footage_of(options)
    if footage is None and options.save_detections:
        raise ValueError("the source has its detections already; leave out --save-detections")
    if footage is not None and (live or options.online):
        check_footage_alone(options.video, options.size)
        given = {"fps": options.fps, "appearance": appearance, "config": config_of(options), "device": options.device}
        return results.write_as_they_come(follow(footage, detector_of(options), scene=scene, **given), options, live)
    recording = recording_of(options, options.online)
    results.prepare(recording, options)
    return results.write(recording, running.run(recording, scene, options.online, appearance, options.device), options)
