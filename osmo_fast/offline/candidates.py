"""Which trajectories may follow which: those that a pass proposes, and the likeliest by a plain model of motion."""

import math

from numba import types

from osmo_fast.native.jit import entry, kernel
from osmo_fast.native.lowlevel import clip, greater, lesser, rough_log, signed
from osmo_fast.native.pairing import INTS, PAIRS
from osmo_fast.native.solver import Pairs, offer
from osmo_fast.native.vectors import Vector, load4, vector
from osmo_fast.offline.ends import ENDS, Ends
from osmo_fast.offline.rows import GIVEN, NONE, PASSES
from osmo_fast.offline.starts import STARTS, Starts, cells_round
from osmo_fast.online import gate, obstacles
from osmo_fast.online.boxes import total
from osmo_fast.online.describe import misfit_cost
from osmo_fast.online.intake import LONGEST_STEP_S
from osmo_fast.online.link import TOGETHER_S
from osmo_fast.online.state import open_state
from osmo_fast.online.step import BUFFER
from osmo_fast.rows import Bytes, Ints, Record

REACH, REACH_SPEEDS, REACH_S = 1.5, 1.5, 4.0  # two ends are within these sizes, plus typical speeds for up to so long
GIVEN_REACH = 3.0  # an input id that leaps so many times as far has gone to another object
MOST_COMPARED = 256  # with one end from one cell, the earliest first
KEPT_SPEED_S = 1.5  # about how long an object keeps its speed
LEAST_VAR, SIZE_VAR, SPEED_SHARE = 0.01, 0.02, 0.25  # of the plain model
_LISTED, _PROPOSED = 1e3, 1e4  # `offer` keeps the lowest of negative costs


@kernel
def from_middle(end: Record, start: Record) -> Vector:
    """How far apart the two would be, if each went half way."""
    gap_s = start.time_s - end.time_s
    ahead_s = 0.5 * gap_s / (1.0 + greater(gap_s, 0.0) / (2.0 * KEPT_SPEED_S))
    way = (load4(end.speed) - load4(start.speed)) * vector((ahead_s, ahead_s, 0.0, 0.0))
    return (load4(start.box) - load4(end.box) - way) * (0.5 * (load4(end.per_unit) + load4(start.per_unit)))


@kernel
def affinity(end: Record, start: Record, mean: Record) -> float:
    """A log likelihood of the link."""
    gap_s, off = clip(abs(start.time_s - end.time_s), 0.0, REACH_S), from_middle(end, start)
    var = load4(mean.jolt) + vector((LEAST_VAR, LEAST_VAR, SIZE_VAR, SIZE_VAR))
    var += SPEED_SHARE * gap_s * gap_s / (1.0 + gap_s) * (load4(mean.speed) + LEAST_VAR)
    return -lesser(misfit_cost(total(off * off / var)) + 0.5 * rough_log(var[0] * var[1]), 100.0)


@kernel
def _follows(ends: Ends, end: Record, start: Record) -> bool:
    """The two may have been seen together, but only for a moment."""
    in_order = ends.each[end.other].time_s < start.time_s and ends.each[start.other].time_s > end.time_s
    return bool(start.open and in_order and start.time_s > end.time_s - TOGETHER_S)


@kernel
def _is_within(end: Record, start: Record, radius: float) -> bool:
    return bool((start.box.x - end.box.x) ** 2 + (start.box.y - end.box.y) ** 2 < radius * radius)


@kernel
def _is_proposed(ends: Ends, slot: int, later: int, count: int) -> bool:
    found = False
    for which in range(count):
        found |= ends.onward[slot, which] == later
    return found


@entry(BUFFER, ENDS, INTS, STARTS, types.float64, PAIRS)
def list_candidates(buffer: Bytes, ends: Ends, ending: Ints, starts: Starts, horizon_s: float, pairs: Pairs) -> None:
    """For each of the slots `ending`, which are in order of time, list in `pairs` the slots that may follow it."""
    state = open_state(buffer)
    k, mean, listed = state.settings[0], state.statistics[0].mean, 0
    typical = math.sqrt(mean.speed.x + mean.speed.y + state.tuning[0].least_speed ** 2)
    for slot in range(len(ends.each)):
        gate.clear_ranking(ends.each[slot].rivals, gate.NOTHING)
        ends.each[slot].candidates = 0
    for n in range(len(ending)):
        slot, first = ending[n], listed
        end = ends.each[slot]
        longest_s = lesser(k.max_hidden_s if obstacles.is_behind(state.tracks[slot]) else k.max_lost_s, horizon_s)
        longest_s = greater(longest_s, 1.5 * lesser(mean.step_s, LONGEST_STEP_S))
        speed = REACH_SPEEDS * typical / end.per_unit.x + abs(end.speed.x) + abs(end.speed.y)
        reach = REACH * greater(end.box.height, end.box.width)
        for which in range(PASSES):
            later = signed(ends.onward[slot, which])
            if later != NONE and _follows(ends, end, ends.each[later]) and not _is_proposed(ends, slot, later, which):
                gap_s = ends.each[later].time_s - end.time_s
                possible = which != GIVEN or _is_within(
                    end, ends.each[later], GIVEN_REACH * (reach + speed * abs(gap_s))
                )
                if possible and gap_s <= (horizon_s if ends.onward[slot, GIVEN] == later else longest_s):
                    listed = offer(pairs, first, listed, later, -_PROPOSED)
        left, top, columns, rows = cells_round(starts, end.box.x, end.box.y, reach + speed * lesser(longest_s, REACH_S))
        for place in range(columns * rows):
            cell, compared = (top + place // columns) * starts.side + left + place % columns, 0
            while (
                starts.first[cell] < starts.end[cell]
                and ends.each[starts.slot[starts.first[cell]]].time_s <= end.time_s - TOGETHER_S
            ):
                starts.first[cell] += 1
            for m in range(starts.first[cell], starts.end[cell]):
                later = starts.slot[m]
                start = ends.each[later]
                gap_s = start.time_s - end.time_s
                if gap_s > longest_s or compared == MOST_COMPARED:
                    break
                radius = reach + speed * lesser(gap_s, REACH_S) if gap_s > 0.0 else 0.4 * reach
                if (
                    _is_within(end, start, radius)
                    and _follows(ends, end, start)
                    and not _is_proposed(ends, slot, later, PASSES)
                ):
                    listed = offer(pairs, first, listed, later, -affinity(end, start, mean) - _LISTED)
                    compared += 1
        for pair in range(first, listed):
            start = ends.each[pairs.column[pair]]
            likelihood = pairs.cost[pair] = affinity(end, start, mean)
            gate.rank(end.rivals, likelihood, pair)
            gate.rank(start.rivals, likelihood, pair)
            end.candidates, start.candidates = end.candidates + 1, start.candidates + 1
        pairs.start[n + 1] = listed
