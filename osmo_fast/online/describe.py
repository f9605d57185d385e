"""Describe: the features of the footage, of a track, and of how a box fits it. All are free of scale.

The networks read about log2(1 + |x|) of each, so a feature's factor says below what size differences cease to count.
"""

import math

from osmo_fast.native.jit import kernel, routine
from osmo_fast.native.lowlevel import clip, greater, lesser, relative_difference, rough_log
from osmo_fast.native.vectors import Vector, load4, load8, store
from osmo_fast.online import kalman
from osmo_fast.online.attraction import off_course
from osmo_fast.online.boxes import agile, iou, steady, total
from osmo_fast.online.gate import CLEAR_ODDS
from osmo_fast.online.statistics import margin, share_outside
from osmo_fast.rows import H, Record, W, X

TAILS = 4.0  # degrees of freedom of the Student-t that residuals follow
LONGEST_STEP_S = 3.0  # the networks tell no longer ones apart


@kernel
def misfit_cost(squared_deviations: float) -> float:
    """Of a residual in four dimensions. A Student-t stands in for the papers' Gaussians, since boxes jump."""
    return (0.5 * TAILS + 2.0) * rough_log(1.0 + squared_deviations * (1.0 / TAILS))


@kernel
def likelihood(track: Record, box: Vector, statistics: Record) -> float:
    """The logarithm of AF's Eq. 1, for place and size, under the filter that gives more."""
    off, var = kalman.residual(track, box), load8(track.var) + load8(statistics.noise)
    deviations = off * off / var
    one = misfit_cost(total(steady(deviations))) + 0.5 * rough_log(var[0] * var[1])
    other = misfit_cost(total(agile(deviations))) + 0.5 * rough_log(var[4] * var[5])
    return -lesser(lesser(one, other), 100.0)


@kernel
def _length(way: Vector) -> float:
    return math.sqrt(way[0] * way[0] + way[1] * way[1])


@routine
def running(out: Record, statistics: Record, dt: float) -> None:
    mean = statistics.mean
    out.step = 30.0 * clip(dt, 0.008, LONGEST_STEP_S)
    out.noise = 30.0 * math.sqrt(total(load4(mean.jolt)))
    out.speed = 3.0 * math.sqrt(mean.speed.x + mean.speed.y)
    out.confidence = mean.confidence
    out.agility = 2.0 * statistics.agility
    out.survival = statistics.survival
    out.gap = lesser(mean.gap_s / mean.step_s, 10.0)
    out.crowd = 0.3 * lesser(mean.tracks, 30.0)


@routine
def track(out: Record, track: Record, missed: int, statistics: Record) -> None:
    """`missed` counts the frames in which other objects were detected and it was not."""
    out.hits, out.age = min(track.hits, 60), 10.0 * lesser(track.age_s - track.time_since_update, 5.0)
    out.unseen, out.missed = 10.0 * lesser(track.time_since_update, 6.0), min(max(missed, 0), 30)
    out.overdue = lesser(track.time_since_update / statistics.mean.gap_s, 100.0)
    out.confirmed = track.id != 0
    out.confidence, out.shortfall = track.confidence, 8.0 * (statistics.mean.confidence - track.confidence)
    out.steady_error = 30.0 * math.sqrt(total(load4(track.error.steady)))
    out.agile_error = 30.0 * math.sqrt(total(load4(track.error.agile)))
    out.speed = 3.0 * lesser(_length(kalman.velocity(track) * load4(track.per_unit)), 30.0)
    out.position_variance = 20.0 * lesser(math.sqrt(track.var.steady.x + track.var.steady.y), 5.0)
    out.force, out.cover, out.likeness = 4.0 * track.force, track.cover, track.likeness
    out.odds, out.crowding = lesser(track.odds, CLEAR_ODDS), track.crowding
    out.travel = 3.0 * lesser(_length((load4(track.last) - load4(track.first)) * load4(track.per_unit)), 3.0)
    out.held = 10.0 * lesser(track.age_s - track.course_age_s, 6.0) * (track.force > 0.0)
    out.drift = 15.0 * _length(off_course(track, load4(track.box)))
    out.outside = 2.0 * share_outside(statistics, track)
    out.shrunk = lesser(track.area / (track.last.width * track.last.height), 8.0)


@kernel
def _uncut_residual(track: Record, box: Vector) -> float:
    """Across, of an object that went out of sight front first: from where its front should be, in its whole widths."""
    speed, last = kalman.velocity(track), track.last
    ahead, width = math.copysign(0.5, speed[0]), track.area / last.height
    back = last.x - ahead * last.width + track.time_since_update * (speed[0] - ahead * speed[2])
    return float(lesser(abs(box[X] + ahead * box[W] - back - 2.0 * ahead * width) / width, 10.0))


@routine
def fit(out: Record, track: Record, given: Record, statistics: Record) -> None:
    box, last, at, per_unit = load4(given), load4(track.last), load8(track.at), load4(track.per_unit)
    off, moved = kalman.residual(track, box), (box - last) * per_unit
    store(out.residual, 15.0 * abs(off))
    store(out.moved, 15.0 * abs(moved))
    store(out.off_course, 15.0 * abs(off_course(track, box)))
    sides = (box - load4(track.box)) * per_unit  # a box that is cut keeps its other side
    out.side = 15.0 * abs(abs(sides[0]) - 0.5 * abs(sides[2]))
    out.top, out.foot = 15.0 * abs(sides[1] - 0.5 * sides[3]), 15.0 * abs(sides[1] + 0.5 * sides[3])
    out.growth = 5.0 * relative_difference(box[W] * box[H], last[2] * last[3])
    out.steady_overlap, out.agile_overlap, out.last_overlap = iou(box, steady(at)), iou(box, agile(at)), iou(box, last)
    deviations = off * off / (load8(track.var) + load8(statistics.noise))
    out.steady_mahalanobis, out.agile_mahalanobis = total(steady(deviations)), total(agile(deviations))
    surprise = off * off / (load8(track.error) + 1e-4)
    out.steady_surprise, out.agile_surprise = total(steady(surprise)), total(agile(surprise))
    speed = kalman.velocity(track) * per_unit
    out.heading = (moved[0] * speed[0] + moved[1] * speed[1]) / ((_length(moved) + 0.05) * (_length(speed) + 0.2))
    out.uncut = 5.0 * _uncut_residual(track, box)
    out.grown = 5.0 * relative_difference(box[W] * box[H], track.area)


@routine
def link(out: Record, lost: Record, newcomer: Record, slope: float, statistics: Record) -> None:
    """Of the gap between two tracks. `slope` is how heights grow with the foot's y."""
    own, way, per_unit = out.link, out.way, load4(lost.per_unit)
    gap_s, speed = lost.time_since_update - newcomer.age_s, kalman.velocity(newcomer) * per_unit
    own.gap, own.hits, own.confidence = 10.0 * lesser(gap_s, 6.0), min(newcomer.hits, 8), newcomer.confidence
    own.speed, own.turn = 3.0 * _length(speed), 3.0 * _length(speed - load4(lost.speed.steady) * per_unit)
    own.lost_margin, own.margin = 10.0 * margin(statistics, lost.last), 10.0 * margin(statistics, newcomer.first)
    own.growth, own.crowding = 2.0 * (speed[2] + speed[3]), newcomer.crowding
    before = load4(lost.speed.steady) * per_unit
    own.agreement = (speed[0] * before[0] + speed[1] * before[1]) / ((_length(speed) + 0.2) * (_length(before) + 0.2))
    gone = (load4(newcomer.first) - load4(lost.last)) * per_unit
    store(way.way, 10.0 * abs(gone))
    back = gone - greater(gap_s, 0.0) * speed
    way.back_x, way.back_y = 10.0 * abs(back[0]), 10.0 * abs(back[1])
    height = math.sqrt(lost.box.height * lost.last.height) + slope * (newcomer.box.y - lost.last.y)
    way.perspective = 15.0 * abs(relative_difference(newcomer.box.height, greater(height, 0.0)))
    typical = math.sqrt(statistics.mean.speed.x + statistics.mean.speed.y)
    way.pace = 2.0 * _length(gone) / (0.2 + typical * abs(gap_s))
