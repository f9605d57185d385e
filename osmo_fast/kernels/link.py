"""LINK (OSMO section 6): before a newly confirmed track gets an id, it is offered to the tracks that are unseen."""

import math

import numpy as np

from osmo_fast.arrays import Record
from osmo_fast.kernels import grid as grids
from osmo_fast.kernels import motion, sizes
from osmo_fast.kernels.jit import kernel
from osmo_fast.kernels.lowlevel import rough_log
from osmo_fast.kernels.matching import misfit_cost, other_class, search_gate
from osmo_fast.kernels.records import ENDED, NO_CLASS
from osmo_fast.kernels.solver import offer, solve_sparse
from osmo_fast.kernels.state import State


@kernel
def _spread(lost: Record, footage: Record) -> tuple[float, float]:
    return lost.x.var + motion.noise_x(lost, footage), lost.y.var + footage.y.noise


@kernel
def link_cost(lost: Record, newcomer: Record, footage: Record, k: Record) -> float:
    """Negative when the two are more likely one object than two."""
    if lost.unseen_s <= newcomer.age_s or other_class(lost.label, newcomer.label):  # seen together, or unlike
        return math.inf
    var_x, var_y = _spread(lost, footage)
    misfit = ((newcomer.x.at - lost.x.at) ** 2 / var_x + (newcomer.y.at - lost.y.at) ** 2 / var_y) / lost.y.size**2
    misfit += k.size_weight * motion.size_misfit(lost, newcomer.x.size, newcomer.y.size, footage)
    waiting = k.link_wait_cost * lost.unseen_s
    return float(misfit_cost(misfit, k) + 0.5 * rough_log(var_x * var_y) + waiting - k.link_gain)


@kernel
def link(state: State, newcomers: int) -> None:
    """Give ids to the tracks listed in `state.chosen`: a lost track's, or new ones."""
    k, footage, progress = state.settings[0], state.footage[0], state.progress[0]
    tracks, pairs = state.tracks, state.pairs
    for column in range(newcomers):
        track = tracks[state.chosen[column]]
        grids.add(state.grid, column, track.x.at, track.y.at, track.y.size)
    grids.sort(state.grid, newcomers)
    end = 0
    for index in range(progress.tracks):
        lost = tracks[index]
        pairs.start[index] = first = end
        if lost.id > 0 and lost.misses > 0:
            var_x, var_y = _spread(lost, footage)
            for n in range(search_gate(state, lost, var_x, var_y)):
                column = state.grid.found[n]
                end = offer(pairs, first, end, column, link_cost(lost, tracks[state.chosen[column]], footage, k))
    pairs.start[np.uint64(progress.tracks)] = end
    if end:
        solve_sparse(pairs, progress.tracks, newcomers, 0.0)
        for index in range(progress.tracks):
            if pairs.column_of[index] >= 0:
                _inherit(tracks[state.chosen[pairs.column_of[index]]], tracks[index])
    for column in range(newcomers):
        track = tracks[state.chosen[column]]
        if track.id <= 0:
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
