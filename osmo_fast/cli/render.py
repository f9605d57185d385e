"""Draw tracks on their video, which then plays in a browser."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from osmo_fast.api import render
from osmo_fast.cli.options import add_source
from osmo_fast.io.output import check_outputs
from osmo_fast.pipeline.jobs import Job

EXAMPLES = [
    "tracks.txt --video camera.mp4 -o tracks.mp4",
    "tracks.csv --video img1 --scene camera.scene -o tracks.webm",
]


def add_options(parser: ArgumentParser) -> None:
    add_source(parser, "the video: .mp4, .mov, .mkv or .webm", "any tracker's output, as MOTChallenge text or CSV")
    parser.add_argument("--scene", type=Path, help="also draw its obstacles, and where hidden objects should come out")


def run(options: Namespace) -> None:
    inputs = Job(options.source, video=options.video, scene=options.scene).inputs()
    check_outputs([options.output], filter(None, [*inputs, options.settings]))
    render(options.source, options.video, options.output, options.scene, fps=options.fps, size=options.size)
