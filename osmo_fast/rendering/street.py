"""A street seen from above and aside, with walkers who pass behind a kiosk and a column."""

from collections.abc import Iterator

import numpy as np

from osmo_fast.io.opencv import cv2
from osmo_fast.rows import BOX, CORNER, FRAME, HEIGHT, ID, SIZE, TOP, Bytes, Flags, Floats

FPS, PICTURE = 12.5, (640, 360)
FARTHEST_FOOT_PX, NEAREST_FOOT_PX, HEIGHT_PER_FOOT, ASPECT = 165, 255, 0.22, 0.4
ARRIVAL_S = 2.5  # on average
HEIGHTS_PER_S = (0.62, 0.75)
KIOSK, COLUMN = (180, 105, 355, 290), (490, 0, 532, 300)  # left, top, right, bottom
SENSOR_NOISE, CLOUD = 4, 0.12  # grey levels, and the share of the light that comes and goes
Colour = tuple[int, ...]


def walks(seconds: float, rng: np.random.Generator) -> Floats:
    """Return the ground truth, as MOTChallenge rows in order of frame."""
    last, people = round(seconds * FPS), []
    for person, arrival_s in enumerate(np.arange(-ARRIVAL_S, seconds - ARRIVAL_S, ARRIVAL_S), 1):
        frame = np.arange(round((arrival_s + rng.uniform(0, ARRIVAL_S)) * FPS), last + 1)
        foot = rng.uniform(FARTHEST_FOOT_PX, NEAREST_FOOT_PX) + 4 * np.sin(frame / FPS / 3 + rng.uniform(0, 7))
        height = HEIGHT_PER_FOOT * foot * rng.uniform(0.95, 1.05)
        x = np.cumsum(rng.uniform(*HEIGHTS_PER_S) * height / FPS)
        left = (x if person % 2 else PICTURE[0] - x) - ASPECT * height / 2
        rows = np.column_stack(np.broadcast_arrays(frame, person, left, foot - height, ASPECT * height, height, 1.0))
        people.append(rows[(x < PICTURE[0]) & (frame > 0)])
    truth = np.vstack(people)
    return truth[np.argsort(truth[:, FRAME], kind="stable")]


def obstacles() -> Flags:
    mask = np.zeros(PICTURE[::-1], bool)
    for left, top, right, bottom in KIOSK, COLUMN:
        mask[top:bottom, left:right] = True
    return mask


def in_view(truth: Floats) -> Floats:
    """The rows whose middle is not behind an obstacle."""
    x, y = (truth[:, CORNER] + truth[:, SIZE] / 2).clip(0, np.subtract(PICTURE, 1)).astype(int).T
    return np.asarray(truth[~obstacles()[y, x]])


def film(truth: Floats, rng: np.random.Generator) -> Iterator[Bytes]:
    """Yield the BGR frames, from the first."""
    view, front = _empty_view(rng), obstacles().astype(np.uint8)
    clothes = rng.integers(0, 256, (int(truth[:, ID].max()) + 1, 2, 3)) * [[0.85], [0.4]]
    clothes[np.arange(len(clothes)), 0, np.arange(len(clothes)) % 3] = 20  # no coat is as grey as the ground
    grain = rng.integers(0, SENSOR_NOISE, (PICTURE[1] + 32, PICTURE[0], 3), np.uint8)
    for number in range(1, int(truth[-1, FRAME]) + 1):
        frame, present = view.copy(), truth[truth[:, FRAME] == number]
        for row in present[np.argsort(present[:, TOP] + present[:, HEIGHT])]:
            _draw_walker(frame, row[BOX], *map(tuple, clothes[int(row[ID])].astype(int).tolist()))
        light = 1 - CLOUD * np.sin(number / FPS / 6) ** 2
        yield np.asarray(
            cv2.addWeighted(cv2.copyTo(view, front, frame), light, grain[number * 7 % 32 :][: PICTURE[1]], 1, 0)
        )


def _empty_view(rng: np.random.Generator) -> Bytes:
    width, height = PICTURE
    view = np.full((height, width, 3), (186, 190, 194), np.uint8)
    view[:112], view[112:120], view[305:] = (168, 196, 222), (120, 128, 134), (96, 158, 110)
    for x in range(18, width, 62):
        cv2.rectangle(view, (x, 26), (x + 34, 84), (150, 118, 88), -1)
        cv2.rectangle(view, (x, 26), (x + 34, 84), (240, 240, 240), 2)
    for x in range(-400, width + 400, 60):
        cv2.line(view, (width // 2 + (x - width // 2) // 2, 120), (x, 304), (170, 174, 178), 1, cv2.LINE_AA)
    for y in 136, 158, 186, 220, 260:
        cv2.line(view, (0, y), (width, y), (170, 174, 178))
    left, top, right, bottom = KIOSK
    view[top:bottom, left:right], view[top + 48 : top + 110, left + 16 : right - 16] = (92, 110, 40), (190, 222, 236)
    view[top : top + 30, left:right] = np.where(
        np.arange(right - left)[:, None] // 16 % 2, (235, 240, 240), (60, 150, 235)
    )
    cv2.putText(view, "KIOSK", (left + 44, bottom - 30), cv2.FONT_HERSHEY_SIMPLEX, 1, (235, 240, 240), 2, cv2.LINE_AA)
    left, top, right, bottom = COLUMN
    view[top:bottom, left:right] = np.outer(0.7 + 0.3 * np.sin(np.linspace(0.3, 2.8, right - left)), (96, 116, 150))
    return np.asarray(cv2.add(view, rng.integers(0, 6, (height, width, 1), np.uint8).repeat(3, axis=2)))


def _draw_walker(frame: Bytes, box: Floats, coat: Colour, trousers: Colour) -> None:
    left, top, width, height = box
    stride = np.sin(6 * left / height)

    def limb(start: tuple[float, float], end: tuple[float, float], thickness: float, colour: Colour) -> None:
        a, b = ((round(16 * (left + width * (0.5 + x))), round(16 * (top + height * y))) for x, y in (start, end))
        cv2.line(frame, a, b, colour, max(1, round(thickness * width)), cv2.LINE_AA, shift=4)

    for side in -1, 1:
        limb((0.1 * side, 0.55), (side * (0.2 + 0.1 * stride), 0.93), 0.25, trousers)
        limb((0.25 * side, 0.27), (side * (0.34 - 0.04 * stride), 0.52), 0.16, coat)
    limb((0, 0.32), (0, 0.47), 0.56, coat)
    limb((0, 0.09), (0, 0.11), 0.36, (90, 125, 175))
