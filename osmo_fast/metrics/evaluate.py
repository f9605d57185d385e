"""From two tables to their scores: which rows count, and which excuse a box."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path

import numpy as np

from osmo_fast.io.mot import as_rows, check_unique_ids
from osmo_fast.io.sequence import find_name, find_truth
from osmo_fast.metrics.overlaps import EPSILON, MATCH_IOU, Overlaps, find_overlaps, in_strips
from osmo_fast.metrics.scores import Comparison, Tally, scores_of
from osmo_fast.native.pairing import best_matching
from osmo_fast.notices import progress, warn
from osmo_fast.rows import BOX, CLASS, FRAME, ID, LEFT, SCORE, Flags, Floats, Table

Classes = Collection[int] | None
PEDESTRIAN = 1
MOT17_DISTRACTORS = (2, 7, 8, 12)  # person on a vehicle, static person, distractor, reflection
NON_MOTORISED = 6  # a vehicle, and a further distractor in MOT20


def evaluate(
    tracks: Table,
    truth: Table,
    *,
    classes: Classes = None,
    distractors: Classes = None,
) -> dict[str, float]:
    """Score tracks against ground truth.

    Args:
        tracks, truth: MOTChallenge files or rows. Truth rows with 0 in column 7 are not scored.
            Truth of 8 or 9 columns has a class in column 8. Or folders of sequences, whose scores are combined.
        classes: The truth classes to score. By default all that have a row to score: in MOT17, pedestrians.
        distractors: Truth classes that excuse a box matched to them. By default MOT17's or MOT20's when pedestrians
            alone are scored, and otherwise none.

    Returns:
        HOTA, MOTA, MOTP, IDF1, IDP and IDR in percent, and the counts MT, ML, FP, FN, IDSW and FM.

    >>> truth = [[frame, 7, 10, 10, 40, 100, 1] for frame in range(1, 5)]
    >>> scores = evaluate(truth[:3], truth)
    >>> scores["MOTA"], scores["FN"]
    (75.0, 1)
    """
    if isinstance(tracks, str | PathLike) and isinstance(truth, str | PathLike) and Path(tracks).is_dir():
        return scores_of(*tally_folder(Path(tracks), Path(truth), classes, distractors).values())
    return scores_of(tally(tracks, truth, classes, distractors))


def tally_folder(tracks: Path, truth: Path, classes: Classes, distractors: Classes) -> dict[str, Tally]:
    """Each NAME.txt or NAME.csv of `tracks` against NAME/gt/gt.txt or NAME.txt of `truth`."""
    known = {path.stem if path.is_file() else path.name for path in truth.iterdir()}
    files = sorted(path for path in tracks.iterdir() if path.suffix in (".csv", ".txt") and path.name[0] != ".")
    pairs = {file.stem: (file, found) for file in files if (found := find_truth(truth, file.stem))}
    if not pairs:
        raise ValueError(f"no NAME.txt in {tracks} has a NAME/gt/gt.txt or NAME.txt in {truth}")
    untracked = {
        name for name in known if find_truth(truth, name) not in (None, *(found for _, found in pairs.values()))
    }
    for lack, names in ("ground truth", {file.stem for file in files} - set(pairs)), ("tracks", untracked):
        if names:
            warn(f"not scored, for want of {lack}: {', '.join(sorted(names))}")
    return {name: tally(*pairs[name], classes, distractors) for name in progress(pairs, "Scoring", unit="sequence")}


def tally(tracks: Table, truth: Table, classes: Classes = None, distractors: Classes = None) -> Tally:
    if isinstance(truth, str | PathLike) and Path(truth).is_dir():
        truth = Path(truth, "gt", "gt.txt")
    track_rows, truth_rows = _load(tracks, "tracks"), _load(truth, "truth")
    track_rows, strips = in_strips(track_rows)
    truth_rows = truth_rows.take(np.argsort(truth_rows[:, FRAME], kind="stable"), axis=0)
    scored, excusing = _roles(truth_rows, classes, distractors, _is_mot20(truth))
    if not scored.any():
        warn(f"{_name(truth, 'truth')} has no box to score, so every tracked box counts as false")
    overlaps = find_overlaps(truth_rows, track_rows, strips)

    kept = np.ones(len(track_rows), bool)
    if excusing.any():
        close = overlaps.where(overlaps.iou >= MATCH_IOU - EPSILON)
        kept[close.track[best_matching(*close) & excusing[close.truth]]] = False
    overlaps = overlaps.where(scored[overlaps.truth] & kept[overlaps.track])
    overlaps = Overlaps((scored.cumsum() - 1)[overlaps.truth], (kept.cumsum() - 1)[overlaps.track], overlaps.iou)

    return Comparison(truth_rows[scored, :LEFT], track_rows[kept, :LEFT], overlaps).tally()


def _is_mot20(truth: Table) -> bool:
    """Its truth is laid out as MOT17's, so only its sequence's name tells."""
    if not isinstance(truth, str | PathLike):
        return False
    return any(
        name.upper().startswith("MOT20") for name in [*Path(truth).absolute().parts[-3:], find_name(Path(truth))]
    )


def _name(table: Table, argument: str) -> str:
    return str(table) if isinstance(table, str | PathLike) else f"`{argument}`"


def _load(table: Table, argument: str) -> Floats:
    rows, name = as_rows(table, argument), _name(table, argument)
    check_unique_ids(rows[:, FRAME], rows[:, ID], name)
    if not np.isfinite(rows[:, BOX]).all():
        frame, track_id = rows[np.isfinite(rows[:, BOX]).all(axis=1).argmin(), :LEFT]
        raise ValueError(f"{name}: the box of id {track_id:.0f} in frame {frame:.0f} is not finite")
    return rows


def _roles(truth: Floats, classes: Classes, distractors: Classes, mot20: bool) -> tuple[Flags, Flags]:
    """Flag the rows that are scored, and those that excuse a box."""
    marked = truth[:, SCORE] != 0
    if truth.shape[1] not in (8, 9):
        if len(truth) and (classes or distractors):
            raise ValueError(f"classes were named, but truth of {truth.shape[1]} columns has none; it needs 8 or 9")
        return marked, np.zeros(len(truth), bool)
    labels = truth[:, CLASS].copy()
    present = np.unique(labels).tolist()
    wanted = set(classes or (present if len(present) == 1 else _marked_classes(labels[marked])))
    if not wanted.intersection(present):
        raise ValueError(
            f"the truth has no class {_listed(wanted)}; pass `classes` (--classes) from its own: {_listed(present)}"
        )
    if distractors is None:
        distractors = (*MOT17_DISTRACTORS, *[NON_MOTORISED] * mot20) if wanted == {PEDESTRIAN} else ()
    scored = np.zeros(len(truth), bool)
    for label in wanted:
        members = labels == label
        # MOT17 has 0 in column 7 of every class but pedestrians, so there the 0 cannot mean "leave this row out".
        scored |= members & marked if label == PEDESTRIAN or marked[members].any() else members
    return scored, np.isin(labels, list(distractors)) & ~scored


def _marked_classes(labels: Floats) -> list[float]:
    """MOT17's own distractors are unmarked. Where a copy marks them, their high numbers give them away."""
    classes: list[float] = np.unique(labels).tolist()
    return (
        [PEDESTRIAN]
        if not classes or (classes[0] == PEDESTRIAN and set(classes[1:]) <= set(MOT17_DISTRACTORS[1:]))
        else classes
    )


def _listed(labels: Collection[float]) -> str:
    return ", ".join(f"{label:g}" for label in sorted(labels)[:20])
