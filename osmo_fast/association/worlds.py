"""How simulated objects truly move.

A world has K slots over T frames. A slot holds one object at a time: when that leaves, another starts a new lap.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from osmo_fast.association.camera import Pinhole
from osmo_fast.association.randomness import chance, drift, eased, held, log_uniform
from osmo_fast.rows import Floats, Ints

PERSON, BIKE, CAR, LORRY, OTHER = range(5)
SIZES_M = np.array([[0.45, 0.55, 1.72], [1.8, 0.6, 1.7], [4.4, 1.8, 1.5], [10, 2.5, 3.2]])  # length, width, height
POSES = np.array([[1.3, 0.7], [3, 0.3], [1.3, 0.5], [2.8, 1], [1.1, 1.25]])  # sit, lie, crouch, spread, reach
LANE_M = 3.3


class Setting(NamedTuple):
    frames: int
    fps: float
    objects: int  # about how many are in view
    picture: Floats  # width, height


class World(NamedTuple):
    boxes: Floats  # (T, K, 4) left, top, width, height; an absent object has no area
    depth: Floats | None  # (T, K); None if nothing hides anything
    laps: Ints  # (T, K)
    classes: Ints  # (T, K), or (K)


def road(rng: Generator, setting: Setting) -> World:
    """Two-way traffic and parked cars on a road or a crossroads, under a fixed camera."""
    span_m, heading = log_uniform(rng, 12, 70), rng.choice([0, math.pi / 2, rng.uniform(0, math.pi)])
    camera = Pinhole.aimed(rng, setting.picture, span_m, log_uniform(rng, 0.05, 0.9))
    reach_m, crossroads = span_m * rng.uniform(0.9, 1.5 + abs(math.sin(heading))), chance(rng, 0.45)
    slots = round(setting.objects * 1.4)
    lanes, speed = min(slots, int(rng.integers(2, 7))), log_uniform(rng, 3, 30)
    parts = []
    for lane, count in enumerate(np.bincount(np.arange(slots) % lanes).tolist()):
        parked, side = chance(rng, 0.2), lane // (4 if crossroads else 2)
        direction = heading + math.pi * lane + math.pi / 2 * (crossroads and lane % 4 > 1) + rng.normal(0, 0.02)
        turn = rng.choice([-1, 1]) * rng.uniform(1, 1.7) * (not parked and chance(rng, 0.5 if crossroads else 0.1))
        if parked:
            travel, loop_m = _parked(rng, setting, count, span_m), 2 * reach_m
        else:
            travel, loop_m = _platoon(rng, setting, count, speed * rng.uniform(0.8, 1.2), 2 * reach_m)
        laps, along = np.divmod(travel + loop_m / 2, loop_m)
        along = along - loop_m / 2
        place, facing = _on_lane(along, direction, (side + 0.5 + parked) * LANE_M, turn, rng.uniform(8, 25), reach_m)
        parts.append((place, facing, laps.astype(int), abs(along) < reach_m))
    place, facing, laps, present = (np.concatenate(part, axis=1) for part in zip(*parts, strict=True))
    classes = np.searchsorted([0.04, 0.16, 0.87], _per_lap(rng, laps)).clip(BIKE)
    size_m = SIZES_M[classes] * (0.85 + 0.3 * _per_lap(rng, laps))[..., None] * present[..., None]
    return World(*camera.project(place + rng.normal(0, 0.08 * span_m, 2), facing, size_m), laps, classes)


def driving(rng: Generator, setting: Setting) -> World:
    """Parked, oncoming and preceding vehicles, and pedestrians, from a vehicle that drives, turns and bumps."""
    frames, fps, slots = setting.frames, setting.fps, round(setting.objects * 1.3)
    cruise, sight_m = log_uniform(rng, 3, 25), rng.uniform(40, 100)
    own = _stop_and_go(rng, (frames, 1), fps, 8, rng.uniform(0, 0.4), 4).cumsum(axis=0) * cruise / fps
    role = rng.choice(4, slots, p=rng.dirichlet([2, 1.5, 1.5, 1]))
    parked, oncoming, preceding, walking = (role == k for k in range(4))
    side, wander = rng.choice([-1, 1], slots), drift(rng, (frames, slots, 2), 5 * fps)
    speed = -cruise * oncoming + rng.normal(0, 1, slots) * (walking + 2 * preceding)
    time_s = np.arange(frames)[:, None] / fps
    start = (rng.permutation(slots) + rng.uniform(0, 0.5, slots)) / slots * sight_m
    laps, ahead = np.divmod(start + speed * time_s + np.where(preceding, 3 * wander[..., 0], -own), sight_m)
    lane = np.select([parked, oncoming, walking], [side * 1.8, -1, side * 2.2], rng.integers(2, size=slots))
    across = lane * LANE_M + wander[..., 1] * np.select([walking, preceding], [2.5, 0.5], 0)
    ahead = np.where(abs(lane) < 0.5, 8 + ahead * (1 - 8 / sight_m), ahead - 3)  # none drives through the camera

    marks = np.arange(-4, own[-1, 0] + sight_m + 4)  # the road, by the metre
    bends = drift(rng, (len(marks),), 40) * log_uniform(rng, 0.0005, 0.01)
    corners = held(rng, (len(marks),), 15)
    headings = (bends + eased(1.0 * (corners < 0.05) - (corners > 0.95), 6) * 0.07 * chance(rng, 0.5)).cumsum()
    centre_line = np.exp(1j * headings).cumsum()
    turned, own_heading = np.interp(own + ahead, marks, headings), np.interp(own, marks, headings)
    place = np.interp(own + ahead, marks, centre_line) - 1j * across * np.exp(1j * turned)
    place = (place - np.interp(own, marks, centre_line)) * 1j * np.exp(-1j * own_heading)

    camera = Pinhole(setting.picture, setting.picture[0] * log_uniform(rng, 0.5, 1.2), rng.uniform(1.2, 2.5), 0, 0)
    classes = np.where(walking, PERSON, rng.choice([BIKE, CAR, LORRY], slots, p=[0.08, 0.82, 0.1]))
    size_m = SIZES_M[classes] * (0.85 + 0.3 * _per_lap(rng, laps.astype(int)))[..., None]
    boxes, depth = camera.project(_xy(place), turned - own_heading + math.pi / 2, size_m)
    boxes[..., 1] += drift(rng, (frames, 1), rng.uniform(0.1, 0.4) * fps) * camera.focal_px * rng.uniform(0, 0.006)
    return World(boxes, depth, laps.astype(int), classes)


def people(rng: Generator, setting: Setting) -> World:
    """Walkers, alone and in groups, who stop, turn back and change their pose."""
    frames, fps, slots = setting.frames, setting.fps, round(setting.objects * 1.25)
    shape, span_m = (frames, slots), log_uniform(rng, 5, 50)
    camera = Pinhole.aimed(rng, setting.picture, span_m, log_uniform(rng, 0.04, 0.9))
    near_m, far_m = camera.behind_m * rng.uniform(0.2, 0.55), camera.behind_m * log_uniform(rng, 0.2, 2)
    if camera.pitch > 0.35:
        near_m = far_m = 0.4 * span_m * setting.picture[1] / setting.picture[0] / math.sin(camera.pitch) + 1
    width_m = 1.15 * span_m * (1 + far_m / math.hypot(camera.behind_m, camera.height_m)) + 3

    pose = np.ones((*shape, 2))
    if chance(rng, 0.5):
        draw = held(rng, shape, rng.uniform(1.5, 5) * fps) / rng.uniform(0.1, 0.5)
        pose = np.where(draw[..., None] < 1, POSES[(draw * len(POSES)).astype(int) % len(POSES)], 1)
        pose = eased(pose, rng.uniform(0.3, 1) * fps)
    pace = _stop_and_go(rng, shape, fps, rng.uniform(2, 8), rng.uniform(0, 0.5), 0.7) * (pose[..., 1] > 0.9)
    pace *= rng.lognormal(0.2, 0.25, slots) * np.where(rng.random(slots) < 0.08, 2.5, 1)
    about = eased(held(rng, shape, 6 * fps) < rng.uniform(0, 0.3), rng.uniform(0.3, 1.5) * fps)
    heading = rng.normal(0, rng.choice([0.15, 0.5, 2]), slots) + math.pi * (rng.integers(2, size=slots) + about)
    heading = heading + drift(rng, shape, 3 * fps) * log_uniform(rng, 0.05, 0.8)
    path = _xy(pace * np.exp(1j * heading)).cumsum(axis=0) / fps + rng.random((slots, 2)) * [width_m, near_m + far_m]

    leader = np.maximum.accumulate(np.arange(slots) * (rng.random(slots) > rng.uniform(0, 0.6)))
    beside = _xy((np.arange(slots) - leader) * rng.uniform(0.5, 0.9) * np.exp(2j * math.pi * rng.random(slots))[leader])
    path = path[:, leader] + beside + 0.12 * drift(rng, (*shape, 2), 2 * fps) * (leader != np.arange(slots))[:, None]
    laps, x = np.divmod(path[..., 0], width_m)
    y = far_m - abs(path[..., 1] % (2 * (near_m + far_m)) - near_m - far_m)

    stride = np.sin(pace.cumsum(axis=0) / fps * 9 + rng.uniform(0, 7, slots)) * pace.clip(0, 1) * rng.uniform(0, 0.25)
    size_m = SIZES_M[[PERSON]] * (0.8 + 0.3 * _per_lap(rng, laps.astype(int)))[..., None] * [1.2, 0.5, 1]
    size_m[..., 0] *= pose[..., 0] * (1 + stride)
    size_m[..., 2] *= pose[..., 1]
    boxes, depth = camera.project(np.stack([x - width_m / 2, y], axis=-1), 0.0, size_m)
    return World(boxes, depth, laps.astype(int), np.full(slots, PERSON))


def sports(rng: Generator, setting: Setting) -> World:
    """Players who run, dart and cluster, and a ball that flies among them, under a camera that follows the play."""
    frames, fps, slots = setting.frames, setting.fps, setting.objects
    shape, span_m = (frames, slots), log_uniform(rng, 10 + slots, 60)
    camera = Pinhole.aimed(rng, setting.picture, span_m, rng.uniform(0.12, 0.6))
    play = drift(rng, (frames, 1, 2), span_m / 5 * fps) * span_m * [0.25, 0.05]
    spread = np.exp(0.4 * drift(rng, (frames, 1, 1), 4 * fps)) * span_m * rng.uniform(0.08, 0.22)
    place = play + drift(rng, (*shape, 2), span_m / rng.uniform(4, 12) * fps) * spread
    place += drift(rng, (*shape, 2), rng.uniform(0.5, 1) * fps) * rng.uniform(0.2, 1.2)
    limbs = np.exp(drift(rng, (*shape, 3), rng.uniform(0.15, 0.5) * fps) * [1, 0, 0.3] * rng.uniform(0.05, 0.3))
    size_m, classes = np.array([0.75, 0.3, 1.8]) * rng.uniform(0.9, 1.1, (slots, 1)) * limbs, np.full(slots, PERSON)
    lift_m = (drift(rng, shape, 0.4 * fps) - 1.6).clip(0) * 0.7
    if chance(rng, 0.7 if slots < 3 else 0.5):
        flight_s = max(log_uniform(rng, 0.6, 2), 4 / fps)
        kicks = (rng.uniform(0.5, 1.5, int(2 * frames / fps / flight_s) + 4).cumsum() - 1.5) * flight_s
        progress = np.interp(np.arange(frames) / fps, kicks, np.arange(len(kicks)))
        targets = rng.uniform(-0.4, 0.4, (2, len(kicks))) * span_m * [[1], [0.5]]
        flown = np.column_stack([np.interp(progress, np.arange(len(kicks)), axis) for axis in targets])
        hops = (progress * rng.integers(1, 3)) % 1
        place[:, 0], size_m[:, 0], classes[0] = play[:, 0] + flown, log_uniform(rng, 0.2, 0.5), OTHER
        lift_m[:, 0] = 4 * hops * (1 - hops) * rng.uniform(0, min(flight_s**2, 3), len(kicks))[progress.astype(int)]
    place[..., 0] -= eased(play[..., 0], fps) * rng.choice([0.5, 1])
    return World(*camera.project(place, 0.0, size_m, lift_m), np.zeros(shape, int), classes)


def belt(rng: Generator, setting: Setting) -> World:
    """Rows of like objects at one speed: goods on a conveyor, a one-way crowd, or two lanes from the side."""
    frames, fps, picture = setting.frames, setting.fps, setting.picture
    angle = rng.integers(4) * math.pi / 2 if chance(rng, 0.7) else rng.uniform(0, 2 * math.pi)
    direction, crowd = np.array([math.cos(angle), math.sin(angle)]), chance(rng, 0.25)
    two_way = chance(rng, 0.4)
    rows = 2 if two_way else int(rng.integers(1, min(math.isqrt(setting.objects), 4) + 1))
    in_view, length = max(setting.objects // rows, 2), picture @ abs(direction)
    spacing, aspect = length / in_view, np.array([0.42, 1] if crowd else [log_uniform(rng, 0.4, 2.5), 1])
    size = aspect * min(
        spacing / rng.uniform(1.03, 2 + 3 * two_way) * (abs(direction) / aspect).max(), picture.min() / (rows + 2)
    )
    columns, sideways = in_view + 3, np.array([-direction[1], direction[0]])
    row, column = np.divmod(np.arange(rows * columns), columns)
    pace = _stop_and_go(rng, (frames, 1), 1, rng.uniform(20, 100), 0.35 * chance(rng, 0.35), log_uniform(rng, 1, 20))
    start = column + rng.random(rows)[row] * chance(rng, 0.5) + rng.normal(0, rng.uniform(0, 0.06), len(row))
    step = log_uniform(rng, 0.01, 0.2 if crowd else 0.5) if chance(rng, 0.6) else rng.uniform(0.1, 0.5)
    onward = np.where(two_way & (row == 1), -rng.uniform(0.6, 1.4), 1) * (0.25 if two_way else 1)
    laps, along = np.divmod(start + pace.cumsum(axis=0) * step * onward, columns)
    across = (row - (rows - 1) / 2) * (size @ abs(sideways)) * rng.uniform(*((0.5, 1) if crowd else (1.05, 1.6)))
    across *= rng.uniform(0, 0.3) if two_way else 1
    centre = picture / 2 + ((along - columns / 2) * spacing)[..., None] * direction + across[:, None] * sideways
    sizes = size * (_per_lap(rng, laps.astype(int)) >= rng.uniform(0, 0.3) * chance(rng, 0.4))[..., None]
    if crowd:
        centre += drift(rng, centre.shape, max(2 * fps, 10)) * size.min() * rng.uniform(0.1, 0.5)
        sizes *= (0.85 + 0.3 * _per_lap(rng, laps.astype(int)))[..., None]
    boxes = np.concatenate([centre - sizes / 2, sizes], axis=-1)
    depth = -centre[..., 1] if crowd or two_way else None
    return World(boxes, depth, laps.astype(int), np.full(len(row), OTHER))


def overhead(rng: Generator, setting: Setting) -> World:
    """Vehicles, animals or boats from above, in smooth random motion; below 1 fps, a time-lapse of slow things."""
    frames, fps, slots, picture = setting.frames, setting.fps, round(setting.objects * 1.2), setting.picture
    shape, lapse = (frames, slots), setting.fps < 1
    length = picture.min() * log_uniform(rng, 0.012, 0.4 / math.sqrt(slots))
    if lapse:
        fps, step = 2.0, log_uniform(rng, 0.005, 0.3) * chance(rng, 0.7)  # what follows is paced by the frame
    else:
        step = min(log_uniform(rng, 0.2, 8) / fps, 1.5, 0.08 * picture.min() / length)
    pace = _stop_and_go(rng, shape, fps, rng.uniform(2, 10), rng.uniform(0, 0.6) * chance(rng, 0.5), 1)
    pace *= np.exp(drift(rng, shape, log_uniform(rng, 0.5, 3) * fps) * rng.uniform(0, 0.6) + rng.normal(0, 0.3, slots))
    pace *= rng.random(slots) >= rng.uniform(0, 0.8) * chance(rng, 0.4)
    turning = drift(rng, shape, log_uniform(rng, 0.5, 4) * fps) * log_uniform(rng, 0.05, 1.5) * pace.clip(0, 1)
    heading = rng.uniform(0, 7) + rng.normal(0, rng.choice([0.2, 3, 3]), slots) + turning.cumsum(axis=0) / fps
    field = picture + 3 * length
    path = _xy(pace * np.exp(1j * heading)).cumsum(axis=0) * step * length + rng.random((slots, 2)) * field
    if not lapse and chance(rng, 0.3):  # the drone flies
        path += np.arange(frames)[:, None, None] * rng.normal(0, 0.5, 2) * step * length
    crossings, centre = np.divmod(path, field)
    laps, present = crossings.astype(int) @ [1, 1000], np.ones(shape, bool)
    if lapse:  # things come and go between frames
        visit = held(rng, shape, rng.uniform(50, 500))
        laps, present = laps * 1000 + (visit != np.roll(visit, 1, axis=0)).cumsum(axis=0), visit > 0.2
        centre = (centre + visit[..., None] * [37, 101] * field) % field
    facing, slender = abs(_xy(np.exp(1j * heading))), rng.uniform(0.25, 1)
    sizes = np.hypot(facing, slender * facing[..., ::-1]) * length * rng.lognormal(0, rng.uniform(0, 0.3), (slots, 1))
    boxes = np.concatenate([centre - 1.5 * length - sizes / 2, sizes * present[..., None]], axis=-1)
    depth = np.broadcast_to(rng.random(slots), shape) if chance(rng, 0.6) else None
    return World(boxes, depth, laps, rng.integers(OTHER + 1, size=slots) * chance(rng, 0.4))


WORLDS: dict[str, Callable[[Generator, Setting], World]] = {
    world.__name__: world for world in (road, driving, people, sports, belt, overhead)
}


def _stop_and_go(
    rng: Generator, shape: tuple[int, ...], fps: float, spell_s: float, stopped: float, braking_s: float
) -> Floats:
    """Return shares of full speed, which is 0 for `stopped` of the time."""
    going = eased(held(rng, shape, spell_s * fps) >= stopped, braking_s * fps)
    return going * going * (3 - 2 * going)


def _platoon(rng: Generator, setting: Setting, count: int, speed: float, road_m: float) -> tuple[Floats, float]:
    """Return how far a lane's vehicles have come (T, count), and a loop long enough for them all.

    Each repeats the one before it, later and further back (Newell's car-following model), so they queue.
    """
    samples, spacing_m = 1024, rng.uniform(6, 9)
    slack_s = max(road_m / count - spacing_m, 0) / speed * rng.choice([0.3, 1])
    lags_s = (0.8 + rng.exponential(slack_s, count)).cumsum()
    times_s, step_s = np.linspace(-lags_s[-1], setting.frames / setting.fps, samples, retstep=True)
    rate, stopped = float(1 / step_s), rng.uniform(0.2, 0.6) * chance(rng, 0.45)
    pace = _stop_and_go(rng, (samples,), rate, 6, stopped, rng.uniform(1, 3) + speed / 6)
    lead = (pace * np.exp(0.1 * drift(rng, (samples,), 4 * rate))).cumsum() * speed * step_s
    travel = np.interp(np.arange(setting.frames)[:, None] / setting.fps - lags_s, times_s, lead)
    loop_m = max(road_m, count * spacing_m + 1.2 * speed * lags_s[-1])
    return travel - np.arange(count) * spacing_m + rng.uniform(0, loop_m), loop_m


def _parked(rng: Generator, setting: Setting, count: int, span_m: float) -> Floats:
    """Return the places (T, count) of a row of parked cars, of which the first may pull away."""
    time_s = np.arange(setting.frames) / setting.fps
    travel = np.tile(rng.uniform(0, 0.4) * span_m - rng.uniform(5, 8, count).cumsum() + 5, (setting.frames, 1))
    speed = ((time_s - rng.uniform(0, 1.5) * time_s[-1]) * rng.uniform(1, 3)).clip(0, 10)
    travel[:, 0] += speed.cumsum() / setting.fps
    return travel


def _on_lane(
    along_m: Floats, heading: float, offset_m: float, turn: float, turn_m: float, reach_m: float
) -> tuple[Floats, Floats]:
    """Return places (..., 2) and headings on a lane that passes `offset_m` beside the origin, and turns there."""
    marks, step_m = np.linspace(-reach_m, reach_m, 513, retstep=True)
    headings = heading + turn * np.clip(marks / turn_m + 0.5, 0, 1)
    lane = np.exp(1j * headings).cumsum() * step_m - (reach_m + 1j * offset_m) * np.exp(1j * heading)
    return _xy(np.interp(along_m, marks, lane)), np.interp(along_m, marks, headings)


def _per_lap(rng: Generator, laps: Ints) -> Floats:
    """Return (T, K) uniform draws, one for each object."""
    return np.take_along_axis(rng.random((16, laps.shape[1])), laps % 16, axis=0)


def _xy(points: NDArray[np.inexact]) -> Floats:
    """Split complex numbers into x and y."""
    return np.stack([points.real, points.imag], axis=-1)
