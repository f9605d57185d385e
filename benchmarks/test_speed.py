"""osmo_fast beside its peers. Trackers are timed for each frame, from their creation on; the rest for each call."""

from functools import cache, partial

import lap
import lapcpp
import numpy as np
import pytest
import pyxtrackers
from edgefirst.tracker import ByteTrack
from scipy.optimize import linear_sum_assignment

import osmo_fast
from benchmarks.conftest import data
from benchmarks.crowds import FPS, as_frames, as_table, churn, crowd, with_clutter
from benchmarks.reference_scores import trackeval_scores
from osmo_fast.io import read_mot
from osmo_fast.io.sequence import find_fps

CROWDS = {
    "1 person": partial(crowd, 1, 3000),
    "10 people": partial(crowd, 10, 3000),
    "100 people": partial(crowd, 100, 600),
    "1,000 people": partial(crowd, 1000, 60),
    "300 in a tight crowd": partial(crowd, 300, 200, room=0.1),
    "300 of very mixed sizes": partial(crowd, 300, 200, room=4, size_spread=1.2),
    "100 among 3,000 low scores": lambda: with_clutter(crowd(100, 100), 3000),
    "200 in view and 2,000 lost": partial(churn, 200, 300),
}
FOOTAGE = {"MOT17-04": "sdp", "MOT20-02": "frcnn", "PETS09-S2L1": "frcnn"}
TRACKERS = ["osmo_fast", "pyxtrackers ByteTrack", "pyxtrackers SORT", "edgefirst ByteTrack"]


@cache
def frames_of(name):
    if name in CROWDS:
        return CROWDS[name](), FPS
    path = data(f"{name}/det/{FOOTAGE[name]}.txt")
    rows = read_mot(path)[:, :7]
    if np.isin(rows[:, 6], (0, 1)).all():  # scores that say nothing; the peers would drop the zeros
        rows[:, 6] = 1
    return as_frames(rows[np.argsort(rows[:, 0], kind="stable")]), find_fps(path)


def frame_by_frame(who, frames, fps):
    """Return a job that tracks the frames. Each tracker gets them in the form that it takes, made beforehand."""
    create, calls = partial(osmo_fast.Tracker, fps), [(rows,) for rows in frames]
    if who == "pyxtrackers ByteTrack":
        create = pyxtrackers.BYTETracker
    elif who == "pyxtrackers SORT":
        create, calls = partial(pyxtrackers.Sort, max_age=round(fps)), [(rows[rows[:, 4] >= 0.5],) for rows in frames]
    elif who == "edgefirst ByteTrack":
        create = partial(ByteTrack, high_conf=0.5)
        calls = [
            (rows[:, :4].astype("f4"), rows[:, 4].astype("f4"), np.zeros(len(rows), "u8"), int(k * 1e9 / fps))
            for k, rows in enumerate(frames)
        ]

    def job():
        update = create().update
        for arguments in calls:
            last = update(*arguments)
        return last

    return job


@pytest.mark.parametrize("who", TRACKERS)
@pytest.mark.parametrize("name", [*CROWDS, *FOOTAGE])
def test_update(measure, name, who):
    frames, fps = frames_of(name)
    last = measure(f"update, {name}", frame_by_frame(who, frames, fps), len(frames))
    assert len(last) >= (frames[-1][:, 4] > 0.5).sum() // 3


@pytest.mark.parametrize("who", TRACKERS)
@pytest.mark.parametrize("name", ["1 person", "10 people", "1,000 people", *FOOTAGE])
def test_track(measure, name, who):
    frames, fps = frames_of(name)
    whole = partial(osmo_fast.track, as_table(frames), fps, online=True)
    assert len(
        measure(f"track, {name}", whole if who == "osmo_fast" else frame_by_frame(who, frames, fps), len(frames))
    )


@pytest.mark.parametrize("who", ["osmo_fast", "lap", "lapcpp", "SciPy"])
@pytest.mark.parametrize("size", [10, 100, 1000])
@pytest.mark.parametrize("kind", ["dense", "gated"])
def test_assign(measure, kind, size, who):
    rng = np.random.default_rng(size)
    cost, limit = rng.random((size, size)), np.inf
    if kind == "gated":
        places = rng.uniform(0, size**0.5, (size, 2))
        cost, limit = np.linalg.norm(places[:, None] - rng.permutation(rng.normal(places, 0.1)), axis=2), 0.5
    jobs = {
        "osmo_fast": partial(osmo_fast.assign, cost, limit),
        "lap": partial(lap.lapjv, cost, extend_cost=True, cost_limit=limit),
        "lapcpp": partial(lapcpp.lapjv, cost, extend_cost=True, cost_limit=limit),
        "SciPy": partial(linear_sum_assignment, np.minimum(cost, limit)),
    }
    assert measure(f"assign, {kind} {size}", jobs[who], rounds=10_000 // size)


@pytest.mark.parametrize("who", ["osmo_fast", "TrackEval"])
def test_evaluate(measure, who):
    files = data("MOT17-04/tracks/deepsort_sdp.txt"), data("MOT17-04/gt/gt.txt")
    job = osmo_fast.evaluate if who == "osmo_fast" else partial(trackeval_scores, frames=1050, has_classes=True)
    assert measure("evaluate, MOT17-04", partial(job, *files), rounds=3)["HOTA"] > 0
