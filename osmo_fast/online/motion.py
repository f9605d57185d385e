"""Kalman filters: constant velocity for a box's centre and a random walk for its size, each axis on its own."""

from osmo_fast.arrays import Record
from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import greater, lesser, rough_log

SLOWER_IN_Y = 0.25  # on the ground, variances of motion are this much smaller up the picture than across it
NEWCOMER_SPEED = 2.5  # a new object's speed variance, over the typical one
YOUNG_HITS, YOUNG_S = 5, 0.15  # a track is young until it is past both
SURPRISE = 4.0  # squared deviations that an error may have before it is put down to a wrong speed
LONGEST_GROWTH_S = 0.2  # perspective changes a size by no more than this much time's worth in one step


@kernel
def noise_x(track: Record, footage: Record) -> float:
    """The variance of a detection's x. Detectors err in proportion to the width, and the filter counts in heights."""
    aspect = track.x.size / track.y.size
    return float(footage.x.noise * aspect * aspect)


@kernel
def _start_axis(axis: Record, at: float, noise: float, seen: Record) -> None:
    axis.at, axis.speed = at, 0.0
    axis.var, axis.cov, axis.speed_var = noise, 0.0, NEWCOMER_SPEED * seen.speed_var
    axis.size_var = seen.size_noise


@kernel
def start(track: Record, detection: Record, footage: Record) -> None:
    track.x.size, track.y.size = detection.width, detection.height
    _start_axis(track.x, detection.x, noise_x(track, footage), footage.x)
    _start_axis(track.y, detection.y, footage.y.noise, footage.y)


@kernel
def _predict_axis(axis: Record, dt: float, scale: float, turning: float, sway: float, size_sway: float) -> None:
    """`turning` and the sways are the variances that speed, place and size gain a second."""
    speed, cov, speed_var, gained = axis.speed, axis.cov, axis.speed_var, turning * dt
    axis.at += speed * dt
    axis.speed = speed * scale
    axis.size *= scale
    axis.var += dt * (2.0 * cov + dt * (speed_var + gained * (1 / 3)) + sway)
    axis.cov = cov + dt * (speed_var + 0.5 * gained)
    axis.speed_var = speed_var + gained
    axis.size_var += size_sway * dt


@kernel
def predict(track: Record, dt: float, footage: Record, k: Record) -> None:
    x, y = track.x, track.y
    per_height = 1.0 / y.size
    scale = 1.0 + track.growth * lesser(dt, LONGEST_GROWTH_S)
    turning_x = k.typical_turning * footage.x.speed_var + k.own_turning * (x.speed * per_height) ** 2
    turning_y = k.typical_turning * footage.y.speed_var + k.own_turning * (y.speed * per_height) ** 2
    _predict_axis(x, dt, scale, turning_x, k.sway, k.size_sway * footage.x.size_noise)
    _predict_axis(y, dt, scale, turning_y, k.sway * SLOWER_IN_Y, k.size_sway * footage.y.size_noise)


@kernel
def misfit_cost(squared_deviations: float, tails: float) -> float:
    """Of an error in four dimensions. A Student-t stands in for the papers' Gaussians, since boxes jump."""
    return (0.5 * tails + 2.0) * rough_log(1.0 + squared_deviations * (1.0 / tails))


@kernel
def _axis_misfit(axis: Record, size: float, seen: Record) -> float:
    return float(4.0 * (size - axis.size) ** 2 / ((size + axis.size) ** 2 * (axis.size_var + seen.size_noise)))


@kernel
def size_misfit(track: Record, width: float, height: float, footage: Record) -> float:
    """The squared deviations of a size from the track's."""
    return _axis_misfit(track.x, width, footage.x) + _axis_misfit(track.y, height, footage.y)


@kernel
def _doubt_speed(axis: Record, error: float, noise: float, track: Record, k: Record) -> None:
    """Make room for an error that is too large to be noise."""
    excess = greater(error * error - SURPRISE * (axis.var + noise), 0.0)
    if (track.hits < YOUNG_HITS) | (track.age_s < YOUNG_S):  # it has been far faster than most objects all along
        axis.var += excess
        axis.cov += excess / track.age_s
        axis.speed_var += excess / track.age_s**2
    else:  # it is beginning to turn
        axis.speed_var += k.surprise_turning * excess


@kernel
def _correct_axis(axis: Record, at: float, size: float, noise: float, size_noise: float) -> None:
    var, cov, size_var = axis.var, axis.cov, axis.size_var
    inverse, error, size_gain = 1.0 / (var + noise), at - axis.at, size_var / (size_var + size_noise)
    axis.at += var * inverse * error
    axis.speed += cov * inverse * error
    axis.size += size_gain * (size - axis.size)
    axis.var = var * inverse * noise
    axis.cov = cov * inverse * noise
    axis.speed_var = greater(axis.speed_var - cov * cov * inverse, 0.0)
    axis.size_var = size_gain * size_noise


@kernel
def correct(track: Record, detection: Record, footage: Record, k: Record) -> None:
    """Take in a detection. It counts for less when its score is low, its size is off, or it may show two objects."""
    misfit = size_misfit(track, detection.width, detection.height, footage)
    doubt = (1.0 + k.doubt_noise * detection.doubt) * (1.0 + k.misfit_noise * misfit)
    across = doubt * (1.0 + k.force_noise_x * track.force) * noise_x(track, footage)
    up = doubt * (1.0 + k.force_noise_y * track.force) * footage.y.noise
    size_across, size_up = doubt * footage.x.size_noise, doubt * footage.y.size_noise
    per_height = 1.0 / track.y.size
    _doubt_speed(track.x, (detection.x - track.x.at) * per_height, across, track, k)
    _doubt_speed(track.y, (detection.y - track.y.at) * per_height, up, track, k)
    _correct_axis(track.x, detection.x, detection.width, across, size_across)
    _correct_axis(track.y, detection.y, detection.height, up, size_up)
