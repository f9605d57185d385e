"""A small drawn yard that walkers cross, with its detections and its video."""

import cv2
import numpy as np

from benchmarks.pillars import covered

FPS, SIZE = 8, (320, 200)
WIDTH, HEIGHT = 16, 40


def shape(name):
    mask = np.zeros(SIZE[::-1], np.uint8)
    if name == "oval":
        cv2.ellipse(mask, ((160, 100), (50, 130), 20), 1, -1)
    elif name == "wedge":
        cv2.fillPoly(mask, [np.array([[120, 190], [200, 190], [185, 10], [160, 10]])], 1)
    return mask > 0


def walk(first, y, xs):
    """One walker's MOTChallenge rows, from the centre's x in each frame."""
    frames = first + np.arange(len(xs))
    return np.column_stack(
        np.broadcast_arrays(frames, -1, np.asarray(xs) - WIDTH / 2, y - HEIGHT / 2, WIDTH, HEIGHT, 0.9)
    )


def walkers(count=30, path=None):
    """They set off every two seconds, from either side by turns, each along a line of its own."""
    rng, path = np.random.default_rng(0), np.arange(8, 312, 4) if path is None else path
    rows = np.vstack([walk(1 + 16 * k, rng.uniform(35, 165), path if k % 2 else SIZE[0] - path) for k in range(count)])
    return rows[np.argsort(rows[:, 0], kind="stable")]


def detections(people, mask):
    rows = people[covered(people, mask) <= 0.5]
    rows[:, 2:4] += np.random.default_rng(1).normal(0, 0.4, (len(rows), 2))
    return rows


def frames(people, mask, until=np.inf, pan=0):
    """The mask is drawn in front of the people up to frame `until`. `pan` is the camera's drift, in pixels a frame."""
    rng = np.random.default_rng(2)
    ground = cv2.resize(rng.integers(90, 200, (25, 40, 1), np.uint8) + np.uint8([0, 20, 0]), SIZE, interpolation=0)
    stone = (rng.integers(0, 12, (*mask.shape, 1)) + np.array([40, 90, 220])).astype(np.uint8)
    for number in range(1, int(people[:, 0].max()) + 1):
        frame = np.roll(ground, pan * number, axis=1)
        for left, top in people[people[:, 0] == number, 2:4].round().astype(int):
            frame[top : top + HEIGHT, left + 2 : left + WIDTH - 2] = (top * 7 % 60, 20, 40)
        if number <= until:
            frame[mask] = stone[mask]
        yield frame


def write_video(path, pictures, fps=FPS):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), fps, SIZE)
    for picture in pictures:
        writer.write(picture)
    writer.release()
    return path


def overlap(found, mask):
    """Intersection over union, in the band that the walkers use."""
    return (found & mask)[25:175].sum() / (found | mask)[25:175].sum()
