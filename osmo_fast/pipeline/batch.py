"""Tracking every sequence in a folder."""

import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from osmo_fast import __version__
from osmo_fast.detectors.running import ModelChoice
from osmo_fast.io.output import is_standard_output
from osmo_fast.io.sequence import TABLES, VIDEOS, detection_files, find_footage, find_truth, find_video
from osmo_fast.metrics.evaluate import tally
from osmo_fast.metrics.scores import Tally
from osmo_fast.notices import FAULTS, describe, heard_by, progress
from osmo_fast.pipeline import workers
from osmo_fast.pipeline.finished import Record, files_in
from osmo_fast.pipeline.jobs import Job
from osmo_fast.pipeline.sinks import Outputs

EXTRAS = {"summary": "summaries/{}.csv", "render": "videos/{}.mp4", "detections": "detections/{}.txt"}


class Sequence(NamedTuple):
    name: str
    source: Path
    video: Path | None = None  # of a source that is a table


class Task(NamedTuple):
    job: Job
    outputs: Outputs
    record: Record
    truth: Path | None
    account: str | None  # if only the scoring is left


class Report(NamedTuple):
    account: str
    seconds: float | None  # None if it was finished before
    warnings: list[str]
    tally: Tally | None = None


def run(
    job: Job, results: Path, format: str, extras: list[str], truths: Path | None, processes: int, scheduler: str | None
) -> dict[str, Report | Exception]:
    """The job's source is the folder. Each sequence gets its tracks, and those of the `EXTRAS` that are named."""
    folder = Path(job.source)
    if is_standard_output(results):
        raise ValueError("a batch writes a file for each sequence; name a folder")
    if results.exists() and any(results.samefile(given) for given in (folder, truths) if given):
        raise ValueError(f"the output {results} holds inputs; choose another folder")
    if not (sequences := find_sequences(folder, results, job.detector is not None)):
        raise ValueError(f"{folder} holds no videos, detections or sequence folders")
    sequences.sort(key=lambda sequence: -sum(file.stat().st_size for file in files_in(sequence[1:])))  # longest first
    tasks = {one.name: _task(job, one, results.absolute(), format, extras, truths) for one in sequences}
    reports: dict[str, Report | Exception] = {
        name: Report(task.account, None, []) for name, task in tasks.items() if task.account and not task.truth
    }
    names = [name for name in tasks if name not in reports]
    left = [tasks[name] for name in names]
    ends = workers.on_cluster(work, left, scheduler) if scheduler else workers.in_processes(work, left, processes)
    with closing(ends):
        for index, report in progress(ends, "Sequences", len(left), "sequence"):
            unseen = isinstance(report, Report) and not left[index].outputs.tracks.exists()
            reports[names[index]] = ValueError("its worker does not share this machine's files") if unseen else report
    return dict(sorted(reports.items()))


def _task(job: Job, sequence: Sequence, results: Path, format: str, extras: list[str], truths: Path | None) -> Task:
    """All its paths are absolute, for a worker that is elsewhere."""
    (name, source, video), model = sequence, job.detector
    detected = source.suffix.lower() in TABLES and not source.is_dir()
    further = {key: results / EXTRAS[key].format(name) for key in extras if not (detected and key == "detections")}
    outputs = Outputs(results / f"{name}.{'txt' if format == 'mot' else format}", format, **further)
    for path in outputs.paths():
        path.parent.mkdir(parents=True, exist_ok=True)
    truth = find_truth((truths or Path(job.source)).absolute(), name)
    scorable = format != "jsonl" and truth is not None and (truths or truth.name == "gt.txt")
    own_model = Path(model.name).absolute() if isinstance(model, ModelChoice) and Path(model.name).is_dir() else None
    if isinstance(model, ModelChoice) and own_model:
        job = replace(job, detector=model._replace(name=str(own_model)))
    scene = job.scene.absolute() if isinstance(job.scene, Path) else job.scene
    job = replace(
        job,
        source=source.absolute(),
        video=video and video.absolute(),
        scene=scene,
        size=job.size if detected else None,
    )
    meaning = repr((__version__, replace(job, source=None, video=None, scene=None), format, sorted(further)))
    record = Record(results, name, meaning, [*job.inputs(), own_model], outputs.paths())
    return Task(job, outputs, record, truth if scorable else None, record.account())


def work(task: Task) -> Report | Exception:
    """Runs in a worker. A fault comes back as a plain error, since not every one can be pickled."""
    said: list[str] = []
    started = time.perf_counter()
    try:
        with heard_by(said.append):
            account = task.account or task.job.write(task.outputs)
        task.record.finish(account)
        report = Report(account, None if task.account else time.perf_counter() - started, said)
    except Exception as error:
        return ValueError(describe(error))
    try:
        return report._replace(tally=tally(task.outputs.tracks, task.truth) if task.truth else None)
    except FAULTS as error:
        return report._replace(warnings=[*said, f"not scored: {describe(error)}"])


def find_sequences(folder: Path, results: Path, detects: bool) -> list[Sequence]:
    """Sequence folders, folders of images, videos, and tables, which take a video of the same stem as theirs.

    A sequence with several tables gives one `NAME.TABLE` for each. With `detects`, tables do not count.
    """
    entries = sorted(path for path in folder.iterdir() if path.name[0] != "." and path.resolve() != results.resolve())
    videos = [path for path in entries if path.suffix.lower() in VIDEOS and not path.is_dir()]
    tables = [path for path in entries if path.suffix.lower() in TABLES and not path.is_dir() and not detects]
    found = [Sequence(path.stem, path, next((v for v in videos if v.stem == path.stem), None)) for path in tables]
    found += [Sequence(path.stem, path) for path in videos if all(path != sequence.video for sequence in found)]
    for path in filter(Path.is_dir, entries):
        own = [] if detects else detection_files(path)
        found += [Sequence(path.name + f".{file.stem}" * (len(own) > 1), file, find_video(path)) for file in own]
        if not own and (footage := find_video(path) or find_footage(path)):
            found.append(Sequence(path.name, footage))
    uses = Counter(sequence.name.casefold() for sequence in found)
    return sorted(
        s if uses[s.name.casefold()] == 1 or s.source.parent != folder else s._replace(name=s.source.name)
        for s in found
    )
