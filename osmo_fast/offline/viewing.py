"""What the offline pass needs of the video, in one decoding: each row's descriptor, and the scene if none is given."""

import tempfile
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np

from osmo_fast._core import DESCRIPTOR_WIDTH
from osmo_fast.appearance.colour import WHITENING, Colour
from osmo_fast.appearance.palette import Palette
from osmo_fast.io.recording import Recording, Shot
from osmo_fast.notices import heard_by
from osmo_fast.rows import DETECTED, ID, SCORE, Seen, Singles, as_detections
from osmo_fast.scene.learning.learn import NotInPixels, learn
from osmo_fast.scene.model import Scene

LEARNING_ROWS = 300_000  # the scene is learned from the first so many
ROWS_IN_MEMORY = 200_000  # the descriptors of more are kept in a temporary file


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
    descriptors = _room_for_descriptors(count) if embeddings is None else embeddings

    def described() -> Generator[Shot]:
        for shot in recording.shots():
            if shot.picture is not None:
                boxes = as_detections(shot.rows, recording.refines)
                own, foreground[shot.place] = model.extract(shot.picture, boxes, recording.video_scale)
                if embeddings is None:
                    descriptors[shot.place] = own
            yield shot

    with closing(described()) as shots:
        scene = scene or _learn(recording, shots, device)
        deque(shots, maxlen=0)
    if learns and embeddings is None and scene is not None and WHITENING in scene.appearance:
        for first in range(0, count, ROWS_IN_MEMORY):
            descriptors[first : first + ROWS_IN_MEMORY] @= scene.appearance[WHITENING]
    return scene, (descriptors, foreground)


def _room_for_descriptors(count: int) -> Singles:
    if count <= ROWS_IN_MEMORY:
        return np.zeros((count, DESCRIPTOR_WIDTH), np.float32)
    with tempfile.TemporaryFile() as file:  # the map outlives it
        return np.asarray(np.memmap(file, np.float32, "w+", shape=(count, DESCRIPTOR_WIDTH)))


def _learn(recording: Recording, shots: Iterator[Shot] | None, device: str) -> Scene | None:
    """From the detector's own rows where there are any, since another tracker's may be made up."""

    rows = recording.rows[:LEARNING_ROWS]
    if recording.refines and (rows[:, ID] == DETECTED).any():
        rows = rows[rows[:, ID] == DETECTED]
    elif recording.refines:
        rows = rows[rows[:, ID] >= 0]
        rows[:, SCORE] = (recording.config.score_range or (0, 1))[1]
    with suppress(NotInPixels), heard_by():
        own = replace(recording, rows=rows, refines=False)
        return learn(own, device=device, shots=shots, fitter=Palette(recording.fps) if shots else None).scene
    return None
