"""Small helpers for hand-made scenes."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.footage import DATA
from osmo_fast import Config, Tracker

ROOT = Path(__file__).parents[1]
SAVED = ROOT / "tests" / "saved"
B = [100.0, 100.0, 140.0, 200.0, 0.9]
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="set OSMO_DATA to a folder of MOTChallenge sequences")


def box(x=100.0, y=100.0, height=100.0, score=0.9, label=None, aspect=0.4):
    return [x, y, x + aspect * height, y + height, score] + ([] if label is None else [label])


def run(frames, fps=30, timestamps=None, scene=None, **options):
    tracker = Tracker(fps, scene, config=Config(**options))
    timestamps = [None] * len(frames) if timestamps is None else timestamps
    return [tracker.update(frame, timestamp=time) for frame, time in zip(frames, timestamps, strict=True)]


def ids(results):
    return sorted({int(track_id) for rows in results for track_id in rows[:, 4]})


def ids_of(results, index):
    """The ids that were given to one row of each frame."""
    return ids([rows[rows[:, 7] == index] for rows in results])


def same(results, others):
    return all(np.array_equal(a, b) for a, b in zip(results, others, strict=True))


def flipped(data, bit):
    return data[: bit // 8] + bytes([data[bit // 8] ^ 1 << bit % 8]) + data[bit // 8 + 1 :]
