"""Learning a scene from a camera's detections, and from its video if there is one."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from os import PathLike
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from osmo_fast.config import check_size
from osmo_fast.io.recording import Recording, Shot
from osmo_fast.native.devices import gpu_of
from osmo_fast.online.engine import Engine
from osmo_fast.rows import BOX, CORNER, HEIGHT, SIZE, WH, WIDTH, XY, Bytes, Flags, Floats, Ints, Singles
from osmo_fast.scene.learning import voids
from osmo_fast.scene.learning.energy import energy_map, peaks
from osmo_fast.scene.learning.masks import regions
from osmo_fast.scene.learning.proposals import LEAST_CROSSINGS, near_peaks
from osmo_fast.scene.learning.traffic import Traffic
from osmo_fast.scene.model import Scene, resized_mask, same_shape, scaled_size
lazy from osmo_fast.io.images import read_mask, shrunk
lazy from osmo_fast.scene.learning import outline
lazy from osmo_fast.scene.learning.pixels import PixelEvidence

LONGEST_SIDE_PX = {True: 960, False: 480}  # of the maps, with video and without
LEARNING_LOST_S = 8.0  # the tracker's memory while learning: a crossing that takes longer is missed
SAMPLED_ROWS = 5000  # enough to say where the boxes lie
LEAST_OBJECTS, LEAST_HEIGHT_PX = 4, 4.0
SPELL_S, LOOKS_PER_S = 15.0, 4.0
MOVING = 0.35  # a fixed camera's frames share more of their edges with the background than this
# The stopping rule of section 3.3: from t_gamma on, stop once doubling the time changes less than gamma of the map.
T_GAMMA_S, GAMMA = 150.0, 0.05

type Mask = ArrayLike | str | PathLike[str]
type Evidence = PixelEvidence | None  # a dataclass evaluates its annotations, which would import OpenCV
type Spells = Generator[tuple[list[int], list[Bytes]]]


class Fitter(Protocol):
    """It is shown the frames that the scene is learned from, and gives `Scene.appearance`."""

    def add_spell(self, frames: list[Bytes], boxes: list[Floats], pieces: list[Ints]) -> None: ...

    def fitted(self) -> dict[str, Singles]: ...


class NotInPixels(ValueError):
    """The boxes do not lie in a picture, so they have no scene."""


@dataclass
class Lesson:
    """A learned scene, with the steps that led to it. Those may be on a smaller scale than the picture."""

    scene: Scene
    traffic: Traffic
    energy: NDArray[np.float32]
    peaks: Ints
    pixels: Evidence


def learn(
    recording: Recording,
    drawn_obstacles: Mask | None = None,
    drawn_ignore: Mask | None = None,
    device: str = "auto",
    shots: Iterator[Shot] | None = None,
    fitter: Fitter | None = None,
) -> Lesson:
    """Drawn obstacles take the place of learned ones. `shots` are the video's, if the caller decodes it anyway."""
    gpu = gpu_of(device, needed=False)
    obstacles, ignore = _as_mask(drawn_obstacles, "obstacles"), _as_mask(drawn_ignore, "ignore")
    drawn = [mask for mask in (obstacles, ignore) if mask is not None]
    known_size = recording.picture_size() or next(((mask.shape[1], mask.shape[0]) for mask in drawn), None)
    size = check_size(known_size) if known_size else _extent(recording.rows)
    ignore = None if ignore is None else _fitted(ignore, size, "ignore")
    scene = Scene(np.zeros(size[::-1], bool) if obstacles is None else _fitted(obstacles, size, "obstacles"), ignore)
    longest = (
        LONGEST_SIDE_PX[False] if recording.video is None else min(LONGEST_SIDE_PX[True], max(recording.video.size))
    )
    scale = min(1.0, longest / max(size))
    small = scaled_size(size, scale)

    traffic, sizes = _track(recording, scene, scale)
    energy = energy_map(traffic, small[::-1], gpu)
    allowed = np.ones(energy.shape, bool) if ignore is None else ~resized_mask(ignore, small)
    found_peaks = peaks(energy * allowed, min(round(traffic.height), max(small)))
    proposed = near_peaks(found_peaks, traffic.height, energy.shape) & allowed
    if recording.video is None:
        pixels, found = None, voids.segment(traffic, proposed)
    else:
        pixels = PixelEvidence(small[::-1], gpu)
        found = _watch(_spells(recording, small, shots), recording, traffic, proposed, pixels, fitter)

    found &= allowed
    background = None if pixels is None else pixels.background()
    fitted = fitter.fitted() if fitter else {}
    scene = replace(scene, background=background, sizes=sizes, appearance=fitted, whole_picture=bool(known_size))
    if obstacles is not None:
        scene = replace(scene, note="The obstacles are as drawn.")
    elif pixels and np.median(pixels.stillness) < MOVING:
        scene = replace(scene, background=None, sizes=sizes[:0], note="No obstacles: the camera moves.")
    elif traffic.objects < LEAST_OBJECTS:
        scene = replace(
            scene, note=f"No obstacles: too little traffic ({traffic.objects} tracks). Give longer footage."
        )
    else:
        scene = replace(
            scene,
            obstacles=resized_mask(found, size) if found.any() else scene.obstacles,
            note=_describe(found, traffic),
        )
    return Lesson(scene, traffic, energy, found_peaks, pixels)


def _describe(found: Flags, traffic: Traffic) -> str:
    if not found.any():
        return (
            f"No obstacles: of {traffic.objects} tracks, no {LEAST_CROSSINGS} passed behind the same fixed thing. "
            "If there is one, this is too little traffic."
        )
    count = sum(1 for _ in regions(found))
    obstacles = "1 obstacle" if count == 1 else f"{count} obstacles"
    return f"{obstacles}, covering {found.mean():.1%} of the picture, from {traffic.objects} tracks."


def _extent(rows: Floats) -> tuple[int, int]:
    """The size that the detections span. A few far-away ones do not count."""
    boxes = rows[:: 1 + len(rows) // SAMPLED_ROWS, BOX]
    boxes = boxes[np.isfinite(boxes).all(axis=1)]
    if not len(boxes):
        return 1, 1
    width, height = np.quantile(boxes[:, XY] + boxes[:, WH], 0.999, axis=0, method="lower").clip(1, 1e9).tolist()
    try:
        return check_size((math.ceil(width), math.ceil(height)))
    except ValueError as error:
        raise NotInPixels(str(error)) from None


def _as_mask(given: Mask | None, name: str) -> Flags | None:
    if given is None:
        return None
    mask = read_mask(Path(given)) if isinstance(given, str | PathLike) else np.asarray(given) != 0
    if mask.ndim != 2 or not mask.size:
        raise ValueError(f"`{name}` has shape {mask.shape}; pass a mask of (H, W)")
    return mask


def _fitted(mask: Flags, size: tuple[int, int], name: str) -> Flags:
    if not same_shape((mask.shape[1], mask.shape[0]), size):
        raise ValueError(
            f"the `{name}` mask is {mask.shape[1]}x{mask.shape[0]}, and the picture {size[0]}x{size[1]}, "
            "another shape; draw it over a whole frame"
        )
    return resized_mask(mask, size)


def _track(recording: Recording, scene: Scene, scale: float) -> tuple[Traffic, Floats]:
    """The product's own tracker stands in for the paper's DPNMS."""
    config = replace(
        recording.config, predict_hidden=False, max_lost_s=max(recording.config.max_lost_s, LEARNING_LOST_S)
    )
    engine = Engine(recording.fps, config, scene)
    rows = engine.run(recording.rows, recording.frame_times())
    engine.warn()
    some = rows[:: 1 + len(rows) // SAMPLED_ROWS]
    if len(some) and np.median(some[:, HEIGHT]) < LEAST_HEIGHT_PX:
        raise NotInPixels(
            f"the boxes are typically {np.median(some[:, HEIGHT]):.2g} high; a scene needs them in pixels"
        )
    centres = some[:, CORNER] + some[:, SIZE] / 2
    if 2 * ((centres < 0) | (centres > scene.size)).any(axis=1).sum() > len(some):
        raise NotInPixels("most boxes lie outside the picture of {}x{}; check `size` (--size)".format(*scene.size))
    # A box over the whole picture says nothing.
    telling = (rows[:, WIDTH] < scene.size[0]) | (rows[:, HEIGHT] < scene.size[1])
    rows = rows if telling.all() else rows[telling]
    return Traffic.of(rows, recording.fps, scale), engine.learned_sizes()


def _watch(
    spells: Spells,
    recording: Recording,
    traffic: Traffic,
    proposed: Flags,
    pixels: PixelEvidence,
    fitter: Fitter | None,
) -> Flags:
    """Stream the video into the evidence until the obstacles settle, or it ends."""
    found, check_at = None, recording.first_frame + T_GAMMA_S * recording.fps
    with closing(spells):
        for numbers, frames in spells:
            seen, unseen, pieces = traffic.boxes_at(numbers)
            pixels.add_spell(frames, seen, unseen)
            if fitter:
                fitter.add_spell(frames, seen, pieces)
            if numbers[-1] >= check_at:
                earlier, found = found, outline.segment(pixels, traffic, proposed)
                if earlier is not None and (earlier ^ found).sum() < GAMMA * found.sum():
                    return found
                check_at += check_at - recording.first_frame
            frames.clear()
    return outline.segment(pixels, traffic, proposed)


def _spells(recording: Recording, size: tuple[int, int], decoded: Iterator[Shot] | None) -> Spells:
    """Yield a few frames a second with their numbers, in spells of equal length."""
    step = math.ceil(recording.fps / LOOKS_PER_S)
    looks = (recording.last_frame - recording.first_frame) // step + 1
    spell_looks = math.ceil(looks / math.ceil(looks / (SPELL_S * LOOKS_PER_S)))
    wanted = range(recording.first_frame, recording.last_frame + 1, step)
    given = takewhile(lambda shot: shot.number < wanted.stop, decoded or recording.shots(wanted, size))
    frames = ((number, shrunk(frame, size)) for number, frame, *_ in given if number in wanted and frame is not None)
    with closing(frames):
        while spell := list(islice(frames, spell_looks)):
            numbers, pictures = map(list, zip(*spell, strict=True))
            del spell
            yield numbers, pictures
