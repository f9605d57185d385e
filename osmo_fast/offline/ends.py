"""LINK between chains: the tracker's own cost, once forwards from the earlier and once backwards from the later.

Tracklet t has two slots in a tracker's state: 2 t for where its chain begins, and 2 t + 1 for where it ends. Each
holds the track that arrives there from the chain's other end, so in the first time runs backwards.
"""

import math

from numba import typeof, types

from osmo_fast.arrays import Bytes, Flags, Floats, Ints, Record
from osmo_fast.native.jit import entry, kernel, routine
from osmo_fast.native.lowlevel import clip, greater, lesser, signed
from osmo_fast.native.pairing import FLOATS, INTS, PAIRS
from osmo_fast.native.solver import Pairs, offer
from osmo_fast.native.vectors import load4, load8, store
from osmo_fast.offline.chains import INPUT, NONE, ROWS, TRACKLETS, Numbers, Rows, Tracklets, read_box, time_of
from osmo_fast.offline.constants import Offline
from osmo_fast.offline.starts import STARTS, Starts, cells_round
from osmo_fast.online import classes, gallery, kalman, obstacles
from osmo_fast.online.gate import CLEAR_ODDS
from osmo_fast.online.link import link_cost, reach
from osmo_fast.online.state import State, open_state
from osmo_fast.online.step import BUFFER

FILTERED_S = 2.0  # a track's motion at an end comes from this much of its chain
WATCH_STEPS, WATCH_STEP_S = 6, 0.2  # an obstacle that hides an object is met within this many steps of this length
REACH, REACH_SPEEDS, REACH_S = 1.5, 1.5, 4.0  # two ends are within these heights, plus typical speeds for up to so long
MOST_COMPARED = 256  # with one end from one cell, the earliest first
STRANGER = -2  # an id that no track has had
SPARE_SLOTS = 2  # after the tracklets'
OFFLINE = typeof(Offline())


@kernel
def _filter(state: State, rows: Rows, track: Record, end: int, inward: Ints, outward: Ints) -> None:
    t, statistics, detection = state.tuning[0], state.statistics[0], state.detections[0]
    row, detection.inside = end, 0.0
    while inward[row] != NONE and abs(time_of(rows, end) - time_of(rows, row)) < FILTERED_S:
        row = signed(inward[row])
    read_box(rows, row, detection)
    detection.confidence = statistics.mean.confidence - detection.doubt
    kalman.start(track, detection, statistics, t)
    track.id, track.odds = STRANGER, CLEAR_ODDS
    while row != end:
        dt, row = abs(time_of(rows, signed(outward[row])) - time_of(rows, row)), signed(outward[row])
        read_box(rows, row, detection)
        detection.confidence = statistics.mean.confidence - detection.doubt
        kalman.predict(track, dt, False, statistics, t)
        kalman.correct(track, detection, kalman.unjudged(), statistics, t)
        classes.vote(track, detection.label)


@routine
def _coast(track: Record, dt: float, statistics: Record, t: Record) -> None:
    kalman.predict(track, dt, True, statistics, t)


@kernel
def _watch(state: State, track: Record, ahead: Record) -> None:
    for _ in range(WATCH_STEPS):
        obstacles.watch(state, ahead)
        _coast(ahead, WATCH_STEP_S, state.statistics[0], state.tuning[0])
    track.out_s, track.depth = ahead.out_s, ahead.depth


@entry(BUFFER, ROWS, INTS, INTS)
def describe_ends(buffer: Bytes, rows: Rows, slots: Ints, ends: Ints) -> None:
    """Fill each of the `slots` from the chain that has the row `ends[n]` at that end."""
    state = open_state(buffer)
    spare = state.progress[0].tracks
    for n in range(len(slots)):
        slot, row = slots[n], ends[n]
        inward, outward = (rows.before, rows.after) if slot % 2 else (rows.after, rows.before)
        _filter(state, rows, state.tracks[slot], row, inward, outward)
        if state.settings[0].map_layers:
            state.tracks[spare] = state.tracks[slot]
            _watch(state, state.tracks[slot], state.tracks[spare])
        if len(rows.looks):
            gallery.start(state.album, slot)
            while inward[row] != NONE:
                row = signed(inward[row])
            while row != NONE:
                gallery.take(state.album, 0, rows.looks[row], math.nan)
                state.album.glances[0].weight *= rows.notes[row, 1]
                gallery.remember(state.album, slot, 0, rows.frame_s)
                row = signed(outward[row])


@routine
def _one_way(buffer: Bytes, lost_slot: int, new_slot: int, gap_s: float) -> float:
    state = open_state(buffer)
    spare = state.progress[0].tracks
    state.tracks[spare], state.tracks[spare + 1] = state.tracks[lost_slot], state.tracks[new_slot]
    lost, newcomer = state.tracks[spare], state.tracks[spare + 1]
    _coast(lost, gap_s, state.statistics[0], state.tuning[0])
    lost.misses = int(lesser(gap_s / state.settings[0].frame_s, 1e6) - 0.5)
    store(newcomer.speed, 0.0 - load8(newcomer.speed))
    store(newcomer.first, load4(newcomer.box))
    newcomer.age_s = 0.0
    reach_x, reach_y = reach(state, lost)  # the network has never been asked about one farther off
    near = abs(newcomer.box.x - lost.last.x) <= reach_x and abs(newcomer.box.y - lost.last.y) <= reach_y
    return link_cost(buffer, spare, spare + 1) if near else math.inf


@routine
def _cost(buffer: Bytes, k: Offline, labels: Numbers, earlier: int, later: int, gap_s: float) -> float:
    """OSMO's Eq. 7 for two tracklets, less what the opinions that join them are worth."""
    state, end, start = open_state(buffer), 2 * earlier + 1, 2 * later
    gain = k.near_gain * greater(1.0 - gap_s / k.doubtful_gap_s, 0.0) - k.price
    gain += k.obstacle_gain * obstacles.is_behind(state.tracks[end])
    unanimous = labels.shape[1] > INPUT  # then an input id stands, however long its gap
    for opinion in range(labels.shape[1]):
        one, other = labels[earlier, opinion], labels[later, opinion]
        unanimous &= one == other
        if one and other and opinion == INPUT:
            gain += k.input_vote if one == other else -k.input_change
        elif one and one == other:
            gain += k.pass_vote
    forward, backward = _one_way(buffer, end, start, gap_s), _one_way(buffer, start, end, gap_s)
    better, worse = lesser(forward, backward), greater(forward, backward)
    if better > k.most_cost and not unanimous:
        return math.inf
    cost = k.better_way * clip(better, -k.most_gain, k.most_cost) - gain
    cost += k.worse_way * clip(worse, -k.most_gain, k.most_cost)
    if state.settings[0].look_width:
        unlike = gallery.track_cost(state.album, end, start) + gallery.track_cost(state.album, start, end)
        cost += 0.5 * k.look_weight * unlike
    return float(cost)


@kernel
def _is_among(values: Numbers, count: int, value: int) -> bool:
    found = False
    for n in range(count):
        found |= values[n] == value
    return found


@entry(BUFFER, OFFLINE, TRACKLETS, INTS, FLOATS, STARTS, FLOATS, types.boolean[::1], PAIRS)
def offer_links(
    buffer: Bytes,
    k: Offline,
    tracklets: Tracklets,
    ending: Ints,
    end_s: Floats,
    starts: Starts,
    start_s: Floats,
    is_start: Flags,
    pairs: Pairs,
) -> None:
    """For each of the tracklets `ending`, list in `pairs` the tracklets that may follow it.

    Args:
        ending: The tracklets at chains' ends, in order of their times there.
        end_s, start_s, is_start: (T) of every tracklet.
    """
    state = open_state(buffer)
    settings, mean, end = state.settings[0], state.statistics[0].mean, 0
    typical = math.sqrt(mean.speed.x + mean.speed.y + state.tuning[0].least_speed ** 2)
    for n in range(len(ending)):
        number, row_start = ending[n], end
        lost, proposed = state.tracks[2 * number + 1], tracklets.proposed[number]
        for opinion in range(len(proposed)):
            later = signed(proposed[opinion])
            if (
                later != NONE
                and is_start[later]
                and start_s[later] > end_s[number]
                and not _is_among(proposed, opinion, later)
            ):
                cost = _cost(buffer, k, tracklets.labels, number, later, start_s[later] - end_s[number])
                end = offer(pairs, row_start, end, later, cost)
        speed = REACH_SPEEDS * typical / lost.per_unit.x + abs(lost.speed.steady.x) + abs(lost.speed.steady.y)
        longest_s = settings.max_hidden_s if obstacles.is_behind(lost) else settings.max_lost_s
        left, top, columns, rows = cells_round(
            starts, lost.box.x, lost.box.y, REACH * lost.box.height + speed * REACH_S
        )
        for place in range(columns * rows):
            cell, compared = (top + place // columns) * starts.side + left + place % columns, 0
            while (
                starts.first[cell] < starts.end[cell] and start_s[starts.tracklet[starts.first[cell]]] <= end_s[number]
            ):
                starts.first[cell] += 1
            for m in range(starts.first[cell], starts.end[cell]):
                later = starts.tracklet[m]
                gap_s, newcomer = start_s[later] - end_s[number], state.tracks[2 * later]
                if gap_s > longest_s or compared == MOST_COMPARED:
                    break
                radius = REACH * lost.box.height + speed * lesser(gap_s, REACH_S)
                near = (newcomer.box.x - lost.box.x) ** 2 + (newcomer.box.y - lost.box.y) ** 2 < radius * radius
                if near and not _is_among(proposed, len(proposed), later):
                    end = offer(pairs, row_start, end, later, _cost(buffer, k, tracklets.labels, number, later, gap_s))
                    compared += 1
        pairs.start[n + 1] = end
