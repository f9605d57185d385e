"""How time and memory grow with the job, and how much slower the slowest frames are."""

import tracemalloc
from functools import partial
from time import perf_counter
from timeit import repeat

import numpy as np
import pytest

from benchmarks.conftest import record
from benchmarks.crowds import FPS, as_table, churn, crowd, with_clutter
from osmo_fast import Tracker, evaluate, track

KINDS = {
    "people": (1000, crowd),
    "in a tight crowd": (300, partial(crowd, room=0.1)),
    "of very mixed sizes": (300, partial(crowd, room=4, size_spread=1.2)),
    "among 30 times as many low scores": (100, lambda people, frames: with_clutter(crowd(people, frames), 30 * people)),
    "in view and ten times as many lost": (200, churn),
}
WARM_FRAMES, TIMED_FRAMES = 200, 2000


def costs(frames):
    table = as_table(frames)
    tracks = track(table, FPS, online=True)[:, :7]

    def update():
        tracker = Tracker(FPS)
        for rows in frames:
            tracker.update(rows)

    jobs = update, partial(track, table, FPS), partial(evaluate, tracks, tracks)
    times = [min(repeat(job, number=1, repeat=3)) for job in jobs]
    tracemalloc.start()
    update()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([*times, peak])


@pytest.mark.parametrize("kind", KINDS)
def test_ten_times_the_crowd(kind):
    people, make = KINDS[kind]
    growth = costs(make(10 * people, 160)) / costs(make(people, 160))
    assert growth.min() > 1
    record("Ten times | update | Offline track | evaluate | update's memory", f"{people:,} {kind}", *growth)


@pytest.mark.parametrize("kind", KINDS)
def test_the_slowest_frame_in_a_thousand(kind):
    """Each frame's time is the least of three runs, which takes out the system's own pauses."""
    people, make = KINDS[kind]
    frames, ratios = make(people, WARM_FRAMES + TIMED_FRAMES), []
    scale = np.array([*[min(1, 2160 / frames[0][:, 3].max())] * 4, 1])
    frames = [rows * scale for rows in frames]
    for picture in None, np.random.default_rng(0).integers(0, 256, (2160, 3840, 3), np.uint8):
        times = np.empty((3, len(frames)))
        for run in times:
            update = Tracker(FPS).update
            for number, rows in enumerate(frames):
                start = perf_counter()
                update(rows, picture)
                run[number] = perf_counter() - start
        median, slowest = np.quantile(times.min(axis=0)[WARM_FRAMES:], [0.5, 0.999])
        ratios.append(slowest / median)
    assert min(ratios) >= 1
    record("The slowest frame in a thousand, over the median | Boxes | Colour at 4K", f"{people:,} {kind}", *ratios)
