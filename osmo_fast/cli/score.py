"""Score tracks against ground truth, as TrackEval does."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from osmo_fast.cli.messages import as_table
from osmo_fast.metrics.evaluate import evaluate, tally_folder
from osmo_fast.metrics.scores import scores_of

EXAMPLES = ["tracks.txt --gt gt.txt --json", "results/ --gt MOT17/train"]
COMBINED = "COMBINED"
HEADLINE = ("HOTA", "MOTA", "IDF1", "IDSW")


def headline(scores: dict[str, float]) -> dict[str, float]:
    return {name: scores[name] for name in HEADLINE}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("tracks", type=Path, help="MOTChallenge text, or a folder with NAME.txt for each sequence")
    parser.add_argument("--gt", type=Path, required=True, help="the same, or a folder with NAME/gt/gt.txt for each")
    parser.add_argument("--json", action="store_true", help="print one JSON object, not a table")
    parser.add_argument(
        "--classes", type=int, nargs="+", metavar="C", help="truth classes to score (default: all that are marked)"
    )
    parser.add_argument(
        "--distractors",
        type=int,
        nargs="*",
        metavar="C",
        help="truth classes that excuse a box (default: MOT17's or 20's)",
    )


def run(options: Namespace) -> None:
    if not options.tracks.is_dir():
        scores = evaluate(options.tracks, options.gt, classes=options.classes, distractors=options.distractors)
        print(json.dumps(scores) if options.json else as_table(scores))
        return
    tallies = tally_folder(options.tracks, options.gt, options.classes, options.distractors)
    each, combined = {name: scores_of(tally) for name, tally in tallies.items()}, scores_of(*tallies.values())
    rows = [{"Sequence": name, **scores} for name, scores in [*each.items(), (COMBINED, combined)]]
    print(json.dumps({**combined, "sequences": each}) if options.json else as_table(*rows))
