"""Drawing a whole table of tracks on its video."""

from contextlib import closing
from pathlib import Path

import numpy as np

from osmo_fast.arrays import Floats
from osmo_fast.io.film import filming
from osmo_fast.io.video import Video
from osmo_fast.progress import progress
from osmo_fast.rendering.painter import Painter
from osmo_fast.scene.model import Scene


def render_rows(rows: Floats, video: Video, path: Path, scene: Scene | None, scale: float = 1.0) -> None:
    """`rows` are MOTChallenge rows, and `scale` the video's pixels for each of their units."""
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    numbers = rows[:, 0] + (len(rows) and rows[0, 0] == 0)  # the video starts at frame 0 if they do
    with np.errstate(invalid="ignore"):
        tracks = np.column_stack([scale * rows[:, 2:4], scale * (rows[:, 2:4] + rows[:, 4:6]), rows[:, 1]])
    painter, number = Painter(video.size, video.rate, scene), 0
    with filming(path, video.size, video.rate) as add, closing(video.shots()) as shots:
        for number, time_s, frame in progress(shots, "Rendering", video.count):
            add(painter.draw(frame, tracks[slice(*numbers.searchsorted([number, number + 1]))], time_s), time_s)
        if len(rows) and numbers[-1] > number:
            raise video.too_short(number, int(rows[-1, 0]))
