"""Learn a fixed camera's obstacles from its video or its detections."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from osmo_fast.cli.options import add_appearance, add_config, add_detector, add_source, job_of
from osmo_fast.io.output import check_outputs
from osmo_fast.pipeline.learning import learn_scene
lazy from osmo_fast.io.images import write_image
lazy from osmo_fast.scene.learning.picture import draw

EXAMPLES = ["camera.mp4 -o camera.scene --picture steps.png", "det.txt --video camera.mp4 -o camera.scene"]


def add_options(parser: ArgumentParser) -> None:
    add_source(parser, "the scene")
    for option, meaning in {
        "--obstacles": "obstacles that you drew on black or on a transparent layer, in place of learned ones",
        "--ignore": "zones whose detections are dropped, drawn the same way",
        "--save-mask": "write the obstacles, white on black",
        "--picture": "write a picture of the steps, to see whether to trust the result",
    }.items():
        parser.add_argument(option, type=Path, metavar="PNG", help=meaning)
    add_detector(parser)
    add_appearance(parser)
    add_config(parser)


def run(options: Namespace) -> None:

    job, outputs = job_of(options), [options.output, options.save_mask, options.picture]
    check_outputs(
        filter(None, outputs), filter(None, [*job.inputs(), options.obstacles, options.ignore, options.settings])
    )
    lesson = learn_scene(job, options.obstacles, options.ignore)
    lesson.scene.save(options.output)
    if options.save_mask:
        write_image(options.save_mask, lesson.scene.obstacles * np.uint8(255))
    if options.picture:
        write_image(options.picture, draw(lesson))
    print(lesson.scene.note, file=sys.stderr)
