"""All that the offline pass needs of the video, in one decoding: each row's look, and the scene if none is given."""

import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np

from osmo_fast._core import LOOK_WIDTH
from osmo_fast.appearance.colour import WHITENING, Colour
from osmo_fast.arrays import Bytes, Seen, Singles
from osmo_fast.online.intake import DETECTED
from osmo_fast.recording import Recording
from osmo_fast.scene.model import Scene
lazy from osmo_fast.learning.learn import NotInPixels, learn

LEARNING_ROWS = 300_000  # the scene is learned from the first so many
ROWS_IN_MEMORY = 200_000  # the looks of more are kept in a temporary file


def view(
    recording: Recording, scene: Scene | None, colour: bool, embeddings: Singles | None, device: str = "auto"
) -> tuple[Scene | None, Seen | None]:
    count, learns = len(recording.rows), scene is None
    foreground = np.full(count if colour or embeddings is not None else 0, np.nan, np.float32)
    if not colour:
        return scene or _learn(recording, None, device), None if embeddings is None else (embeddings, foreground)
    assert recording.video is not None
    recording = replace(recording, video=recording.video.reduced())
    model = Colour(recording.fps, recording.config, scene.appearance if scene else {})
    looks = _room_for_looks(count) if embeddings is None else embeddings

    def described() -> Iterator[tuple[int, Bytes]]:
        for number, frame, rows in recording.shots():
            if frame is None:
                continue
            own, foreground[rows] = model.look(frame, recording.detections(rows), recording.video_scale)
            if embeddings is None:
                looks[rows] = own
            yield number, frame

    with closing(described()) as frames:  # type: ignore[type-var]
        scene = scene or _learn(recording, frames, device)
        deque(frames, maxlen=0)
    if learns and embeddings is None and scene is not None and WHITENING in scene.appearance:
        for first in range(0, count, ROWS_IN_MEMORY):
            looks[first : first + ROWS_IN_MEMORY] @= scene.appearance[WHITENING]
    return scene, (looks, foreground)


def _room_for_looks(count: int) -> Singles:
    if count <= ROWS_IN_MEMORY:
        return np.zeros((count, LOOK_WIDTH), np.float32)
    with tempfile.TemporaryFile() as file:  # the map outlives it
        return np.asarray(np.memmap(file, np.float32, "w+", shape=(count, LOOK_WIDTH)))


def _learn(recording: Recording, frames: Iterator[tuple[int, Bytes]] | None, device: str) -> Scene | None:
    """From the detector's own rows where there are any, since another tracker's may be made up."""

    rows = recording.rows[:LEARNING_ROWS]
    if recording.refines and (rows[:, 1] == DETECTED).any():
        rows = rows[rows[:, 1] == DETECTED]
    elif recording.refines:
        rows = rows[rows[:, 1] >= 0]
        rows[:, 6] = (recording.config.score_range or (0, 1))[1]
    with suppress(NotInPixels):
        return learn(
            replace(recording, rows=rows, refines=False, warns=False),
            appearance="none" if frames is None else "color",
            device=device,
            frames=frames,
        ).scene
    return None
