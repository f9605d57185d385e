"""Running statistics of the footage: the detector's noise, typical speeds and scores, and the picture's edges."""

import math

from osmo_fast.native.jit import kernel, routine
from osmo_fast.native.lowlevel import clip, greater, lesser
from osmo_fast.native.vectors import Vector, least, load4, load8, most, store, vector
from osmo_fast.online import kalman
from osmo_fast.online.boxes import both, each, total
from osmo_fast.rows import Record

# Before anything is seen, in a track's units and seconds.
FIRST_JOLT, FIRST_SPEED, FIRST_GROWTH, FIRST_CONFIDENCE = 0.04, 0.5, 0.15, 0.8
PRIOR_SAMPLES, REMEMBERED_SAMPLES = 5.0, 250.0
PRIOR_BIRTHS, REMEMBERED_BIRTHS = 4.0, 50.0  # the prior ones all died
FASTEST_CHANGE = 0.3  # the most that one frame weighs in a mean
OUTLIER = 6.0  # a squared sample counts as at most this many times the mean
LEAST_JOLT = 0.01  # in that limit
CALM, MOST_AGILITY = 0.8, 5.0  # the first is the ratio of the two filters' errors where nothing turns
KNOWN = -3  # in place of the id that went farthest, for an edge that a scene gives


@kernel
def observe(average: Record, sample: float) -> None:
    average.total += sample
    average.count += 1.0


@kernel
def _share(count: float, weight: float) -> float:
    return lesser(count / (weight + PRIOR_SAMPLES), FASTEST_CHANGE)


@kernel
def settle_average(average: Record) -> None:
    if average.count > 0.0:
        share = _share(average.count, average.weight)
        average.value = greater(average.value + share * (average.total / average.count - average.value), 1e-12)
        average.weight = lesser(average.weight + average.count, REMEMBERED_SAMPLES)
        average.total = average.count = 0.0


@kernel
def _add(box: Record, sample: Vector, limit: Vector) -> None:
    store(box, load4(box) + most(least(sample, limit), 0.0 - limit))


@routine
def observe_match(statistics: Record, track: Record, detection: Record) -> None:
    """Note a settled track and the detection that it is about to take in."""
    mean, sums = statistics.mean, statistics.total
    jolt, speed = kalman.jolt(track, load4(detection)), kalman.velocity(track) * load4(track.per_unit)
    most_jolt, most_speed = OUTLIER * (load4(mean.jolt) + LEAST_JOLT**2), OUTLIER * (load4(mean.speed) + FIRST_SPEED**2)
    most_jolt, most_speed = least(most_jolt, 1.0), least(most_speed, kalman.WILDEST)
    _add(sums.jolt, jolt * jolt, most_jolt)
    _add(sums.recoil, 0.0 - jolt * load4(track.jolt), most_jolt)
    _add(sums.speed, speed * speed, most_speed)
    _add(sums.flow, speed, 1.0 + most_speed)
    store(sums.error, load8(sums.error) + load8(track.error))
    sums.confidence += detection.confidence
    sums.gap_s += lesser(track.time_since_update, OUTLIER * mean.gap_s)
    statistics.count += 1.0


@kernel
def observe_birth(statistics: Record, survived: bool) -> None:
    statistics.births = lesser(statistics.births + 1.0, REMEMBERED_BIRTHS)
    statistics.survival += (survived - statistics.survival) / (statistics.births + PRIOR_BIRTHS)


@kernel
def _extend(extent: Record, at: float, size: float, track_id: int) -> None:
    """A box may stick out over an edge that is known."""
    if at - 0.5 * size * (extent.low_id != KNOWN) < extent.low:
        extent.low, extent.low_id = at - 0.5 * size, track_id
    if at + 0.5 * size * (extent.high_id != KNOWN) > extent.high:
        extent.high, extent.high_id = at + 0.5 * size, track_id


@kernel
def observe_extent(statistics: Record, box: Record, track_id: int) -> None:
    _extend(statistics.x, box.x, box.width, track_id)
    _extend(statistics.y, box.y, box.height, track_id)


@kernel
def know_edges(statistics: Record, width: float, height: float) -> None:
    """Of a scene's picture."""
    _extend(statistics.x, 0.5 * width, width, KNOWN)
    _extend(statistics.y, 0.5 * height, height, KNOWN)


@kernel
def _take(mean: Record, sums: Record, share: float, count: float) -> None:
    store(mean, load8(mean) + share * (load8(sums) * (1.0 / count) - load8(mean)))
    store(sums, 0.0 * load8(sums))


@routine
def settle(statistics: Record, dt: float, tracks: float, t: Record) -> None:
    """Take this frame's samples into the means, and derive the filters' variances."""
    mean, sums, count = statistics.mean, statistics.total, statistics.count
    if count > 0.0:
        share = _share(count, statistics.weight)
        _take(mean.error, sums.error, share, count)
        _take(mean.jolt, sums.jolt, share, count)  # eight numbers, so with the recoil
        _take(mean.speed, sums.speed, share, count)  # with the flow
        mean.confidence += share * (sums.confidence / count - mean.confidence)
        mean.gap_s += share * (sums.gap_s / count - mean.gap_s)
        mean.step_s += share * (dt - mean.step_s)
        mean.tracks += FASTEST_CHANGE * (tracks - mean.tracks)
        store(mean.speed, most(load4(mean.speed), 1e-12))
        statistics.weight = lesser(statistics.weight + count, REMEMBERED_SAMPLES)
        statistics.count = sums.confidence = sums.gap_s = 0.0
    jolt, floor = both(load4(mean.jolt)), each(t.least_noise)
    noise = each(t.jolt_noise) * jolt + each(t.recoil_noise) * both(most(load4(mean.recoil), 0.0))
    speed = both(load4(mean.speed) + t.least_speed**2)
    store(statistics.noise, noise * (1.0 / (1.0 + t.motion_noise * lesser(mean.gap_s, 1.0))) + floor * floor)
    errors = total(load4(mean.error.steady)) / total(load4(mean.error.agile))
    statistics.agility = clip(errors - CALM, 0.0, MOST_AGILITY)
    store(statistics.turning, (each(t.turning) + statistics.agility * each(t.agility_turning)) * speed)
    store(statistics.wander, each(t.wander) * jolt)
    store(statistics.first_speed_var, each(t.first_speed_var) * speed)


@routine
def start(statistics: Record, dt: float, t: Record) -> None:
    mean, ones = statistics.mean, vector((1.0, 1.0, 1.0, 1.0))
    if statistics.weight == 0.0:  # a migrated tracker brings its own
        store(mean.error, both(FIRST_JOLT**2 * ones))
        store(mean.jolt, FIRST_JOLT**2 * ones)
        store(mean.recoil, 0.3 * FIRST_JOLT**2 * ones)
        store(mean.speed, vector((FIRST_SPEED**2, 0.25 * FIRST_SPEED**2, FIRST_GROWTH**2, FIRST_GROWTH**2)))
        mean.confidence = FIRST_CONFIDENCE
        statistics.x.low = statistics.y.low = math.inf
        statistics.x.high = statistics.y.high = -math.inf
    mean.gap_s = mean.step_s = dt
    settle(statistics, dt, 0.0, t)


@kernel
def _beyond(extent: Record, at: float, size: float, track_id: int) -> float:
    """Where a track itself went farthest, nothing says that the picture ends."""
    before = extent.low - at if extent.low_id != track_id else -size
    after = at - extent.high if extent.high_id != track_id else -size
    return clip(greater(before, after) / size + 0.5, 0.0, 1.0) if extent.low < extent.high else 0.0


@kernel
def share_outside(statistics: Record, track: Record) -> float:
    """About how much of a track's box lies beyond the picture's edges."""
    box = track.box
    return greater(
        _beyond(statistics.x, box.x, box.width, track.id), _beyond(statistics.y, box.y, box.height, track.id)
    )


@kernel
def margin(statistics: Record, box: Record) -> float:
    """From a box to the nearest of the picture's edges, in its mean sizes. It is 0 for one that an edge cuts."""
    across = lesser(box.x - statistics.x.low, statistics.x.high - box.x) - 0.5 * box.width
    down = lesser(box.y - statistics.y.low, statistics.y.high - box.y) - 0.5 * box.height
    return clip(2.0 * lesser(across, down) / (box.width + box.height), -1.0, 3.0)
