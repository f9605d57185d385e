"""Foreseeing which objects are about to hide each other.

AF is Li, Bloch and Shen's attraction-force paper (ICIAR 2015), section 3. Lengths are in heights of the larger
object and times in seconds: in pixels and frames, Eq. 5 is 1 for every pair.
"""

import math

from osmo_fast.native.jit import kernel, routine
from osmo_fast.native.lowlevel import greater, lesser, signed, unsigned
from osmo_fast.native.vectors import Vector, load4
from osmo_fast.online import grid as grids
from osmo_fast.online.boxes import shared_area
from osmo_fast.online.kalman import note_course, on_course, velocity
from osmo_fast.online.state import State, open_state
from osmo_fast.rows import Bytes, Record

STILL = 0.02  # a distance that changes more slowly than this counts as the unchanged one of Eq. 3
LEAST_PULL = 0.35  # added to the relative speed in Eq. 5: a slow approach ends in an occlusion too
FADING = 6.0  # of a force, a second, once the objects have parted
NEGLIGIBLE = 0.02  # force
MOST_OVERLAP = 0.4  # section 3.1: beyond this share of the smaller box, places are not to be trusted
LONGEST_HIDDEN_S = 3.0  # a track that has been lost for longer keeps its force, and feels no more
GROUP_WIDTHS, GROUP_HEIGHTS = 1.5, 0.6  # how far a force reaches for newcomers
GROUP_LEAD = 3.0  # the threshold of Eq. 6: tracks whose log likelihoods for a detection are this close are a group


@kernel
def _approaches(gap: float, closing: float, other_gap: float, other_closing: float) -> bool:
    """Eqs. 2 to 4 with one axis as the paper's X. A gap is between the boxes' sides, and negative in an overlap."""
    both = other_closing > STILL  # Eq. 2
    level = (other_closing >= -STILL) & (other_gap < 0.0)  # Eq. 3
    # Eq. 4: they meet on this axis before they part on the other. Its denominators are multiplied out.
    in_time = (other_closing < -STILL) & (other_gap < 0.0) & (other_gap * closing < gap * other_closing)
    return (closing > STILL) & (both | level | in_time)


@kernel
def _relation(offset: float, sizes: float, speed: float, per_height: float) -> tuple[float, float, float]:
    """Along one axis: the distance, the gap, and how fast they close."""
    return abs(offset) * per_height, (abs(offset) - 0.5 * sizes) * per_height, speed * math.copysign(per_height, offset)


@kernel
def pull(larger: Vector, smaller: Vector, speed: Vector) -> float:
    """Eq. 5's exponent for two boxes, or zero without attraction. `speed` is the larger's, less the smaller's."""
    per_height, offset, sizes = 1.0 / larger[3], smaller - larger, smaller + larger
    distance_x, gap_x, closing_x = _relation(offset[0], sizes[2], speed[0], per_height)
    distance_y, gap_y, closing_y = _relation(offset[1], sizes[3], speed[1], per_height)
    attracted = _approaches(gap_x, closing_x, gap_y, closing_y) | _approaches(gap_y, closing_y, gap_x, closing_x)
    # The paper has a force for each axis. One that needs nearness on both falls to zero all round the search square.
    nearness = greater(1.0 - distance_x, 0.0) * greater(1.0 - distance_y, 0.0)
    return (abs(closing_x) + abs(closing_y) + LEAST_PULL) * nearness * attracted


@kernel
def _list_pairs(state: State, i: int) -> int:
    """Section 3.1: leave in `grid.found` the smaller objects in the search square of the i-th, and count them.

    The larger object's square holds every pair that the smaller one's does, so it searches for both.
    """
    grid, larger = state.grid, state.tracks[state.chosen[i]].box
    height, count = grid.added[i].height, 0
    for n in range(grids.search(grid, larger.x, larger.y, larger.height, larger.height, 0)):
        j = grid.found[unsigned(count)] = grid.found[n]
        count += (grid.added[j].height < height) | ((grid.added[j].height == height) & (j > i))
    return count


@kernel
def _feel(note: Record, track: Record, behind: bool, exponent: float, t: Record) -> None:
    note.pull = greater(exponent * (1.0 if behind | (track.misses > 0) else t.nearer_share), float(note.pull))


@kernel
def _cover(note: Record, track: Record, behind: bool, shared: float, overlap: float, other: int) -> None:
    """Note that the `other`-th object, which is in view, shares so much of a track's box."""
    cover = shared / (track.box.width * track.box.height) * (behind | (track.misses > 0))
    note.column = other if cover > track.cover else note.column
    track.cover, track.likeness = greater(cover, track.cover), greater(overlap, track.likeness)


@kernel
def _carry(track: Record, hider: Record, t: Record) -> None:
    """An object that stays hidden must be keeping behind its hider. The agile filter takes that view."""
    speed, own, at, hold = velocity(hider), track.speed.agile, track.at.agile, lesser(track.cover, 1.0)
    draw = t.force_draw / (1.0 + t.force_draw * track.time_since_update / track.misses)
    own.x += hold * (t.force_carry * speed[0] + draw * (hider.box.x - at.x) - own.x)
    own.y += hold * (t.force_carry * speed[1] - own.y)


@routine
def foresee(buffer: Bytes, elapsed_s: float) -> None:
    """Set each track's force from its strongest pair (Eq. 5). A force lasts while its object is merged or unseen."""
    state = open_state(buffer)
    t, tracks, chosen, notes, count = state.tuning[0], state.tracks, state.chosen, state.notes, 0
    for slot in range(state.progress[0].tracks):
        track, i = tracks[slot], unsigned(count)
        chosen[i], notes[i].pull, notes[i].merged = slot, 0.0, False
        grids.add(state.grid, count, track.box.x, track.box.y, track.box.height)
        feels = (track.id > 0) & (track.time_since_update <= LONGEST_HIDDEN_S)
        track.cover, track.likeness = track.cover * (not feels), track.likeness * (not feels)
        count += feels
    grids.sort(state.grid, count)
    for i in range(count):
        larger, own = tracks[chosen[i]], notes[i]
        a, speed = load4(larger.box), velocity(larger)
        for n in range(_list_pairs(state, i)):
            j = state.grid.found[n]
            smaller, other = tracks[chosen[j]], notes[j]
            if (larger.misses > 0) & (smaller.misses > 0):
                continue
            b = load4(smaller.box)
            shared, nearer = shared_area(a, b), a[1] + 0.5 * a[3] > b[1] + 0.5 * b[3]
            merged = shared > MOST_OVERLAP * lesser(a[2] * a[3], b[2] * b[3])
            own.merged, other.merged = own.merged | merged, other.merged | merged
            exponent = pull(a, b, speed - velocity(smaller)) * (not merged)
            _feel(own, larger, not nearer, exponent, t)
            _feel(other, smaller, nearer, exponent, t)
            if shared > 0.0:
                overlap = shared / (a[2] * a[3] + b[2] * b[3] - shared)
                _cover(
                    own, larger, not nearer, shared * (smaller.misses == 0), overlap * (smaller.misses == 0), signed(j)
                )
                _cover(other, smaller, nearer, shared * (larger.misses == 0), overlap * (larger.misses == 0), i)
    fading = 1.0 / (1.0 + FADING * elapsed_s)
    for i in range(count):
        track = tracks[chosen[i]]
        lasting = track.force * (1.0 if notes[i].merged | (track.misses > 0) else fading)
        force = greater(1.0 - math.exp(-t.force_gain * notes[i].pull), lasting) if notes[i].pull else lasting
        if force > NEGLIGIBLE:
            note_course(track)
        track.force = force * (force > NEGLIGIBLE)
        if track.misses > 0 and track.cover > 0.0:
            _carry(track, tracks[chosen[notes[i].column]], t)


@kernel
def off_course(track: Record, box: Vector) -> Vector:
    """From where a track under force would be if it had kept its course since the force began, in its units."""
    return (box - on_course(track)) * load4(track.per_unit) * (1.0 * (track.force > 0.0))


@kernel
def spread_to_newcomers(state: State, track: Record) -> None:
    """Note a track's force on the newcomers beside it, which `state.grid` holds: they may be its group, seen anew."""
    box = track.box
    for n in range(grids.search(state.grid, box.x, box.y, GROUP_WIDTHS * box.width, GROUP_HEIGHTS * box.height, 0)):
        note = state.notes[state.chosen[state.grid.found[n]]]
        note.force = greater(track.force, float(note.force))


@kernel
def group_force(track: Record, lead: float) -> float:
    """Eq. 6. As printed, it takes an occlusion group's force from every assignment alike, which changes nothing.

    Here each pair has its own track's force, if another track matches its detection nearly as well, or better.
    """
    return float(track.force * (lead < GROUP_LEAD))
