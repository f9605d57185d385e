"""`track`, over whole tables."""

import numpy as np
import pytest

from benchmarks.crowds import as_frames, as_table, crowd
from benchmarks.footage import cases
from osmo_fast import Config, evaluate, track
from tests.scenes import B, needs_data, run
from tests.street import FPS, street


def by_updates(table, **options):
    results = run(as_frames(table), **options)
    rows = as_table([rows[:, [0, 1, 2, 3, 5, 6, 7]] for rows in results], first=table[0, 0])
    rows[:, 1] = np.vstack(results)[:, 4]
    rows[:, 8] += np.searchsorted(table[:, 0], rows[:, 0]) * (rows[:, 8] >= 0)
    return rows


@pytest.mark.parametrize("people, first", [(1, 0), (30, 1), (400, 302)])
@pytest.mark.parametrize("timed", [False, True])
def test_online_equals_update_across_absent_frames(people, first, timed):
    table = as_table(crowd(people, 400), first)
    table = table[(table[:, 0] % 4 == 0) & (abs(table[:, 0] - first - 200) > 90)]
    table = np.column_stack([table, table[:, 5] > 100])
    times = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.05, len(as_frames(table)))) if timed else None
    rows = track(table, 30, online=True, timestamps=times)
    assert len(rows) > len(table) and np.array_equal(rows, by_updates(table, timestamps=times))


def test_timestamps_may_cover_the_whole_video():
    table, times = as_table(crowd(5, 40), first=302), np.arange(500) / 7
    for online in True, False:
        np.testing.assert_allclose(
            *(track(table, 30, online=online, timestamps=t) for t in (times, times[301:341])), atol=0.05
        )
    with pytest.raises(ValueError, match="one for each frame from 1 to 341"):
        track(table, 30, timestamps=times[:100])


def test_online_is_causal():
    table = as_table(crowd(30, 100))
    whole, part = track(table, 30, online=True), track(table[table[:, 0] <= 50], 30, online=True)
    assert np.array_equal(whole[whole[:, 0] <= 50], part)


def test_rows_in_any_order_give_the_same_boxes_and_point_to_their_rows():
    detections, truth = street(20, seed=1)
    shuffled = np.random.default_rng(0).permutation(detections)
    shuffled.flags.writeable = False
    rows = track(shuffled, FPS)
    assert evaluate(rows, truth) == pytest.approx(evaluate(track(detections, FPS), truth))
    detected = rows[rows[:, 8] >= 0]
    assert np.array_equal(shuffled[detected[:, 8].astype(int)][:, [0, 6]], detected[:, [0, 6]])


def test_a_gap_of_a_trillion_frames_counts_as_time_and_costs_none():
    rows = track(np.vstack([as_table([[B]] * 10, first) for first in (1, 10**12)]), 30)
    assert rows[-1, :2].tolist() == [10**12 + 9, 2] and len(rows) < 200


def test_an_empty_table():
    assert track([], 30).shape == (0, 9)


def test_a_bad_row_is_skipped_with_one_warning():
    table = as_table([[B, [9, 9, 0, 0, 0.9], [0, 0, 9, 9, np.nan]]] * 10)
    with pytest.warns(UserWarning, match="skipped") as caught:
        rows = track(table, 30)
    assert len(caught) == 1 and np.array_equal(rows[:, :8], track(table[::3], 30)[:, :8])


@pytest.mark.parametrize(
    "rescale",
    [
        lambda score: 100 * score,
        lambda score: 0.3 * score,
        lambda score: score - 1,
        lambda score: np.log(score.clip(0.01, 0.99) / (1 - score.clip(0.01, 0.99))),
        lambda score: 1000 + np.exp(4 * score),
        lambda score: np.arange(len(score)) % 5 == 0,
        *(lambda score, value=value: np.full(len(score), value) for value in (-1, 0, 0.2, 1, 50)),
    ],
)
def test_scores_on_any_scale_give_good_tracks(rescale):
    detections, truth = street(30, seed=2)
    plain = evaluate(track(detections, FPS), truth)["MOTA"]
    detections[:, 6] = rescale(detections[:, 6])
    assert evaluate(track(detections, FPS), truth)["MOTA"] > plain - 2


def test_a_stated_scale_is_not_replaced():
    with pytest.warns(UserWarning, match="no score so far reaches 50 on the scale of 0 to 100"):
        assert len(track(as_table([[B]] * 10), 30, config=Config(score_range=(0, 100)))) == 0


def test_an_unknown_frame_rate_is_an_error():
    with pytest.raises(ValueError, match="`fps`"):
        track(as_table([[B]]))


def test_a_frame_past_the_limit_is_named():
    with pytest.raises(ValueError, match="frame 7 has 100,001 detections"):
        track(as_table([[B], np.tile(B, (100_001, 1))], first=6), 30)


@needs_data
def test_real_footage_keeps_its_scores():
    scores = [case.score() for case in cases()]
    assert np.mean([score["HOTA"] for score in scores]) > 53
    assert sum(score["IDSW"] for score in scores) < 1700
