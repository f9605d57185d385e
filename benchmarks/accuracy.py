"""Print what each part of the step is worth, and the scores from video alone."""

from statistics import geometric_mean, mean

import numpy as np

from benchmarks.footage import DATA, cases
from osmo_fast import evaluate, track
from osmo_fast.association import public, tuning
from osmo_fast.online.model import trained

NUDGES, NUDGE = 4, 0.1  # one changed match changes many after it, so ablations average over nudged constants
ABLATIONS = {
    "All of it": {},
    "No force": {"force_gain": 0},
    "Boxes under force count in full": {"force_noise": 0},
    "New ids come as soon beside a force": {"force_new_id_odds": 0},
    "No camera motion": {"camera_doubt": 1e9},
    "The network does not judge boxes": {"distrust_noise": 0, "judged_noise": 1},
    "No LINK": {"link_odds": -1e3},
}


def print_videos():
    print("| Video | MOTA | IDF1 | MOTA, online | IDF1, online |\n" + "|---" * 5 + "|")
    for name in "PETS09-S2L1", "PETS09-S2L2", "TUD-Stadtmitte":
        scores = [evaluate(track(DATA / name / "video.mp4", online=online), DATA / name) for online in (False, True)]
        print(f"| {name} |", *(f"{own[metric]:.1f} |" for own in scores for metric in ("MOTA", "IDF1")))


def print_ablations():
    print("| Tracker | HOTA | IDSW |\n|---|---|---|")
    ways = np.random.default_rng(0).normal(0, NUDGE, (NUDGES, len(trained().tuning)))
    for name, changes in ABLATIONS.items():
        models = [tuning.nudged(trained(), way).with_constants(**changes) for way in ways]
        found = [[case.score(model=model) for model in models for case in cases(own)] for own in public.DOMAINS]
        hota = mean(mean(each["HOTA"] for each in scores) for scores in found)
        switches = geometric_mean(sum(each["IDSW"] for each in scores) / NUDGES for scores in found)
        print(f"| {name} | {hota:.2f} | {switches:.0f} |", flush=True)


if __name__ == "__main__":
    print_ablations()
    print()
    print_videos()
