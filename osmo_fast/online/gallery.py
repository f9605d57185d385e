"""What appearance says of whether two boxes show one object.

A look is a vector that describes a box: its colours, or the caller's embedding. Nothing here knows which. How far
apart the looks of one object are, and those of two, is learned from the footage.
"""

import math
from typing import NamedTuple

import numpy as np

from osmo_fast.arrays import Records, Singles
from osmo_fast.native.jit import kernel, routine, summing
from osmo_fast.native.lowlevel import clip, greater, lesser
from osmo_fast.online.statistics import observe, settle_average

FIRST, LATEST, GIVEN = range(3)  # a slot's looks: two of its track's, and that of the caller's row
MEAN = 0  # the row of the mean look
# Hellinger distances before anything is seen: between one object's looks, their deviation, and what two objects add.
FIRST_SAME, FIRST_SPREAD, FIRST_APART = 0.45, 0.12, 0.3
LEAST_SPREAD = 0.06
MOST_EVIDENCE = 16.0  # in nats
PRIOR_LOOKS, MEAN_LOOKS = 10.0, 500.0  # the mean look starts as so many of zeros, and is of about so many
COVERED_WEIGHT = 1e-3  # a covered look serves only until there is a clean one


class Album(NamedTuple):
    """The part of the state that holds looks of D numbers, for C slots."""

    settings: Records  # (1)
    sight: Records  # (1)
    memories: Records  # (C) of the tracks
    glances: Records  # (C) of the caller's rows
    looks: Singles  # (1 + 3 C, D)


@kernel
def _row(slot: int, which: int) -> int:
    return 1 + 3 * slot + which


@summing
def _distance(looks: Singles, a: int, b: int, centring: float) -> float:
    """Hellinger's distance, for the roots of histograms. What all objects have in common is partly taken off."""
    ab = aa = bb = np.float32(0.0)
    one, other, mean, share = looks[a], looks[b], looks[MEAN], np.float32(centring)
    for n in range(len(mean)):
        x, y = one[n] - share * mean[n], other[n] - share * mean[n]
        ab, aa, bb = ab + x * y, aa + x * x, bb + y * y
    return math.sqrt(greater(1.0 - ab / math.sqrt(np.float64(aa) * bb + 1e-20), 0.0))  # type: ignore[arg-type]


@routine
def _add(looks: Singles, to: int, before: float, added: int, weight: float) -> float:
    """Make row `to` the weighted mean of itself and another. Returns their joint weight."""
    look, other, share = looks[to], looks[added], np.float32(weight / (before + weight))
    for n in range(len(look)):
        look[n] = (np.float32(1.0) - share) * look[n] + share * other[n]
    return before + weight


@summing
def take(album: Album, row: int, look: Singles, foreground: float) -> None:
    """Note what is seen of one of the coming frame's rows. A look that is zero, or not finite, is none."""
    glance, kept, total = album.glances[row], album.looks[_row(row, GIVEN)], 0.0
    for n in range(len(look)):
        total += np.float64(look[n]) * look[n]
    glance.foreground, glance.weight = foreground, 1.0 if 0.0 < total < math.inf else 0.0
    if glance.weight:
        scale = 1.0 / math.sqrt(total)
        for n in range(len(look)):
            kept[n] = scale * look[n]


@kernel
def _apart(album: Album, slot: int, row: int) -> float:
    """The distance of a look from a track's first and its latest (AF section 2)."""
    k = album.settings[0]
    first = _distance(album.looks, _row(slot, FIRST), row, k.look_centring)
    latest = _distance(album.looks, _row(slot, LATEST), row, k.look_centring)
    return float(lesser(first, latest) + k.look_both * abs(first - latest))


@routine
def _cost(album: Album, slot: int, row: int, weight: float) -> float:
    """Minus the log likelihood ratio of one object against two: Gaussian distances, and less trust in few looks."""
    k, seen, own = album.settings[0], album.sight[0], album.memories[slot].first_weight
    if own == 0.0 or weight == 0.0:
        return 0.0
    gap = greater(seen.other.value - seen.same.value, 0.0)
    beyond = _apart(album, slot, row) - seen.same.value - k.look_even * gap
    ratio = clip(beyond * gap / (seen.spread.value + LEAST_SPREAD**2), -MOST_EVIDENCE, MOST_EVIDENCE)
    ratio *= k.look_for if ratio < 0.0 else k.look_against
    return float(ratio * own / (own + k.look_few) * weight / (weight + k.look_few))


@kernel
def detection_cost(album: Album, slot: int, source: int) -> float:
    return _cost(album, slot, _row(source, GIVEN), album.glances[source].weight)


@kernel
def track_cost(album: Album, slot: int, later: int) -> float:
    """The same for a later track: the appearance term of OSMO's Eq. 7."""
    return _cost(album, slot, _row(later, FIRST), album.memories[later].first_weight)


@routine
def remember(album: Album, slot: int, source: int, dt: float) -> None:
    """The first look is the mean of a track's first clean seconds. The latest fades as clean looks come in."""
    k, memory, row, weight = album.settings[0], album.memories[slot], _row(source, GIVEN), album.glances[source].weight
    if weight == 0.0:
        return
    if memory.first_weight * k.frame_s < k.look_first_s:
        memory.first_weight = _add(album.looks, _row(slot, FIRST), memory.first_weight, row, weight)
    faded = memory.latest_weight * math.exp(-weight * dt / k.look_latest_s)
    memory.latest_weight = _add(album.looks, _row(slot, LATEST), faded, row, weight)


@kernel
def start(album: Album, slot: int) -> None:
    memory, sight = album.memories[slot], album.sight[0]
    sight.last_key += 1
    memory.key, memory.first_weight, memory.latest_weight, memory.linked = sight.last_key, 0.0, 0.0, False
    memory.hint, memory.unlike = 0, 0.0


@routine
def inherit(album: Album, heir: int, lost: int) -> None:
    new, old, looks = album.memories[heir], album.memories[lost], album.looks
    if old.first_weight:
        new.first_weight = _add(looks, _row(heir, FIRST), new.first_weight, _row(lost, FIRST), old.first_weight)
        new.latest_weight = _add(looks, _row(heir, LATEST), new.latest_weight, _row(lost, LATEST), old.latest_weight)
    new.key, new.linked = old.key, True


@routine
def move(album: Album, slot: int, to: int) -> None:
    album.memories[to] = album.memories[slot]
    for which in range(GIVEN):
        _add(album.looks, _row(to, which), 0.0, _row(slot, which), 1.0)


@routine
def survey(album: Album, tracks: Records, count: int) -> None:
    """Compare each settled track's detection with that track and with another, before any takes its new look in."""
    seen, other = album.sight[0], -1
    if seen.same.value == 0.0:
        seen.same.value, seen.spread.value, seen.other.value = FIRST_SAME, FIRST_SPREAD**2, FIRST_SAME + FIRST_APART
    for slot in range(count):
        track = tracks[slot]
        if track.id <= 0 or track.misses > 0 or album.memories[slot].first_weight < 1.0 or album.memories[slot].unlike:
            continue
        if album.glances[track.source].weight > COVERED_WEIGHT:
            row = _row(track.source, GIVEN)
            same = _apart(album, slot, row)
            observe(seen.same, same)
            observe(seen.spread, (same - seen.same.value) ** 2)
            if other >= 0:
                observe(seen.other, _apart(album, other, row))
                _add(album.looks, MEAN, seen.looks + PRIOR_LOOKS, row, 1.0)
                seen.looks = lesser(seen.looks + 1.0, MEAN_LOOKS)
        other = slot
    settle_average(seen.same)
    settle_average(seen.spread)
    settle_average(seen.other)
