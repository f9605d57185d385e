"""Files, and the commands that take them, as whole processes."""

import os
import shutil
import sys
from functools import partial
from timeit import timeit

import numpy as np
import pytest

from benchmarks.conftest import OSMO, data, process, record, record_memory
from benchmarks.crowds import FPS, as_table, crowd
from osmo_fast.io import read_mot, write_mot

PEER = """
import sys, numpy as np, pyxtrackers
rows = np.loadtxt(sys.argv[1], delimiter=",")
rows = rows[np.argsort(rows[:, 0], kind="stable")]
starts, tracker = np.flatnonzero(np.diff(rows[:, 0])) + 1, pyxtrackers.BYTETracker()
rows[:, 4:6] += rows[:, 2:4]
found = [tracker.update(frame)[:, :5] for frame in np.split(rows[:, 2:7].copy(), starts)]
frames, boxes = np.repeat(rows[np.append(0, starts), 0], [len(own) for own in found]), np.vstack(found)
result = np.column_stack([frames, boxes[:, 4], boxes[:, :2], boxes[:, 2:4] - boxes[:, :2]])
np.savetxt(sys.argv[2], result, "%d,%d,%.2f,%.2f,%.2f,%.2f,1,-1,-1,-1")
"""
TRACKEVAL = """
import pathlib, sys, benchmarks.reference_scores as reference
reference.trackeval_scores(*map(pathlib.Path, sys.argv[1:]), 1050, True)
"""
DAY_FRAMES = round(24 * 3600 * FPS)


def long_table(people, frames):
    """The same crowd, played forwards and backwards by turns."""
    part = as_table(crowd(people, 1000))
    back = part[::-1] * [-1, 1, 1, 1, 1, 1, 1] + [2001, 0, 0, 0, 0, 0, 0]
    table = np.tile(np.vstack([part, back]), (-(-frames // 2000), 1))
    table[:, 0] += 2000 * (np.arange(len(table)) // (2 * len(part)))
    return table[: table[:, 0].searchsorted(frames, "right")]


@pytest.fixture(scope="module", params=["MOT17-04", "a million rows"])
def detections(request, tmp_path_factory):
    if request.param == "MOT17-04":
        return request.param, data("MOT17-04/det/sdp.txt")
    write_mot(path := tmp_path_factory.mktemp("long") / "det.txt", long_table(30, 35_000))
    return request.param, path


@pytest.mark.parametrize("who", ["osmo_fast", "NumPy"])
def test_reading(measure, detections, who):
    job = read_mot if who == "osmo_fast" else partial(np.loadtxt, delimiter=",")
    assert len(measure(f"read_mot, {detections[0]}", partial(job, detections[1]), rounds=3))


@pytest.mark.parametrize("who", ["osmo_fast", "NumPy"])
def test_writing(measure, detections, who, tmp_path):
    job = write_mot if who == "osmo_fast" else partial(np.savetxt, fmt="%d,%d,%.2f,%.2f,%.2f,%.2f,%.3f,-1,-1,-1")
    measure(f"write_mot, {detections[0]}", partial(job, tmp_path / "out", read_mot(detections[1])[:, :7]), rounds=3)
    assert (tmp_path / "out").stat().st_size


@pytest.mark.parametrize("who", ["osmo_fast", "ByteTrack with NumPy"])
@pytest.mark.parametrize("command", ["track --online", "track", "refine --online", "refine"])
def test_commands(measure, detections, command, who, tmp_path):
    (name, source), out = detections, tmp_path / "out.txt"
    if who == "osmo_fast" and "refine" in command:
        process(*OSMO, "track", source, "--fps", FPS, "--online", "-o", source := tmp_path / "tracks.txt")()
    ours = process(*OSMO, *command.split(), source, "--fps", FPS, "-o", out)
    measure(
        f"osmo {command}, {name}",
        ours if who == "osmo_fast" else process(sys.executable, "-c", PEER, source, out),
        rounds=1 if "million" in name else 5,
    )
    assert out.stat().st_size


@pytest.mark.parametrize("who", ["osmo_fast", "TrackEval"])
def test_eval(measure, who):
    tracks, truth = data("MOT17-04/tracks/deepsort_sdp.txt"), data("MOT17-04/gt/gt.txt")
    job = (
        process(*OSMO, "eval", tracks, "--gt", truth)
        if who == "osmo_fast"
        else process(sys.executable, "-c", TRACKEVAL, tracks, truth)
    )
    assert measure("osmo eval, MOT17-04", job, rounds=3)


@pytest.mark.parametrize("who", ["osmo_fast", "importing Numba alone"])
def test_a_warm_start(measure, who):
    code = "import osmo_fast; osmo_fast.Tracker(30).update([])" if who == "osmo_fast" else "import numba"
    assert measure("a process with one update", process(sys.executable, "-c", code))


def test_a_first_start(measure, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert measure(
        "a process with one update, when it compiles",
        process(sys.executable, "-c", "import osmo_fast; osmo_fast.Tracker(30)"),
        rounds=1,
    )


@pytest.mark.parametrize("frames, name", [(DAY_FRAMES // 10, "2.4 hours"), (DAY_FRAMES, "24 hours")])
def test_a_day(frames, name, tmp_path):
    write_mot(path := tmp_path / "det.txt", long_table(5, frames))
    for mode in "--online", "--no-online":
        command, job = (
            [*OSMO, "track", path, "--fps", FPS, mode, "-o", os.devnull],
            f"osmo track {mode}, {name} of 5 people",
        )
        record("Job | osmo_fast", job, f"{timeit(partial(record_memory, job, *command), number=1):.1f} s")
    path.unlink()


@pytest.mark.parametrize("who", ["osmo_fast", "itself on one core"])
@pytest.mark.parametrize("pattern, copies", [("MOT17-04/det/sdp.txt", 100), ("PETS09-S2L1/video.mp4", 8)])
def test_batch(measure, pattern, copies, who, tmp_path):
    source, folder = data(pattern), tmp_path / "in"
    folder.mkdir()
    for number in range(copies):
        (folder / f"{number}{source.suffix}").symlink_to(source)
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[: 2 if who == "osmo_fast" else 1]))
    command = process(
        "taskset",
        "-c",
        cores,
        *OSMO,
        "batch",
        folder,
        "-o",
        tmp_path / "out",
        *["--fps", FPS] * (source.suffix == ".txt"),
    )
    assert measure(
        f"osmo batch on two cores, {copies} of {pattern}",
        lambda: (command(), shutil.rmtree(tmp_path / "out")),
        rounds=1,
    )
