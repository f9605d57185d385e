"""Foreseeing which objects are about to hide each other.

AF is Li, Bloch and Shen's attraction-force paper (ICIAR 2015), section 3. Lengths are in heights of the larger
object and times in seconds: in pixels and frames, Eq. 5 is 1 for every pair.
"""

import math

from osmo_fast.arrays import Record
from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import greater, lesser, signed, unsigned
from osmo_fast.online import grid as grids
from osmo_fast.online.state import State

STILL = 0.02  # a distance that changes more slowly than this counts as the unchanged one of Eq. 3
LEAST_PULL = 0.35  # added to the relative speed in Eq. 5: a slow approach ends in an occlusion too
FADING = 6.0  # of a force, a second, once the objects have parted
NEGLIGIBLE = 1e-3  # force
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
def _list_pairs(state: State, i: int) -> int:
    """Section 3.1: leave in `grid.found` the smaller objects in the search square of the i-th, and count them.

    The larger object's square holds every pair that the smaller one's does, so it searches for both.
    """
    grid, larger = state.grid, state.tracks[state.chosen[i]]
    height, count = grid.added[i].height, 0
    for n in range(grids.search(grid, larger.x.at, larger.y.at, larger.y.size, larger.y.size, 0)):
        j = grid.found[unsigned(count)] = grid.found[n]
        count += (grid.added[j].height < height) | ((grid.added[j].height == height) & (j > i))
    return count


@kernel
def _feel(note: Record, exponent: float, merged: bool) -> None:
    note.pull = greater(exponent, note.pull)
    note.merged |= merged


@kernel
def foresee(state: State, elapsed_s: float) -> None:
    """Set each track's force from its strongest pair (Eq. 5). A force lasts while its object is merged or unseen."""
    k, tracks, chosen, notes = state.settings[0], state.tracks, state.chosen, state.notes
    count = 0
    for index in range(state.progress[0].tracks):
        track, slot = tracks[index], unsigned(count)
        chosen[slot], notes[slot].pull, notes[slot].merged = index, 0.0, False
        grids.add(state.grid, count, track.x.at, track.y.at, track.y.size)
        count += (track.id > 0) & (track.unseen_s <= k.coast_s)
    grids.sort(state.grid, count)
    for i in range(count):
        larger = tracks[chosen[i]]
        for n in range(_list_pairs(state, i)):
            j = state.grid.found[n]
            smaller = tracks[chosen[j]]
            exponent, merged = pull(larger, smaller)
            nearer = larger.y.at + 0.5 * larger.y.size > smaller.y.at + 0.5 * smaller.y.size  # its foot is lower
            spared = (1.0 - k.nearer_share) * exponent
            _feel(notes[i], exponent - spared * nearer, merged)
            _feel(notes[j], exponent - spared * (not nearer), merged)
    fading = math.exp(-FADING * elapsed_s)
    for i in range(count):
        track = tracks[chosen[i]]
        lasting = track.force * greater(1.0 * (notes[i].merged | (track.misses > 0)), fading)
        force = greater(1.0 - math.exp(-k.force_gain * notes[i].pull), lasting)
        track.force = force * (force > NEGLIGIBLE)


@kernel
def claim(detection: Record, track: Record, cost: float, k: Record) -> None:
    """Note what a confirmed track would gain by a detection. That counts against candidates, and more under force."""
    detection.rival = greater(-cost * (1.0 + k.force_rival * track.force), detection.rival)


@kernel
def join_group(state: State, index: int, detection: Record, cost: float) -> None:
    """Section 3.4: tracks that match one detection above the threshold are an occlusion group."""
    claims, earlier = cost < -state.settings[0].group_gain, signed(detection.claimant)
    shared = claims & (earlier >= 0)  # no branches: they would wait for the cost, and often be mispredicted
    state.notes[index].grouped |= shared
    state.notes[unsigned(max(earlier, 0))].grouped |= shared
    detection.claimant = max(earlier, (index + 1) * claims - 1)


@kernel
def penalise_groups(state: State) -> None:
    """Eq. 6. As printed, it takes the group's force from every assignment alike, which changes nothing.

    Here a member pays for its own force, and only if it is matched. So the one that is about to be hidden leaves
    a shared detection to the other, and lives on unmatched. One that is hidden already comes back at no charge.
    """
    pairs = state.pairs
    for index in range(state.progress[0].tracks):
        track = state.tracks[index]
        if state.notes[index].grouped and not track.misses:
            for pair in range(pairs.start[index], pairs.start[index + 1]):
                pairs.cost[pair] += state.settings[0].group_cost * track.force
