"""Who gets which id, in small hand-made scenes."""

import pickle

import numpy as np
import pytest

from benchmarks.crowds import crowd
from osmo_fast import Config, Tracker, evaluate, track
from tests.scenes import B, box, ids, ids_of, run
from tests.street import FPS, street


@pytest.mark.parametrize("fps", [1 / 60, 1, 7, 30, 240, 1000])
@pytest.mark.parametrize("score", [0.5, 0.9])
def test_a_clear_object_has_an_id_within_three_frames_or_a_fifth_of_a_second(fps, score):
    results = run([[box(score=score)]] * max(3, int(0.2 * fps) + 1), fps)
    assert len(results[0]) == 0 and results[-1][:, 4].tolist() == [1]


def test_blips_use_up_no_ids():
    frames = [[box(100)] * (k >= 0) + [box(300)] * (k >= 20) + [box(500)] * (k >= 40) for k in range(60)]
    for k in range(50):
        frames[k].append(box(800 + 370 * (k * k % 7), 300 * (k % 5)))
    assert ids(run(frames)) == [1, 2, 3]


def test_a_low_score_continues_a_track_but_starts_none():
    results = run([[B, box(400, score=0.3)]] * 10 + [[box(score=0.2), box(400, score=0.3)]] * 90)
    assert ids(results) == [1] and all(rows[:, 7].tolist() == [0] for rows in results[3:])


def test_a_faint_object_among_clear_ones_gets_an_id():
    results = run([[box(score=0.99)]] * 90 + [[box(score=0.99), box(400, score=0.51)]] * 35)
    assert ids_of(results, 1) == [2]


def test_one_frame_a_second():
    results = run([[box(100 + 50 * k)] for k in range(20)], fps=1)
    assert ids(results) == [1] and all(rows[:, 7].tolist() == [0] for rows in results[2:])


@pytest.mark.parametrize("fps", [1, 7, 30, 240])
@pytest.mark.parametrize("direction", [1, 1j, -0.6 - 0.8j])
def test_any_speed_up_to_seven_sizes_a_frame_gives_one_id(fps, direction):
    rng = np.random.default_rng(0)
    for step in np.geomspace(0.05, 70, 40):
        path = step * direction * np.arange(60) + rng.normal(0, 0.15, 60)
        results = run([[box(place.real, place.imag, 10, aspect=1)] for place in path], fps)
        assert ids(results) == [1], step
        assert all(rows[:, 7].tolist() == [0] for rows in results[8:]), step


@pytest.mark.parametrize("fps", [7, 30])
@pytest.mark.parametrize("speeds", [(0, 1), (1, 0), (1, -1), (0, 2)])
def test_starting_stopping_and_turning_back_keep_the_id(fps, speeds):
    path = np.cumsum(np.repeat(speeds, 10 * fps)) * 100 / fps
    results = run([[box(x)] for x in path], fps)
    assert ids(results) == [1] and sum(rows[:, 7].tolist() != [0] for rows in results[3:]) <= 4


def test_a_detector_that_runs_on_every_fifth_frame():
    results = run([[box(100 + 2 * k)] if k % 5 == 0 else None for k in range(100)])
    assert ids(results) == [1] and all(len(rows) == 1 for rows in results[20:])


def test_the_majority_class_is_reported():
    results = run([[box(label=label)] for label in (2, 2, 7, 2, 2)])
    assert ids(results) == [1] and {rows[0, 6] for rows in results[2:]} == {2}
    assert run([[box(label=label)] for label in (7, 2, 2, 2)])[-1][0, 6] == 2


@pytest.mark.parametrize("label, expected", [(0, [1]), (2, [1, 2])])
@pytest.mark.parametrize("gap", [30, 135])
def test_a_lost_id_returns_only_to_its_own_class(label, expected, gap):
    assert ids(run([[box(label=0)]] * 60 + [None] * gap + [[box(label=label)]] * 10)) == expected


@pytest.mark.parametrize("max_lost_s, expected", [(5, [1]), (4, [1, 2]), (0, [1, 2])])
def test_a_newly_confirmed_track_is_offered_to_the_lost_ones(max_lost_s, expected):
    frames = [[box(100 + 2 * k)] if not 90 <= k < 225 else None for k in range(260)]
    results = run(frames, max_lost_s=max_lost_s)
    assert ids(results) == expected and len(results[224]) == 0


def test_a_longer_memory_bridges_a_longer_gap():
    assert ids(run([[B]] * 90 + [None] * 450 + [[B]] * 10, max_lost_s=30)) == [1]


def test_a_briefly_hidden_object_gets_a_box_where_it_is():
    frames = [[box(100 + 2 * k)] if k < 60 else None for k in range(65)]
    last = run(frames)[-1]
    np.testing.assert_allclose(last[0], [*box(100 + 2 * 64)[:4], 1, 0.9, -1, -1], atol=1)
    assert len(run(frames, predict_hidden=False)[-1]) == 0


def test_an_object_that_leaves_where_another_left_gets_no_box():
    leaving = [[box(100 + 4 * k)] for k in range(90)]
    results = run(leaving + [None] * 200 + leaving + [None] * 8)
    assert ids(results) == [1, 2] and len(results[-1]) == 0


def test_who_enters_where_another_just_left_is_a_stranger():
    leaving = [[box(100 + 4 * k)] for k in range(90)]
    results = run(leaving + [None] * 200 + leaving + [None] * 20 + leaving[::-1])
    assert ids(results) == [1, 2, 3]


@pytest.mark.parametrize("seed", range(5))
def test_two_who_cross_keep_their_ids(seed):
    rng, frames = np.random.default_rng(seed), []
    for k in range(150):
        near, far = box(100 + 2 * k, 104), box(400 - 2 * k, 100, 96)
        rows = np.array([near] if abs(near[0] - far[0]) < 25 else [near, far])
        frames.append(rows + rng.normal(0, 1.5, rows.shape) * [1, 1, 1, 1, 0])
    results = run(frames)
    assert len(ids_of(results, 0)) == len(ids_of(results, 1)) == 1 and ids(results) == [1, 2]


def noisy(frames, seed=0, share=0.015):
    rng = np.random.default_rng(seed)
    arrays = (np.array(rows, float).reshape(-1, 5) for rows in frames)
    return [
        rows + rng.normal(0, share, rows.shape) * (rows[:, 3:4] - rows[:, 1:2]) * [1, 1, 1, 1, 0] for rows in arrays
    ]


@pytest.mark.parametrize("fps", [5, 12, 50])
def test_growing_eightfold_keeps_the_id(fps):
    distances = np.linspace(48, 6, 4 * fps)
    assert ids(run(noisy([box(300 + 900 / d, 200, 1400 / d, aspect=1.3)] for d in distances), fps)) == [1]


@pytest.mark.parametrize("fps", [8, 30])
def test_lying_down_and_getting_up_keeps_the_id(fps):
    heights = np.interp(np.arange(7 * fps) / fps, [2, 2.6, 4, 5], [160, 50, 50, 160])
    assert ids(run(noisy([[300, 400 - height, 510 - height, 400, 0.9]] for height in heights), fps)) == [1]


@pytest.mark.parametrize("seed", range(3))
def test_an_object_that_is_seldom_detected_has_one_id(seed):
    found = np.random.default_rng(seed).random(300) < 0.4
    frames = [[box(100 + k), *[box(900 - k / 2, 40, 30, 0.65)] * int(found[k])] for k in range(300)]
    assert len(ids_of(run(noisy(frames, seed)), 1)) == 1


@pytest.mark.parametrize("speed", [90, 200, -150])
@pytest.mark.parametrize("fps", [10, 30])
def test_a_box_that_shrinks_behind_an_unknown_obstacle_keeps_its_id(speed, fps):
    def shown(left):
        left, right = (left, min(left + 120, -80)) if left + 60 < 0 else (max(left, 80), left + 120)
        return [[left, 100, right, 160, 0.9]] * int(right - left > 20)

    lefts = np.arange(-500, 400, abs(speed) / fps)[:: np.sign(speed)]
    assert ids(run(noisy(map(shown, lefts)), fps)) == [1]


def test_a_second_box_on_an_object_gets_no_id():
    assert ids(run(noisy([box(100 + 2 * k), box(103 + 2 * k, 104, score=0.7)] for k in range(200)))) == [1]


def test_a_box_of_another_class_and_shape_is_another_object():
    car, driver = box(100, 120, 80, label=2, aspect=1.4), box(130, label=0)
    results = run([[car]] * 30 + [[driver]] * 15 + [[car, driver]] * 15, 10)
    assert results[-1][:, [4, 6, 7]].tolist() == [[1, 2, 0], [2, 0, 1]]


def filmed_by(camera, frames):
    """`camera` gives each frame's shift and zoom."""
    return [
        np.column_stack([(rows[:, :4] + shift) * zoom, rows[:, 4]])
        for rows, (shift, zoom) in zip(frames, camera, strict=False)
    ]


CAMERAS = {
    "sway": [(25 * np.sin(k * 0.9), 1) for k in range(120)],
    "knock": [(70 * (k > 60), 1) for k in range(120)],
    "pan": [(15 * np.clip(k - 50, 0, 30), 1) for k in range(120)],
    "zoom": [(0, 1.02 ** np.clip(k - 50, 0, 30)) for k in range(120)],
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_camera_that_moves_costs_no_ids(camera):
    frames = noisy([box(170 * n + (-1) ** n * k / 2, 100 + 37 * n % 200) for n in range(9)] for k in range(120))
    results = run(filmed_by(CAMERAS[camera], frames))
    assert all(len(ids_of(results, n)) == 1 for n in range(9)) and len(ids(results)) == 9


def test_a_crowd_that_walks_one_way_does_not_drag_who_stands_hidden():
    walkers = [[box(120 * n + 4 * k, 400) for n in range(10)] for k in range(150)]
    frames = [[box(600)] * (not 60 <= k < 120) + rows for k, rows in enumerate(walkers)]
    results = run(noisy(frames))
    assert len(ids_of(results[:60] + results[120:], 0)) == 1


def test_standing_still_for_an_hour():
    rng, tracker, given = np.random.default_rng(0), Tracker(30), set()
    noise = rng.normal(0, 1, (108_000, 5)) * [1, 1, 1, 1, 0]
    for k in range(108_000):
        passer = box(-200 + 3 * (k % 600), 108, 105)
        rows = [box(score=0.9 if k % 470 < 430 else (0.25, 0.05)[k // 470 % 2]) + noise[k], passer]
        hidden = abs(passer[0] - 100) < 20
        tracks = tracker.update(rows[hidden : 2 if k % 600 < 200 else 1])
        if not hidden:
            given.update(tracks[tracks[:, 7] == 0, 4])
    assert len(given) == 1


def test_state_levels_off_while_objects_come_and_go():
    tracker, sizes = Tracker(30), []
    for k in range(200_000):
        tracks = tracker.update([box(300 * (n % 41), 0) for n in range(k // 10, k // 10 + 3)])
        if k % 50_000 == 49_999:
            sizes.append((len(pickle.dumps(tracker)), tracker.engine.buffer.nbytes))
    assert tracks[:, 4].max() == 20_002
    np.testing.assert_allclose(sizes[-1], sizes[0], rtol=0.02)


def walkers_in_perspective(frames):
    return [[box(200 * n + k, 120 * n, 60 + 30 * n) for n in range(8)] for k in range(frames)]


@pytest.mark.parametrize(
    "height, speed, options, expected",
    [(90, 0, {}, 1), (300, 0, {}, 0), (25, 0, {}, 0), (300, 6, {}, 1), (300, 0, {"size_filter": False}, 1)],
)
def test_a_still_box_of_the_wrong_size_for_its_place_is_rejected(height, speed, options, expected):
    frames = walkers_in_perspective(150)
    for k in range(60, 150):
        frames[k].append(box(2500 + speed * k, 210 - height, height))
    assert len(ids_of(run(frames, **options), 8)) == expected


def test_an_odd_box_that_lasts_is_an_object():
    frames = walkers_in_perspective(240)
    for frame in frames[60:]:
        frame.append(box(2500, -90, 300))
    assert ids_of(run(frames), 8) == [9]


def test_each_class_has_its_own_size():
    frames = [[[*row, 0] for row in frame] for frame in walkers_in_perspective(70)]
    for frame in frames[60:]:
        frame.append(box(2500, -90, 300, label=5))
    assert ids_of(run(frames), 8) == [9]


def test_a_large_crowd_is_followed_in_little_memory():
    tracker = Tracker(30)
    results = [tracker.update(frame) for frame in crowd(10_000, 30)]
    assert 9900 < len(ids(results)) < 10_300 and len(results[-1]) > 9800
    assert tracker.engine.buffer.nbytes + tracker.engine.out.nbytes < 100e6


def test_the_street_scene_keeps_its_scores():
    detections, truth = street(60, seed=3)
    scores = evaluate(track(detections, FPS, online=True, config=Config()), truth)
    assert scores["HOTA"] > 83 and scores["IDF1"] > 86
