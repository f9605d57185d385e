"""The two maps of csrc/include/osmo/maps.hpp in NumPy and OpenCV: the tests' references, and the peers in timing."""

import cv2
import numpy as np


def add_energy(events, energy):
    height, width = energy.shape
    for x, y, sigma_x, sigma_y, weight, *planes in np.asarray(events, np.float32):
        left, top = max(int(np.ceil(x - 3 * sigma_x)), 0), max(int(np.ceil(y - 3 * sigma_y)), 0)
        columns = np.arange(left, min(np.floor(x + 3 * sigma_x) + 1, width), dtype=np.float32)
        rows = np.arange(top, min(np.floor(y + 3 * sigma_y) + 1, height), dtype=np.float32)[:, None]
        patch = weight * np.exp(-0.5 * ((rows - y) / sigma_y) ** 2) * np.exp(-0.5 * ((columns - x) / sigma_x) ** 2)
        for point_x, point_y, normal_x, normal_y in planes[:4], planes[4:]:
            if normal_x or normal_y:
                patch *= normal_x * (columns - point_x) >= -normal_y * (rows - point_y)
        energy[top : top + len(rows), left : left + len(columns)] += patch


def aggregate_edges(cores, frame, background, known, tolerance, sums):
    height, width = known.shape
    for left, top, right, bottom in np.clip(cores, 1, [width - 1, height - 1] * 2).tolist():
        if left < right and top < bottom:
            inner = np.s_[top:bottom, left:right]
            near = cv2.inRange(cv2.absdiff(frame[inner], background[inner]), (0,) * 3, (tolerance,) * 3)
            hidden = (near > 0) & known[inner]
            around = frame[top - 1 : bottom + 1, left - 1 : right + 1].astype(np.float32)
            grey = cv2.transform(around, np.float32([[0.25, 0.5, 0.25]]))
            sums[0][inner] += known[inner]
            sums[1][inner] += hidden
            sums[2][inner] += hidden * (grey[1:-1, 2:] - grey[1:-1, :-2])
            sums[3][inner] += hidden * (grey[2:, 1:-1] - grey[:-2, 1:-1])


def random_events(rng, count, shape, sigma):
    """Every other one is one-sided, and the rest lie between two half-planes."""
    centre, heading = rng.uniform(-0.1, 1.1, (count, 2)) * shape[::-1], rng.normal(0, 1, (count, 2))
    between = np.arange(count)[:, None] % 2
    way = between * heading * sigma
    sigmas, weights = sigma * rng.uniform(0.5, 1.5, (count, 2)), rng.uniform(0.5, 1, count)
    return np.column_stack([centre, sigmas, weights, centre - way, heading, centre + way, -heading * between])


def random_frame(rng, count, shape, side):
    """The arguments of `aggregate_edges`, up to the sums."""
    corner = rng.integers(-side // 2, shape[::-1], (count, 2))
    cores = np.hstack([corner, corner + rng.integers(0, [side // 2 + 1, 2 * side], (count, 2))]).astype(np.int32)
    background = rng.integers(0, 256, (*shape, 3), np.uint8)
    frame = (background + rng.integers(-25, 26, background.shape)).clip(0, 255).astype(np.uint8)
    return cores, frame, background, rng.random(shape) > 0.1, 20
