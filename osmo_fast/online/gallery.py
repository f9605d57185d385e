"""What appearance says of whether two boxes show one object.

A descriptor is a vector for a box: its colours, or the caller's embedding. Nothing here knows which. How far
apart the descriptors of one object are, and those of two, is learned from the footage.
"""

import math
from typing import NamedTuple

import numpy as np

from osmo_fast.native.jit import kernel, routine, summing
from osmo_fast.native.lowlevel import clip, greater, lesser
from osmo_fast.online.statistics import observe, settle_average
from osmo_fast.rows import Records, Singles

FIRST, LATEST, GIVEN = range(3)  # a slot's descriptors: two of its track's, and that of the caller's row
MEAN = 0  # the row of the mean descriptor
# Hellinger distances before anything is seen: within one object, their deviation, and what two objects add.
FIRST_SAME, FIRST_SPREAD, FIRST_APART = 0.45, 0.12, 0.3
LEAST_SPREAD = 0.06
MOST_EVIDENCE = 16.0  # in nats
# The mean descriptor starts as so many of zeros, and is of about so many.
PRIOR_DESCRIPTORS, MEAN_DESCRIPTORS = 10.0, 500.0
COVERED_WEIGHT = 1e-3  # a covered descriptor serves only until there is a clean one


class Gallery(NamedTuple):
    """The part of the state that holds descriptors of D numbers, for C slots."""

    settings: Records  # (1)
    distances: Records  # (1)
    memories: Records  # (C) of the tracks
    glances: Records  # (C) of the caller's rows
    descriptors: Singles  # (1 + 3 C, D)


@kernel
def _row(slot: int, which: int) -> int:
    return 1 + 3 * slot + which


@kernel
def rows_for(slots: int) -> int:
    return _row(slots, FIRST)


@kernel
def carry_over(old: Gallery, new: Gallery, tracks: int, forget: bool) -> None:
    """Into an empty one."""
    for slot in range(tracks):
        new.memories[slot] = old.memories[slot]
        if forget:
            new.memories[slot].first_weight, new.memories[slot].latest_weight, new.memories[slot].key = 0.0, 0.0, -slot
    if forget:
        new.distances[0].descriptors = 0.0
        for average in new.distances[0].same, new.distances[0].spread, new.distances[0].other:
            average.value = average.weight = average.total = average.count = 0.0
    for row in range(0 if forget else rows_for(tracks)):
        for n in range(new.descriptors.shape[1]):
            new.descriptors[row, n] = old.descriptors[row, n]


@summing
def _distance(descriptors: Singles, a: int, b: int, centring: float) -> float:
    """Hellinger's distance, for the roots of histograms. What all objects have in common is partly taken off."""
    ab = aa = bb = np.float32(0.0)
    one, other, mean, share = descriptors[a], descriptors[b], descriptors[MEAN], np.float32(centring)
    for n in range(len(mean)):
        x, y = one[n] - share * mean[n], other[n] - share * mean[n]
        ab, aa, bb = ab + x * y, aa + x * x, bb + y * y
    return math.sqrt(greater(1.0 - ab / math.sqrt(np.float64(aa) * bb + 1e-20), 0.0))  # type: ignore[arg-type]


@routine
def _add(descriptors: Singles, to: int, before: float, added: int, weight: float) -> float:
    """Make row `to` the weighted mean of itself and another. Returns their joint weight."""
    descriptor, other, share = descriptors[to], descriptors[added], np.float32(weight / (before + weight))
    for n in range(len(descriptor)):
        descriptor[n] = (np.float32(1.0) - share) * descriptor[n] + share * other[n]
    return before + weight


@summing
def take(gallery: Gallery, row: int, descriptor: Singles, foreground: float) -> None:
    """Note what is seen of one of the coming frame's rows. A descriptor that is zero, or not finite, is none."""
    glance, kept, total = gallery.glances[row], gallery.descriptors[_row(row, GIVEN)], 0.0
    for n in range(len(descriptor)):
        total += np.float64(descriptor[n]) * descriptor[n]
    glance.foreground, glance.weight = foreground, 1.0 if 0.0 < total < math.inf else 0.0
    if glance.weight:
        scale = 1.0 / math.sqrt(total)
        for n in range(len(descriptor)):
            kept[n] = scale * descriptor[n]


@kernel
def _apart(gallery: Gallery, slot: int, row: int) -> float:
    """The distance of a descriptor from a track's first and its latest (AF section 2)."""
    k = gallery.settings[0]
    first = _distance(gallery.descriptors, _row(slot, FIRST), row, k.appearance_centring)
    latest = _distance(gallery.descriptors, _row(slot, LATEST), row, k.appearance_centring)
    return float(lesser(first, latest) + k.appearance_both * abs(first - latest))


@routine
def _cost(gallery: Gallery, slot: int, row: int, weight: float) -> float:
    """Minus the log likelihood ratio of one object against two: Gaussian distances, and less trust in few of them."""
    k, seen, own = gallery.settings[0], gallery.distances[0], gallery.memories[slot].first_weight
    if own == 0.0 or weight == 0.0:
        return 0.0
    gap = greater(seen.other.value - seen.same.value, 0.0)
    beyond = _apart(gallery, slot, row) - seen.same.value - k.appearance_even * gap
    ratio = clip(beyond * gap / (seen.spread.value + LEAST_SPREAD**2), -MOST_EVIDENCE, MOST_EVIDENCE)
    ratio *= k.appearance_for if ratio < 0.0 else k.appearance_against
    return float(ratio * own / (own + k.appearance_few) * weight / (weight + k.appearance_few))


@kernel
def detection_cost(gallery: Gallery, slot: int, source: int) -> float:
    return _cost(gallery, slot, _row(source, GIVEN), gallery.glances[source].weight)


@kernel
def track_cost(gallery: Gallery, slot: int, later: int) -> float:
    """The same for a later track: the appearance term of OSMO's Eq. 7."""
    return _cost(gallery, slot, _row(later, FIRST), gallery.memories[later].first_weight)


@routine
def remember(gallery: Gallery, slot: int, source: int, dt: float) -> None:
    """The first descriptor is the mean of a track's first clean seconds. The latest fades as clean ones come in."""
    k, memory, row, weight = (
        gallery.settings[0],
        gallery.memories[slot],
        _row(source, GIVEN),
        gallery.glances[source].weight,
    )
    if weight == 0.0:
        return
    if memory.first_weight * k.frame_s < k.appearance_first_s:
        memory.first_weight = _add(gallery.descriptors, _row(slot, FIRST), memory.first_weight, row, weight)
    faded = memory.latest_weight * math.exp(-weight * dt / k.appearance_latest_s)
    memory.latest_weight = _add(gallery.descriptors, _row(slot, LATEST), faded, row, weight)


@kernel
def start(gallery: Gallery, slot: int) -> None:
    memory, distances = gallery.memories[slot], gallery.distances[0]
    distances.last_key += 1
    memory.key, memory.first_weight, memory.latest_weight, memory.linked = distances.last_key, 0.0, 0.0, False
    memory.hint, memory.unlike = 0, 0.0


@routine
def inherit(gallery: Gallery, heir: int, lost: int) -> None:
    new, old, descriptors = gallery.memories[heir], gallery.memories[lost], gallery.descriptors
    if old.first_weight:
        new.first_weight = _add(descriptors, _row(heir, FIRST), new.first_weight, _row(lost, FIRST), old.first_weight)
        new.latest_weight = _add(
            descriptors, _row(heir, LATEST), new.latest_weight, _row(lost, LATEST), old.latest_weight
        )
    new.key, new.linked = old.key, True


@routine
def move(gallery: Gallery, slot: int, to: int) -> None:
    gallery.memories[to] = gallery.memories[slot]
    for which in range(GIVEN):
        _add(gallery.descriptors, _row(to, which), 0.0, _row(slot, which), 1.0)


@routine
def update_distances(gallery: Gallery, tracks: Records, count: int) -> None:
    """Compare each settled track's detection with that track and with another, before any takes it in."""
    seen, other = gallery.distances[0], -1
    if seen.same.value == 0.0:
        seen.same.value, seen.spread.value, seen.other.value = FIRST_SAME, FIRST_SPREAD**2, FIRST_SAME + FIRST_APART
    for slot in range(count):
        track = tracks[slot]
        if (
            track.id <= 0
            or track.misses > 0
            or gallery.memories[slot].first_weight < 1.0
            or gallery.memories[slot].unlike
        ):
            continue
        if gallery.glances[track.source].weight > COVERED_WEIGHT:
            row = _row(track.source, GIVEN)
            same = _apart(gallery, slot, row)
            observe(seen.same, same)
            observe(seen.spread, (same - seen.same.value) ** 2)
            if other >= 0:
                observe(seen.other, _apart(gallery, other, row))
                _add(gallery.descriptors, MEAN, seen.descriptors + PRIOR_DESCRIPTORS, row, 1.0)
                seen.descriptors = lesser(seen.descriptors + 1.0, MEAN_DESCRIPTORS)
        other = slot
    settle_average(seen.same)
    settle_average(seen.spread)
    settle_average(seen.other)
