"""The built-in detector, models, functions, and tracking from a video alone."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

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
@pytest.mark.parametrize("pan", [1, 3, 30])
def test_a_camera_that_travels_is_an_error(tmp_path, run, pan):
    video = yard.write_video(tmp_path / "pan.mp4", yard.frames(yard.walkers(1), yard.shape(None), pan=pan))
    with pytest.raises(ValueError, match=r"the camera moves.*--detector"):
        run(video)


TILES = cv2.resize(np.random.default_rng(0).integers(90, 200, (25, 40, 3), np.uint8), yard.SIZE, interpolation=0)


def seen_from(boxes, x=0.0, y=0.0, degrees=0.0, zoom=1.0):
    """The frame and its boxes."""
    frame, pose = TILES.copy(), cv2.getRotationMatrix2D((160, 100), degrees, zoom) + np.array([[0, 0, x], [0, 0, y]])
    for left, top, right, bottom in boxes:
        frame[top:bottom, left:right] = 30, 20, 40
    corners = np.reshape(boxes, (-1, 2)) @ pose[:, :2].T + pose[:, 2]
    return cv2.warpAffine(frame, pose, yard.SIZE, borderMode=cv2.BORDER_REPLICATE), corners.reshape(-1, 4)


@pytest.mark.parametrize(
    "pose",
    [
        lambda k: 4 * np.sin([0.45 * k, 0.32 * k]),
        lambda k: np.random.default_rng(k).uniform(-3, 3, 2),
        lambda k: (0, 0, np.sin(k / 2), 1 + np.sin(k / 3) / 100),
        lambda k: (6.5 * (k > 25), 3 * (k > 25)),
    ],
)
def test_sway_and_a_knock_change_nothing(pose):
    frames, boxes = zip(*(seen_from([person(20 + 3 * k)], *pose(k)) for k in range(80)), strict=True)
    assert all(map(matches, found_in(frames)[20:], boxes[20:], [6] * 60, strict=True))


def test_nothing_is_found_until_the_camera_is_steady_again():
    shots = [seen_from([person(20 + 3 * (k % 50))], -4 * np.clip(k - 30, 0, 20)) for k in range(100)]
    shots += [seen_from([person(120 + 3 * k)], -80) for k in range(30)]
    found = found_in(frame for frame, _ in shots)
    assert not any(map(len, found[40:70])) and all(map(matches, found[120:], [b for _, b in shots[120:]], strict=True))


def test_a_camera_that_was_turned_once_goes_on(tmp_path):
    frames = [seen_from([person(30 + 3 * k)], -90 * (k > 30))[0] for k in range(80)]
    with pytest.warns(UserWarning, match="the camera was moved"):
        rows = detect(yard.write_video(tmp_path / "v.mp4", frames), online=True)
    assert rows[-1, [0, 2]] == pytest.approx([80, 177], abs=4)


def test_a_crowd_in_step_on_a_plain_floor_is_no_camera(tmp_path):
    frames = np.full((60, 200, 320, 3), 120, np.uint8)
    for number, k in np.ndindex(60, 6):
        frames[number, 10 + 53 * k % 150 :][:40, 10 + 18 * k + 2 * number :][:, :16] = 30
    rows = track(yard.write_video(tmp_path / "v.mp4", frames))
    assert len(rows) > 0.9 * 6 * 60 and len(set(rows[:, 1])) == 6


@pytest.mark.parametrize("seconds", [25, 200])
def test_one_who_stands_from_the_first_frame_is_found(tmp_path, seconds):
    lefts = [150] * 4 * seconds + list(range(150, 300, 6))
    rows = track(yard.write_video(tmp_path / "v.mp4", (picture([person(x)]) for x in lefts), fps=4))
    assert rows[:, 0].tolist() == list(range(1, len(lefts) + 1)) and np.abs(rows[:, 2] - lefts).max() < 6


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


def test_a_model_in_half_precision_that_pads_its_input(tiny_model, tmp_path):
    import torch
    import transformers

    transformers.YolosForObjectDetection.from_pretrained(tiny_model, dtype=torch.bfloat16).save_pretrained(tmp_path)
    sizes = {"size": {"max_height": 64, "max_width": 64}, "pad_size": {"height": 64, "width": 64}, "do_pad": True}
    (tmp_path / "preprocessor_config.json").write_text(
        json.dumps({"image_processor_type": "YolosImageProcessor"} | sizes)
    )
    found = HubDetector(tmp_path)(GROUND[:160])
    np.testing.assert_allclose(found[0], [80, 80, 240, 240, 0.987, 1], atol=1e-3)


def test_each_of_a_models_many_boxes_comes_once(tiny_model):
    import torch

    detector = HubDetector(tiny_model)
    answer = SimpleNamespace(logits=torch.tensor([2.0, 1.0]).expand(1, 300, 2), pred_boxes=torch.rand(1, 300, 4))
    detector._model = Mock(return_value=answer, config=detector._model.config)
    np.testing.assert_allclose(detector(GROUND)[:, 4:], [[0.881, 0]] * 300, atol=1e-3)


@pytest.mark.parametrize("fault", ["cut short", "no head"])
def test_a_broken_model_is_a_plain_error(tiny_model, tmp_path, fault):
    from safetensors.torch import load_file, save

    file = shutil.copytree(tiny_model, tmp_path / "model") / "model.safetensors"
    data = save({name: values for name, values in load_file(file).items() if "bbox" not in name})
    file.write_bytes(data[:-100] if fault == "cut short" else data)
    with pytest.raises(ValueError, match="cannot load"):
        HubDetector(file.parent)


def test_a_gpu_that_only_pytorch_can_use_serves_the_model(filmed, monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1000)
    for online in True, False:
        assert len(track("yard.mp4", online=online, detector=lambda frame: [[9, 9, 30, 60, 0.9]], device="cuda:999"))
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    with pytest.raises(ValueError, match="pass 'cpu'"):
        track("yard.mp4", detector=pytest.fail, device="cuda:999")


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
