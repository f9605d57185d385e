"""Draw tracks on their video, which then plays in a browser."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from osmo_fast.cli.options import add_source, check_paths
from osmo_fast.sequences import render

EXAMPLES = [
    "tracks.txt --video camera.mp4 -o tracks.mp4",
    "tracks.csv --video img1 --scene camera.scene -o tracks.webm",
]


def add_options(parser: ArgumentParser) -> None:
    add_source(parser, "the video: .mp4, .mov, .mkv or .webm", "any tracker's output, as MOTChallenge text or CSV")
    parser.add_argument("--scene", type=Path, help="also draw its obstacles, and where hidden objects should come out")


def run(options: Namespace) -> None:
    check_paths(options, [options.scene])
    render(options.source, options.video, options.output, options.scene, fps=options.fps, size=options.size)
