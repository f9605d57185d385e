"""All that reads video, beside decoding it. The 4K video is the opening of the same footage, stretched."""

import sys
from functools import partial
from itertools import islice

import cv2
import numpy as np
import pytest

from benchmarks.conftest import OSMO, data, process, record_memory
from osmo_fast import learn_scene, render, track
from osmo_fast.detectors import MotionDetector
from osmo_fast.io import read_mot, write_mot
from osmo_fast.io.film import filming
from osmo_fast.io.video import Video

DECODE = "import cv2, sys; video = cv2.VideoCapture(sys.argv[1])\nwhile video.read()[0]: pass"
UHD, UHD_FRAMES = (3840, 2160), 150


def decode(video):
    capture, count = cv2.VideoCapture(str(video)), 0
    while capture.read()[0]:
        count += 1
    return count


def copy(source, path, size=None, frames=None, times=1):
    video = Video(source)
    with filming(path, size or video.size, video.rate) as add:
        pictures = (frame for _ in range(times) for frame in islice(video.frames(), frames))
        for index, frame in enumerate(pictures):
            add(cv2.resize(frame, size) if size else frame, index / video.rate)
    return path


@pytest.fixture(scope="module", params=["576p", "4K"])
def recording(request, tmp_path_factory):
    detections, video = data("PETS09-S2L1/det/frcnn.txt"), data("PETS09-S2L1/video.mp4")
    if request.param == "576p":
        return request.param, detections, video
    folder, rows = tmp_path_factory.mktemp("stretched"), read_mot(detections)[:, :7]
    write_mot(folder / "det.txt", rows[rows[:, 0] <= UHD_FRAMES] * [1, 1, 5, 3.75, 5, 3.75, 1])
    return request.param, folder / "det.txt", copy(video, folder / "video.mp4", UHD, UHD_FRAMES)


@pytest.mark.parametrize("who", ["osmo_fast", "decoding alone"])
@pytest.mark.parametrize("name", ["learn_scene with video", "offline track with video"])
def test_functions(measure, recording, name, who):
    size, detections, video = recording
    job = partial(learn_scene if "learn" in name else track, detections, video=video)
    assert np.size(measure(f"{name}, {size}", job if who == "osmo_fast" else partial(decode, video), rounds=2))


@pytest.mark.parametrize("who", ["osmo_fast", "decoding alone"])
@pytest.mark.parametrize(
    "words", ["track VIDEO", "track VIDEO --online", "track DET --video VIDEO", "learn DET --video VIDEO"]
)
def test_commands(measure, recording, words, who, tmp_path):
    size, detections, video = recording
    command = [
        *OSMO,
        *({"VIDEO": video, "DET": detections}.get(word, word) for word in words.split()),
        "-o",
        tmp_path / "out",
    ]
    assert measure(
        f"osmo {words}, {size}",
        process(*command if who == "osmo_fast" else [sys.executable, "-c", DECODE, video]),
        rounds=2,
    )
    if who == "osmo_fast":
        record_memory(f"osmo {words}, {size}", *command)


def test_memory_of_a_long_video(tmp_path):
    video = copy(data("PETS09-S2L1/video.mp4"), tmp_path / "long.mp4", times=10)
    record_memory(
        "osmo track VIDEO --online, 576p, ten times as long", *OSMO, "track", video, "--online", "-o", tmp_path / "out"
    )
    assert (tmp_path / "out").stat().st_size


@pytest.mark.parametrize("who", ["osmo_fast", "decoding and encoding alone"])
def test_render(measure, recording, who, tmp_path):
    (size, detections, video), out = recording, tmp_path / "out.mp4"
    job = partial(render, track(detections, 7), video, out) if who == "osmo_fast" else partial(copy, video, out)
    measure(f"render, {size}", job, rounds=1)
    assert out.stat().st_size


def opencv_detector():
    subtractor = cv2.createBackgroundSubtractorMOG2()

    def detect(frame):
        mask = cv2.medianBlur(cv2.inRange(subtractor.apply(frame), 255, 255), 3)
        return [cv2.boundingRect(one) for one in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]]

    return detect


@pytest.mark.parametrize("who", ["osmo_fast", "OpenCV MOG2"])
@pytest.mark.parametrize("name", ["PETS09-S2L1", "PETS09-S2L2"])
def test_detector(measure, name, who):
    """Both get the reduced frames. The peer does not split blobs."""
    frames = list(Video(data(f"{name}/video.mp4")).reduced().frames())
    new = partial(MotionDetector, 7) if who == "osmo_fast" else opencv_detector
    assert measure(f"MotionDetector, {name}", lambda: list(map(new(), frames)), len(frames), rounds=3)
