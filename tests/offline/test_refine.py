"""Repairing another tracker's output."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import supervision

from benchmarks.crowds import as_table, crowd
from benchmarks.repairs import published
from osmo_fast import Refiner, evaluate, refine, track
from osmo_fast.cli import main
from osmo_fast.io import read_mot, write_mot
from osmo_fast.online.refining import ID_BLOCK
from tests.appearance.test_appearance import LANES, write_frames
from tests.offline.test_offline import ids, line
from tests.scenes import needs_data, same
from tests.wardrobe import XS, Play, person
from tests.yard import FPS

both_modes = pytest.mark.parametrize("online", [True, False])


def named(rows, track_id):
    rows = rows.copy()
    rows[:, 1] = track_id
    return rows


def corners(rows):
    """x1, y1, x2, y2, id, score"""
    return np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6], rows[:, [1, 6]]])


def given_ids(result):
    """The id of each of the input's rows that was kept."""
    seen = result[result[:, 8] >= 0]
    return seen[np.argsort(seen[:, 8]), 1]


@both_modes
def test_good_tracks_keep_their_ids(online):
    table = np.vstack([named(line(range(1 + k, 90), y=150 * k), name) for k, name in enumerate([7, 0, 123, 2])])
    table[:, 6] = -1
    rows = refine(table, 30, online=online)
    np.testing.assert_array_equal(given_ids(rows), table[:, 1])
    seen = rows[rows[:, 8] >= 0]
    np.testing.assert_allclose(seen[:, :7], table[seen[:, 8].astype(int)], atol=0 if online else 1)


@both_modes
@pytest.mark.parametrize("gap", [0, 20, 60])
def test_link_mends_a_broken_track(online, gap):
    table = np.vstack([named(line(range(1, 60)), 4), named(line(range(60 + gap, 200)), 9)])
    assert ids(refine(table, 30, online=online)) == [4]


@both_modes
def test_an_id_that_comes_back_after_a_long_time_is_left_alone(online):
    assert ids(refine(named(line([*range(1, 60), *range(3000, 3060)], speed=0), 4), 30, online=online)) == [4]


@both_modes
def test_cut_splits_a_track_that_jumps_to_another_object(online):
    table = named(np.vstack([line(range(1, 60)), line(range(60, 120), y=900)]), 4)
    assert given_ids(refine(table, 30, online=online)).tolist() == [4] * 59 + [ID_BLOCK] * 60


@both_modes
def test_motion_undoes_a_swap(online):
    table = np.vstack([line(range(1, 120), y=100), line(range(1, 120), y=220)])
    table[:, 1] = 1 + ((table[:, 3] > 150) != (table[:, 0] > 60))
    assert given_ids(refine(table, 30, online=online)).tolist() == [1] * 119 + [2] * 119


@both_modes
@pytest.mark.parametrize("score", [0.9, -1])
def test_colour_cuts_a_track_that_slid_to_another_object(tmp_path, online, score):
    play = Play(np.vstack([person(0, 1, 100, XS[:38]), person(6, 39, 100, XS[38:])]))
    video, table = write_frames(tmp_path / "frames", play), named(play.truth, 1)
    table[:, 6] = score
    found = given_ids(refine(table, FPS, video, online=online))
    assert set(found[:38]) == {1} and set(found[44:]) == {ID_BLOCK}
    assert ids(refine(table, FPS, video, online=online, appearance="none")) == [1]


@both_modes
def test_colour_undoes_a_swap_behind_an_obstacle(tmp_path, online):
    table = named(LANES.truth, 1 + (LANES.truth[:, 3] > 74))
    rows = refine(table, FPS, write_frames(tmp_path / "frames", LANES), LANES.scene, online)
    assert evaluate(table, LANES.truth)["IDSW"] == 2 and evaluate(rows, LANES.truth)["IDSW"] == 0


@both_modes
def test_wash_drops_made_up_boxes_and_detections_tell_which(online):
    table = person(3, 1, 100, np.arange(60, 260, 2))
    hidden = (np.minimum(table[:, 2] + 16, 190) - np.maximum(table[:, 2], 130)).clip(0) / 16
    for detections, most in (None, 0.8), (table[hidden < 0.3], 0.4), (table[hidden < 0.7], 0.7):
        rows = refine(table, FPS, scene=LANES.scene, online=online, detections=detections)
        assert rows[rows[:, 8] >= 0, 8].tolist() == np.flatnonzero(hidden < most).tolist() and ids(rows) == [3]


@both_modes
def test_unused_detections_continue_a_track(online):
    detections = line(range(1, 100))
    rows = refine(named(detections[:50], 4), 30, online=online, detections=detections)
    assert ids(rows) == [4] and rows[:, 8].tolist() == [*range(50), *range(100, 149)]


@pytest.mark.parametrize("detected", [False, True])
def test_online_equals_the_refiner_also_through_pickles(detected):
    detections = as_table(crowd(60, 80))
    table = track(detections, 30, online=True)[::2, :7]
    table[:, 1] += 100 * (table[:, 0] // 20)
    rows, refiner = refine(table, 30, online=True, detections=detections if detected else None), Refiner(30)
    for frame in range(1, 81):
        spare = corners(detections[detections[:, 0] == frame])[:, [0, 1, 2, 3, 5]] if detected else None
        wanted = refiner.update(corners(table[table[:, 0] == frame]), detections=spare)
        np.testing.assert_allclose(corners(rows[rows[:, 0] == frame]), wanted[:, :6])
        refiner = pickle.loads(pickle.dumps(refiner)) if frame % 7 == 0 else refiner


def test_the_refiner_takes_frames_and_resets():
    def run(refiner):
        table = named(LANES.truth, 1 + (LANES.truth[:, 3] > 74))
        return [refiner.update(corners(table[table[:, 0] == n]), LANES.frame(n)) for n in LANES.numbers]

    refiner = Refiner(FPS, LANES.scene)
    results = run(refiner)
    assert LANES.ids(results) == {0: {1}, 6: {2}}
    refiner.reset()
    assert same(run(refiner), results)


@pytest.mark.parametrize("seed", range(5))
def test_whatever_the_ids_every_box_gets_one_of_its_own(seed):
    rng, refiner = np.random.default_rng(seed), Refiner(30)
    for boxes in crowd(40, 60, room=0.3):
        given = np.column_stack([boxes[:, :4], rng.permutation(100)[: len(boxes)], rng.random((len(boxes), 4)).round()])
        rows = refiner.update(given)
        assert sorted(rows[:, 7]) == list(range(len(given))) and len(set(rows[:, 4])) == len(rows)
        np.testing.assert_array_equal(rows[:, :4], given[rows[:, 7].astype(int), :4])


@pytest.mark.parametrize("nothing", [None, [], np.empty((0, 8)), np.empty((1, 0))])
def test_no_tracks(nothing):
    assert Refiner(30).update(nothing).shape == (0, 8)


@pytest.mark.parametrize(
    "tracks, message",
    [
        ([[0, 0, 9, 9]], r"shape \(1, 4\)"),
        ([[0, 0, 9, 9, 0.9]], "whole numbers"),
        ([[0, 0, 9, 9, np.nan]], "whole numbers"),
        ([[0, 0, 9, 9, 3], [0, 0, 9, 9, 1], [50, 0, 59, 9, 3]], "id 3 twice"),
    ],
)
def test_bad_tracks_are_named(tracks, message):
    with pytest.raises(ValueError, match=message):
        Refiner(30).update(tracks)


def test_a_frame_that_has_no_ids_yet_counts_as_detections():
    refiner, corners = Refiner(30), [100, 100, 140, 200]
    assert not len(refiner.update([[*corners, 0.8, 2]]))
    assert not len(refiner.update(supervision.Detections(np.array([corners], float))))
    assert refiner.update([[*corners, 4, 0.8, 2]])[:, 4].tolist() == [4]
    assert refiner.update([[*corners, 0.8, 2]])[:, 4:7].tolist() == [[4, 0.8, 2]]


@pytest.mark.parametrize("delay", [1, 3, 9])
def test_the_other_tracker_names_an_object_that_was_detected_first(delay):
    refiner = Refiner(25)
    for frame in range(20):
        corners = [100 + frame, 100, 140 + frame, 200]
        given = [[*corners, 5]] * (frame >= delay)
        tracks = refiner.update(given, detections=[[*corners, 0.9]], embeddings=np.ones((len(given) + 1, 8)))
        assert tracks[:, :5].tolist() == given


@pytest.mark.parametrize("online", [False, True])
@pytest.mark.parametrize("since", [10, 20, 30])
def test_a_refined_table_can_be_refined_again(online, since):
    leaper = [[frame, 3, 100 + 600 * (frame >= 20), 100, 40, 100, 1] for frame in range(1, 60)]
    rows = refine(leaper + [[frame, 10**6, 300, 500, 40, 100, 1] for frame in range(since, 60)], 25, online=online)
    for table in rows, refine(rows[:, :7], 25, online=online):
        assert len(np.unique(table[:, :2], axis=0)) == len(table) and len(np.unique(table[:, 1])) == 3


def test_bad_tables_are_named():
    with pytest.raises(ValueError, match="look like detections"):
        refine(line(range(1, 9)), 30)
    with pytest.raises(ValueError, match="frame 2 holds id 1 twice"):
        refine(named(line([1, 2, 2]), 1), 30)


@pytest.mark.parametrize("mode", [["--online"], []])
def test_the_command_gives_an_account(tmp_path, monkeypatch, capsys, mode):
    monkeypatch.chdir(tmp_path)
    walker = person(1, 1, 100, np.arange(60, 260, 4))
    jumper = np.vstack([person(5, 1, 30, [30] * 25), person(5, 26, 170, [300] * 25)])
    write_mot("in.txt", np.vstack([named(walker, 1 + (walker[:, 2] > 150)), jumper]))
    LANES.scene.save("scene")
    assert main(["refine", "in.txt", "--fps", "8", "--scene", "scene", "-o", "out.txt", *mode]) == 0
    said = capsys.readouterr().err
    assert (
        said.startswith("3 tracks in; 13 boxes washed, 1 cuts, 1 links (1 behind obstacles)")
        and "out: 3 tracks" in said
    )
    np.testing.assert_allclose(
        read_mot("out.txt")[:, :7], refine("in.txt", 8, None, "scene", bool(mode))[:, :7], rtol=1e-6
    )
    assert main(["refine", "in.txt", "--fps", "8", "--detections", "out.txt", "-o", "out.txt"]) == 1


@needs_data
def test_published_results_are_improved():
    clips = [replace(clip, pixels=False) for clip in published()]
    for online, least in (True, 2), (False, 5):
        gains = [evaluate(clip.run(online=online), clip.case.truth)["IDF1"] - clip.before["IDF1"] for clip in clips]
        assert np.mean(gains) > least


@both_modes
def test_a_change_of_light_cuts_nothing(online):
    table = np.vstack([named(line(range(1, 90), y=150 * k), k) for k in range(4)])
    descriptors = np.eye(8)[(table[:, 1] + 4 * (table[:, 0] > 45)).astype(int)]
    np.testing.assert_array_equal(given_ids(refine(table, 30, online=online, embeddings=descriptors)), table[:, 1])


@both_modes
@pytest.mark.parametrize("count", [1, 2, 6])
def test_descriptors_that_say_nothing_cut_nothing(online, count):
    table = np.vstack([named(line(range(1, 300), y=150 * k), k) for k in range(count)])
    descriptors = np.random.default_rng(count).normal(size=(len(table), 64))
    np.testing.assert_array_equal(given_ids(refine(table, 30, online=online, embeddings=descriptors)), table[:, 1])


@pytest.mark.parametrize("scale", [1, 2**20, 2**45])
def test_exactly_the_repeated_ids_are_refused(scale):
    rng = np.random.default_rng(scale)
    for _ in range(100):
        ids = scale * rng.integers(-20, 200, rng.integers(1, 30))
        table = np.column_stack([np.ones(len(ids)), ids, 50 * np.arange(len(ids)), np.full((len(ids), 3), 40)])
        named, counts = np.unique(ids[ids >= 0], return_counts=True)
        boxes = np.column_stack([table[:, 2:4], table[:, 2:4] + 40, ids])
        if counts.max(initial=1) == 1:
            assert sorted(Refiner(30).update(boxes)[:, 4]) == named.tolist()
            continue
        message = f"holds id ({'|'.join(map(str, named[counts > 1]))}) twice"
        with pytest.raises(ValueError, match=message):
            Refiner(30).update(boxes)
        with pytest.raises(ValueError, match=message):
            refine(np.vstack([table, [1000, 0, 0, 0, 40, 40]]), 30)
