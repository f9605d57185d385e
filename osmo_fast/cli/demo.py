"""Make up a street scene, track it, and print the scores and the speed."""

from argparse import ArgumentParser, Namespace
from timeit import repeat

import numpy as np

from osmo_fast import evaluate, track
from osmo_fast.cli.score import as_table
from osmo_fast.street import FPS, street

EXAMPLE = "example: osmo demo"
SECONDS = 60


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="another number makes another scene")


def run(options: Namespace) -> None:
    detections, truth = street(SECONDS, options.seed)
    frames, people = (len(np.unique(truth[:, column])) for column in (0, 1))
    print(f"A made-up street: {people} people in {frames:,} frames, seen by a detector that misses the hidden ones.\n")
    print(as_table(evaluate(track(detections, FPS, online=True), truth)))
    frame_s = min(repeat(lambda: track(detections, FPS, online=True), number=1, repeat=5)) / frames
    boxes = len(detections) / frames
    print(f"\n{1e6 * frame_s:.1f} microseconds a frame of {boxes:.0f} boxes: {1 / frame_s:,.0f} frames a second.")
