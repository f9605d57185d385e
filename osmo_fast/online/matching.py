"""Which detection continues which track. A pair's cost is minus the logarithm of AF's Eq. 1, less a fixed gain."""

import math

from osmo_fast.arrays import Record
from osmo_fast.native.jit import kernel, stage
from osmo_fast.native.lowlevel import greater, lesser, rough_log, signed, unsigned
from osmo_fast.native.solver import offer, solve_sparse
from osmo_fast.online import grid as grids
from osmo_fast.online import motion, refining, seeing
from osmo_fast.online.attraction import claim, join_group, penalise_groups
from osmo_fast.online.obstacles import WELL_HIDDEN, is_behind
from osmo_fast.online.records import CANDIDATE, ENDED, NO_CLASS
from osmo_fast.online.state import State

GATE_DEVIATIONS = 3.5
GATE_MARGIN_X, GATE_MARGIN_Y = 0.25, 0.15  # in box sizes
VAGUEST = 5.0  # the most that vagueness costs a track that was seen in the last frame; each miss adds 1
LEAST_GAIN = 3.0  # however low its score, a detection that fits well continues a track
CLASS_COST = 3.0  # detectors confuse classes now and then...
CLASS_MEMORY_S = 0.3  # ...but after this long unseen, another class is another object


@kernel
def other_class(a: float, b: float) -> bool:
    return (a != b) & (a != NO_CLASS) & (b != NO_CLASS)


@kernel
def gate(track: Record, var_x: float, var_y: float) -> tuple[float, float]:
    """How far from its predicted centre a track can be found, in pixels."""
    height = track.y.size
    reach_x = GATE_DEVIATIONS * math.sqrt(var_x) * height + GATE_MARGIN_X * track.x.size
    reach_y = (GATE_DEVIATIONS * math.sqrt(var_y) + GATE_MARGIN_Y) * height
    return reach_x, reach_y


@kernel
def _expect(note: Record, track: Record, footage: Record, k: Record) -> None:
    noise_x, noise_y, widening = motion.noise_x(track, footage), footage.y.noise, 1.0 + k.force_spread * track.force
    var_x, var_y = (track.x.var + noise_x) * widening, (track.y.var + noise_y) * widening
    per_area = 1.0 / track.y.size**2
    note.reach_x, note.reach_y = gate(track, var_x, var_y)
    note.id = track.id
    note.weight_x, note.weight_y, note.grouped = per_area / var_x, per_area / var_y, False
    # Time unseen makes a track vague, and that costs. A low frame rate does too, but that must not forbid a match.
    note.vagueness = lesser(k.vagueness_cost * rough_log(var_x * var_y / (noise_x * noise_y)), VAGUEST + track.misses)
    note.vagueness += k.hidden_cost * track.hidden * (track.hidden > WELL_HIDDEN)


@kernel
def pair_cost(track: Record, note: Record, detection: Record, footage: Record, k: Record) -> float:
    """Negative when the detection more likely shows the track's object than not."""
    misfit = (detection.x - track.x.at) ** 2 * note.weight_x + (detection.y - track.y.at) ** 2 * note.weight_y
    misfit += k.size_weight * motion.size_misfit(track, detection.width, detection.height, footage)
    cost = note.vagueness + motion.misfit_cost(misfit, k.tails)
    if other_class(track.label, detection.label):
        cost += math.inf if track.misses > 0 and track.unseen_s > CLASS_MEMORY_S else CLASS_COST
    if track.id == CANDIDATE:
        return float(k.candidate_share * (cost - k.match_gain)) if detection.confidence >= k.start_score else 0.0
    return float(cost - greater(k.match_gain - k.doubt_cost * detection.doubt, LEAST_GAIN))


@kernel
def _search_gates(state: State, first: int, detections: int) -> int:
    """List the detections in each track's gate, from track `first` until the list is full. Returns the next track."""
    k, count, listed = state.settings[0], state.progress[0].tracks, 0
    for index in range(first, count):
        if listed + detections + 2 > len(state.grid.found):
            return index
        track, note = state.tracks[unsigned(index)], state.notes[unsigned(index)]
        if track.unseen_s > (k.max_hidden_s if is_behind(track) else k.max_lost_s):
            track.id = ENDED
        elif (track.unseen_s > k.coast_s) & (track.misses > 0):
            track.growth = 0.0
        else:
            listed = grids.search(state.grid, track.x.at, track.y.at, note.reach_x, note.reach_y, listed)
        note.listed = listed
    return int(count)


@kernel
def _offer_pairs(state: State, first: int, last: int) -> None:
    k, pairs = state.settings[0], state.pairs
    listed, end = unsigned(0), signed(pairs.start[first])
    for index in range(unsigned(first), unsigned(last)):
        track, note, row_start = state.tracks[index], state.notes[index], end
        for n in range(listed, unsigned(note.listed)):
            column = state.grid.found[n]
            detection = state.detections[column]
            cost = pair_cost(track, note, detection, state.footage[0], k)
            if track.id != CANDIDATE:
                claim(detection, track, cost, k)
                join_group(state, index, detection, cost)
            end = offer(pairs, row_start, end, column, cost)
        listed, pairs.start[index + unsigned(1)] = unsigned(note.listed), end


@stage
def match(state: State, detections: int, dt: float) -> None:
    """Move the tracks on by `dt`, and put each one's detection, or -1, in `state.pairs.column_of`."""
    k, footage, count = state.settings[0], state.footage[0], state.progress[0].tracks
    # Each stage has a short loop of its own, so that the processor can work on several tracks at once.
    for index in range(count):
        track = state.tracks[index]
        track.unseen_s += dt
        track.age_s += dt
        motion.predict(track, dt, footage, k)
    for index in range(count):
        _expect(state.notes[index], state.tracks[index], footage, k)
    if state.turn[0].shown:
        seeing.slacken(state)
    if k.refines:
        refining.slacken(state)
    state.pairs.start[0] = done = 0
    while done < count:
        searched = _search_gates(state, done, detections)
        _offer_pairs(state, done, searched)
        done = searched
    if k.refines:
        refining.weigh_pairs(state)
    if state.turn[0].shown:
        seeing.weigh_pairs(state)
    penalise_groups(state)
    solve_sparse(state.pairs, count, detections, 0.0)
