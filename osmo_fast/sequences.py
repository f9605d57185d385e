"""The functions that take a whole table of detections."""

from dataclasses import replace
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.appearance.choice import Appearance, Network, check_appearance
from osmo_fast.arrays import Floats, Table
from osmo_fast.config import DEFAULTS, Config
from osmo_fast.engine import Engine
from osmo_fast.recording import Recording
from osmo_fast.scene.model import Scene, as_scene
from osmo_fast.sight import Sight, as_embeddings


def track(
    table: Table,
    fps: float | None = None,
    video: str | PathLike[str] | None = None,
    scene: Scene | str | PathLike[str] | None = None,
    online: bool = False,
    *,
    size: tuple[int, int] | None = None,
    timestamps: ArrayLike | None = None,
    appearance: Appearance = "color",
    config: Config = DEFAULTS,
    device: str = "auto",
    embeddings: ArrayLike | None = None,
) -> Floats:
    """Track a sequence's detections.

    Args:
        table: A MOTChallenge file, sequence folder or array: frame, id (not read), left, top, width, height, score.
            In a table of 8 or 9 columns, the eighth is the class.
        fps: Frames a second. The default is the video's, else what the table's seqinfo.ini states.
        video: A video file or a folder of images. It gives the frame rate, the size and the appearance.
        scene: The camera's `Scene`, or the path of one. It is rescaled to the picture's size, where that is known.
        online: True promises a causal result, equal to `Tracker.update`'s. False asks for the best result there is,
            which is at present the same one.
        size: The picture's width and height. The default comes from where the frame rate's does.
        timestamps: Each frame's time in seconds, from frame 1 (or 0, if the table has it). Or exactly one for
            each frame from the table's first to its last.
        config: The options. With no `score_range`, the scale is read off the table's scores.
        appearance, device: As for `Tracker`. Unless `online`, a network that has no heads is fitted to this footage.
        embeddings: (N, D) your own description of each of the table's rows. It takes colour's place.

    Returns:
        float64 (M, 9), by frame: frame, id, left, top, width, height, score, class (-1 if none was given), and
        the detection's row in `table` (-1 for a predicted box).

    >>> rows = track([[frame, -1, 100, 100, 40, 100, 0.9] for frame in range(1, 6)], fps=30, online=True)
    >>> rows[-1].tolist()
    [5.0, 1.0, 100.0, 100.0, 40.0, 100.0, 0.9, -1.0, 4.0]
    """
    given, recording = as_scene(scene), Recording.open(table, fps, video, size, timestamps, config)
    if given is not None and (picture := recording.picture_size()):
        given = given.resized(picture)
    appearance, looks = check_appearance(appearance, device), as_embeddings(embeddings, len(recording.rows))
    if isinstance(appearance, Network):
        recording.require_video()
        if not online and looks is None and not appearance.is_trained(given.appearance if given else {}):
            from osmo_fast.appearance.network.fitting import fit_heads  # here, so that only the network imports torch

            given = given or Scene(np.zeros((1, 1), bool), whole_picture=False)
            given = replace(
                given, appearance={**given.appearance, **fit_heads(recording, given, appearance, device)[0]}
            )
    engine = Engine(recording.fps, recording.config, given)
    if recording.video is None or appearance == "none":
        return recording.run(engine, None if looks is None else (looks, np.full(len(looks), np.nan, np.float32)))
    return recording.watch(Sight(engine, appearance, device), looks)


def learn_scene(
    table: Table,
    fps: float | None = None,
    video: str | PathLike[str] | None = None,
    *,
    size: tuple[int, int] | None = None,
    timestamps: ArrayLike | None = None,
    appearance: Appearance = "color",
    config: Config = DEFAULTS,
    device: str = "auto",
    obstacles: ArrayLike | str | PathLike[str] | None = None,
    ignore: ArrayLike | str | PathLike[str] | None = None,
) -> Scene:
    """Learn a fixed camera's obstacles, sizes and looks. `Scene.note` says what was found, or why nothing was.

    Args:
        table, fps, size, timestamps, config: As for `track`. Boxes are in pixels.
        video: The footage of those detections. It gives exact outlines, and thin obstacles.
        appearance, device: With video, "color" fits colour to this camera, and "network" the network's heads too.
        obstacles: A mask that you drew, as (H, W) or a picture's path. It takes the place of the learned obstacles.
        ignore: The same for zones whose detections are to be dropped.
    """
    from osmo_fast.scene.learn import learn  # here, so that tracking boxes does not import OpenCV

    return learn(
        Recording.open(table, fps, video, size, timestamps, config), obstacles, ignore, appearance, device
    ).scene
