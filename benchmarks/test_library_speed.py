"""A frame in libosmo beside one in `track(online=True)`."""

import os
import subprocess
from functools import partial
from timeit import repeat

import numpy as np
import pytest

from benchmarks.conftest import record
from benchmarks.crowds import as_table
from benchmarks.library import build_library
from benchmarks.test_speed import frames_of
from osmo_fast import track


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build_library(os.environ.get("OSMO_BUILD") or tmp_path_factory.mktemp("library"))


@pytest.mark.parametrize(
    "name", ["1 person", "10 people", "MOT17-04", "1,000 people", "300 in a tight crowd", "200 in view and 2,000 lost"]
)
def test_a_frame(program, name):
    frames, fps = frames_of(name)
    given = np.concatenate([np.append(len(rows), rows) for rows in frames]).tobytes()
    seconds = float(subprocess.check_output([f"{program}/tests/bench_library", str(fps)], input=given))
    beside = min(repeat(partial(track, as_table(frames), fps, online=True), number=1, repeat=15))
    assert seconds
    micros = (f"{1e6 * time / len(frames):.2f}" for time in (seconds, beside))
    record("A frame of | libosmo, µs | `track(online=True)`, µs", name, *micros)
