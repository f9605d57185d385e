"""Pickled trackers."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.crowds import crowd
from osmo_fast import Config, Refiner, Tracker
from tests.scenes import SAVED, box, flipped, run, same

RESUME = """
import pickle, sys
tracker, frames = pickle.load(sys.stdin.buffer)
pickle.dump([tracker.update(frame) for frame in frames], sys.stdout.buffer)
"""


def test_resumed_in_another_process_as_an_unbroken_run():
    frames, tracker = crowd(120, 100), Tracker(30, config=Config(max_lost_s=2, score_range=(0.1, 1)))
    for frame in frames[:50]:
        tracker.update(frame)
    done = subprocess.run([sys.executable, "-c", RESUME], input=pickle.dumps((tracker, frames[50:])), stdout=-1)
    assert same(pickle.loads(done.stdout), map(tracker.update, frames[50:]))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_at_any_frame_goes_on_alone(duplicate):
    frames, tracker, results = crowd(8, 40), Tracker(30), []
    times = np.cumsum(np.arange(40) % 3 + 1) / 60
    for frame, time in zip(frames, times, strict=True):
        tracker, original = duplicate(tracker), tracker
        original.update([box()])
        results.append(tracker.update(frame, timestamp=time))
    assert same(results, run(frames, timestamps=times))


def test_format_1_opens_whole():
    """Never rewrite this file. It was saved after 60 frames of the two walkers below."""
    tracker = pickle.loads((SAVED / "tracker-1.pickle").read_bytes())
    assert (tracker.fps, tracker.config.max_lost_s) == (25, 3)
    for k in range(60, 70):
        walkers = [box(100 + 2 * k, label=0), box(900 - 3 * k, 200, 150, label=2)]
        tracks = tracker.update([*walkers, box(2000, label=1)])
        np.testing.assert_allclose(tracks[:2, :4], np.array(walkers)[:, :4], atol=1)
    assert tracks[:, [4, 6]].tolist() == [[1, 0], [2, 2], [3, 1]]


def test_a_newer_format_is_refused_by_name():
    saved = Tracker(30).__getstate__() | {"format": 99}
    with pytest.raises(ValueError, match=r"format 99.*upgrade"):
        Tracker.__new__(Tracker).__setstate__(saved)


def test_a_flipped_bit_is_an_error():
    tracker, rng = Tracker(30), np.random.default_rng(0)
    for frame in crowd(5, 20):
        tracker.update(frame)
    saved = tracker.__getstate__()
    changes = [{"data": flipped(saved["data"], bit)} for bit in rng.integers(8 * len(saved["data"]), size=300)]
    for change in [*changes, {"crc32": saved["crc32"] ^ 4}, {"format": 2}, {"format": 1}, {"format": None}]:
        with pytest.raises(ValueError, match="damaged"):
            Tracker.__new__(Tracker).__setstate__(saved | change)


def test_a_refiner_of_format_2_opens_whole():
    """Never rewrite this file. It was saved after 30 frames of the walker below, under the id 7."""
    refiner = pickle.loads((SAVED / "refiner-2.pickle").read_bytes())
    for k in range(30, 45):
        tracks = refiner.update([[100 + k, 100, 140 + k, 200, 8]])
    assert type(refiner) is Refiner and tracks[:, 4].tolist() == [7]
