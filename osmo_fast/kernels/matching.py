"""Which detection continues which track. A pair's cost is minus the logarithm of AF's Eq. 1, less a fixed gain."""

import math

import numpy as np

from osmo_fast.arrays import Record
from osmo_fast.kernels import grid as grids
from osmo_fast.kernels import motion
from osmo_fast.kernels.attraction import penalise_groups
from osmo_fast.kernels.jit import kernel
from osmo_fast.kernels.lowlevel import greater, lesser, rough_log
from osmo_fast.kernels.records import CANDIDATE, ENDED, NO_CLASS
from osmo_fast.kernels.solver import offer, solve_sparse
from osmo_fast.kernels.state import State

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
def misfit_cost(squared_deviations: float, k: Record) -> float:
    """Of an error in four dimensions. A Student-t stands in for Eq. 1's Gaussians, since boxes jump."""
    return float((0.5 * k.tails + 2.0) * rough_log(1.0 + squared_deviations * (1.0 / k.tails)))


@kernel
def gate(track: Record, var_x: float, var_y: float) -> tuple[float, float]:
    """How far from its predicted centre a track can be found, in pixels."""
    height = track.y.size
    reach_x = GATE_DEVIATIONS * math.sqrt(var_x) * height + GATE_MARGIN_X * track.x.size
    reach_y = (GATE_DEVIATIONS * math.sqrt(var_y) + GATE_MARGIN_Y) * height
    return reach_x, reach_y


@kernel
def _offer_pairs(state: State, track: Record, first: int) -> int:
    k, footage = state.settings[0], state.footage[0]
    noise_x, noise_y, widening = motion.noise_x(track, footage), footage.y.noise, 1.0 + k.force_spread * track.force
    var_x, var_y = (track.x.var + noise_x) * widening, (track.y.var + noise_y) * widening
    weight_x, weight_y = 1.0 / (var_x * track.y.size**2), 1.0 / (var_y * track.y.size**2)
    confirmed = track.id != CANDIDATE
    # Time unseen makes a track vague, and that costs. A low frame rate does too, but that must not forbid a match.
    vagueness = lesser(k.vagueness_cost * rough_log(var_x * var_y / (noise_x * noise_y)), VAGUEST + track.misses)
    class_cost = math.inf if (track.misses > 0) & (track.unseen_s > CLASS_MEMORY_S) else CLASS_COST
    end = first
    reach_x, reach_y = gate(track, var_x, var_y)
    for n in range(grids.search(state.grid, track.x.at, track.y.at, reach_x, reach_y)):
        column = state.grid.found[n]
        detection = state.detections[column]
        misfit = (detection.x - track.x.at) ** 2 * weight_x + (detection.y - track.y.at) ** 2 * weight_y
        misfit += k.size_weight * motion.size_misfit(track, detection.width, detection.height, footage)
        cost = vagueness + misfit_cost(misfit, k)
        cost += class_cost if other_class(track.label, detection.label) else 0.0
        if confirmed:
            cost -= greater(k.match_gain - k.doubt_cost * detection.doubt, LEAST_GAIN)
            detection.rival = greater(-cost * (1.0 + k.force_rival * track.force), detection.rival)
            detection.claims |= (detection.claims << 1 | 1) * (cost < -k.group_gain)
        else:
            cost = k.candidate_share * (cost - k.match_gain) if detection.confidence >= k.start_score else 0.0
        end = offer(state.pairs, first, end, column, cost)
    return end


@kernel
def match(state: State, detections: int, dt: float) -> None:
    """Move the tracks on by `dt`, and put each one's detection, or -1, in `state.pairs.column_of`."""
    k, count, start = state.settings[0], state.progress[0].tracks, state.pairs.start
    for index in range(count):
        track = state.tracks[index]
        track.unseen_s += dt
        track.age_s += dt
        motion.predict(track, dt, state.footage[0], k)
    end = 0
    for index in range(count):
        track = state.tracks[index]
        start[index] = end
        if track.unseen_s > k.max_lost_s:
            track.id = ENDED
        elif (track.unseen_s > k.coast_s) & (track.misses > 0):
            track.growth = 0.0
        else:
            end = _offer_pairs(state, track, end)
    start[np.uint64(count)] = end
    if k.attraction:
        penalise_groups(state)
    solve_sparse(state.pairs, count, detections, 0.0)
