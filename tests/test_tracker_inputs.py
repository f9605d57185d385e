"""What `Tracker.update` accepts, refuses and promises."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.crowds import crowd
from osmo_fast import Config, Scene, Tracker
from tests.scenes import B, box, ids, ids_of, run, same

NAN, INF = np.nan, np.inf


@pytest.mark.parametrize("nothing", [None, [], [[]], np.empty(0), np.empty((1, 0)), np.empty((0, 6)), np.empty((0, 4))])
def test_no_detections_age_the_tracks(nothing):
    results = run([nothing] + [[B]] * 10 + [nothing] * 200)
    assert results[0].shape == results[-1].shape == (0, 8)
    assert results[11][:, [4, 7]].tolist() == [[1, -1]]


def test_an_object_after_a_long_silence_is_new():
    results = run([[B]] * 10 + [None] * 9000 + [[B]] * 10)
    assert ids(results[:10]) == [1] and ids(results[-10:]) == [2]


@pytest.mark.parametrize(
    "bad",
    [
        [NAN, 1, 2, 3, 0.9, 0],
        [0, 0, INF, 9, 0.9, 0],
        [-INF, 0, INF, 9, 0.9, 0],
        [0, 5, 9, 5, 0.9, 0],
        [9, 9, 0, 0, 0.9, 0],
        [0, 0, 9, 9, NAN, 0],
        [0, 0, 9, 9, INF, 0],
        [0, 0, 9, 9, 0.9, NAN],
        [0, 0, 1e300, 1e300, 0.9, 0],
    ],
)
def test_a_bad_row_is_skipped_with_one_warning(bad):
    with pytest.warns(UserWarning, match="skipped a detection") as caught:
        results = run([[[*B, 0], bad]] * 10)
    assert len(caught) == 1 and caught[0].filename.endswith("scenes.py")
    assert same(results, run([[[*B, 0]]] * 10))


class Tensor:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array.astype(dtype)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        read_only,
        unaligned,
        Tensor,
        lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
        lambda rows: rows[::-1].copy()[::-1],
        *(lambda rows, dtype=dtype: rows.astype(dtype) for dtype in ("f2", "f4", ">f8", "i4", "u2", "g", object)),
    ],
)
def test_any_array_is_as_good_as_float64(convert):
    frames = [np.array([box(100 + k, score=1), box(400 - k, score=1)]) for k in range(10)]
    given = [convert(frame) for frame in frames]
    assert same(run(given), run(frames))
    assert same([np.asarray(rows, float) for rows in given], frames)


@pytest.mark.parametrize("shape", [(5,), (2, 4), (2, 7), (1, 2, 5)])
def test_a_wrong_shape_is_named(shape):
    with pytest.raises(ValueError, match=r"shape \(.*x1, y1, x2, y2, score"):
        Tracker(30).update(np.ones(shape))


def test_the_index_points_into_the_callers_array():
    rng = np.random.default_rng(0)
    rows = np.array([box(100), box(300, score=0.8), box(500, score=0.01), box(700, score=0.3), [NAN] * 5])
    frames = [rng.permutation(rows) for _ in range(20)]
    with pytest.warns(UserWarning, match="skipped"):
        results = run(frames)
    for frame, tracks in zip(frames[5:], results[5:], strict=True):
        assert len(tracks) == 2
        np.testing.assert_allclose(frame[tracks[:, 7].astype(int)], tracks[:, [0, 1, 2, 3, 5]])


def test_an_earlier_result_stays_as_it_was():
    tracker = Tracker(30)
    kept = [(rows, rows.copy()) for rows in map(tracker.update, crowd(20, 30))]
    assert same(*zip(*kept, strict=True))


def test_trackers_in_threads_act_as_if_alone():
    scenes = [crowd(150, 60, seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(run, scenes))
    assert all(same(results, run(frames)) for results, frames in zip(together, scenes, strict=True))


def test_threads_that_share_a_tracker_take_turns():
    tracker, frame = Tracker(30), crowd(500, 1)[0]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(tracker.update, [frame] * 200))
    assert np.array_equal(tracker.update(frame), run([frame] * 201)[-1]) and len(ids(results)) == len(
        results[-1]
    ) > 0.99 * len(frame)


def test_reset_starts_afresh_and_touches_no_other_tracker():
    frames = crowd(10, 40)
    one, other = Tracker(30), Tracker(30)
    for frame in frames[:20]:
        one.update(frame), other.update(frame)
    one.reset()
    assert same(map(one.update, frames), run(frames))
    assert same(map(other.update, frames[20:]), run(frames)[20:])


@pytest.mark.parametrize("origin", [0.0, 1.8e9])
def test_a_step_forward_is_that_much_time(origin):
    times = np.cumsum(np.random.default_rng(1).choice([1 / 64, 1 / 32, 1 / 2], 60))
    results = run([[box(100 + 80 * time)] for time in times], timestamps=origin + times)
    assert ids(results) == [1]
    assert results[-1][0, 0] == pytest.approx(100 + 80 * times[-1], abs=1)


@pytest.mark.parametrize("times", [[7.0] * 30, range(30, 0, -1), [NAN] * 30, [INF] * 30])
def test_any_other_step_is_one_frame(times):
    frames = crowd(5, 30)
    assert same(run(frames, timestamps=times), run(frames))


@pytest.mark.parametrize("jump", [3600, 1e300])
def test_a_jump_in_time_ends_the_tracks(jump):
    results = run([[B]] * 20, timestamps=[k / 30 + jump * (k >= 10) for k in range(20)])
    assert ids(results[:10]) == [1] and ids(results[10:]) == [2]


@pytest.mark.parametrize("unit, origin", [(1 / 1920, 0), (1e-7, 0), (1e6, 0), (1, -5000), (1, 5e6)])
@pytest.mark.parametrize("people", [20, 200])
def test_any_unit_and_origin_give_the_same_ids(unit, origin, people):
    frames = crowd(people, 90)
    moved = [np.column_stack([frame[:, :4] * unit + origin, frame[:, 4]]) for frame in frames]
    assert same(*([rows[:, 4:] for rows in run(scene)] for scene in (frames, moved)))


def test_one_huge_and_one_far_box_disturb_nobody():
    frames = crowd(300, 20)
    odd = [np.vstack([frame, [-1e12, -1e12, 1e12, 1e12, 0.9], box(1e15, 1e15)]) for frame in frames]
    plain, disturbed = run(frames)[-1], run(odd)[-1]
    assert len(set(plain[:, 7]) & set(disturbed[:, 7])) > 0.99 * len(set(plain[:, 7]))


@pytest.mark.parametrize("scene", [None, Scene(np.tri(60, 90), np.eye(60, 90))], ids=["no scene", "scene"])
@pytest.mark.parametrize("seed", range(6))
def test_wild_input_gives_finite_rows_and_unique_ids(seed, scene):
    rng = np.random.default_rng(seed)
    tracker = Tracker((1e-3, 1, 30, 1e5)[seed % 4], scene, config=Config(max_lost_s=(0, 5, 3600)[seed // 2]))
    scale = 10 ** rng.uniform(-25, 25, (150, 4)) if seed % 2 else np.full((150, 4), 50.0)
    base, time, reported = rng.normal(0, 1, (150, 4)) * scale, 0.0, 0
    with warnings.catch_warnings(action="ignore"):
        for _ in range(300):
            rows = (base * rng.normal(1, rng.choice([0, 0.01, 0.3]), base.shape))[: rng.choice([0, 5, 150, 150])]
            rows[:, 2:] = rows[:, :2] + abs(rows[:, 2:])
            time += rng.choice([0, 1e-12, 0.03, 0.03, 2, -1])
            tracks = tracker.update(np.column_stack([rows, rng.random(len(rows)), rows[:, 0] // 9 % 3]), None, time)
            used = tracks[tracks[:, 7] >= 0, 7]
            assert np.isfinite(tracks).all() and (tracks[:, 2:4] >= tracks[:, :2]).all()
            assert len(set(tracks[:, 4])) == len(tracks) and len(set(used)) == len(used)
            reported += len(tracks)
    assert reported


def test_scores_off_the_scale_give_tracks_and_name_the_option():
    with pytest.warns(UserWarning, match="scale of 0 to 1.*score_range") as caught:
        assert ids(run([[box(score=87)]] * 10)) == [1]
    assert len(caught) == 1


@pytest.mark.parametrize("score", [0.2, 0.01, 0, -1])
def test_scores_that_are_all_too_low_name_the_option(score):
    with pytest.warns(UserWarning, match="scale of 0 to 1.*score_range") as caught:
        assert ids(run([[box(score=score)]] * 10)) == []
    assert len(caught) == 1


def test_a_stated_scale_is_used_and_scores_come_back_on_it():
    results = run([[box(score=87), box(400, score=20)]] * 60, score_range=(0, 100))
    assert ids(results) == ids_of(results, 0) == [1] and results[-1][0, 5] == 87


def test_the_limit_on_detections_is_kept_and_costs_no_tracks():
    tracker = Tracker(30)
    for _ in range(5):
        tracker.update([B])
    with pytest.raises(ValueError, match="100,001 detections; the limit is 100,000"):
        tracker.update(np.tile(B, (100_001, 1)))
    assert tracker.update([B])[:, 4].tolist() == [1]


def test_coordinates_beyond_single_precision_only_widen_the_search():
    frames = crowd(200, 90)
    results = run([np.column_stack([frame[:, :4] * 0.01 + 5e6, frame[:, 4]]) for frame in frames])
    assert 200 <= len(ids(results)) <= len(ids(run(frames))) + 2


def test_a_heap_of_identical_boxes_is_one_object():
    assert len(run([np.tile(B, (20_000, 1))] * 20, fps=5)[-1]) == 1


def test_the_largest_frame_is_tracked():
    x, y = np.divmod(np.arange(100_000.0), 300)
    frame = np.column_stack([100 * x, 200 * y, 100 * x + 40, 200 * y + 100, np.full(len(x), 0.9)])
    assert len(run([frame] * 4)[-1]) == len(frame)


@pytest.mark.parametrize(
    "option, value",
    [
        ("max_lost_s", -1),
        ("max_lost_s", NAN),
        ("start_score", 50),
        ("keep_score", "0.1"),
        ("score_range", (1, 1)),
        ("score_range", (0, INF)),
        ("score_range", 5),
        ("attraction", "no"),
    ],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(ValueError, match=f"`{option}` is .*; pass"):
        Config(**{option: value})


@pytest.mark.parametrize("fps", [0, -25, NAN, INF, None, "25"])
def test_a_bad_frame_rate_is_named(fps):
    with pytest.raises(ValueError, match="`fps` is"):
        Tracker(fps)


def test_ultralytics_objects_are_read_by_their_data():
    boxes = SimpleNamespace(data=np.array([[*B, 2]]), xyxy=None)
    for given in boxes, SimpleNamespace(boxes=boxes):
        assert same(run([given] * 5), run([boxes.data] * 5))
    with pytest.raises(ValueError, match="no `boxes`"):
        run([SimpleNamespace(boxes=None)])
