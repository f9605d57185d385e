"""Score tracks against ground truth, as TrackEval does."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path

from osmo_fast import evaluate

EXAMPLE = "example: osmo eval tracks.txt --gt gt.txt --json"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("tracks", type=Path, help="MOTChallenge text")
    parser.add_argument("--gt", type=Path, required=True, help="the ground truth, as MOTChallenge text")
    parser.add_argument("--json", action="store_true", help="print one JSON object, not a table")
    parser.add_argument(
        "--classes", type=int, nargs="+", metavar="C", help="truth classes to score (default: 1, or the only one)"
    )
    parser.add_argument(
        "--distractors", type=int, nargs="*", metavar="C", help="truth classes that excuse a box (default: MOT17's)"
    )


def run(options: Namespace) -> None:
    scores = evaluate(options.tracks, options.gt, classes=options.classes, distractors=options.distractors)
    print(json.dumps(scores) if options.json else as_table(scores))


def as_table(scores: Mapping[str, float]) -> str:
    cells = {name: str(value) if isinstance(value, int) else f"{value:.1f}" for name, value in scores.items()}
    widths = [max(len(name), len(cell)) for name, cell in cells.items()]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in (cells.keys(), cells.values()))
