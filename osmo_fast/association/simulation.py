"""Simulated clips, for what the public sequences lack: a world, seen by a camera and a detector."""

import numpy as np
from numpy.random import Generator

from osmo_fast.association.camera import area, cropped, random_motion
from osmo_fast.association.clips import Clip, assembled, shortened, truth_table
from osmo_fast.association.detector import detected
from osmo_fast.association.occlusion import behind_obstacles, behind_others, random_obstacles
from osmo_fast.association.randomness import chance, log_uniform
from osmo_fast.association.worlds import WORLDS, Setting, World
from osmo_fast.rows import BOX, FRAME, ID, SIZE, WH, XY, Floats

KINDS = tuple(WORLDS)
LEAST_DETECTIONS, MOST_DETECTIONS = 20, 5000
LEAST_SIDE_PX = 3.0
MOVING_CAMERA = {"sports": 0.6, "driving": 0.1, "belt": 0.1}  # the share of clips, where it is not a quarter


def simulated(kind: str, rng: Generator) -> Clip:
    """Draw a clip of one of `KINDS`."""
    if kind not in WORLDS:
        raise ValueError(f"`kind` is {kind!r}; pass one of {', '.join(KINDS)}")
    while True:
        setting = _setting(rng, kind)
        clip = _filmed(rng, kind, setting, WORLDS[kind](rng, setting))
        if clip and len(clip.detections) >= LEAST_DETECTIONS:
            return clip


def _setting(rng: Generator, kind: str) -> Setting:
    count = int(rng.integers(1, 5) if chance(rng, 0.35) else log_uniform(rng, 4, 26))
    if kind == "overhead" and chance(rng, 0.25):
        fps = log_uniform(rng, 0.02, 0.5)
    elif chance(rng, 0.03):
        fps = log_uniform(rng, 240, 1000)
    elif chance(rng, 0.5):
        fps = float(rng.choice([10, 10, 15, 25, 25, 30, 30, 30, 60]))
    else:
        fps = log_uniform(rng, 3 if kind in ("sports", "driving") else 1, 120 if chance(rng, 0.4) else 30)
    width = log_uniform(rng, 480, 3840)
    picture = np.array([width, width / rng.choice([16 / 9, 4 / 3, 3, 9 / 16], p=[0.65, 0.22, 0.07, 0.06])]).round()
    return Setting(int(rng.integers(100, min(400, MOST_DETECTIONS // count) + 1)), fps, count, picture)


def _filmed(rng: Generator, kind: str, setting: Setting, world: World) -> Clip | None:
    (frames, fps, _, picture), origin = setting, np.zeros(2)
    whole, depth = _rows(world, picture)
    if not len(whole):
        return None
    seen, visible = whole, np.ones(len(whole))
    if kind not in ("driving", "sports") and chance(rng, 0.3):
        seen, visible = behind_obstacles(whole, random_obstacles(rng, whole, picture))
    if chance(rng, MOVING_CAMERA.get(kind, 0.25)):
        motion = random_motion(rng, frames, fps, picture / 2, picture, float(np.sqrt(np.median(area(whole)))))
        whole, seen = motion.applied(whole), motion.applied(seen)

    (inside, share), (seen_inside, seen_share) = cropped(whole, origin, picture), cropped(seen, origin, picture)
    least_share, cuts = log_uniform(rng, 0.04, 0.5), chance(rng, 0.85)
    kept = (share > least_share) & (inside[:, SIZE].min(axis=1) >= LEAST_SIDE_PX)
    visible *= (seen_share > least_share) & (seen_inside[:, SIZE].min(axis=1) >= LEAST_SIDE_PX)
    whole, seen = (inside, seen_inside) if cuts else (whole, seen)
    visible = np.minimum(visible, area(seen) / np.maximum(area(whole), 1))
    truth = truth_table(whole[kept, FRAME], whole[kept, ID], whole[kept, BOX])

    kept &= visible > 0
    seen, (clear, occluder) = seen[kept], behind_others(seen[kept], depth[kept])
    detections = detected(rng, seen, visible[kept] * clear, occluder, fps, picture)
    if cuts:
        detections = cropped(detections, origin, picture)[0]
    detections = detections[detections[:, SIZE].min(axis=1) >= 1]
    return assembled(kind, fps, *shortened(detections, truth, MOST_DETECTIONS))


def _rows(world: World, picture: Floats) -> tuple[Floats, Floats]:
    """List the objects in or near the picture as detections of score 1. Also returns their depths."""
    near, size = world.boxes[..., XY], world.boxes[..., WH]
    around = (size >= LEAST_SIDE_PX) & (near < 1.5 * picture) & (near + size > -0.5 * picture)
    present = around[..., 0] & around[..., 1]
    frames, slots = np.nonzero(present)
    ids = np.unique(world.laps[present] * present.shape[1] + slots, return_inverse=True)[1] + 1
    classes = np.broadcast_to(world.classes, present.shape)[present]
    rows = np.column_stack([frames + 1, ids, world.boxes[present], np.ones(len(ids)), classes]).astype(np.float64)
    return rows, np.zeros(len(ids)) if world.depth is None else world.depth[present]
