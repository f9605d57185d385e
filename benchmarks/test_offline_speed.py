"""The offline pass beside an online peer, its growth with length, and the refiner."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from benchmarks.conftest import data
from benchmarks.crowds import FPS, as_table, crowd
from benchmarks.test_scene_speed import decode
from benchmarks.test_speed import frame_by_frame, frames_of
from osmo_fast import Refiner, refine, track

LONG_RUN = """
import resource, sys, time
from benchmarks.test_offline_speed import long_table
import osmo_fast
function, table = getattr(osmo_fast, sys.argv[1]), long_table(int(sys.argv[2]), sys.argv[1] == "refine")
function(table[:1000], 30)
start = time.perf_counter()
function(table, 30)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)
"""


def long_table(count, tracked):
    """A crowd of 100, played forwards and backwards by turns."""
    part = as_table(crowd(100, 1000))
    part = track(part, FPS, online=True)[:, :7] if tracked else part
    table = np.empty((count, 7))
    for turn, first in enumerate(range(0, count, len(part))):
        rows = part * [-1 if turn % 2 else 1, 1, 1, 1, 1, 1, 1]
        rows[:, 0] += 1000 * turn + 1001 * (turn % 2)
        rows[:, 1] += 10_000 * turn * tracked
        table[first : first + len(part)] = rows[:: -1 if turn % 2 else 1][: count - first]
    return table


@pytest.mark.parametrize("who", ["osmo_fast", "pyxtrackers ByteTrack"])
@pytest.mark.parametrize("name", ["PETS09-S2L1", "MOT17-04", "MOT20-02", "1,000 people", "300 in a tight crowd"])
def test_offline_track(measure, name, who):
    frames, fps = frames_of(name)
    job = partial(track, as_table(frames), fps) if who == "osmo_fast" else frame_by_frame(who, frames, fps)
    assert len(measure(f"offline track, {name}", job, len(frames), rounds=7))


@pytest.mark.parametrize("who", ["osmo_fast", "decoding alone"])
def test_offline_track_with_video(measure, who):
    video = data("PETS09-S2L1/video.mp4")
    job = (
        partial(track, data("PETS09-S2L1/det/frcnn.txt"), video=video) if who == "osmo_fast" else partial(decode, video)
    )
    assert np.size(measure("offline track with video, PETS09-S2L1", job, 795, rounds=3))


@pytest.mark.parametrize("way", ["Refiner.update", "online refine", "offline refine"])
@pytest.mark.parametrize("name", ["10 people", "MOT17-04", "1,000 people"])
def test_refine(measure, name, way):
    frames, fps = frames_of(name)
    table = track(as_table(frames), fps, online=True)[:, :7]
    boxes = np.column_stack([table[:, 2:4], table[:, 2:4] + table[:, 4:6], table[:, 1]])
    given = np.split(boxes, np.flatnonzero(np.diff(table[:, 0])) + 1)
    job = partial(refine, table, fps, online=way == "online refine")
    assert len(
        measure(f"{way}, {name}", (lambda: list(map(Refiner(fps).update, given))) if "." in way else job, len(frames))
    )


@pytest.mark.parametrize("function", ["track", "refine"])
@pytest.mark.parametrize("count", [10**6, 10**7])
def test_long_tables(function, count, capsys):
    seconds, peak_mb = map(
        float, subprocess.check_output([sys.executable, "-c", LONG_RUN, function, str(count)]).split()
    )
    assert seconds
    with capsys.disabled():
        print(f"\noffline {function}, {count:,} rows: {seconds:.1f} s, peak memory {peak_mb:.0f} MB with the table")
