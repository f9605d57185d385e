"""The offline pass."""

import numba
import numpy as np
import pytest

from benchmarks.crowds import as_table, churn, crowd
from benchmarks.footage import cases
from benchmarks.repairs import Clip
from osmo_fast import Config, Scene, evaluate, refine, track
from osmo_fast.io.mot import check_unique_ids
from osmo_fast.io.video import Video
from osmo_fast.offline import smoothing, starts, viewing
from osmo_fast.offline.adopting import adopt
from osmo_fast.offline.rows import Rows
from osmo_fast.online.records import REMARK
from tests import yard
from tests.appearance.test_appearance import LANES, embedder, write_frames
from tests.scenes import needs_data
from tests.street import FPS as STREET_FPS
from tests.street import street
from tests.wardrobe import XS, Play, parade, person
from tests.yard import FPS, walk


def line(frames, speed=3.0, y=100.0, score=0.9):
    frames = np.asarray(frames)
    return np.column_stack(np.broadcast_arrays(frames, -1, 100 + speed * frames, y, 40, 100, score))


def ids(rows):
    return np.unique(rows[:, 1]).tolist()


def test_gaps_and_the_frames_before_confirmation_are_filled_and_marked():
    table = line([*range(1, 41), *range(71, 111)])
    rows = track(table, 30)
    assert rows[:, 0].tolist() == list(range(1, 111)) and ids(rows) == [1]
    assert rows[:, 8].tolist() == [*range(40), *[-1] * 30, *range(40, 80)]
    np.testing.assert_allclose(rows[:, 2:7], line(range(1, 111))[:, 2:], atol=4)
    assert (track(table, 30, config=Config(predict_hidden=False))[:, 8] == np.arange(80)).all()


def test_smoothing_brings_boxes_closer_to_the_truth():
    truth = line(range(1, 301))
    noisy = truth + np.random.default_rng(0).normal(0, [0, 0, 3, 3, 3, 3, 0], truth.shape)
    assert (track(noisy, 30)[:, 2:6] - truth[:, 2:6]).std() < 1.3


@pytest.mark.parametrize("count", [1, 2, 3, 5, 60])
def test_the_smoothers_are_least_squares(count):
    rng, frames, smooth = np.random.default_rng(count), np.zeros(count, smoothing.SMOOTHED), smoothing.smooth
    seen, dt = np.arange(count) % 7 < 4, rng.uniform(0.02, 0.2, count)
    values, noise = rng.normal(size=count), rng.uniform(1, 5, count)
    frames["row"], frames["dt"], frames["box"]["y"], frames["noise"] = seen - 1, dt, values, noise
    numba.njit(lambda *given: smooth(*given))(frames, count)
    at = frames["at"]
    np.testing.assert_allclose(at["raw"]["y"], np.interp(dt.cumsum(), dt.cumsum()[seen], values[seen]), atol=1e-6)
    for n, name in enumerate(at.dtype.names[1:], 1):
        precision, wanted = np.zeros((2 * count, 2 * count)), np.zeros(2 * count)  # each frame's place and speed
        precision[::2, ::2], wanted[::2] = np.diag(seen / noise), seen * values / noise
        precision[1, 1] += 1 / smoothing.FIRST_SPEED_VAR[n]
        for k, t in enumerate(dt[1:]):
            gained = smoothing.TURNING[n] * np.array([[t**3 / 3, t**2 / 2], [t**2 / 2, t]])
            change = np.array([[-1, -t, 1, 0], [0, -1, 0, 1]])
            weight = np.linalg.inv(gained + np.diag([smoothing.WANDER[n] * t, 0]))
            precision[2 * k : 2 * k + 4, 2 * k : 2 * k + 4] += change.T @ weight @ change
        np.testing.assert_allclose(at[name]["y"], np.linalg.solve(precision, wanted)[::2], atol=1e-4)


def test_smoothing_follows_timestamps():
    times = np.random.default_rng(0).choice([0.02, 0.05, 0.3], 150).cumsum()
    table = line(range(1, 151))
    table[:, 2] = 120 * times
    rows = track(table, 30, timestamps=times)
    assert len(rows) == 150 and abs(rows[:, 2] - table[:, 2]).max() < 1


def test_boxes_follow_one_that_darts_and_grows():
    table = line(range(1, 101), speed=0)
    table[:, 2], table[:, 4] = 300 + 60 * np.sin(table[:, 0] / 4), 80 + 40 * np.sin(table[:, 0] / 5)
    rows = track(table, 15)
    assert ids(rows) == [1] and abs(rows[:, 2:6] - table[:, 2:6]).max() < 10


@pytest.mark.parametrize("step", [10.0, np.timedelta64(20, "s")])
def test_frames_far_apart_are_linked_whatever_the_stated_rate(step):
    rows = track(line(range(1, 21), speed=0), 30, timestamps=step * np.arange(20))
    assert ids(rows) == [1] and len(rows) == 20


def test_faint_detections_carry_a_track_further():
    table = np.vstack(
        [line([1, 2], 0, 900), line(range(1, 41), score=0.3), line(range(41, 100)), line(range(100, 140), score=0.3)]
    )
    rows = track(table, 30)
    rows = rows[rows[:, 3] < 500]
    assert len(ids(rows)) == 1 and (rows[:, 8] >= 0).sum() > 130


def test_unused_detections_are_adopted_once():
    table = np.vstack([line(range(1, 21), 1), line(range(1, 21), 1, 103), line(range(1, 21), 1, 900)])
    table, remarks = table[np.argsort(table[:, 0], kind="stable")], np.zeros(60, REMARK)
    after, before = np.full((2, 60), -1, np.int32)
    remarks["admitted"], after[15], before[36], first = True, 36, 15, np.array([15, 16], np.int32)
    descriptors, odds = np.empty((0, 0), np.float32), np.zeros(60, np.float32)
    adopt(Rows(table, remarks, remarks, descriptors, np.empty(0), 0, 0.04, after, before, odds), first, 0.6)
    assert (
        first.tolist() == [0, 1]
        and (after[2::3] == -1).all()
        and (before[after[after >= 0]] == np.flatnonzero(after >= 0)).all()
    )
    assert after[:57:3].tolist() == list(range(3, 60, 3)) and after[1:57:3].tolist() == list(range(4, 60, 3))


def test_a_ghost_is_dropped_but_not_what_the_recording_cut_short():
    table = np.vstack([line(range(1, 201)), line(range(100, 105), 0, 400), line(range(196, 201), 0, 700)])
    assert len(ids(track(table, 30, online=True))) == 3
    assert sorted(set(track(table, 30)[:, 3].round())) == [100, 700]


def test_an_object_with_two_boxes_has_one_track():
    rng, table = np.random.default_rng(0), np.vstack([line(range(1, 300)), line(range(30, 270), score=0.4)])
    rows = track(table + rng.normal(0, [0, 0, 4, 4, 3, 3, 0], table.shape), 30)
    assert ids(rows) == [1]


def test_a_quick_object_is_no_ghost():
    table = np.vstack([line(range(1, 201), 0, 400), line(range(100, 112), 30)])
    assert len(ids(track(table, 30))) == 2


def test_the_scene_is_learned_and_nothing_is_filled_in_behind_it():
    people = yard.walkers(16, path=np.arange(8, 312, 2.5))
    mask = np.zeros(yard.SIZE[::-1], bool)
    mask[:, 130:190] = True
    rows = track(yard.detections(people, mask), FPS, size=yard.SIZE)
    assert len(ids(rows)) == 16
    assert not (abs(rows[:, 2] + rows[:, 4] / 2 - 160) < 15).any()


def test_a_wait_behind_an_obstacle_is_bridged_up_to_its_limit():
    table = np.vstack([walk(1, 100, XS[:31]), walk(130, 100, XS[45:])])
    assert ids(track(table, FPS, scene=LANES.scene)) == [1]
    assert ids(track(table, FPS)) == ids(track(table, FPS, scene=LANES.scene, config=Config(max_hidden_s=6))) == [1, 2]


@pytest.mark.parametrize("in_memory", [10**6, 20])
def test_colour_links_from_one_decoding(tmp_path, monkeypatch, in_memory):
    scene = LANES.scene
    video, decodings, frames = write_frames(tmp_path / "frames", LANES), [], Video.frames
    monkeypatch.setattr(Video, "frames", lambda *given: decodings.append(1) or frames(*given))
    monkeypatch.setattr(viewing, "ROWS_IN_MEMORY", in_memory)
    assert evaluate(track(LANES.table, FPS, video, scene), LANES.truth)["IDSW"] == 0 and len(decodings) == 1
    assert evaluate(track(LANES.table, FPS, video, scene, appearance="none"), LANES.truth)["IDSW"] > 0
    play = Play(parade(24), wall=True)  # here the scene and the whitening are learned on the way
    rows = track(play.table, FPS, write_frames(tmp_path / "parade", play))
    assert len(ids(rows)) == 24 and len(decodings) == 2 and (abs(rows[:, 2] - 152) < 10).sum() < 24


def test_embeddings_follow_their_rows():
    order = np.random.default_rng(0).permutation(len(LANES.table))
    descriptors = embedder()(LANES.truth[order, 1].astype(int))
    assert evaluate(track(LANES.table[order], FPS, scene=LANES.scene, embeddings=descriptors), LANES.truth)["IDSW"] == 0


def test_a_stranger_is_not_linked(tmp_path):
    play = Play(np.vstack([person(0, 1, 100, XS[:38]), person(6, 39, 100, XS[38:])]), wall=True)
    assert ids(track(play.table, FPS, write_frames(tmp_path / "frames", play), play.scene)) == [1, 2]


def test_classes_part_tracks_and_are_voted_on():
    table = np.column_stack([line([*range(1, 41), *range(71, 111)]), [2] * 10 + [7] + [2] * 29 + [0] * 40])
    assert np.unique(track(table, 30)[:, [1, 7]], axis=0).tolist() == [[1, 2], [2, 0]]


def test_timestamps_decide_what_is_a_long_gap():
    table, times = line([*range(1, 41), *range(42, 81)]), 1.7e9 + np.arange(80) / 30
    assert ids(track(table, 30, timestamps=times)) == [1]
    assert ids(track(table, 30, timestamps=times + 100 * (np.arange(80) > 40))) == [1, 2]
    gappy = np.where(np.arange(80) % 7, times, np.nan)  # a frame with no time is one frame on
    np.testing.assert_allclose(track(table, 30, timestamps=gappy), track(table, 30, timestamps=times), atol=0.01)
    assert ids(track(table, 30, timestamps=gappy + 100 * (np.arange(80) > 44))) == [1, 2]


@pytest.mark.parametrize("scale", [1e-3, 1e6])
def test_any_unit_of_length_gives_the_same_ids(scale):
    table = as_table(crowd(10, 100))
    scaled = track(table * [1, 1, scale, scale, scale, scale, 1], 30)
    np.testing.assert_array_equal(scaled[:, [0, 1, 8]], track(table, 30, scene=Scene(np.zeros((1, 1))))[:, [0, 1, 8]])


@pytest.mark.parametrize("fps", [1e-4, 0.1, 1, 1000, 1e5])
def test_any_frame_rate_stays_finite(fps):
    rows = track(line([*range(1, 3000), *range(3002, 6000)], speed=0.1), fps)
    assert np.isfinite(rows).all() and len(ids(rows)) <= 2 and abs(rows[:, 2] - 100 - 0.1 * rows[:, 0]).max() < 3


def test_frames_and_ids_of_a_billion_cost_nothing():
    table = np.vstack([line(range(1, 50)), line(range(1, 50)) + np.array([10**12, 0, 0, 0, 0, 0, 0])])
    assert len(track(table, 30)) < 110
    table[:, 1] = np.repeat([10**15, 5], 49)
    assert ids(refine(table, 30)) == [5, 10**15]


@pytest.mark.parametrize("function", [track, refine])
def test_next_to_nothing(function):
    assert function([], 30).shape == (0, 9)
    assert len(function([[5, 0, 1, 1, 10, 10, 1]], 30)) == (function is refine)


def test_a_bad_row_is_skipped_with_one_warning():
    table = line(range(1, 50))
    table[20, 4] = np.nan
    with pytest.warns(UserWarning, match="skipped") as caught:
        rows = track(table, 30)
    assert len(caught) == 1 and caught[0].filename == __file__ and rows[20, 8] == -1 and np.isfinite(rows).all()


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("function", [track, refine])
def test_any_table_gives_well_formed_rows(function, seed):
    rng = np.random.default_rng(seed)
    table = as_table(crowd(rng.integers(2, 40), 120, room=rng.uniform(0.1, 1)))
    if function is refine:
        table = track(table, 30, online=True)[:, :7]
        table[:, 1] = (table[:, 1] + table[:, 0] // 40 * 7) % 1000
    table = rng.permutation(table[np.isin(table[:, 0], rng.integers(1, 121, 200)) & (rng.random(len(table)) < 0.8)])
    before, rows = table.copy(), function(table, rng.choice([2, 7, 30, 120]))
    check_unique_ids(rows[:, 0], rows[:, 1], "rows")
    seen = rows[rows[:, 8] >= 0]
    source = table[seen[:, 8].astype(int)]
    assert (
        (table == before).all()
        and np.isfinite(rows).all()
        and (np.diff(rows[:, 0]) >= 0).all()
        and (rows[:, 4:6] > 0).all()
    )
    assert len(np.unique(seen[:, 8])) == len(seen) > len(table) / 2 and (source[:, [0, 6]] == seen[:, [0, 6]]).all()


def test_offline_beats_online_on_the_street():
    detections, truth = street(30, seed=1)
    offline, online = (evaluate(track(detections, STREET_FPS, online=flag), truth) for flag in (False, True))
    assert offline["HOTA"] > online["HOTA"] + 2


@needs_data
def test_offline_scores_on_real_footage_do_not_drop():
    assert np.mean([evaluate(Clip(case, pixels=False).run(), case.truth)["HOTA"] for case in cases()]) > 56


@pytest.mark.parametrize("step", [2, 15, 25])
def test_a_detector_that_skips_frames(step):
    rows = track(line(range(1, 600, step), speed=0.5), 30)
    assert ids(rows) == [1] and (np.diff(rows[:, 0]) == 1).all() and len(rows) > 550


def test_cells_change_no_link(monkeypatch):
    table = as_table(churn(40, 150))
    by_cell = track(table, 30)
    monkeypatch.setattr(starts, "MOST_SIDE", 1)
    np.testing.assert_array_equal(track(table, 30), by_cell)
    monkeypatch.undo(), monkeypatch.setattr(starts, "CELL_HEIGHTS", 1.0)
    np.testing.assert_array_equal(track(table, 30), by_cell)
