"""Colour beside OpenCV and beside decoding, and the network beside embedding every detection."""

from functools import cache, partial
from itertools import islice
from timeit import timeit

import cv2
import numpy as np
import pytest

from benchmarks.conftest import OSMO, data, process, record, record_memory
from benchmarks.test_speed import frame_by_frame, frames_of
from benchmarks.test_video_speed import decode
from osmo_fast import Config, Network, Tracker, track
from osmo_fast._core import DESCRIPTOR_WIDTH, Extractor
from osmo_fast.appearance.network import weights
from osmo_fast.appearance.network.backbone import crop
from osmo_fast.pipeline.opening import open_table
from osmo_fast.rows import as_detections

PETS = {"S2L1": "PETS09-S2L1/det/frcnn.txt", "S2L2": "PETS09-S2L2/det/acf.txt"}


def recording_of(name):
    path = data(PETS[name])
    return open_table(path, None, path.parents[1] / "video.mp4", None, None, Config())


def opencv_descriptor(frame, box):
    left, top, right, bottom = box
    hsv = cv2.cvtColor(frame[top:bottom, left:right], cv2.COLOR_BGR2HSV)
    return cv2.calcHist([hsv], [0, 1, 2], None, [8, 4, 4], [0, 180, 0, 256, 0, 256])


@pytest.mark.parametrize("who", ["osmo_fast", "OpenCV"])
@pytest.mark.parametrize("scale", [1, 2.5])
def test_colour_of_a_box(measure, scale, who):
    """One histogram of the whole box for OpenCV; four stripes, foreground weights and whitening for osmo_fast."""
    recording = recording_of("S2L1")
    frame = cv2.resize(next(islice(recording.shots(), 100, None))[1], None, fx=scale, fy=scale)
    boxes = as_detections(recording.rows)[::10, :5] * [*[scale] * 4, 1]
    extractor, corners = Extractor(1e-9, 0, 0, np.eye(DESCRIPTOR_WIDTH)), boxes[:, :4].clip(0).astype(int).tolist()
    job = (
        partial(extractor.extract, frame, boxes, 1.0)
        if who == "osmo_fast"
        else lambda: [opencv_descriptor(frame, b) for b in corners]
    )
    assert measure(f"colour of a box, {np.median(boxes[:, 3] - boxes[:, 1]):.0f} px tall", job, len(boxes), rounds=20)


@pytest.mark.parametrize("who", ["osmo_fast", "decoding alone"])
@pytest.mark.parametrize("interface", ["update", "track"])
def test_colour_beside_decoding(measure, interface, who):
    recording = recording_of("S2L1")
    frames, fps = frames_of("PETS09-S2L1")

    def loop():
        capture, update = cv2.VideoCapture(str(recording.video.path)), Tracker(fps).update
        return sum(len(update(rows, capture.read()[1])) for rows in frames)

    def whole():
        return len(track(recording.rows, video=recording.video.path, online=True))

    job = {"update": loop, "track": whole}[interface] if who == "osmo_fast" else partial(decode, recording.video.path)
    assert measure(f"decoding and {interface} with colour, PETS09-S2L1", job, len(frames), rounds=7)


@pytest.mark.parametrize("who", ["osmo_fast", "SORT and the least such work"])
@pytest.mark.parametrize("descriptors", ["colour at 1080p", "512 numbers a box"])
@pytest.mark.parametrize("name", ["10 people", "MOT17-04", "1,000 people"])
def test_update_with_descriptors(measure, name, descriptors, who):
    """No fast peer has appearance. The least work is a histogram a box, or one product of normalised embeddings."""
    (frames, fps), rng = frames_of(name), np.random.default_rng(0)
    frames = [rows * [*[min(1, 1080 / frames[0][:, 3].max())] * 4, 1] for rows in frames[:300]]
    frame, embeddings = rng.integers(0, 256, (1080, 1920, 3), np.uint8), rng.random((1100, 512), np.float32)
    colour, sort = descriptors.startswith("colour"), frame_by_frame("pyxtrackers SORT", frames, fps)

    def ours():
        update = Tracker(fps).update
        return [update(rows, frame) if colour else update(rows, embeddings=embeddings[: len(rows)]) for rows in frames]

    def theirs():
        for rows in frames:
            if colour:
                for box in rows[:, :4].clip([0, 0, 1, 1], [1919, 1079, 1920, 1080]).astype(int).tolist():
                    opencv_descriptor(frame, box)
            else:
                units = embeddings[: len(rows)] / np.linalg.norm(embeddings[: len(rows)], axis=1, keepdims=True)
                units @ embeddings[: len(rows)].T
        return sort()

    assert len(
        measure(f"update with {descriptors}, {name}", ours if who == "osmo_fast" else theirs, len(frames), rounds=3)
    )


@cache
def trained(name, folder):
    recording, path = recording_of(name), folder / f"{name}.safetensors"
    seconds = timeit(process(*OSMO, "train", recording.path, "--video", recording.video.path, "-o", path), number=1)
    record("Job | osmo_fast", f"osmo train with no labels, PETS09-{name}", f"{seconds:.0f} s")
    return path


@pytest.mark.parametrize("who", ["osmo_fast", "embedding every detection"])
@pytest.mark.parametrize("name", PETS)
def test_network(measure, name, who, tmp_path_factory):
    recording, path = recording_of(name), trained(name, tmp_path_factory.getbasetemp())

    def ours():
        return len(track(recording.rows, video=recording.video.path, online=True, appearance=Network(path)))

    def every():
        backbone, boxes = weights.load(Network(path), {}, "cpu")[0], as_detections(recording.rows)[:, :4]
        shots = ([crop(frame, box) for box in boxes[index]] for _, frame, _, index in recording.shots())
        return sum(len(backbone.features(crops)[0]) for crops in shots if crops)

    assert measure(
        f"track with the network, PETS09-{name}", ours if who == "osmo_fast" else every, recording.last_frame, 1
    )
    if who == "osmo_fast":
        given = [recording.path, "--video", recording.video.path, "--weights", path, "-o", path.with_suffix(".txt")]
        record_memory(f"osmo track with the network, PETS09-{name}", *OSMO, "track", "--online", *given)
