"""Four Kalman smoothers in real time, side by side, for each of x, y, width and height.

The first keeps each box and joins them with straight lines. The others are agile, level and steady. Variances are in
units of a clean detection's.
"""

from numba import from_dtype

from osmo_fast.native.jit import routine
from osmo_fast.native.vectors import load4, load16, most, shuffler, store, vector
from osmo_fast.online.records import BOX, REAL, WHOLE, record
from osmo_fast.rows import Records

WANDER = 1e9, 0.0, 1.5, 0.0  # the variance that a place or size gains a second,
TURNING = 0.0, 800.0, 0.05, 2.0  # that its speed gains,
FIRST_SPEED_VAR = 0.0, 1e6, 1e6, 1e6  # and that its speed begins with
FIRST_VAR = 1e14

_EACH = record(raw=BOX, agile=BOX, level=BOX, steady=BOX)
SMOOTHED = record(
    at=_EACH,  # the answer
    var=_EACH,
    cov=_EACH,
    box=BOX,
    noise=BOX,
    dt=REAL,  # since the frame before
    row=WHOLE,  # negative in a frame with no box
)
FRAMES = from_dtype(SMOOTHED)[::1]
for_all, _by_smoother = shuffler(*[0, 1, 2, 3] * 4), shuffler(*sorted([0, 1, 2, 3] * 4))


@routine
def smooth(frames: Records, count: int) -> None:
    """Filter forwards, and go back by the Bryson-Frazier recursion, which inverts no matrix."""
    wander, turning = _by_smoother(vector(WANDER)), _by_smoother(vector(TURNING))
    at = speed = cov = none = 0.0 * wander
    var, speed_var = none + FIRST_VAR, _by_smoother(vector(FIRST_SPEED_VAR))
    for n in range(count):
        frame = frames[n]
        dt = frame.dt
        gained = dt * turning
        at += dt * speed
        var += dt * (2.0 * cov + dt * (speed_var + gained * (1 / 3)) + wander)
        cov += dt * (speed_var + 0.5 * gained)
        speed_var += gained
        store(frame.at, at)
        store(frame.var, var)
        store(frame.cov, cov)
        if frame.row >= 0:
            noise, off = for_all(load4(frame.noise)), for_all(load4(frame.box)) - at
            inverse = 1.0 / (var + noise)
            at, speed = at + var * inverse * off, speed + cov * inverse * off
            var, cov, speed_var = (
                var * inverse * noise,
                cov * inverse * noise,
                most(speed_var - cov * inverse * cov, 0.0),
            )
    pull = speed_pull = none  # what the later boxes say, as a gradient
    for n in range(count - 1, -1, -1):
        frame = frames[n]
        at, var, cov = load16(frame.at), load16(frame.var), load16(frame.cov)
        if frame.row >= 0:
            noise = for_all(load4(frame.noise))
            pull = (noise * pull + for_all(load4(frame.box)) - at - cov * speed_pull) / (var + noise)
        store(frame.at, at + var * pull + cov * speed_pull)
        speed_pull += frame.dt * pull
