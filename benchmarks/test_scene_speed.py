"""Scenes: the maps beside NumPy, learning beside decoding, and tracking with a scene beside tracking without."""

import subprocess
import sys
from functools import partial

import cv2
import numpy as np
import pytest

from benchmarks import plain_maps
from benchmarks.conftest import data
from benchmarks.crowds import as_frames, as_table
from benchmarks.pillars import covered
from benchmarks.test_speed import frames_of
from osmo_fast import Scene, Tracker, _core, learn_scene
from osmo_fast.io import read_mot, write_mot

MAPS = {"osmo_fast": _core, "NumPy and OpenCV": plain_maps}
FULL_HD = (1080, 1920)
DECODE = "import cv2, sys; video = cv2.VideoCapture(sys.argv[1])\nwhile video.read()[0]: pass"
PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@pytest.mark.parametrize("who", MAPS)
@pytest.mark.parametrize("count, shape, sigma", [(300, (576, 768), 25), (10_000, FULL_HD, 50)])
def test_energy(measure, count, shape, sigma, who):
    events = plain_maps.random_events(np.random.default_rng(0), count, shape, sigma).astype(np.float32)
    energy = np.zeros(shape, np.float32)
    measure(f"energy map, {count:,} events at {shape[0]}p", partial(MAPS[who].add_energy, events, energy))
    assert energy.any()


@pytest.mark.parametrize("who", MAPS)
@pytest.mark.parametrize("count, shape, side", [(20, (576, 768), 60), (50, FULL_HD, 200)])
def test_edges(measure, count, shape, side, who):
    given, sums = (
        plain_maps.random_frame(np.random.default_rng(0), count, shape, side),
        np.zeros((4, *shape), np.float32),
    )
    measure(f"edges, {count} boxes at {shape[0]}p", partial(MAPS[who].aggregate_edges, *given, sums), rounds=50)
    assert sums.any()


@pytest.fixture(scope="module", params=["576p", "1080p"])
def recording(request, tmp_path_factory):
    """PETS09-S2L1's detections and video, as they are or stretched."""
    detections, video = data("PETS09-S2L1/det/frcnn.txt"), data("PETS09-S2L1/video.mp4")
    if request.param == "576p":
        return request.param, detections, video
    folder, source = tmp_path_factory.mktemp("stretched"), cv2.VideoCapture(str(video))
    write_mot(folder / "det.txt", read_mot(detections)[:, :7] * [1, 1, 2.5, 1.875, 2.5, 1.875, 1])
    writer = cv2.VideoWriter(str(folder / "video.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 7, FULL_HD[::-1])
    while (frame := source.read()[1]) is not None:
        writer.write(cv2.resize(frame, FULL_HD[::-1]))
    writer.release()
    return request.param, folder / "det.txt", folder / "video.mp4"


def decode(video):
    capture, count = cv2.VideoCapture(str(video)), 0
    while capture.read()[0]:
        count += 1
    return count


@pytest.mark.parametrize("who", ["osmo_fast", "decoding alone"])
def test_learn(measure, recording, who):
    name, detections, video = recording
    job = partial(learn_scene, detections, video=video) if who == "osmo_fast" else partial(decode, video)
    assert measure(f"learn_scene, PETS09-S2L1 at {name}", job, rounds=3)


@pytest.mark.parametrize("who", ["osmo_fast", "decoding alone"])
def test_learn_command(measure, recording, who, tmp_path, capsys):
    name, detections, video = recording
    learn = ["-m", "osmo_fast", "learn", detections, "--video", video, "-o", tmp_path / "scene"]
    command = [sys.executable, *(learn if who == "osmo_fast" else ["-c", DECODE, video])]
    assert measure(f"osmo learn, PETS09-S2L1 at {name}", partial(subprocess.call, command), rounds=3) == 0
    with capsys.disabled():
        peak_kb = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *command], stderr=subprocess.DEVNULL))
        print(f"\npeak memory, {who} at {name}: {peak_kb / 1000:.0f} MB")


def test_learn_from_tracks(measure):
    scene = measure(
        "learn_scene, MOT17-04 with no video", partial(learn_scene, read_mot(data("MOT17-04/det/sdp.txt")), 30)
    )
    assert scene.note


@pytest.mark.parametrize("who", ["osmo_fast", "no scene"])
@pytest.mark.parametrize("name", ["10 people", "1,000 people", "MOT17-04"])
def test_update_with_a_scene(measure, name, who):
    """Pillars hide a sixth of the picture, and the top twentieth is ignored."""
    frames, fps = frames_of(name)
    table = as_table(frames)
    table[:, 2:4] -= table[:, 2:4].min(axis=0)
    y, x = np.indices((table[:, 2:4] + table[:, 4:6]).max(axis=0).astype(int)[::-1], sparse=True)
    scene = Scene(*np.broadcast_arrays(x % 720 > 600, y < len(y) / 20))
    frames = as_frames(table[covered(table, scene.obstacles) <= 0.5])

    def job():
        update = Tracker(fps, scene if who == "osmo_fast" else None).update
        return sum(len(update(rows)) for rows in frames)

    assert measure(f"update with a scene, {name}", job, len(frames), rounds=15)
