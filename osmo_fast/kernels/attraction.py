"""Foreseeing which objects are about to hide each other.

AF is Li, Bloch and Shen's attraction-force paper (ICIAR 2015), section 3. Lengths are in heights of the larger
object and times in seconds: in pixels and frames, Eq. 5 is 1 for every pair.
"""

import math

import numpy as np

from osmo_fast.arrays import Record
from osmo_fast.kernels import grid as grids
from osmo_fast.kernels.jit import kernel
from osmo_fast.kernels.lowlevel import greater, lesser
from osmo_fast.kernels.state import State

STILL = 0.02  # a distance that changes more slowly than this counts as the unchanged one of Eq. 3
LEAST_PULL = 0.35  # added to the relative speed in Eq. 5: a slow approach ends in an occlusion too
FADING = 6.0  # of a force, a second, once the objects have parted
MOST_OVERLAP = 0.4  # section 3.1: beyond this share of the smaller box, places are not to be trusted


@kernel
def _approaches(gap: float, closing: float, other_gap: float, other_closing: float) -> bool:
    """Eqs. 2 to 4 with one axis as the paper's X. A gap is between the boxes' sides, and negative in an overlap."""
    both = other_closing > STILL  # Eq. 2
    level = (other_closing >= -STILL) & (other_gap < 0.0)  # Eq. 3
    # Eq. 4: they meet on this axis before they part on the other. Its denominators are multiplied out.
    in_time = (other_closing < -STILL) & (other_gap < 0.0) & (other_gap * closing < gap * other_closing)
    return (closing > STILL) & (both | level | in_time)


@kernel
def _relation(a: Record, b: Record, per_height: float) -> tuple[float, float, float, float]:
    """Along one axis: the distance, the gap, how fast they close, and the overlap in pixels."""
    offset = b.at - a.at
    gap = abs(offset) - 0.5 * (a.size + b.size)
    closing = (a.speed - b.speed) * math.copysign(per_height, offset)
    return abs(offset) * per_height, gap * per_height, closing, greater(lesser(-gap, lesser(a.size, b.size)), 0.0)


@kernel
def pull(larger: Record, smaller: Record) -> tuple[float, bool]:
    """Return Eq. 5's exponent for a pair, zero without attraction, and whether the boxes overlap too much for one."""
    per_height = 1.0 / larger.y.size
    distance_x, gap_x, closing_x, overlap_x = _relation(larger.x, smaller.x, per_height)
    distance_y, gap_y, closing_y, overlap_y = _relation(larger.y, smaller.y, per_height)
    least_area = lesser(larger.x.size * larger.y.size, smaller.x.size * smaller.y.size)
    merged = overlap_x * overlap_y > MOST_OVERLAP * least_area
    attracted = _approaches(gap_x, closing_x, gap_y, closing_y) | _approaches(gap_y, closing_y, gap_x, closing_x)
    # The paper has a force for each axis. One that needs nearness on both falls to zero all round the search square.
    nearness = greater(1.0 - distance_x, 0.0) * greater(1.0 - distance_y, 0.0)
    return (abs(closing_x) + abs(closing_y) + LEAST_PULL) * nearness * (attracted & (not merged)), merged


@kernel
def foresee(state: State, elapsed_s: float) -> None:
    """Set each track's force from its strongest pair. A force lasts while its object is merged or unseen."""
    k, tracks, chosen, grid = state.settings[0], state.tracks, state.chosen, state.grid
    count = 0
    for index in range(state.progress[0].tracks):
        track = tracks[index]
        chosen[np.uint64(count)] = index
        grids.add(grid, count, track.x.at, track.y.at, track.y.size)
        count += (track.id > 0) & (track.unseen_s <= k.coast_s)
    grids.sort(grid, count)
    strongest, lasting = state.notes[:count], state.notes[count:]
    fading = math.exp(-FADING * elapsed_s)
    for i in range(count):
        strongest[i], lasting[i] = 0.0, 1.0 if tracks[chosen[i]].misses else fading
    for i in range(count):
        larger = tracks[chosen[i]]
        height = larger.y.size
        # The larger object's square holds every pair that the smaller one's does, so it searches for both.
        for n in range(grids.search(grid, larger.x.at, larger.y.at, height, height)):
            j = grid.found[n]
            smaller = tracks[chosen[j]]
            if (smaller.y.size < height) | ((smaller.y.size == height) & (j > i)):
                exponent, merged = pull(larger, smaller)
                nearer = larger.y.at + 0.5 * height > smaller.y.at + 0.5 * smaller.y.size  # its foot is lower
                strongest[i] = greater(exponent * (k.nearer_share if nearer else 1.0), strongest[i])
                strongest[j] = greater(exponent * (1.0 if nearer else k.nearer_share), strongest[j])
                lasting[i], lasting[j] = greater(1.0 * merged, lasting[i]), greater(1.0 * merged, lasting[j])
    for i in range(count):
        track = tracks[chosen[i]]
        force = greater(1.0 - math.exp(-k.force_gain * strongest[i]), track.force * lasting[i])
        track.force = force if force > 1e-3 else 0.0


@kernel
def penalise_groups(state: State) -> None:
    """Eq. 6. Tracks that match one detection above the threshold are an occlusion group, and pay for their force.

    As printed, the equation takes the same amount from every assignment. Here a member pays only if it is
    matched, so the one in the thick of an occlusion leaves a shared or doubtful detection to the others.
    """
    k, pairs = state.settings[0], state.pairs
    for index in range(state.progress[0].tracks):
        track = state.tracks[index]
        if track.force > 0.0 and not track.misses:
            grouped = False
            for pair in range(pairs.start[index], pairs.start[index + 1]):
                grouped |= (pairs.cost[pair] < -k.group_gain) & (state.detections[pairs.column[pair]].claims > 1)
            for pair in range(pairs.start[index], pairs.start[index + 1]):
                pairs.cost[pair] += k.group_cost * track.force * grouped
