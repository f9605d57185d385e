"""Drawing a table of tracks on its video."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import numpy as np

from osmo_fast.arrays import Floats
from osmo_fast.io.film import filming
from osmo_fast.progress import progress
from osmo_fast.recording import Recording
from osmo_fast.rendering.painter import Painter
from osmo_fast.scene.model import Scene


def render_rows(parts: Iterable[Floats], recording: Recording, path: Path, scene: Scene | None) -> None:
    """`parts` are MOTChallenge rows of whole frames, in order, and numbered as the recording's are."""
    video, scale = recording.require_video("a picture"), recording.video_scale
    painter, number, parts = Painter(video.size, video.rate, scene), 0, iter(parts)
    numbers, tracks = np.empty(0), np.empty((0, 5))
    with filming(path, video.size, video.rate, False, video.pixel_aspect) as add, closing(video.shots()) as shots:
        for number, time_s, frame in progress(shots, "Rendering", video.count):
            while not (numbers[-1:] >= number).any() and (rows := next(parts, None)) is not None:
                numbers = rows[:, 0] + 1 - recording.origin
                with np.errstate(invalid="ignore"):
                    tracks = np.column_stack([scale * rows[:, 2:4], scale * (rows[:, 2:4] + rows[:, 4:6]), rows[:, 1]])
            add(painter.draw(frame, tracks[slice(*numbers.searchsorted([number, number + 1]))], time_s), time_s)
        if len(recording.rows) and recording.last_frame - recording.origin >= max(number, video.count):
            raise video.too_short(max(number, video.count) + recording.origin - 1, recording.last_frame)
