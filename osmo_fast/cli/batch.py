"""Track every sequence in a folder, on all cores or on a Dask cluster."""

import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from osmo_fast import __version__, workers
from osmo_fast.batch import Record, Sequence, files_in, find_sequences
from osmo_fast.cli import track
from osmo_fast.cli.messages import FAULTS, as_table, describe, quieten_libraries, say
from osmo_fast.cli.options import add_detector, add_rate_and_size, add_tracking, appearance_of, config_of
from osmo_fast.cli.score import COMBINED, HEADLINE, headline
from osmo_fast.config import check_number
from osmo_fast.io.output import is_standard_output
from osmo_fast.io.sequence import TABLES, find_seqinfo, find_truth
from osmo_fast.io.tables import TRACK_LAYOUTS
from osmo_fast.metrics.evaluate import tally
from osmo_fast.metrics.scores import Tally, scores_of
from osmo_fast.notices import heard_by
from osmo_fast.progress import progress

EXAMPLES = ["recordings/ -o results/", "MOT17/train -o results/ --online --scheduler tcp://head:8786"]
EXTRAS = {"summary": "summaries/{}.csv", "render": "videos/{}.mp4", "save_detections": "detections/{}.txt"}
_OWN = ("folder", "output", "gt", "workers", "scheduler", "run", "settings")  # options that change no result


class Job(NamedTuple):
    options: Namespace  # of `osmo track`
    record: Record
    truth: Path | None
    account: str | None  # if only the scoring is left


class Report(NamedTuple):
    account: str
    seconds: float | None  # None if it was finished before
    warnings: list[str]
    tally: Tally | None = None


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
        add(f"--{name.replace('_', '-')}", action="store_true", help=f"also write {pattern.format('NAME')}")
    add_detector(parser)
    add_tracking(parser)


def run(options: Namespace) -> None:
    check_number("--workers", options.workers, 1, 4096)
    config_of(options), appearance_of(options)  # a bad option is said once, and not for each sequence
    results = options.output or Path(f"{options.folder.resolve().name}-tracks")
    if is_standard_output(results):
        raise ValueError("a batch writes a file for each sequence; name a folder")
    if results.exists() and any(results.samefile(given) for given in (options.folder, options.gt) if given):
        raise ValueError(f"the output {results} holds inputs; choose another folder")
    sequences = find_sequences(options.folder, results, options.detector is not None)
    if not sequences:
        raise ValueError(f"{options.folder} holds no videos, detections or sequence folders")
    sequences.sort(key=lambda sequence: -sum(file.stat().st_size for file in files_in(sequence[1:])))  # longest first
    jobs = {sequence.name: _job(sequence, results, options) for sequence in sequences}
    reports: dict[str, Report | Exception] = {
        name: Report(job.account, None, []) for name, job in jobs.items() if job.account and not job.truth
    }
    names = [name for name in jobs if name not in reports]
    left = [jobs[name] for name in names]
    ends = (
        workers.on_cluster(work, left, options.scheduler)
        if options.scheduler
        else workers.in_processes(work, left, options.workers)
    )
    with closing(ends):  # type: ignore[type-var]
        for index, report in progress(ends, "Sequences", len(left), "sequence"):
            unseen = isinstance(report, Report) and not left[index].options.output.exists()
            reports[names[index]] = ValueError("its worker does not share this machine's files") if unseen else report
    _show(dict(sorted(reports.items())))
    if failed := sum(isinstance(report, Exception) for report in reports.values()):
        raise ValueError(f"{failed} of {len(reports)} sequences failed; the others are in {results}")
    print(f"{len(reports)} sequences: {results}", file=sys.stderr)


def _job(sequence: Sequence, results: Path, options: Namespace) -> Job:
    own = {name: value for name, value in vars(options).items() if name not in _OWN}
    own |= {name: getattr(options, name) and results / EXTRAS[name].format(sequence.name) for name in EXTRAS}
    detected = sequence.source.suffix.lower() in TABLES and not sequence.source.is_dir()
    own |= {"save_detections": None} if detected else {"size": None}
    own |= {"source": sequence.source, "video": sequence.video}
    own["output"] = results / f"{sequence.name}.{'txt' if options.format == 'mot' else options.format}"
    if options.detector and Path(options.detector).is_dir():
        own["detector"] = Path(options.detector)
    own = {name: value.absolute() if isinstance(value, Path) else value for name, value in own.items()}
    outputs = [own[name] for name in ("output", *EXTRAS) if own[name]]
    for path in outputs:
        path.parent.mkdir(parents=True, exist_ok=True)
    inputs = [value for value in own.values() if isinstance(value, Path) and value not in outputs]
    meaning = repr((__version__, [item for item in own.items() if not isinstance(item[1], Path)]))
    record = Record(results.absolute(), sequence.name, meaning, [*inputs, find_seqinfo(own["source"])], outputs)
    truth = find_truth((options.gt or options.folder).absolute(), sequence.name)
    scorable = options.format != "jsonl" and truth is not None and (options.gt or truth.name == "gt.txt")
    return Job(Namespace(**own), record, truth if scorable else None, record.account())


def work(job: Job) -> Report | Exception:
    """Runs in a worker. A fault comes back as a plain error, since not every one can be pickled."""
    said: list[str] = []
    started = time.perf_counter()
    try:
        quieten_libraries()
        with heard_by(said.append):
            account = job.account or track.perform(job.options)
        job.record.finish(account)
        report = Report(account, None if job.account else time.perf_counter() - started, said)
    except Exception as error:
        return ValueError(describe(error))
    try:
        return report._replace(tally=tally(job.options.output, job.truth) if job.truth else None)
    except FAULTS as error:
        return report._replace(warnings=[*said, f"not scored: {describe(error)}"])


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
