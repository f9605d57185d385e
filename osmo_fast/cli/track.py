"""Track the objects in a video, a live source or a file of detections."""

import os
import sys
from argparse import ArgumentParser, Namespace

from osmo_fast.cli.options import add_detector, add_results, add_source, add_tracking, job_of, outputs_of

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
    add_results(parser, saves_detections=True)
    add_detector(parser)
    parser.set_defaults(parser=parser)
    add_tracking(parser)


def run(options: Namespace) -> None:
    options.source = options.source or os.environ.get(SOURCE)
    if not options.source:
        options.parser.error(f"name a source, as an argument or in {SOURCE}")
    print(f"{job_of(options).write(outputs_of(options), options.settings)}: {options.output}", file=sys.stderr)
