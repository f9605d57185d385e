"""The log odds that one trajectory continues another: OSMO's Eq. 7, with a network that sees the gap from both ends."""

import math

from numba import types

from osmo_fast.native.jit import entry, kernel, routine
from osmo_fast.native.lowlevel import clip, greater, lesser, relative_difference, signed
from osmo_fast.native.pairing import INTS, PAIRS
from osmo_fast.native.solver import Pairs
from osmo_fast.native.vectors import load4, load8, store, vector
from osmo_fast.offline.candidates import from_middle
from osmo_fast.offline.ends import ENDS, Ends, coast
from osmo_fast.offline.features import LINKING
from osmo_fast.offline.judge import JUDGE, Judge, log_odds
from osmo_fast.offline.rows import (
    BACKWARD,
    FORWARD,
    GIVEN,
    NONE,
    ROWS,
    Rows,
    distrust_of,
    inside_of,
    rival_of,
    time_of,
    twin_of,
)
from osmo_fast.online import classes, describe, gallery, gate, obstacles, sizes
from osmo_fast.online.assign import MOST_LEAD
from osmo_fast.online.boxes import total
from osmo_fast.online.link import return_cost
from osmo_fast.online.state import State, open_state
from osmo_fast.online.step import BUFFER
from osmo_fast.rows import Bytes, Ints, Record

HOPELESS = 5.0  # a link that no pass made is dropped if it is this far behind both its ends' best, in affinity
LONGEST_S = 60.0  # that a track is predicted for
MOST_SCENE_COST, REFUTABLE_ODDS = 15.0, 9.0  # descriptors can outweigh any motion
STANDING_ODDS = 2.0  # of an input id after a gap too long to judge; and the least of an unrivalled, unanimous link


@kernel
def _describe_opinions(out: Record, ends: Ends, slot: int) -> None:
    ids, onward = ends.ids[slot], ends.onward[slot]
    out.named.forward, out.named.backward, out.named.given = ids[FORWARD] > 0, ids[BACKWARD] > 0, ids[GIVEN] > 0
    forward, backward, given = onward[FORWARD], onward[BACKWARD], onward[GIVEN]
    out.goes_on.forward, out.goes_on.backward, out.goes_on.given = forward != NONE, backward != NONE, given != NONE
    out.free.forward = forward != NONE and ends.each[forward].open
    out.free.backward = backward != NONE and ends.each[backward].open
    out.free.given = given != NONE and ends.each[given].open


@kernel
def _describe_end(out: Record, rows: Rows, ends: Ends, slot: int) -> None:
    end, last = ends.each[slot], slot % 2
    out.rows, out.duration = lesser(end.rows, 300.0), 10.0 * lesser(abs(end.time_s - ends.each[end.other].time_s), 20.0)
    out.mean_confidence, out.confidence = end.confidence / end.rows, rows.forward[end.row].confidence
    out.inside, out.twin, out.rival = inside_of(rows, end.row), twin_of(rows, end.row), rival_of(rows, end.row)
    out.odds = lesser(float((rows.backward if last else rows.forward)[end.row].odds), gate.CLEAR_ODDS)
    out.distrust = total(distrust_of(rows, end.row))
    out.remaining = 3.0 * lesser(abs(time_of(rows, last * (len(rows.table) - 1)) - end.time_s), 5.0)


@kernel
def _describe_scene(state: State, out: Record, lost: Record, newcomer: Record) -> None:
    out.depth = out.hidden = out.shared = out.cost = out.lateness = 0.0
    if state.settings[0].map_layers and lost.misses > 0:
        middle = 0.5 * (load4(lost.last) + load4(newcomer.first))
        out.depth, out.hidden = lost.depth, obstacles.hidden_share(state, lost, middle[0], middle[1])
        if obstacles.is_behind(lost) and obstacles.shares_obstacle(state, lost, newcomer):
            out.shared, out.cost = 1.0, lesser(obstacles.scene_cost(state, lost, newcomer), MOST_SCENE_COST)
            out.lateness = 3.0 * relative_difference(lost.time_since_update, lesser(lost.out_s, LONGEST_S))


@routine
def _one_way(buffer: Bytes, out: Record, lost_slot: int, new_slot: int, gap_s: float) -> float:
    """Describe the gap as the online LINK would. Returns what its classes, and a return into the picture, cost."""
    state = open_state(buffer)
    spare, statistics = state.progress[0].tracks, state.statistics[0]
    state.tracks[spare], state.tracks[spare + 1] = state.tracks[lost_slot], state.tracks[new_slot]
    lost, newcomer = state.tracks[spare], state.tracks[spare + 1]
    coast(lost, clip(gap_s, 0.0, LONGEST_S), statistics, state.tuning[0])
    lost.misses = int(clip(gap_s / statistics.mean.step_s - 0.5, 0.0, 1e6))
    store(newcomer.speed, 0.0 - load8(newcomer.speed))
    store(newcomer.first, load4(newcomer.last))
    newcomer.age_s = 0.0
    describe.track(out.track, lost, lost.misses, statistics)
    describe.fit(out.fit, lost, newcomer.box, statistics)
    describe.link(out, lost, newcomer, sizes.fit_of(state.sizes, lost.label).slope, statistics)
    _describe_scene(state, out.scene, lost, newcomer)
    return classes.cost(lost, newcomer.label, newcomer.box) + return_cost(out.link, lost, statistics)


@kernel
def _is_same(values: Ints, earlier: int, later: int, which: int) -> bool:
    return bool(values[earlier, which] == values[later, which] > 0)


@kernel
def _describe_pair(out: Record, ends: Ends, earlier: int, later: int) -> None:
    end, start = ends.each[earlier], ends.each[later]
    for votes, values in (out.same_id, ends.ids), (out.same_run, ends.runs):
        votes.forward, votes.given = _is_same(values, earlier, later, FORWARD), _is_same(values, earlier, later, GIVEN)
        votes.backward = _is_same(values, earlier, later, BACKWARD)
    store(out.middle, 15.0 * abs(from_middle(end, start)))
    out.pair.gap, out.pair.crowd = 30.0 * lesser(start.time_s - end.time_s, 20.0), end.candidates + start.candidates


@kernel
def _describe_courses(out: Record, end: Record, start: Record) -> None:
    gap_s, per_unit = start.time_s - end.time_s, 0.5 * (load4(end.per_unit) + load4(start.per_unit))
    way, ahead_s = load4(start.course) - load4(end.course), vector((gap_s, gap_s, 0.0, 0.0))
    speed, back_speed = load4(end.course_speed), load4(start.course_speed)
    growing = vector((gap_s, gap_s, gap_s, gap_s))
    store(out.earlier.course, 15.0 * abs(way - growing * speed) * per_unit)
    store(out.later.course, 15.0 * abs(way + growing * back_speed) * per_unit)
    store(out.course_middle, 15.0 * abs(way - 0.5 * ahead_s * (speed - back_speed)) * per_unit)
    store(out.course_turn, 5.0 * abs(speed + back_speed) * per_unit)
    store(out.earlier.wavering, 500.0 * load4(end.wavering))
    store(out.later.wavering, 500.0 * load4(start.wavering))
    out.pair.pace = 3.0 * total(abs(way * per_unit * vector((1.0, 1.0, 0.0, 0.0)))) / (abs(gap_s) + 0.1)


@kernel
def _odds(
    state: State, buffer: Bytes, judge: Judge, gap_s: float, earlier: int, later: int, pair: int, changed: bool
) -> float:
    """`changed` says that the later was cut off for its descriptors."""
    k, out = judge.settings[0], judge.features[0].link
    cost = _one_way(buffer, out.earlier, earlier, later, gap_s)
    back_cost = _one_way(buffer, out.later, later, earlier, gap_s)
    if gap_s > greater(state.settings[0].max_lost_s, k.step_s) and not out.earlier.scene.shared:
        odds = STANDING_ODDS if out.same_id.given else -math.inf
    else:
        odds = log_odds(judge, LINKING, pair) + k.link_odds
        odds += k.unanimous_odds * out.same_id.forward * out.same_id.backward + k.given_odds * out.same_id.given
        unrivalled = out.same_id.forward * out.same_id.backward and out.pair.crowd == 2
        if unrivalled and (0.0 < gap_s <= k.step_s or out.earlier.scene.shared):
            odds = greater(odds, STANDING_ODDS)
    memories = state.gallery.memories
    if state.settings[0].descriptor_width and memories[earlier].first_weight * memories[later].first_weight:
        unlike = gallery.track_cost(state.gallery, earlier, later) + gallery.track_cost(state.gallery, later, earlier)
        weight = 1.0 if changed else k.descriptor_weight
        odds = (
            k.appearance_motion * lesser(odds, REFUTABLE_ODDS)
            - k.appearance_given_cost * out.same_id.given
            - 0.5 * weight * unlike
        )
    return float(odds - lesser(cost, back_cost))


@entry(BUFFER, JUDGE, ROWS, ENDS, INTS, types.float64, PAIRS)
def score_links(
    buffer: Bytes, judge: Judge, rows: Rows, ends: Ends, ending: Ints, horizon_s: float, pairs: Pairs
) -> None:
    """Replace the affinities that `list_candidates` left in `pairs` by minus the log odds."""
    state, out = open_state(buffer), judge.features[0].link
    describe.running(out.running, state.statistics[0], state.statistics[0].mean.step_s)
    out.pair.horizon = 3.0 * lesser(horizon_s, 5.0)
    for n in range(len(ending)):
        earlier = ending[n]
        _describe_end(out.earlier.end, rows, ends, earlier)
        _describe_opinions(out.earlier, ends, earlier)
        for pair in range(signed(pairs.start[n]), signed(pairs.start[n + 1])):
            later, affinity = signed(pairs.column[pair]), pairs.cost[pair]
            end, start = ends.each[earlier], ends.each[later]
            leads = affinity - gate.best_other(end.rivals, pair), affinity - gate.best_other(start.rivals, pair)
            _describe_pair(out, ends, earlier, later)
            voted = out.same_id.forward + out.same_id.backward + out.same_id.given > 0.0
            if max(leads) < -HOPELESS and not (
                voted or obstacles.is_behind(state.tracks[earlier]) or len(rows.descriptors)
            ):
                pairs.cost[pair] = math.inf
                continue
            out.pair.affinity, out.pair.earlier_lead = affinity, clip(leads[0], -MOST_LEAD, MOST_LEAD)
            out.pair.later_lead = clip(leads[1], -MOST_LEAD, MOST_LEAD)
            _describe_courses(out, end, start)
            _describe_end(out.later.end, rows, ends, later)
            _describe_opinions(out.later, ends, later)
            changed = voted and rows.odds[start.row] == -math.inf
            pairs.cost[pair] = -_odds(state, buffer, judge, start.time_s - end.time_s, earlier, later, pair, changed)
