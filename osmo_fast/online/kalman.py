"""Predict and correct: a steady and an agile constant-velocity Kalman filter on each of x, y, width and height."""

import math

from osmo_fast.native.jit import kernel, routine
from osmo_fast.native.lowlevel import clip, greater, lesser
from osmo_fast.native.vectors import Vector, least, load4, load8, most, shuffler, store, vector
from osmo_fast.online.boxes import agile, both, each, join, sides, sides_swapped, steady
from osmo_fast.rows import NO_CLASS, H, Record, W

YOUNG_HITS, YOUNG_S = 3, 0.15  # a track is young until it is past both
SURPRISE = 4.0  # squared deviations that a residual may have before it is put down to a wrong speed
LEAST_SIZE, MOST_SIZE = 0.3, 4.0  # of a predicted box, over the latest detection's
MOST_SPEEDUP = 0.3  # by perspective, in one step
MOST_ERROR, WILDEST = 0.25, 1e6  # of a squared residual: in a running error, and at all
AREA_FADING = 0.3  # a second
UNCUT = 0.85  # of that area
_growth, _widths, _heights = shuffler(*[3] * 8), shuffler(*[2] * 8), shuffler(*[3] * 8)


@kernel
def per_unit_of(box: Vector) -> Vector:
    """A track's unit along an axis is mostly its size there, and partly the other, since a cut box may be thin."""
    return 1.0 / (0.75 * sides(box) + 0.25 * sides_swapped(box))


@kernel
def _note(track: Record, box: Vector) -> None:
    store(track.last, box)
    store(track.per_unit, per_unit_of(box))


@routine
def start(track: Record, detection: Record, statistics: Record, t: Record) -> None:
    """Set all but the id and the serial. The steady filter starts with the speed that most objects here share."""
    box, mean = load4(detection), statistics.mean
    none, flow = 0.0 * box, load4(mean.flow) * vector((1.0, 1.0, 0.0, 0.0))
    _note(track, box)
    shared = least(t.flow * flow * flow / load4(mean.speed), 1.0)
    store(track.at, both(box))
    store(track.speed, join(shared * flow / load4(track.per_unit), none))
    store(track.var, load8(statistics.noise))
    store(track.cov, both(none))
    store(track.speed_var, load8(statistics.first_speed_var))
    store(track.error, load8(mean.error))
    store(track.box, box)
    store(track.first, box)
    store(track.course, box)
    store(track.course_speed, none)
    store(track.trust, none + 0.5)
    store(track.jolt, none)
    track.time_since_update = track.age_s = track.course_age_s = track.odds = track.foreground = track.force = (
        track.cover
    ) = 0.0
    track.out_s = track.depth = track.hidden = track.box_odds = track.likeness = 0.0
    track.crowding = detection.inside
    track.score, track.confidence, track.area = detection.score, detection.confidence, box[W] * box[H]
    track.label, track.other_label, track.votes = detection.label, NO_CLASS, 1
    track.hits, track.misses, track.source, track.leapt, track.gone = 1, 0, detection.source, 0, 0


@kernel
def velocity(track: Record) -> Vector:
    """The two filters' speeds, blended."""
    speed = load8(track.speed)
    return agile(speed) + load4(track.trust) * (steady(speed) - agile(speed))


@kernel
def predict(track: Record, dt: float, lost: bool, statistics: Record, t: Record) -> None:
    speed, cov, speed_var, trust = load8(track.speed), load8(track.cov), load8(track.speed_var), load4(track.trust)
    relative = speed * both(load4(track.per_unit))
    gained = dt * (load8(statistics.turning) + each(t.own_turning) * least(relative * relative, WILDEST))
    if lost:
        speed = speed / (1.0 + dt * each(t.fading) * vector((0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0)))
        steadier = t.lost_steadiness * track.time_since_update
        trust = (trust + steadier) * (1.0 / (1.0 + steadier))
    else:  # what comes nearer at a constant speed crosses the picture ever faster
        speed *= 1.0 + least(most(t.perspective * dt * _growth(relative), -MOST_SPEEDUP), MOST_SPEEDUP)
    size, unbounded = both(sides(load4(track.last))), both(vector((math.inf, math.inf, 0.0, 0.0)))
    at = least(most(load8(track.at) + dt * speed, LEAST_SIZE * size - unbounded), MOST_SIZE * size + unbounded)
    spreading = 2.0 * cov + dt * (speed_var + gained * (1 / 3)) + load8(statistics.wander)
    store(track.at, at)
    store(track.speed, speed)
    store(track.var, load8(track.var) + dt * spreading)
    store(track.cov, cov + dt * (speed_var + 0.5 * gained))
    store(track.speed_var, speed_var + gained)
    store(track.box, agile(at) + trust * (steady(at) - agile(at)))
    track.time_since_update += dt
    track.age_s += dt


@kernel
def residual(track: Record, box: Vector) -> Vector:
    """Of a box from both filters, in the track's units."""
    return (both(box) - load8(track.at)) * both(load4(track.per_unit))


@kernel
def jolt(track: Record, box: Vector) -> Vector:
    heading = load4(track.last) + track.time_since_update * load4(track.speed.steady)
    return (box - heading) * load4(track.per_unit)


@kernel
def is_cut(track: Record, share: float) -> bool:
    """Whether its latest detection has less than this share of its usual area."""
    return bool(track.last.width * track.last.height < share * track.area)


@kernel
def note_course(track: Record) -> None:
    """Remember where it was heading, unless something has disturbed it already."""
    if not (track.force or is_cut(track, UNCUT)):
        store(track.course, load4(track.at.steady))
        store(track.course_speed, velocity(track) * vector((1.0, 1.0, 0.0, 0.0)))
        track.course_age_s = track.age_s


@kernel
def on_course(track: Record) -> Vector:
    return load4(track.course) + (track.age_s - track.course_age_s) * load4(track.course_speed)


@kernel
def unjudged() -> Vector:
    return vector((-1.0, -1.0, -1.0, -1.0))


@kernel
def correct(track: Record, detection: Record, distrust: Vector, statistics: Record, t: Record) -> None:
    """Take in a detection. It counts for less when its score is low, its size is off, or it may show two objects.

    `distrust` is the network's view of that, or negative.
    """
    box, gap_s = load4(detection), track.time_since_update
    if box[W] * box[H] < UNCUT * track.area:
        note_course(track)
    var, cov, speed_var, noise = load8(track.var), load8(track.cov), load8(track.speed_var), load8(statistics.noise)
    off = residual(track, box)
    squared = least(off * off, WILDEST)
    deviations = squared / (var + noise)
    hold = track.force / (1.0 + t.force_agility * statistics.agility)
    noise *= (1.0 + detection.shortfall * each(t.shortfall_noise)) * (1.0 + hold * both(load4(t.force_noise)))
    noise *= 1.0 + (_widths(deviations) + _heights(deviations)) * each(t.residual_noise)
    if distrust[0] >= 0.0:
        noise = each(t.judged_noise) * noise + each(t.distrust_noise) * both(distrust) * var

    excess = most(squared - SURPRISE * (var + noise), 0.0)
    if (track.hits < YOUNG_HITS) | (track.age_s < YOUNG_S):  # it has been far faster than most objects all along
        rate = both(vector((1.0, 1.0, 0.0, 0.0))) * (1.0 / track.age_s)
        var, cov, speed_var = var + excess, cov + excess * rate, speed_var + excess * rate * rate
    else:  # it is beginning to turn
        speed_var += each(t.surprise_turning) * excess

    inverse, pixels = 1.0 / (var + noise), both(box) - load8(track.at)
    at = both(box) - noise * inverse * pixels
    store(track.jolt, jolt(track, box))
    store(track.at, at)
    store(track.speed, load8(track.speed) + cov * inverse * pixels)
    store(track.var, var * inverse * noise)
    store(track.cov, cov * inverse * noise)
    store(track.speed_var, most(speed_var - cov * inverse * cov, 0.0))

    track.hits += 1
    share = greater(1.0 / track.hits, clip(gap_s / t.error_s, 0.02, 0.4))
    error = load8(track.error) + share * (least(squared, MOST_ERROR) + 1e-8 - load8(track.error))
    store(track.error, error)
    error *= error
    trust = agile(error) / (agile(error) + (t.agile_bias + t.agility_bias * statistics.agility) * steady(error))
    blend = agile(at) + trust * (steady(at) - agile(at))
    store(track.trust, trust)
    store(track.box, blend + t.detection_share / (1.0 + t.detection_share) * (box - blend))
    _note(track, box)
    track.confidence += share * (detection.confidence - track.confidence)
    track.crowding += share * (detection.inside - track.crowding)
    track.area = greater(track.area * (1.0 - lesser(AREA_FADING * gap_s, 0.5)), box[W] * box[H])
    track.time_since_update, track.misses, track.score, track.source = 0.0, 0, detection.score, detection.source
    track.out_s = track.depth = track.hidden = 0.0
