"""The built-in detector, models, functions, and tracking from a video alone."""

from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.footage import DATA
from osmo_fast import _core, detect, evaluate, follow, learn_scene, track
from osmo_fast.cli import main
from osmo_fast.detectors import HubDetector, MotionDetector
from osmo_fast.io import read_mot
from osmo_fast.io.video import Video
from tests import yard
from tests.scenes import needs_data

FPS, GROUND = 10, cv2.resize(np.random.default_rng(0).integers(120, 170, (20, 32, 3), np.uint8), yard.SIZE)


def picture(boxes, light=1.0):
    frame = GROUND.copy()
    for left, top, right, bottom in np.array(boxes, int).reshape(-1, 4).clip(0):
        frame[top:bottom, left:right] = 30, 20, 90
    return (frame * light).clip(0, 255).astype(np.uint8)


def person(x, y=60):
    return [x, y, x + 16, y + 40]


def found_in(frames, detector=None):
    detector = detector or MotionDetector(FPS)
    return [rows[rows[:, 4] >= 0.5, :4] for rows in map(detector, frames)]


def matches(found, boxes, within=5):
    return len(found) == len(boxes) and all(np.abs(found - box).max(axis=1).min() <= within for box in boxes)


@pytest.fixture
def warm():
    detector = MotionDetector(FPS)
    found_in((picture([person(x)]) for x in range(-60, 360, 4)), detector)
    return detector


def test_an_object_in_the_first_frame_leaves_no_ghost():
    paths = [[person(40 + 4 * k)] for k in range(50)]
    found = found_in(map(picture, paths))
    assert all(map(matches, found[15:], paths[15:], strict=False)) and not any(map(len, found[:7]))


def test_a_preview_finds_it_from_the_first_frame():
    frames, detector = [picture([person(40 + 4 * k)]) for k in range(50)], MotionDetector(FPS)
    detector.preview(frames, 1 / FPS)
    assert matches(found_in(frames[:1], detector)[0], [person(40)])


def test_one_who_stands_still_is_kept_and_leaves_no_ghost(warm):
    xs = [*range(0, 100, 4), *[100] * 120 * FPS, *range(100, 200, 4)]
    assert all(
        matches(found, [person(x)])
        for x, found in zip(xs, found_in((picture([person(x)]) for x in xs), warm), strict=True)
    )


def test_what_stays_for_many_minutes_becomes_background(warm):
    counts = [len(warm(picture([person(100)]), timestamp=time_s)) for time_s in range(0, 400, 2)]
    assert counts[100] == 1 and counts[-1] == 0


@pytest.mark.parametrize(
    "light",
    [
        lambda k: 1 - 0.01 * k,
        lambda k: 0.5 if k > 20 else 1,
        lambda k: 1.4 if k % 2 else 0.9,
        lambda k: np.array([1.3, 1, 0.7]) if k > 20 else 1,
        lambda k: 1 - min(0.004 * k, 0.4) * np.linspace(0, 1, yard.SIZE[0])[:, None],
    ],
)
def test_light_may_change(warm, light):
    paths = [[person(20 + 4 * k)] for k in range(60)]
    assert all(
        map(matches, found_in((picture(boxes, light(k)) for k, boxes in enumerate(paths)), warm), paths, strict=False)
    )


def test_it_recovers_from_darkness(warm):
    paths = [[person(4 * k)] for k in range(70)]
    found = found_in((picture(boxes, not 10 < k < 30) for k, boxes in enumerate(paths)), warm)
    assert not any(map(len, found[11:30])) and all(map(matches, found[50:], paths[50:], strict=False))


def test_objects_that_touch_are_split(warm):
    paths = [
        [person(20 + 4 * k), person(max(36, 70 - 2 * k) + 4 * k), person(36 + 4 * k, max(100, 130 - k))]
        for k in range(50)
    ]
    found = found_in(map(picture, paths), warm)  # the mask does not show where one ends above the other
    assert all(matches(rows, boxes, within=10) for rows, boxes in zip(found, paths, strict=True))


@pytest.mark.parametrize("width, height", [(100, 45), (14, 10)])
def test_an_object_of_another_kind_stays_whole(warm, width, height):
    paths = [[person(20 + 2 * k), [8 * k - width, 140, 8 * k, 140 + height]] for k in range(35)]
    assert all(map(matches, found_in(map(picture, paths), warm)[15:], paths[15:], strict=False))


@pytest.mark.parametrize("change", [lambda f: f[..., 1], lambda f: f / 255, lambda f: f.repeat(7, 0).repeat(7, 1)])
def test_grey_float_and_large_frames(change):
    frames = [change(picture([person(4 * k)])) for k in range(-5, 40)]
    assert matches(found_in(frames)[-1] * 200 / len(frames[0]), [person(156)])


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (700, 3), (50, 50)])
def test_noise_of_any_shape_gives_sane_boxes(shape):
    rng, detector = np.random.default_rng(0), MotionDetector(FPS)
    for _ in range(30):
        found = detector(255 * np.uint8(rng.random(shape) < 0.2))
        assert np.isfinite(found).all() and (found[:, 2:4] > found[:, :2]).all()


@pytest.mark.parametrize("seed", range(5))
def test_cover_finds_each_of_some_separate_objects(seed):
    rng, mask = np.random.default_rng(seed), np.zeros((200, 320), np.uint8)
    feet = rng.integers(80, 200, 6)
    boxes = [[x, foot - 0.3 * foot, x + 0.12 * foot, foot] for x, foot in zip(range(10, 300, 50), feet, strict=True)]
    for left, top, right, bottom in np.round(boxes).astype(int):
        mask[top:bottom, left:right] = 1
    found = _core.cover(mask, 0, 0.3, 10, 0.4)
    assert matches(found[found[:, 4] >= 0.5, :4], boxes)
    assert not len(_core.cover(0 * mask, 0, 0.3, 10, 0.4))


@pytest.fixture
def filmed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people = yard.walkers(8)
    yard.write_video("yard.mp4", yard.frames(people, yard.shape(None)))
    people[:, 1] = np.unique(people[:, 3], return_inverse=True)[1]
    return people


@pytest.mark.parametrize("mode", ["--online", "--no-online"])
def test_a_video_is_tracked_and_its_saved_detections_give_the_same(filmed, mode):
    assert main(f"track yard.mp4 -o first --save-detections det.txt {mode}".split()) == 0
    assert main(f"track det.txt --video yard.mp4 -o second {mode}".split()) == 0
    first, online = read_mot("first"), mode == "--online"
    assert evaluate(first, filmed)["IDF1"] > 85
    np.testing.assert_array_equal(read_mot("det.txt"), detect("yard.mp4", online=online))
    np.testing.assert_array_equal(first[first[:, 0] <= read_mot("det.txt")[-1, 0]], read_mot("second"))
    np.testing.assert_allclose(read_mot("second")[:, :7], track("yard.mp4", online=online)[:, :7], rtol=1e-6)


def test_a_folder_of_images_is_a_source(filmed):
    Path("frames").mkdir()
    for number, _, frame in Video("yard.mp4").shots():
        cv2.imwrite(f"frames/{number}.png", frame)
    with pytest.raises(ValueError, match="--fps"):
        track("frames")
    np.testing.assert_array_equal(track("frames", yard.FPS), track("yard.mp4"))


def test_a_scene_is_learned_from_a_video_alone(tmp_path):
    video = yard.write_video(tmp_path / "yard.mp4", yard.frames(yard.walkers(50), yard.shape("oval")))
    assert yard.overlap(learn_scene(video).obstacles, yard.shape("oval")) > 0.7


@pytest.mark.parametrize("run", [track, lambda video: list(follow(video))])
def test_a_moving_camera_is_warned_of(tmp_path, run):
    video = yard.write_video(tmp_path / "pan.mp4", yard.frames(yard.walkers(1), yard.shape(None), pan=3))
    with pytest.warns(UserWarning, match="the camera must be fixed"):
        run(video)


def test_an_empty_view_has_no_tracks(tmp_path):
    assert track(yard.write_video(tmp_path / "empty.mp4", [GROUND] * 30)).shape == (0, 9)


@pytest.mark.parametrize("answer", [[[10, 10, 30, 60, 0.9, 4]], np.float32([[10, 10, 30, 60, 0.9]]), None, []])
def test_any_function_is_a_detector(filmed, answer):
    rows, last = track("yard.mp4", detector=lambda frame: answer), list(follow("yard.mp4", lambda frame: answer))[-1]
    count = 0 if answer is None else len(answer)
    assert len(rows) == count * last.number and len(last.tracks) == count
    assert (rows[:, 7] == (4 if isinstance(answer, list) else -1)).all() and np.allclose(rows[:, 2:6], [10, 10, 20, 50])


def test_a_bad_detector_is_named(filmed):
    with pytest.raises(ValueError, match=r"returned shape \(1, 4\)"):
        detect("yard.mp4", lambda frame: [[1, 2, 3, 4]])
    with pytest.raises(ValueError, match="needs a video"):
        track(filmed, 8, detector="motion")
    with pytest.raises(TypeError, match="`detector` is 3"):
        detect("yard.mp4", 3)


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    """It answers every picture with the same two boxes, of class 1."""
    import torch
    import transformers

    folder, names = tmp_path_factory.mktemp("model"), {0: "cone", 1: "Traffic light"}
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.YolosConfig(image_size=[32, 32], num_detection_tokens=2, id2label=names, **sizes)
    model = transformers.YolosForObjectDetection(config)
    for head, bias in (model.class_labels_classifier, [0.0, 5, 0]), (model.bbox_predictor, [0.0, 0, 0, 0]):
        head.layers[-1].weight.data.zero_(), head.layers[-1].bias.data.copy_(torch.tensor(bias))
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"image_processor_type": "YolosImageProcessor", "size": {"height": 32, "width": 32}}'
    )
    return folder


def test_a_model_in_a_folder(tiny_model, filmed, capsys):
    found = HubDetector(tiny_model, "traffic light")(GROUND)
    np.testing.assert_allclose(found, [[80, 50, 240, 150, 0.987, 1]] * 2, atol=1e-3)
    assert len(HubDetector(tiny_model, [0])(GROUND[..., 0])) == 0
    command = ["track", "yard.mp4", "-o", "out.csv", "--detector", str(tiny_model), "--classes"]
    assert main([*command, "cone,1"]) == 0 and set(read_mot("out.csv")[:, 7]) == {1}
    assert main([*command, "car"]) == 1 and "no class 'car'; it has cone, Traffic light" in capsys.readouterr().err
    assert main([*command[:-2], "."]) == 1 and "cannot load '.'" in capsys.readouterr().err


@needs_data
@pytest.mark.skipif(not find_spec("timm"), reason="DETR needs the `detector` extra, and downloads 160 MB")
def test_detr_finds_the_people():
    _, _, frame = next(Video(DATA / "PETS09-S2L1/video.mp4").shots())
    found, truth = HubDetector("facebook/detr-resnet-50", ["person"])(frame), read_mot(DATA / "PETS09-S2L1/gt/gt.txt")
    boxes = [[x, y, x + w, y + h] for x, y, w, h in truth[truth[:, 0] == 1, 2:6]]
    assert matches(found[found[:, 4] > 0.9, :4], boxes, within=15)


@needs_data
@pytest.mark.parametrize(
    "name, online, mota, idf1", [("S2L1", False, 80, 80), ("S2L1", True, 70, 70), ("S2L2", False, 55, 45)]
)
def test_scores_in_real_footage(name, online, mota, idf1):
    scores = evaluate(track(DATA / f"PETS09-{name}/video.mp4", online=online), DATA / f"PETS09-{name}")
    assert scores["MOTA"] > mota and scores["IDF1"] > idf1
