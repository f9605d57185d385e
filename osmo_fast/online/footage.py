"""What the tracker learns from the footage as it goes: the detector's noise, typical speeds, the picture's edges."""

import math

from osmo_fast.arrays import Record
from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import clip, greater, lesser, relative_difference
from osmo_fast.online.motion import SLOWER_IN_Y

# Standard deviations before anything is seen, as (x, y): errors relative to the size, speeds in heights a second.
FIRST_ERROR, FIRST_SIZE_ERROR, FIRST_SPEED = (0.08, 0.03), (0.1, 0.05), (0.32, 0.16)
FIRST_CONFIDENCE = 0.8
PRIOR_SAMPLES, REMEMBERED_SAMPLES = 5.0, 250.0
FASTEST_CHANGE = 0.3  # the most that one frame weighs in an average
OUTLIER = 6.0  # a squared sample counts as at most this many times the variance


@kernel
def observe(average: Record, sample: float) -> None:
    average.total += sample
    average.count += 1.0


@kernel
def _observe_square(average: Record, sample: float, floor: float) -> None:
    observe(average, lesser(sample * sample, OUTLIER * (average.value + floor * floor)))


@kernel
def settle_average(average: Record) -> float:
    if average.count > 0.0:
        share = lesser(average.count / (average.weight + PRIOR_SAMPLES), FASTEST_CHANGE)
        average.value = greater(average.value + share * (average.total / average.count - average.value), 1e-12)
        average.weight = lesser(average.weight + average.count, REMEMBERED_SAMPLES)
        average.total = average.count = 0.0
    return float(average.value)


@kernel
def _observe_axis(seen: Record, axis: Record, at: float, size: float, track: Record, k: Record) -> None:
    _observe_square(seen.error, (at - axis.at) / axis.size, k.noise_floor)
    _observe_square(seen.size_error, relative_difference(size, axis.size), k.noise_floor)
    _observe_square(seen.speed, axis.speed / track.y.size, FIRST_SPEED[0])
    if at - 0.5 * size < seen.low:
        seen.low, seen.low_id = at - 0.5 * size, track.id
    if at + 0.5 * size > seen.high:
        seen.high, seen.high_id = at + 0.5 * size, track.id


@kernel
def observe_match(footage: Record, track: Record, detection: Record, k: Record) -> None:
    """Note a settled track's prediction and the detection that it matched."""
    _observe_axis(footage.x, track.x, detection.x, detection.width, track, k)
    _observe_axis(footage.y, track.y, detection.y, detection.height, track, k)
    observe(footage.confidence, detection.confidence)


@kernel
def _settle_axis(seen: Record, smaller: float, size_floor: float, k: Record) -> None:
    seen.noise = k.noise_share * settle_average(seen.error) + smaller * k.noise_floor**2
    seen.size_noise = k.noise_share * settle_average(seen.size_error) + size_floor * k.noise_floor**2
    seen.speed_var = settle_average(seen.speed) + smaller * k.speed_floor**2


@kernel
def settle(footage: Record, k: Record) -> None:
    """Take this frame's observations into the levels that the filters use."""
    _settle_axis(footage.x, 1.0, 2.0, k)  # widths vary more than heights: legs and arms swing
    _settle_axis(footage.y, SLOWER_IN_Y, 1.0, k)
    settle_average(footage.confidence)


@kernel
def start(footage: Record, k: Record) -> None:
    for index, seen in enumerate((footage.x, footage.y)):
        seen.error.value = FIRST_ERROR[index] ** 2
        seen.size_error.value = FIRST_SIZE_ERROR[index] ** 2
        seen.speed.value = FIRST_SPEED[index] ** 2
        seen.low, seen.high = math.inf, -math.inf
    footage.confidence.value = FIRST_CONFIDENCE
    settle(footage, k)


@kernel
def _beyond(seen: Record, axis: Record, track_id: int) -> float:
    """Where a track itself went farthest, nothing says that the picture ends."""
    before = (seen.low - axis.at) / axis.size + 0.5 if seen.low_id != track_id else 0.0
    after = (axis.at - seen.high) / axis.size + 0.5 if seen.high_id != track_id else 0.0
    return clip(greater(before, after), 0.0, 1.0) if seen.low < seen.high else 0.0


@kernel
def share_outside(footage: Record, track: Record) -> float:
    """About how much of a track's box lies beyond the picture's edges."""
    return greater(_beyond(footage.x, track.x, track.id), _beyond(footage.y, track.y, track.id))
