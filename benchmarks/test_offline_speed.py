"""The offline pass and repair. No peer repairs, so that is set beside the tracking that comes before it."""

from functools import partial

import numpy as np
import pytest
import pyxtrackers

from benchmarks.crowds import as_table
from benchmarks.test_speed import TRACKERS, frame_by_frame, frames_of
from osmo_fast import Refiner, refine, track

INPUTS = ["PETS09-S2L1", "MOT17-04", "MOT20-02", "1,000 people", "300 in a tight crowd", "200 in view and 2,000 lost"]


def tracked_and_filled(frames):
    """The least that makes a peer an offline tracker: its gaps are filled with straight lines."""
    rows = as_table([found[:, :5] for found in map(pyxtrackers.BYTETracker().update, frames)])
    rows, filled = rows[np.argsort(rows[:, 6], kind="stable")], []
    for own in np.split(rows, np.flatnonzero(np.diff(rows[:, 6])) + 1):
        numbers = np.arange(own[0, 0], own[-1, 0] + 1)
        filled.append(np.column_stack([numbers, *(np.interp(numbers, own[:, 0], column) for column in own.T[2:])]))
    return np.vstack(filled)


@pytest.mark.parametrize("who", ["osmo_fast", "ByteTrack with filled gaps"])
@pytest.mark.parametrize("name", INPUTS)
def test_offline_track(measure, name, who):
    frames, fps = frames_of(name)
    job = partial(track, as_table(frames), fps) if who == "osmo_fast" else partial(tracked_and_filled, frames)
    assert len(measure(f"offline track, {name}", job, len(frames)))


@pytest.mark.parametrize("name", ["10 people", "MOT17-04", "1,000 people"])
@pytest.mark.parametrize(
    "way, who",
    [
        *((way, who) for way in ("Refiner.update", "online refine") for who in TRACKERS),
        *(("offline refine", who) for who in ("osmo_fast", "ByteTrack with filled gaps")),
    ],
)
def test_refine(measure, name, way, who):
    frames, fps = frames_of(name)
    table = track(as_table(frames), fps, online=True)[:, :7]
    boxes = np.column_stack([table[:, 2:4], table[:, 2:4] + table[:, 4:6], table[:, 1]])
    given = np.split(boxes, np.flatnonzero(np.diff(table[:, 0])) + 1)
    ours = partial(refine, table, fps, online=way == "online refine")
    jobs = {
        "osmo_fast": (lambda: list(map(Refiner(fps).update, given))) if "." in way else ours,
        "ByteTrack with filled gaps": partial(tracked_and_filled, frames),
    }
    assert len(measure(f"{way}, {name}", jobs.get(who) or frame_by_frame(who, frames, fps), len(frames), rounds=3))
