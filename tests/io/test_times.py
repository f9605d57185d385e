"""Timestamps in other units, and as dates."""

import pickle
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from osmo_fast import Tracker, track
from tests.scenes import box, ids, run

MS = np.tile([40, 40, 80, 40], 15).cumsum()
FRAMES = [[box(100 + ms / 10)] for ms in MS]
TABLE = [[frame, -1, 100 + ms / 10, 100, 40, 100, 0.9] for frame, ms in enumerate(MS, 1)]
START = datetime(2026, 3, 1, tzinfo=UTC)


def agree_with_seconds(times):
    for found, wanted in zip(run(FRAMES, 25, times), run(FRAMES, 25, MS / 1000), strict=True):
        np.testing.assert_allclose(found, wanted, atol=0.01)
    for online in True, False:
        found, wanted = (track(TABLE, 25, online=online, timestamps=given) for given in (times, MS / 1000))
        np.testing.assert_allclose(found, wanted, atol=0.01)
        assert len(found) > 55


@pytest.mark.parametrize(
    "times",
    [
        *((np.datetime64("2026-03-01") + MS.astype("m8[ms]")).astype(f"M8[{unit}]") for unit in ("ms", "ns")),
        MS.astype("m8[ms]"),
        [START + timedelta(milliseconds=int(ms)) for ms in MS],
        [timedelta(milliseconds=int(ms)) for ms in MS],
    ],
)
def test_dates_and_durations_are_seconds(times):
    agree_with_seconds(times)


@pytest.mark.parametrize("unit, factor", [("milli", 1), ("micro", 10**3), ("nano", 10**6)])
@pytest.mark.parametrize("origin", [0, 1_770_000_000_000])
def test_a_smaller_unit_is_named_and_read(unit, factor, origin):
    with pytest.warns(UserWarning, match=f"{unit}seconds") as said:
        agree_with_seconds((origin + MS) * factor)
    assert len(said) == 3


def test_the_unit_is_saved():
    tracker = Tracker(25)
    with pytest.warns(UserWarning, match="milliseconds"):
        for frame, ms in zip(FRAMES[:9], MS, strict=False):
            tracker.update(frame, timestamp=ms)
    assert ids([pickle.loads(pickle.dumps(tracker)).update(FRAMES[9], timestamp=MS[9])]) == [1]


@pytest.mark.parametrize("jumps", [[1], [20, 21, 22, 23]])
def test_jumps_are_no_other_unit(jumps):
    results = run([[box()]] * 40, 25, np.arange(40) / 25 + 40 * np.isin(np.arange(40), jumps).cumsum())
    assert len(results[-1]) == 1 and len(ids(results)) == 1 + (len(jumps) > 1)


def test_text_is_refused_by_name():
    with pytest.raises(ValueError, match=r"`timestamp` holds.*12:00.*dates"):
        Tracker(25).update(None, timestamp="12:00")
