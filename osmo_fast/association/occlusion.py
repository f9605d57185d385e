"""What obstacles and nearer objects leave to be seen of a box."""

import numpy as np
from numpy.random import Generator

from osmo_fast.association.camera import area
from osmo_fast.association.clips import DISTRACTOR, Clip, assembled, overlapping
from osmo_fast.association.randomness import chance, log_uniform
from osmo_fast.rows import BOX, CLASS, CORNER, SIZE, WH, XY, Floats, Ints
from osmo_fast.scene.model import Scene

LARGEST_PICTURE_PX = 2500
SPANNED = 0.85  # a cover must span this share of a box's side to move its edge


def random_obstacles(rng: Generator, rows: Floats, picture: Floats) -> Floats:
    """Poles, kiosks, walls or bridges where objects pass, as left, top, width, height."""
    covers = []
    for box in rows[rng.integers(len(rows), size=rng.integers(1, 4))]:
        size = box[SIZE] * [log_uniform(rng, 0.3, 5), rng.uniform(1.2, 3)]
        if (tall := rng.choice([0, 1, -1], p=[0.1, 0.55, 0.35])) >= 0:
            size[tall] = 4 * picture[tall]
        size[0] = size[0] if tall == 0 else min(size[0], picture[0] / 4)
        centre = box[CORNER] + box[SIZE] * rng.uniform(-0.5, 1.5, 2)
        covers.append([*(centre - size / 2), *size])
    return np.array(covers)


def behind_obstacles(rows: Floats, covers_ltwh: Floats) -> tuple[Floats, Floats]:
    """Returns the boxes left, and their visible shares."""
    visible = np.ones(len(rows))
    for cover in covers_ltwh:
        rows, share = uncovered(rows, cover[None])
        visible *= share
    return rows, visible


def with_scene(rng: Generator, clip: Clip) -> tuple[Clip, Scene | None]:
    """Stand known obstacles in a clip. The detector misses what they hide, and that truth is not scored."""
    picture = (clip.truth[:, CORNER] + clip.truth[:, SIZE]).max(axis=0).clip(16, LARGEST_PICTURE_PX)
    covers, least = random_obstacles(rng, clip.truth, picture), rng.uniform(0.25, 0.6)
    covers[:, WH] += covers[:, XY]
    covers = covers.clip(0, np.tile(picture, 2)).astype(int)
    mask, truth = np.zeros(picture[::-1].astype(int), bool), clip.truth.copy()
    for left, top, right, bottom in covers:
        mask[top:bottom, left:right] = True
    covers[:, WH] -= covers[:, XY]
    cut, visible = behind_obstacles(clip.detections, covers)
    truth[behind_obstacles(truth, covers)[1] < least, CLASS] = DISTRACTOR
    hidden = assembled(clip.name, clip.fps, (cut if chance(rng, 0.4) else clip.detections)[visible > least], truth)
    return (hidden, Scene(mask)) if hidden else (clip, None)


def behind_others(rows: Floats, depth: Floats) -> tuple[Floats, Ints]:
    """Return the share of each box that nearer ones leave visible, and the row that hides the most of it, or -1."""
    pairs = overlapping(rows, rows)
    back, front, iou = pairs.where(depth[pairs.truth] > depth[pairs.track])
    areas = area(rows)
    hidden = np.minimum(iou / (1 + iou) * (1 + areas[front] / areas[back]), 1)
    visible, occluder, order = np.ones(len(rows)), np.full(len(rows), -1), np.argsort(hidden)
    np.multiply.at(visible, back, 1 - hidden)
    occluder[back[order]] = front[order]
    return visible, occluder


def uncovered(rows: Floats, covers_ltwh: Floats) -> tuple[Floats, Floats]:
    """Shrink boxes to what shows beside a cover. Also returns the share of each that shows."""
    near, far, size = rows[:, CORNER], rows[:, CORNER] + rows[:, SIZE], rows[:, SIZE]
    start, end = np.clip(covers_ltwh[:, XY], near, far), np.clip(covers_ltwh[:, XY] + covers_ltwh[:, WH], near, far)
    covered = (end - start) / size
    cuts = (covered[:, ::-1] > SPANNED) & (covered < 0.99)
    near, far = np.where(cuts & (start <= near), end, near), np.where(cuts & (end >= far), start, far)
    rows = rows.copy()
    rows[:, BOX] = np.hstack([near, far - near])
    return rows, 1 - covered[:, 0] * covered[:, 1]
