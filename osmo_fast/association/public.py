"""The public sequences, by domain."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from osmo_fast.association.clips import (
    DISTRACTOR,
    FALSE_ID,
    LEAST_SCORE,
    SCORED,
    Clip,
    assembled,
    truth_table,
    with_true_ids,
)
from osmo_fast.io.mot import read_mot
from osmo_fast.io.score_scale import fit_score_range
from osmo_fast.io.sequence import find_fps
from osmo_fast.rows import BOX, CLASS, FRAME, ID, NO_CLASS, SCORE, SIZE, Floats

PEDESTRIAN, DISTRACTOR_CLASSES = 1, (2, 7, 8, 12)  # MOT17's
START_SCORE = 0.5


class Source(NamedTuple):
    sequences: str  # a glob pattern
    detector: str
    first: int = 1  # the detector was trained on the earlier frames
    every: int = 1


DOMAINS = {
    "street": [Source("MOT17-02", "yolox", 302), Source("MOT17-04", "yolox", 527), Source("CAMPUS-*", "yolov8n")],
    "old detectors": [
        Source("PETS09-S2L1", "frcnn"),
        Source("PETS09-S2L?", "acf"),
        Source("PETS09-S1L1-2", "acf"),
        Source("TUD-Stadtmitte", "frcnn"),
        Source("MOT17-02", "dpm"),
        Source("MOT17-02", "sdp"),
        Source("MOT17-04", "frcnn"),
        Source("MOT17-04", "sdp"),
    ],
    "traffic": [Source("UrbanTracker-*", "from_tracks_yolo")],
    "dance": [Source("dancetrack*", "yolox")],
    "moving camera": [
        Source("MOT17-10", "yolox", 329),
        Source("MOT17-11", "yolox", 452),
        Source("MOT17-1[01]", "sdp"),
        Source("ETH-Sunnyday", "frcnn"),
    ],
    "driving": [Source("KITTI-car-*", "pointrcnn")],
    "3 fps": [
        Source("MOT17-0[24]", "sdp", every=10),
        Source("CAMPUS-*", "yolov8n", every=10),
        Source("PETS09-S2L1", "frcnn", every=2),
        Source("UrbanTracker-*", "from_tracks_yolo", every=10),
    ],
}


def domains(data: Path) -> dict[str, list[Clip]]:
    """Read every domain's clips, named "<sequence> <detector>", from a folder of MOTChallenge sequences."""
    return {
        domain: [_read(folder, source) for source in sources for folder in _folders(data, source)]
        for domain, sources in DOMAINS.items()
    }


def camera_of(name: str) -> str:
    """From a clip's name, that of the clips which show the same place, and so must be held out together."""
    sequence = name.split()[0]
    return sequence.split("-")[0] if sequence.startswith(("PETS09", "CAMPUS")) else sequence


def _folders(data: Path, source: Source) -> list[Path]:
    if folders := sorted(data.glob(source.sequences)):
        return folders
    raise FileNotFoundError(f"{data} holds no sequence {source.sequences}; pass the folder of the public sequences")


def _read(folder: Path, source: Source) -> Clip:
    path = folder / "det" / f"{source.detector}.txt"
    fps, truth = find_fps(path), _truth(_thinned(read_mot(folder / "gt" / "gt.txt"), source))
    if fps is None:
        raise ValueError(f"{folder} states no frame rate; add frameRate to its seqinfo.ini")
    detections = with_true_ids(_detections(_thinned(read_mot(path), source)), truth)
    clip = assembled(f"{folder.name} {source.detector}", fps / source.every, detections, truth)
    if clip is None:
        raise ValueError(f"{path} has no detections, or no scored ground truth, from frame {source.first} on")
    return clip


def _thinned(rows: Floats, source: Source) -> Floats:
    steps, rest = np.divmod(rows[:, FRAME] - source.first, source.every)
    return np.column_stack([steps + 1, rows[:, ID:]]).compress((steps >= 0) & (rest == 0), axis=0)


def _detections(rows: Floats) -> Floats:
    low, high = fit_score_range(rows[:, SCORE], START_SCORE) or (0, 1)
    scores, ones = np.clip((rows[:, SCORE] - low) / (high - low), 0, 1), np.ones(len(rows))
    table = np.column_stack([rows[:, FRAME], FALSE_ID * ones, rows[:, BOX], scores, NO_CLASS * ones])
    return table.compress((scores >= LEAST_SCORE) & (rows[:, SIZE] > 0).all(axis=1), axis=0)


def _truth(rows: Floats) -> Floats:
    classes = rows[:, CLASS] if rows.shape[1] == 9 else np.full(len(rows), PEDESTRIAN)  # MOT15 has no classes
    scored, distracts = (rows[:, SCORE] != 0) & (classes == PEDESTRIAN), np.isin(classes, DISTRACTOR_CLASSES)
    ids = np.unique(rows[:, ID], return_inverse=True)[1] + 1  # DanceTrack's start at 0
    table = truth_table(rows[:, FRAME], ids, rows[:, BOX], np.where(distracts, DISTRACTOR, SCORED))
    return table.compress(scored | distracts, axis=0)
