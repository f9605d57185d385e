"""Print the tables of what a scene is worth: with obstacles stood in the footage, and in the footage as it is."""

from dataclasses import replace

import numpy as np

from benchmarks.footage import DATA, walkers
from benchmarks.pillars import pillar_clips, score_clips
from osmo_fast import learn_scene
from osmo_fast.io.images import read_mask
from osmo_fast.scene.learning.traffic import painted, rectangles

UNFITTED_SEED = 100
LEAST_VISITORS = 3


def walked(case, shape):
    """Where the boxes of several people have been. Elsewhere an obstacle can neither be learned nor matter."""
    people = case.truth[case.truth[:, 6] != 0]
    visitors = np.zeros(shape, int)
    for person in np.unique(people[:, 1]):
        rows = people[people[:, 1] == person]
        boxes = np.hstack([rows[:, 2:4] + rows[:, 4:6] / 2, rows[:, 4:6]])
        visitors += painted(rectangles(boxes), np.ones(len(rows)), shape) > 0
    return visitors >= LEAST_VISITORS


def overlap(found, true, where):
    return 100 * (found & true & where).sum() / max(1, ((found | true) & where).sum())


def print_pillars():
    clips = pillar_clips(UNFITTED_SEED)
    learned = [replace(c, scene=learn_scene(c.detections, c.fps, size=c.scene.size)) for c in clips]
    print("| Scene | HOTA | IDF1 | IDSW | Crossings that kept their id |\n|---|---|---|---|---|")
    for name, given in {
        "None": [replace(c, scene=None) for c in clips],
        "Learned from tracks alone": learned,
        "True": clips,
    }.items():
        print(
            f"| {name} |",
            "{HOTA:.1f} | {IDF1:.1f} | {IDSW:,} | {kept:,} of {crossings:,} |".format(**score_clips(given)),
        )
    overlaps = np.array(
        [
            overlap(found.scene.obstacles, true.scene.obstacles, walked(true, true.scene.obstacles.shape))
            for found, true in zip(learned, clips, strict=True)
        ]
    )
    print(f"\nThe learned masks' median IoU is {np.median(overlaps):.0f}%.", end=" ")
    print(f"In {(overlaps == 0).sum()} of the {len(clips)} clips, neither obstacle is found.")


def print_plain():
    print("| Case | HOTA | HOTA with its scene | Mask IoU | Found |\n|---|---|---|---|---|")
    for case in walkers():
        video, drawn = DATA / case.sequence / "video.mp4", DATA / case.sequence / "obstacles.png"
        scene = learn_scene(case.detections, case.fps, video if video.exists() else None)
        found = scene.obstacles
        iou = f"{overlap(found, read_mask(drawn), walked(case, found.shape)):.0f}%" if drawn.exists() else ""
        scores = (f"{given.score()['HOTA']:.1f} |" for given in (case, replace(case, scene=scene)))
        print(
            f"| {case.sequence} {case.detector} |", *scores, iou, "|", scene.note.replace(":", ",").split(",")[0], "|"
        )


if __name__ == "__main__":
    print_pillars()
    print()
    print_plain()
