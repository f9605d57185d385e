"""A picture of how a scene was learned: tracks, energy, edges and obstacles, side by side."""

import numpy as np
from numpy.typing import NDArray

from osmo_fast.io.opencv import cv2
from osmo_fast.rows import XY, Bytes, Flags, Floats
from osmo_fast.scene.learning import outline, voids
from osmo_fast.scene.learning.learn import Lesson
from osmo_fast.scene.model import resized_mask, scaled_size

PANEL_PX = 640  # the longer side
WHITE, YELLOW, GREEN, RED, BLUE = (255, 255, 255), (0, 255, 255), (0, 255, 0), (0, 0, 255), (255, 128, 0)
MOST_LINES = 100_000  # more would only fill the panel


def draw(lesson: Lesson) -> Bytes:
    """Return a BGR picture of four panels, two by two."""
    scene = lesson.scene
    zoom = PANEL_PX / max(lesson.energy.shape)
    size = scaled_size(lesson.energy.shape[::-1], zoom)
    view = np.full((1, 1, 3), 70, np.uint8) if scene.background is None else scene.background
    view = np.asarray(cv2.resize(view, size, interpolation=cv2.INTER_AREA), np.uint8)

    energy = _heat(lesson.energy, size) // 4 * 3 + view // 4
    for x, y in (lesson.peaks * zoom).round().astype(int).tolist():
        cv2.circle(energy, (x, y), 3, GREEN, -1)
    if lesson.pixels is None:
        seen, unseen = (
            count(lesson.traffic, lesson.energy.shape) for count in (voids.seen_passes, voids.unseen_passes)
        )
        third = "3 no video: share of passes unseen", _heat(unseen / (seen + unseen + 1), size)
    else:
        third = "3 edges that stay while objects pass", _heat(np.hypot(*outline.mean_edges(lesson.pixels)), size)
    obstacles = view.copy()
    for mask, colour in (scene.obstacles, RED), (scene.ignore, BLUE):
        if mask is not None:
            _tint(obstacles, resized_mask(mask, size), colour)

    panels = [
        _titled("1 tracks: starts green, ends red, gaps yellow", _tracks(lesson, view // 2, zoom)),
        _titled("2 occlusion energy, and its peaks", energy),
        _titled(*third),
        _titled("4 obstacles red, ignored zones blue", obstacles),
    ]
    return np.vstack([np.hstack(panels[:2]), np.hstack(panels[2:])])


def _tracks(lesson: Lesson, panel: Bytes, zoom: float) -> Bytes:
    traffic = lesson.traffic
    points = (traffic.box[:, XY] * zoom).round().clip(-1e6, 1e6).astype(np.int32)
    steps = np.setdiff1d(np.flatnonzero(~traffic.last), traffic.gaps)
    for starts, colour in (steps, WHITE), (traffic.gaps, YELLOW):
        lines = np.stack([points[starts[:MOST_LINES]], points[starts[:MOST_LINES] + 1]], axis=1)
        cv2.polylines(panel, list(lines), False, colour)
    for ends, colour in (traffic.first, GREEN), (traffic.last, RED):
        for x, y in points[ends][:MOST_LINES].tolist():
            cv2.circle(panel, (x, y), 3, colour, -1)
    return panel


def _heat(values: Floats | NDArray[np.float32], size: tuple[int, int]) -> Bytes:
    levels = (255 * values / max(float(np.quantile(values, 0.999)), 1e-6)).clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.applyColorMap(cv2.resize(levels, size, interpolation=cv2.INTER_AREA), cv2.COLORMAP_INFERNO))


def _tint(panel: Bytes, mask: Flags, colour: tuple[int, int, int]) -> None:
    panel[mask] = panel[mask] // 2 + np.array(colour, np.uint8) // 2


def _titled(title: str, panel: Bytes) -> Bytes:
    framed = np.pad(panel, ((26, 2), (2, 2), (0, 0)))
    cv2.putText(framed, title, (6, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.55, WHITE, 1, cv2.LINE_AA)
    return framed
