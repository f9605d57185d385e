"""Learning scenes."""

import tracemalloc

import cv2
import numpy as np
import pytest

from benchmarks.footage import DATA
from benchmarks.pillars import covered
from osmo_fast import Scene, learn_scene, track
from osmo_fast.io import read_mot
from osmo_fast.scene.learning import learn, pixels
from osmo_fast.scene.learning.energy import energy_map, peaks
from osmo_fast.scene.learning.traffic import Traffic
from tests import yard
from tests.scenes import needs_data
from tests.yard import FPS, SIZE

OVAL, NOTHING = yard.shape("oval"), yard.shape("none")


@pytest.fixture(params=["video", "tracks alone"])
def learned(request, tmp_path):
    def learned(rows, pictures, **options):
        video = yard.write_video(tmp_path / "yard.mp4", pictures) if request.param == "video" else None
        return learn_scene(rows, FPS, video, size=SIZE, **options)

    learned.has_video = request.param == "video"
    return learned


def test_energy_lies_behind_a_start_beyond_an_end_and_within_a_gap():
    rows = np.vstack([yard.walk(20, 100, np.arange(60, 260, 4)), yard.walk(1, 20, [300] * 100)])
    rows[:, 1] = 1 + (rows[:, 3] == 0)
    rows = rows[abs(rows[:, 2] + 8 - 160) > 20]
    energy = energy_map(Traffic.of(rows, FPS, 1), SIZE[::-1])
    assert energy[100, [60, 160, 256]] == pytest.approx(1) and not energy[:40].any()
    assert (energy[100, [50, 140, 180, 266]] > 0.3).all() and not energy[100, [61, 135, 185, 255]].any()
    assert abs(peaks(5 * energy, 40)[0] - (160, 100)).max() <= 1


@pytest.mark.parametrize("name", ["oval", "wedge"])
def test_an_obstacle_of_any_shape_is_found(learned, name):
    people, mask = yard.walkers(), yard.shape(name)
    scene = learned(yard.detections(people, mask), yard.frames(people, mask))
    assert yard.overlap(scene.obstacles, mask) > (0.9 if learned.has_video else 0.65)
    assert scene.note.startswith("1 obstacle,") and scene.size == SIZE
    assert scene.expected_height(120) == pytest.approx(yard.HEIGHT, abs=1) and np.isnan(scene.expected_height(120, 3))
    if learned.has_video:
        empty = next(yard.frames(yard.walk(1, -100, [-100]), mask))
        assert np.abs(scene.background - empty.astype(int)).mean() < 6


def test_the_border_and_random_misses_are_no_obstacles(learned):
    people = yard.walkers(40)
    rows = yard.detections(people, NOTHING)
    missed = np.random.default_rng(0).random((200, 200)) < 0.2
    scene = learned(
        rows[~missed[rows[:, 0].astype(int) // 5, rows[:, 3].astype(int) // 10]], yard.frames(people, NOTHING)
    )
    assert not scene.obstacles.any() and scene.note.startswith("No obstacles")


def test_a_doorway_is_no_obstacle(learned):
    there = np.arange(8, 160, 4)
    people = yard.walkers(path=np.concatenate([there, [160] * 8, there[::-1]]))
    people = people[(abs(people[:, 3] - 80) < 40)]
    assert not learned(yard.detections(people, OVAL), yard.frames(people, OVAL)).obstacles.any()


def test_what_stands_still_for_a_while_is_no_obstacle(learned):
    people = yard.walkers(40)
    rows = np.vstack([yard.detections(people[people[:, 0] <= 560], OVAL), people[people[:, 0] > 560]])
    assert learned(rows, yard.frames(people, OVAL, until=560)).obstacles.mean() < 0.1 * OVAL.mean()


def test_a_person_who_is_seen_to_stand_is_no_obstacle(learned):
    people, stander = yard.walkers(40), yard.walk(1, 100, [160] * 700)
    mask = np.zeros_like(OVAL)
    mask[80:120, 150:170] = True
    people[:, 3] = 75 + people[:, 3] / 30
    assert not learned(np.vstack([yard.detections(people, mask), stander]), yard.frames(people, mask)).obstacles.any()


@pytest.mark.parametrize("count", [0, 2])
def test_too_little_traffic_says_so(learned, count):
    people = yard.walkers(2)
    scene = learned(yard.detections(people, OVAL)[: 1000 * count], yard.frames(people, OVAL))
    assert not scene.obstacles.any() and "too little traffic" in scene.note


def test_a_moving_camera_says_so(tmp_path):
    people = yard.walkers()
    video = yard.write_video(tmp_path / "yard.mp4", yard.frames(people, OVAL, pan=3))
    scene = learn_scene(yard.detections(people, OVAL), video=video)
    assert not scene.obstacles.any() and "the camera moves" in scene.note


def test_drawn_masks_take_the_place_of_learned_ones(learned):
    people, wedge = yard.walkers(), yard.shape("wedge")
    rows = yard.detections(people, OVAL)
    assert (
        learned(rows, yard.frames(people, OVAL), obstacles=wedge.repeat(2, 0).repeat(2, 1)).obstacles == wedge
    ).all()
    ignoring = learned(rows, yard.frames(people, OVAL), ignore=OVAL)
    assert (ignoring.ignore == OVAL).all() and ignoring.obstacles.mean() < 0.01
    with pytest.raises(ValueError, match="`ignore` mask is 200x320, and the picture 320x200"):
        learned(rows, yard.frames(people, OVAL), ignore=OVAL.T)


def test_with_no_size_the_scene_is_never_rescaled():
    rows = yard.detections(yard.walkers(), OVAL)
    scene = learn_scene(np.vstack([rows, [[5, -1, 1e9, 1e9, 5, 5, 0.9]]]), FPS)
    assert scene.resized((1920, 1080)) is scene and scene.obstacles[100, 160]


def test_boxes_that_are_not_in_pixels_are_refused():
    with pytest.raises(ValueError, match="needs them in pixels"):
        learn_scene(yard.walkers() / [1, 1, 320, 320, 320, 320, 1], FPS)


def test_a_size_that_does_not_fit_the_boxes_or_the_video_is_refused(tmp_path):
    with pytest.raises(ValueError, match="most boxes lie outside the picture of 32x20"):
        learn_scene(yard.walkers(), FPS, size=(32, 20))
    video = yard.write_video(tmp_path / "yard.mp4", yard.frames(yard.walkers(1), OVAL))
    with pytest.raises(ValueError, match="another shape"):
        learn_scene(yard.walkers(1), video=video, size=(320, 320))


def test_a_huge_box_and_huge_frame_numbers_spoil_nothing():
    rows = np.vstack(
        [yard.detections(yard.walkers(), OVAL), [[k, -1, -1e20, -1e20, 2e20, 2e20, 0.9] for k in range(300)]]
    )
    rows = np.vstack([rows, np.add(rows, [1e12, 0, 0, 0, 0, 0, 0])])
    assert yard.overlap(learn_scene(rows, FPS, size=SIZE).obstacles, OVAL) > 0.65


def test_a_video_shorter_than_its_detections_is_an_error(tmp_path):
    people = yard.walkers(5)
    video = yard.write_video(tmp_path / "yard.mp4", yard.frames(people[people[:, 0] <= 50], OVAL))
    with pytest.raises(ValueError, match="ends at frame 50, but the detections go on to frame 140"):
        learn_scene(people, video=video)


def test_learning_stops_once_the_obstacles_settle(tmp_path, monkeypatch):
    monkeypatch.setattr(learn, "T_GAMMA_S", 60)
    people, spells = yard.walkers(150), []
    video = yard.write_video(tmp_path / "yard.mp4", yard.frames(people, OVAL))
    add_spell = pixels.PixelEvidence.add_spell
    monkeypatch.setattr(pixels.PixelEvidence, "add_spell", lambda *given: spells.append(add_spell(*given)))
    scene = learn_scene(yard.detections(people, OVAL), video=video)
    assert yard.overlap(scene.obstacles, OVAL) > 0.9 and len(spells) < 0.9 * people[-1, 0] / FPS / learn.SPELL_S


def test_memory_does_not_grow_with_the_video(tmp_path):
    most, frame = [], next(yard.frames(yard.walkers(1), NOTHING))
    for length in 1600, 4800:
        video = yard.write_video(tmp_path / "yard.mp4", [frame] * length)
        tracemalloc.start()
        learn_scene(np.vstack([yard.walk(1, 50, [50]), yard.walk(length, 50, [50])]), video=video)
        most.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert most[1] < 1.1 * most[0]


def test_a_learned_scene_keeps_the_ids_of_those_who_linger_behind_it():
    scene = learn_scene(yard.detections(yard.walkers(), OVAL), FPS, size=SIZE)
    rows = yard.walk(1, 100, np.concatenate([np.arange(8, 160, 4), [160] * 12 * FPS, np.arange(160, 312, 4)]))
    rows = rows[covered(rows, OVAL) <= 0.5]
    assert [track(rows, FPS, scene=given)[-1, 1] for given in (scene, Scene(NOTHING))] == [1, 2]


@needs_data
def test_the_sign_in_pets_is_found():
    folder = DATA / "PETS09-S2L1"
    found = learn_scene(folder / "det" / "frcnn.txt", video=folder / "video.mp4").obstacles
    sign = cv2.imread(str(folder / "obstacles.png"), cv2.IMREAD_GRAYSCALE) > 0
    assert (found & sign).sum() / (found | sign).sum() > 0.5


@needs_data
def test_a_real_moving_camera_is_known():
    folder = DATA / "ETH-Sunnyday"
    scene = learn_scene(read_mot(folder / "gt" / "gt.txt"), video=folder / "video.mp4")
    assert "the camera moves" in scene.note and not scene.obstacles.any()
