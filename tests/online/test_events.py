"""What started, is hidden and ended; why a detection has no id; and supervision's Detections."""

import pickle

import numpy as np
import pytest
import supervision as sv

from benchmarks.crowds import crowd
from osmo_fast import Config, Refiner, Scene, Tracker
from tests.scenes import B, box

WALL = np.zeros((300, 900), bool)
WALL[:, 400:500] = True


@pytest.mark.parametrize("kind", [Tracker, Refiner])
def test_events_account_for_every_id(kind):
    rng, first, living = np.random.default_rng(0), Tracker(10, config=Config(predict_hidden=False)), set()
    tracker, ended = kind(10, config=Config(max_lost_s=0.5)), 0
    for number, rows in enumerate(crowd(150, 120, room=0.5)):
        rows = rows[(rows[:, 0] + 20 * number) % 600 < 400] if number % 40 < 30 else rows[:0]
        rows = first.update(rows)[:, :6] if kind is Refiner else rows
        tracks = tracker.update(rows, embeddings=rng.normal(size=(len(rows), 4)))
        events, seen = tracker.events(), tracks[tracks[:, 7] >= 0]
        assert living.isdisjoint(events.started) and living.issuperset(events.ended)
        living, ended = (living | set(events.started)) - set(events.ended), ended + len(events.ended)
        assert sorted(living) == sorted([*seen[:, 4], *events.hidden])
        assert [k for k, reason in enumerate(tracker.reasons()) if reason == "tracked"] == sorted(seen[:, 7])
        assert all(map(np.array_equal, events, tracker.events(), strict=False))
    assert ended > 100


def test_one_behind_an_obstacle_is_awaited_where_it_comes_out():
    tracker = Tracker(25, Scene(WALL))
    for x in range(100, 440, 2):
        tracker.update([box(x), box(700)] if x < 380 else None)
    events = tracker.events()
    assert (events.hidden.tolist(), events.behind_obstacle.tolist()) == ([1, 2], [1])
    ((left, top, _, bottom, track_id, wait_s),) = events.exits
    assert track_id == 1 and (left, top, bottom) == pytest.approx((487, 100, 200), abs=8)
    assert wait_s == pytest.approx((left - 438) / 50, abs=0.1)
    resumed = pickle.loads(pickle.dumps(tracker))
    assert not len(resumed.events().started) and resumed.events().hidden.tolist() == [1, 2] and resumed.reasons() == []


def test_nothing_has_happened_before_the_first_frame():
    assert not any(map(len, Tracker(25).events())) and Tracker(25).reasons() == []


def test_each_reason():
    tracker = Tracker(25, Scene(0 * WALL, WALL))
    for _ in range(10):
        tracker.update([B])
    with pytest.warns(UserWarning, match="skipped"):
        tracker.update([box(700, score=0.05), B, [np.nan] * 5, box(430), box(600), box(800, score=0.3)])
    assert tracker.reasons() == ["low score", "tracked", "bad row", "ignored zone", "not yet confirmed", "low score"]


def test_a_box_of_an_odd_size_says_so():
    tracker = Tracker(25)
    for frame in range(100):
        tracker.update([box(100 * k + frame, 100 + 10 * k) for k in range(8)] + [box(1500, -200, 400)] * (frame > 60))
    assert tracker.reasons()[-1] == "odd size"


def test_a_refiner_gives_its_own_reasons():
    refiner = Refiner(25, Scene(WALL))
    refiner.update([[*B[:4], 7], [*box(430)[:4], 8]], detections=[B])
    assert refiner.reasons() == ["tracked", "made up", "already tracked"]


def detections(**more):
    boxes = np.float32([box(300, score=0.05)[:4], box(500)[:4], B[:4]])
    return sv.Detections(boxes, np.eye(3, dtype=bool)[:, None], data={"name": np.array(["a", "b", "c"])}, **more)


def test_detections_come_back_with_ids_masks_and_data():
    tracker, given = Tracker(25), detections(confidence=np.array([0.05, 0.9, 0.9]), class_id=np.array([1, 2, 3]))
    assert len(tracker.update(given)) == 0
    result = [tracker.update(given) for _ in range(5)][-1]
    assert given.tracker_id is None and result.tracker_id.tolist() == [1, 2] and result.tracker_id.dtype.kind == "i"
    result.tracker_id = None
    assert result == given[1:]
    assert (
        sv.BoxAnnotator(color_lookup=sv.ColorLookup.TRACK)
        .annotate(np.zeros((300, 600, 3), "u1"), tracker.update(given))
        .any()
    )
    empty = sv.Detections.empty()
    assert len(tracker.update(empty).tracker_id) == 0 and empty.tracker_id is None


def test_detections_with_no_scores_are_sure_ones():
    tracker = Tracker(25)
    assert len([tracker.update(detections()) for _ in range(5)][-1]) == 3


def test_a_refiner_takes_detections_too():
    refiner = Refiner(25)
    for frame in range(30):
        result = refiner.update(detections(tracker_id=np.array([4, 5, 6]) + 10 * (frame > 15)))
    assert result.tracker_id.tolist() == [4, 5, 6] and result.data["name"].tolist() == ["a", "b", "c"]
    result = refiner.update(detections(tracker_id=np.array([14, 15, 16]))[:2], detections=detections())
    assert result.tracker_id.tolist() == [4, 5, 6] and result.data["name"].tolist() == ["a", "b", "c"]
    assert refiner.update(detections()).tracker_id.tolist() == [4, 5, 6]
