"""Track every sequence in a folder, on all cores or on a Dask cluster."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from osmo_fast.cli.messages import as_table, say
from osmo_fast.cli.options import add_detector, add_rate_and_size, add_tracking, job_of
from osmo_fast.cli.score import COMBINED, HEADLINE, headline
from osmo_fast.config import check_number
from osmo_fast.io.tables import TRACK_LAYOUTS
from osmo_fast.metrics.scores import scores_of
from osmo_fast.notices import describe
from osmo_fast.pipeline import batch, workers
from osmo_fast.pipeline.batch import EXTRAS, Report

EXAMPLES = ["recordings/ -o results/", "MOT17/train -o results/ --online --scheduler tcp://head:8786"]
FLAGS = {"summary": "summary", "render": "render", "detections": "save_detections"}


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, help="holds videos, files of detections, or MOTChallenge sequence folders")
    add("-o", "--output", type=Path, help="the folder for NAME.txt (default: FOLDER-tracks, in the current one)")
    add("--gt", type=Path, help="a folder of ground truth, as for `osmo eval` (default: the sequences' own)")
    add("--workers", type=int, default=len(workers.cores()), metavar="N", help="processes (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, whose workers see the same files")
    add_rate_and_size(parser)
    add = parser.add_argument_group("results").add_argument
    add("--format", choices=TRACK_LAYOUTS, default="mot", help="of the tracks (default: %(default)s)")
    for name, pattern in EXTRAS.items():
        add(f"--{FLAGS[name].replace('_', '-')}", action="store_true", help=f"also write {pattern.format('NAME')}")
    add_detector(parser)
    add_tracking(parser)


def run(options: Namespace) -> None:
    check_number("--workers", options.workers, 1, 4096)
    results = options.output or Path(f"{options.folder.resolve().name}-tracks")
    job, extras = job_of(options, source=options.folder), [name for name in EXTRAS if getattr(options, FLAGS[name])]
    reports = batch.run(job, results, options.format, extras, options.gt, options.workers, options.scheduler)
    _show(reports)
    if failed := sum(isinstance(report, Exception) for report in reports.values()):
        raise ValueError(f"{failed} of {len(reports)} sequences failed; the others are in {results}")
    print(f"{len(reports)} sequences: {results}", file=sys.stderr)


def _show(reports: dict[str, Report | Exception]) -> None:
    tallies = [report.tally for report in reports.values() if isinstance(report, Report) and report.tally]
    blank, rows = dict.fromkeys(["Sequence", "Status", "Seconds", *(HEADLINE if tallies else ())], ""), []
    for name, report in reports.items():
        row: dict[str, object] = {**blank, "Sequence": name}
        if isinstance(report, Exception):
            row |= {"Status": "failed", "Result": describe(report)}
        else:
            row |= {"Status": "skipped"} if report.seconds is None else {"Status": "done", "Seconds": report.seconds}
            row |= headline(scores_of(report.tally)) if report.tally else {}
            row["Result"] = report.account.rpartition("out: ")[2]
            for warning in report.warnings:
                say(f"warning: {name}: {warning}")
        rows.append(row)
    if len(tallies) > 1:
        rows.append({"Sequence": COMBINED, **headline(scores_of(*tallies))})
    print(as_table(*rows))
