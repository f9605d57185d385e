"""LINK (OSMO section 6): before a newly confirmed track gets an id, it is offered to the tracks that are lost."""

import math

from osmo_fast.native.jit import kernel, routine
from osmo_fast.native.lowlevel import greater, lesser, signed, unsigned
from osmo_fast.native.solver import offer, solve_sparse
from osmo_fast.online import attraction, classes, describe, gallery, gate, kalman, obstacles, refining, sizes
from osmo_fast.online import grid as grids
from osmo_fast.online.features import LINKING
from osmo_fast.online.records import ENDED, TENTATIVE
from osmo_fast.online.score import log_odds
from osmo_fast.online.state import State, has_memories, open_state
from osmo_fast.online.statistics import share_outside
from osmo_fast.online.tentative import CERTAIN, CLEAR_S
from osmo_fast.rows import NO_CLASS, Bytes, Record

OBSTACLE_REACH = 3.0  # in heights
UNSURE = 2.0  # a link whose log odds are nearer to 0 waits for more of the newcomer, if there is time
RETURN_COST = 4.0
AT_EDGE, ONWARD = 1.0, 0.1  # as the features `lost_margin` and `agreement`
TOGETHER_S = 0.3  # two tracks that were both seen for longer are two objects


@kernel
def return_cost(described: Record, lost: Record, statistics: Record) -> float:
    """Who enters where another has left the picture is most likely a stranger."""
    returns = bool(described.agreement < ONWARD and lost.misses > 0)
    shrank_away = kalman.is_cut(lost, obstacles.CUT) and described.lost_margin < AT_EDGE
    return RETURN_COST * (1.0 if shrank_away else share_outside(statistics, lost)) * returns


@routine
def link_cost(buffer: Bytes, lost_slot: int, new_slot: int) -> float:
    """OSMO's Eq. 7 without appearance, as minus the log odds that the two are one object."""
    state = open_state(buffer)
    lost, newcomer, statistics = state.tracks[lost_slot], state.tracks[new_slot], state.statistics[0]
    cost = classes.cost(lost, newcomer.label, newcomer.box)
    if lost.time_since_update + TOGETHER_S <= newcomer.age_s:
        return math.inf
    if (
        obstacles.is_behind(lost)
        and lost.time_since_update > newcomer.age_s
        and obstacles.shares_obstacle(state, lost, newcomer)
    ):
        return cost + obstacles.scene_cost(state, lost, newcomer)
    if lost.time_since_update > state.turn[0].memory_s:
        return math.inf
    features = state.features[0]
    describe.track(features.track, lost, lost.misses, statistics)
    describe.fit(features.fit, lost, newcomer.box, statistics)
    describe.link(features, lost, newcomer, sizes.fit_of(state.sizes, lost.label).slope, statistics)
    odds = log_odds(buffer, LINKING, lost, newcomer.serial) + state.tuning[0].link_odds
    odds -= return_cost(features.link, lost, statistics)
    return float(cost + lesser(-odds, obstacles.passing_cost(lost, newcomer)))


@kernel
def reach(state: State, lost: Record) -> tuple[float, float]:
    """How far from where it was last seen a track is looked for: all round the way to where it should be."""
    reach_x, reach_y = gate.reach(lost, state.statistics[0])
    more = OBSTACLE_REACH * lost.last.height * obstacles.is_behind(lost)  # it may come out anywhere round the obstacle
    if kalman.is_cut(lost, obstacles.CUT):
        whole = obstacles.whole_box(lost)
        more += greater(abs(whole[0] - lost.last.x) + whole[2], abs(whole[1] - lost.last.y) + whole[3])
    more += greater(abs(lost.box.x - lost.last.x), abs(lost.box.y - lost.last.y))
    return reach_x + more, reach_y + more


@kernel
def _appearance_cost(state: State, lost: int, newcomer: int) -> float:
    k = state.settings[0]
    refutable = state.gallery.memories[lost].first_weight > 0.0 and state.gallery.memories[newcomer].first_weight > 0.0
    cost = k.appearance_link * gallery.track_cost(state.gallery, lost, newcomer) - k.appearance_gain * refutable
    return float(cost + k.appearance_late_cost * (state.tracks[newcomer].id > 0))


@kernel
def _can_wait(newcomer: Record, dt: float) -> bool:
    """Two or three boxes say little of its speed."""
    return bool(newcomer.id == TENTATIVE and newcomer.box_odds < CERTAIN and newcomer.age_s + dt <= CLEAR_S + 0.5 * dt)


@routine
def offer_links(buffer: Bytes, newcomers: int) -> int:
    """Put in `state.pairs` the lost tracks that those listed in `state.chosen` may continue. Returns the pairs' number.

    The costs are stored less `ask_margin`, so that a second opinion also hears of those that are slightly too dear.
    """
    state = open_state(buffer)
    k, progress, tracks, pairs = state.settings[0], state.progress[0], state.tracks, state.pairs
    for column in range(newcomers):
        track = tracks[state.chosen[column]]
        grids.add(state.grid, column, track.first.x, track.first.y, track.first.height)
        state.notes[state.chosen[column]].force, state.notes[state.chosen[column]].waits = 0.0, False
    grids.sort(state.grid, newcomers)
    end = 0
    for index in range(progress.tracks):
        lost = tracks[index]
        pairs.start[index] = first = end
        if lost.id > 0 and lost.force > 0.0:
            attraction.spread_to_newcomers(state, lost)
        if lost.id > 0 and lost.misses > 0:
            reach_x, reach_y = reach(state, lost)
            for n in range(grids.search(state.grid, lost.last.x, lost.last.y, reach_x, reach_y, 0)):
                column = state.grid.found[n]
                cost = link_cost(buffer, index, signed(state.chosen[column])) - k.ask_margin
                if k.refines:
                    cost += refining.link_cost(state, index, signed(state.chosen[column]))
                if (
                    k.descriptor_width
                    and cost < k.appearance_link * k.appearance_for * gallery.MOST_EVIDENCE + k.appearance_gain
                ):
                    cost += _appearance_cost(state, index, signed(state.chosen[column]))
                if abs(cost + k.ask_margin) < UNSURE and _can_wait(tracks[state.chosen[column]], state.turn[0].dt):
                    state.notes[state.chosen[column]].waits = True
                else:
                    end = offer(pairs, first, end, column, cost)
    pairs.start[unsigned(progress.tracks)] = end
    return end


@routine
def settle_links(buffer: Bytes, newcomers: int) -> None:
    """Give ids to the tracks listed in `state.chosen`: a lost track's, or new ones, which take more evidence."""
    state = open_state(buffer)
    k, progress, tracks, pairs = state.settings[0], state.progress[0], state.tracks, state.pairs
    if pairs.start[unsigned(progress.tracks)]:
        solve_sparse(pairs, progress.tracks, newcomers, -k.ask_margin)
        for index in range(progress.tracks):
            if pairs.column_of[index] >= 0:
                heir = signed(state.chosen[pairs.column_of[index]])
                _inherit(tracks[heir], tracks[index])
                if has_memories(state):
                    gallery.inherit(state.gallery, heir, index)
    highest, t = state.gallery.distances[0].highest_id, state.tuning[0]
    for column in range(newcomers):
        track = tracks[state.chosen[column]]
        note = state.notes[state.chosen[column]]
        odds = track.box_odds + t.new_id_odds + t.force_new_id_odds * note.force
        if track.id <= 0 and odds > 0.0 and not note.waits:
            if k.refines:
                track.id = refining.new_id(state, signed(state.chosen[column]), highest)
            else:
                track.id = progress.last_id = progress.last_id + 1
            track.likeness = 0.0
            sizes.fit_of(state.sizes, track.label).objects += track.id > 0


@kernel
def _inherit(heir: Record, lost: Record) -> None:
    heir.id, lost.id, heir.likeness = lost.id, ENDED, 0.0
    heir.area = greater(heir.area, lost.area)
    if heir.label == lost.label:
        heir.votes += lost.votes
    elif heir.label == NO_CLASS:
        heir.label, heir.votes = lost.label, lost.votes
