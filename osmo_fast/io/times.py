"""Timestamps as callers have them: numbers, dates or durations."""

from datetime import datetime, timedelta

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.rows import Floats

type Timestamp = float | datetime | timedelta | np.datetime64 | np.timedelta64
UNITS = {1e3: "milliseconds", 1e6: "microseconds", 1e9: "nanoseconds"}


def as_seconds(given: ArrayLike | Timestamp, name: str) -> tuple[Floats, bool]:
    """Return them as numbers, with dates counted from 1970, and whether their type says that those are seconds."""
    times = np.asarray(given)
    if times.dtype.kind == "O" and any(isinstance(time, datetime | timedelta) for time in times.flat):
        return np.array(list(map(_seconds, times.flat))).reshape(times.shape), True
    if times.dtype.kind in "Mm":
        return (times - np.datetime64(0, "s") if times.dtype.kind == "M" else times) / np.timedelta64(1, "s"), True
    try:
        return times.astype(np.float64), False
    except TypeError, ValueError:
        raise ValueError(f"`{name}` holds {times.ravel()[:1].tolist()}; pass seconds, dates or durations") from None


def _seconds(time: object) -> float:
    if not isinstance(time, datetime | timedelta) or time != time:  # pandas' NaT is a datetime
        return np.nan
    return time.timestamp() if isinstance(time, datetime) else time.total_seconds()


def not_seconds(per_second: float, fps: float) -> str:
    return (
        f"at {fps:g} frames a second the timestamps can only be {UNITS.get(per_second)}, and are read so; "
        "pass seconds or dates, or the true `fps`"
    )
