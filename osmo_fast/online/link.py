"""LINK (OSMO section 6): before a newly confirmed track gets an id, it is offered to the tracks that are unseen."""

import math

from osmo_fast.arrays import Record
from osmo_fast.native.jit import kernel, stage
from osmo_fast.native.lowlevel import greater, lesser, rough_log, signed, unsigned
from osmo_fast.native.solver import offer, solve_sparse
from osmo_fast.online import grid as grids
from osmo_fast.online import looks, motion, obstacles, refining, sizes
from osmo_fast.online.footage import share_outside
from osmo_fast.online.matching import gate, other_class
from osmo_fast.online.records import ENDED, NO_CLASS
from osmo_fast.online.state import State, has_memories

OBSTACLE_REACH = 3.0  # in heights
LEAVING_COST = 8.0  # of coming back from wholly beyond the picture's edge: more likely a stranger is coming in


@kernel
def _spread(lost: Record, footage: Record) -> tuple[float, float]:
    return lost.x.var + motion.noise_x(lost, footage), lost.y.var + footage.y.noise


@kernel
def _place_cost(off: tuple[float, float], var: tuple[float, float], size_misfit: float, k: Record) -> float:
    misfit = off[0] ** 2 / var[0] + off[1] ** 2 / var[1] + size_misfit
    return float(motion.misfit_cost(misfit, k.tails)) + 0.5 * rough_log(var[0] * var[1])


@kernel
def _straight_cost(lost: Record, newcomer: Record, size_misfit: float, footage: Record, k: Record) -> float:
    """It kept its course: compare where the two are now."""
    off = (newcomer.x.at - lost.x.at) / lost.y.size, (newcomer.y.at - lost.y.at) / lost.y.size
    return _place_cost(off, _spread(lost, footage), size_misfit, k)


@kernel
def _unseen_way(lost: Record, newcomer: Record, unseen_s: float, age_s: float) -> float:
    """From where one was last seen to where the other was first seen."""
    return float(newcomer.at - newcomer.speed * age_s - (lost.at - lost.speed * unseen_s))


@kernel
def _turned_cost(
    lost: Record, newcomer: Record, way: tuple[float, float], size_misfit: float, footage: Record, k: Record
) -> float:
    """It stopped or turned: the way is one that it could have gone in the time."""
    height, gap_s = lost.y.size, lost.unseen_s - newcomer.age_s
    var_x = 2.0 * motion.noise_x(lost, footage) + (footage.x.speed_var + (newcomer.x.speed / height) ** 2) * gap_s**2
    var_y = 2.0 * footage.y.noise + (footage.y.speed_var + (newcomer.y.speed / height) ** 2) * gap_s**2
    return _place_cost((way[0] / height, way[1] / height), (var_x, var_y), size_misfit, k)


@kernel
def link_cost(state: State, lost: Record, newcomer: Record) -> float:
    """OSMO's Eq. 2, less a gain: negative when the two are more likely one object than two."""
    k, footage = state.settings[0], state.footage[0]
    if lost.unseen_s <= newcomer.age_s or other_class(lost.label, newcomer.label):  # seen together, or unlike
        return math.inf
    way_x = _unseen_way(lost.x, newcomer.x, lost.unseen_s, newcomer.age_s)
    way_y = _unseen_way(lost.y, newcomer.y, lost.unseen_s, newcomer.age_s)
    if obstacles.is_behind(lost) and obstacles.shares_obstacle(state, lost, newcomer, way_x, way_y):
        return obstacles.scene_cost(state, lost, newcomer, way_x, way_y)
    if lost.unseen_s > k.max_lost_s:
        return math.inf
    size = k.size_weight * motion.size_misfit(lost, newcomer.x.size, newcomer.y.size, footage)
    turned = _turned_cost(lost, newcomer, (way_x, way_y), size, footage, k) + k.turn_cost
    cost = lesser(_straight_cost(lost, newcomer, size, footage, k), turned) + LEAVING_COST * share_outside(
        footage, lost
    )
    return float(cost - k.link_gain * (1.0 - lost.unseen_s / k.max_lost_s) - k.force_link * lost.force)


@kernel
def _search(state: State, lost: Record, farthest: float) -> int:
    """Look round the place where it was last seen, as far as it or any newcomer has gone since."""
    var_x, var_y = _spread(lost, state.footage[0])
    reach_x, reach_y = gate(lost, var_x, var_y)
    gone_x, gone_y = lost.x.speed * lost.unseen_s, lost.y.speed * lost.unseen_s
    gone = greater(abs(gone_x) + abs(gone_y), farthest * lost.y.size)
    if obstacles.is_behind(lost):  # it may come out anywhere round the obstacle
        gone += OBSTACLE_REACH * lost.y.size
    return grids.search(state.grid, lost.x.at - gone_x, lost.y.at - gone_y, reach_x + gone, reach_y + gone, 0)


@kernel
def _look_cost(state: State, lost: int, newcomer: int) -> float:
    k = state.settings[0]
    refutable = state.album.memories[lost].first_weight > 0.0 and state.album.memories[newcomer].first_weight > 0.0
    cost = k.look_link * looks.track_cost(state.album, lost, newcomer) - k.look_gain * refutable
    return float(cost + k.look_late_cost * (state.tracks[newcomer].id > 0))


@stage
def offer_links(state: State, newcomers: int) -> int:
    """Put in `state.pairs` the lost tracks that those listed in `state.chosen` may continue. Returns the pairs' number.

    The costs are stored less `ask_margin`, so that a second opinion also hears of those that are slightly too dear.
    """
    k, progress, tracks, pairs = state.settings[0], state.progress[0], state.tracks, state.pairs
    farthest = 0.0  # in heights
    for column in range(newcomers):
        track = tracks[state.chosen[column]]
        grids.add(state.grid, column, track.x.at, track.y.at, track.y.size)
        farthest = greater((abs(track.x.speed) + abs(track.y.speed)) * track.age_s / track.y.size, farthest)
    grids.sort(state.grid, newcomers)
    end = 0
    for index in range(progress.tracks):
        lost = tracks[index]
        pairs.start[index] = first = end
        if lost.id > 0 and lost.misses > 0:
            for n in range(_search(state, lost, farthest)):
                column = state.grid.found[n]
                cost = link_cost(state, lost, tracks[state.chosen[column]]) - k.ask_margin
                if k.refines:
                    cost += refining.link_cost(state, index, signed(state.chosen[column]))
                if k.look_width and cost < k.look_link * k.look_for * looks.MOST_EVIDENCE + k.look_gain:
                    cost += _look_cost(state, index, signed(state.chosen[column]))
                end = offer(pairs, first, end, column, cost)
    pairs.start[unsigned(progress.tracks)] = end
    return end


@kernel
def settle_links(state: State, newcomers: int) -> None:
    """Give ids to the tracks listed in `state.chosen`: a lost track's, or new ones."""
    k, progress, tracks, pairs = state.settings[0], state.progress[0], state.tracks, state.pairs
    if pairs.start[unsigned(progress.tracks)]:
        solve_sparse(pairs, progress.tracks, newcomers, -k.ask_margin)
        for index in range(progress.tracks):
            if pairs.column_of[index] >= 0:
                heir = signed(state.chosen[pairs.column_of[index]])
                _inherit(tracks[heir], tracks[index])
                if has_memories(state):
                    looks.inherit(state.album, heir, index)
    highest = state.album.sight[0].highest_id
    for column in range(newcomers):
        track = tracks[state.chosen[column]]
        if track.id <= 0:
            track.id = refining.own_id(state, signed(state.chosen[column]), highest) if k.refines else 0
            if not track.id:
                progress.last_id += 1
                track.id = progress.last_id
            sizes.fit_of(state.sizes, track.label).objects += 1.0


@kernel
def _inherit(heir: Record, lost: Record) -> None:
    heir.id, lost.id = lost.id, ENDED
    if heir.label == lost.label:
        heir.votes += lost.votes
    elif heir.label == NO_CLASS:
        heir.label, heir.votes = lost.label, lost.votes
