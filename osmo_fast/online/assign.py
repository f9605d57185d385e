"""Assign: which detection continues which track. Clear pairs are settled at once, and one LAPJV call does the rest."""

from osmo_fast.native.jit import kernel, routine
from osmo_fast.native.lowlevel import clip, greater, signed, unsigned
from osmo_fast.native.solver import offer, solve_sparse
from osmo_fast.native.vectors import load4, store
from osmo_fast.online import appearance, classes, describe, gate, refining
from osmo_fast.online import grid as grids
from osmo_fast.online.attraction import group_force
from osmo_fast.online.features import MATCHING
from osmo_fast.online.records import ENDED, TENTATIVE
from osmo_fast.online.score import distrust, log_odds
from osmo_fast.online.state import State, open_state
from osmo_fast.rows import Bytes, Record

HOPELESS = 7.0  # a pair whose log likelihood is this far behind both its track's best and its detection's is dropped
MOST_LEAD = 12.0
WIDEST_CHANGE = 5.0  # of a width or a height
_LISTED = 1e3  # `offer` keeps negative costs only


@kernel
def _settle_clear_pairs(state: State) -> int:
    """Lists in `state.chosen` the other tracks that may be matched, and counts them."""
    count = 0
    for slot in range(state.progress[0].tracks):
        track, note = state.tracks[slot], state.notes[slot]
        column, note.judged = signed(note.overlaps.holder), -1
        detection = state.detections[unsigned(max(column, 0))]
        clear = (
            gate.is_clear(note, detection, slot)
            & (track.id != ENDED)
            & (not track.gone)
            & (not classes.is_foreign(track, detection.label))
        )
        if state.turn[0].shown:  # another object may have come along
            clear = clear and not (gate.is_lost(state, track) and state.gallery.glances[detection.source].weight)
        if state.settings[0].refines:
            clear = clear and refining.hint_cost(state, slot, column) < 0.0
        if clear:
            note.column, detection.taken, track.odds = column, True, gate.CLEAR_ODDS
            detection.inside = 0.0
            if track.id == TENTATIVE:
                gate.measure_crowding(state, column)
        else:
            note.column, state.chosen[unsigned(count)] = -1, slot
            count += (track.id != ENDED) & (not track.gone)
    return count


@kernel
def _is_possible(track: Record, detection: Record) -> bool:
    across, down = detection.width / track.last.width, detection.height / track.last.height
    return bool(1.0 / WIDEST_CHANGE < across < WIDEST_CHANGE and 1.0 / WIDEST_CHANGE < down < WIDEST_CHANGE)


@kernel
def _list_pairs(state: State, rows: int) -> int:
    """List each chosen track's likeliest free detections, with AF's Eq. 1 as the cost. Returns the pairs' number."""
    statistics, pairs, end = state.statistics[0], state.pairs, 0
    for row in range(rows):
        track = state.tracks[state.chosen[row]]
        reach_x, reach_y = gate.reach(track, statistics)
        pairs.start[row] = first = end
        for n in range(grids.search(state.grid, track.box.x, track.box.y, reach_x, reach_y, 0)):
            column = state.grid.found[n]
            detection = state.detections[column]
            if _is_possible(track, detection):
                likelihood = describe.likelihood(track, load4(detection), statistics)
                gate.rank(detection.likelihoods, likelihood, row)
                end = offer(pairs, first, end, column, -likelihood - _LISTED)
    pairs.start[unsigned(rows)] = end
    return end


@kernel
def _measure_crowding(state: State) -> None:
    """Of the free detections that may continue or start a track. Faint ones can be very many."""
    for column in range(state.turn[0].detections):
        detection = state.detections[column]
        if detection.taken:
            continue
        detection.twin = detection.inside = 0.0
        if detection.likelihoods.holder >= 0 or detection.confidence >= state.settings[0].start_score:
            gate.measure_crowding(state, column)


@kernel
def _cost(state: State, buffer: Bytes, slot: int, column: int) -> float:
    """Minus the log odds of a described pair, with all other evidence. It is negative if the pair beats none."""
    k, t, track, detection = state.settings[0], state.tuning[0], state.tracks[slot], state.detections[column]
    odds = log_odds(buffer, MATCHING, track, signed(detection.source)) + t.match_odds
    odds += t.tentative_odds * (track.id == TENTATIVE)
    odds += t.lost_odds * (track.misses > 0) * track.time_since_update / (track.time_since_update + 0.5)
    cost = classes.cost(track, detection.label, detection) - odds
    if k.refines:
        cost += refining.hint_cost(state, slot, column)
    return appearance.with_appearance(state, slot, detection, cost) if state.turn[0].shown else float(cost)


@kernel
def _score_pairs(state: State, buffer: Bytes, rows: int) -> None:
    statistics, pairs, features = state.statistics[0], state.pairs, state.features[0]
    for row in range(rows):
        slot, first, end = signed(state.chosen[row]), signed(pairs.start[row]), signed(pairs.start[row + 1])
        if first == end:
            continue
        track, note, out, least_cost = state.tracks[slot], state.notes[slot], features.match, 0.0
        ranking = note.likelihoods
        gate.clear_ranking(ranking, gate.NOTHING)
        for pair in range(first, end):
            gate.rank(ranking, -pairs.cost[pair] - _LISTED, pair)
        describe.track(features.track, track, track.misses - state.progress[0].empty_frames, statistics)
        for pair in range(first, end):
            column, likelihood = signed(pairs.column[pair]), -pairs.cost[pair] - _LISTED
            detection = state.detections[column]
            track_lead = likelihood - gate.best_other(ranking, pair)
            detection_lead = likelihood - gate.best_other(detection.likelihoods, row)
            if greater(track_lead, detection_lead) < -HOPELESS:
                pairs.cost[pair] = 1.0
                continue
            describe.fit(features.fit, track, detection, statistics)
            out.confidence, out.shortfall = detection.confidence, 8.0 * (track.confidence - detection.confidence)
            out.twin, out.inside = detection.twin, detection.inside
            out.track_lead = clip(track_lead, -MOST_LEAD, MOST_LEAD)
            out.detection_lead = clip(detection_lead, -MOST_LEAD, MOST_LEAD)
            out.rival_overlap = gate.best_other(detection.overlaps, slot)
            out.own_overlap = gate.best_other(note.overlaps, column)
            holder = signed(detection.likelihoods.holder)
            out.tentative_rival = (holder != row) & (state.tracks[state.chosen[holder]].id == TENTATIVE)
            out.group_force = 4.0 * group_force(track, detection_lead)
            cost = pairs.cost[pair] = _cost(state, buffer, slot, column)
            detection.rival = greater(-cost * (track.id > 0), float(detection.rival))
            if cost < least_cost:
                least_cost, note.judged = cost, column
                store(note.distrust, distrust(state))


@routine
def assign(buffer: Bytes) -> None:
    """Put each track's detection, or -1, in its note's `column`, and mark those detections as taken."""
    state = open_state(buffer)
    detections, pairs = state.turn[0].detections, state.pairs
    rows, free = _settle_clear_pairs(state), 0
    for column in range(detections):
        if not state.detections[column].taken:
            gate.clear_ranking(state.detections[column].likelihoods, gate.NOTHING)
            free += 1
    if not free:
        return
    grids.hide_taken(state.grid, state.detections)
    listed = _list_pairs(state, rows)
    grids.show_all(state.grid)
    _measure_crowding(state)
    if not listed:
        return
    _score_pairs(state, buffer, rows)
    solve_sparse(pairs, rows, detections, 0.0)
    for row in range(rows):
        column = state.notes[state.chosen[row]].column = pairs.column_of[row]
        for pair in range(pairs.start[row], pairs.start[row + 1]):
            if signed(pairs.column[pair]) == column:
                state.detections[column].taken, state.tracks[state.chosen[row]].odds = True, -pairs.cost[pair]
