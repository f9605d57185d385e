"""The functions that take a whole table of detections, a whole video, or a live source."""

from collections.abc import Generator
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from numpy.typing import ArrayLike

from osmo_fast.appearance.choice import Appearance
from osmo_fast.config import DEFAULTS, Config
from osmo_fast.io.output import check_outputs
from osmo_fast.pipeline import learning, sinks
from osmo_fast.pipeline.jobs import Job
from osmo_fast.pipeline.loop import flow
from osmo_fast.pipeline.opening import open_table
from osmo_fast.pipeline.sources import FootageSource
from osmo_fast.rows import Bytes, Detector, Floats, Table, as_detections
from osmo_fast.scene.model import Scene, as_scene
from osmo_fast.tracker import Tracker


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
    detector: Detector | None = None,
) -> Floats:
    """Track a sequence's detections, or the objects in a video.

    Args:
        table: A MOTChallenge file, sequence folder or array: frame, id (not read), left, top, width, height, score.
            In a table of 8 or 9 columns, the eighth is the class. Or a video, whose table `detect` makes.
        fps: Frames a second. The default is the video's, else what the table's seqinfo.ini states.
        video: A video file or a folder of images. It gives the frame rate, the size and the appearance.
        scene: The camera's `Scene`, or the path of one. It is rescaled to the picture's size, where that is known.
        online: True promises a causal result, equal to `Tracker.update`'s. False gives the best result there is:
            it learns the scene if none is given, links with both ends in view, fills gaps and smooths.
        size: The picture's width and height. The default comes from where the frame rate's does.
        timestamps: Each frame's seconds or date, from frame 1 (or 0, if the table has it). Or exactly one for
            each frame from the table's first to its last.
        config: The options. With no `score_range`, the scale is read off the table's scores.
        appearance, device: As for `Tracker`. Unless `online`, a network that has no heads is fitted to this footage.
        embeddings: (N, D) your own description of each of the table's rows. It takes colour's place.
        detector: For a video, as for `detect`.

    Returns:
        float64 (M, 9), by frame: frame, id, left, top, width, height, score, class (-1 if none was given), and
        the detection's row in `table` (-1 for a filled or predicted box).

    >>> rows = track([[frame, -1, 100, 100, 40, 100, 0.9] for frame in range(1, 6)], fps=30, online=True)
    >>> rows[-1].tolist()
    [5.0, 1.0, 100.0, 100.0, 40.0, 100.0, 0.9, -1.0, 4.0]
    """
    return Job(
        table, fps, video, scene, online, size, timestamps, appearance, config, device, embeddings, detector
    ).result()


def refine(
    table: Table,
    fps: float | None = None,
    video: str | PathLike[str] | None = None,
    scene: Scene | str | PathLike[str] | None = None,
    online: bool = False,
    detections: Table | None = None,
    *,
    size: tuple[int, int] | None = None,
    timestamps: ArrayLike | None = None,
    appearance: Appearance = "color",
    config: Config = DEFAULTS,
    device: str = "auto",
    embeddings: ArrayLike | None = None,
) -> Floats:
    """Repair the identities in another tracker's output. The other arguments and the result are `track`'s.

    Args:
        table: That tracker's MOTChallenge rows, as a file or an array.
        online: True promises a causal result, equal to `Refiner.update`'s.
        detections: What it was given. They show which of its boxes it made up, and those that it left unused may
            continue tracks. In the result and in `embeddings`, their rows come after the table's.

    >>> broken = [[frame, 7 if frame < 15 else 8, 100 + frame, 100, 40, 100, 1] for frame in range(1, 31)]
    >>> set(refine(broken, fps=30)[:, 1].tolist())
    {7.0}
    """
    options = size, timestamps, appearance, config, device, embeddings
    return Job(table, fps, video, scene, online, *options, refines=True, detections=detections).result()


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
    detector: Detector | None = None,
) -> Scene:
    """Learn a fixed camera's obstacles, sizes and colours. `Scene.note` says what was found, or why nothing was.

    Args:
        table, fps, size, timestamps, config, detector: As for `track`. Boxes are in pixels.
        video: The footage of those detections. It gives exact outlines, and thin obstacles.
        appearance, device: With video, "color" fits colour to this camera, and "network" the network's heads too.
            "cuda" also runs the maps on that GPU.
        obstacles: A mask that you drew, as (H, W) or a picture's path. It takes the place of the learned obstacles.
        ignore: The same for zones whose detections are to be dropped.
    """

    job = Job(table, fps, video, None, False, size, timestamps, appearance, config, device, detector=detector)
    return learning.learn_scene(job, obstacles, ignore).scene


def detect(
    video: str | PathLike[str],
    detector: Detector = "motion",
    *,
    fps: float | None = None,
    online: bool = False,
    device: str = "auto",
) -> Floats:
    """Find the objects in each frame of a video file or a folder of images.

    Args:
        detector: "motion" for the built-in one; a Hugging Face model's name or folder; or any function from a BGR
            frame to rows of x1, y1, x2, y2, score[, class], or to `supervision.Detections`.
        online: True keeps the built-in detector from looking at later frames first.

    Returns:
        float64 (N, 8), a table for `track`: frame, -1, left, top, width, height, score, class (or -1).
    """
    return Job(video, fps, online=online, device=device, detector=detector).recording().rows


def render(
    tracks: Table,
    video: str | PathLike[str] | None,
    output: str | PathLike[str],
    scene: Scene | str | PathLike[str] | None = None,
    *,
    fps: float | None = None,
    size: tuple[int, int] | None = None,
) -> None:
    """Draw any tracker's boxes, ids and trails on their video, and write it as .mp4, .mov, .mkv or .webm.

    With a `scene`, it also draws the obstacles, and where each object behind one should come out.
    `fps` and `size` are as for `track`.
    """

    check_outputs([Path(output)], [Path(path) for path in (tracks, video, scene) if isinstance(path, str | PathLike)])
    sinks.render(open_table(tracks, fps, video, size), Path(output), as_scene(scene))


class Moment(NamedTuple):
    """One frame, and what was found in it."""

    number: int  # from 1. A live source's dropped frames count too.
    time_s: float  # since the first frame, or since 1970 in a live source
    frame: Bytes  # BGR
    detections: Floats  # (N, 6) x1, y1, x2, y2, score, class
    tracks: Floats  # as `Tracker.update` returns them
    tracker: Tracker  # to ask for its `events` and `reasons`
    dropped: int  # the frames so far that were damaged, or came while the detector was busy


def follow(
    source: str | int | PathLike[str],
    detector: Detector | None = None,
    *,
    fps: float | None = None,
    scene: Scene | str | PathLike[str] | None = None,
    appearance: Appearance = "color",
    config: Config = DEFAULTS,
    device: str = "auto",
) -> Generator[Moment]:
    """Yield a `Moment` for each frame. A live source goes on, through breaks, until you stop asking.

    Args:
        source: An RTSP or HTTP address, a camera's number, a video file or a folder of images.
        detector: As for `detect`.
        fps: In place of the source's own.
        scene, appearance, config, device: As for `Tracker`.
    """

    job = Job(source, fps, None, scene, True, appearance=appearance, config=config, device=device, detector=detector)
    with job.following() as (frames, stages, tracker), closing(flow(frames, *stages)) as pieces:
        assert isinstance(frames, FootageSource) and tracker
        for piece in pieces:
            if piece.picture is not None:
                found = as_detections(piece.rows)
                yield Moment(frames.frames, piece.time_s, piece.picture, found, piece.tracks, tracker, frames.dropped)
