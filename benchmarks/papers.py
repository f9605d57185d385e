"""Print the papers' tables: OSMO's Table 2 on other trackers' output, and the attraction-force paper's Table 1."""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.filmed import filmed, watch
from benchmarks.footage import DATA
from benchmarks.repairs import PILLARS, Clip, published
from osmo_fast import Scene, evaluate, refine
from osmo_fast.association.clips import with_true_ids
from osmo_fast.io.images import read_mask

METRICS = ("MOTA", "IDF1", "IDP", "IDR", "MT", "ML", "FP", "FN", "IDSW", "FM")
NO_OBSTACLES = Scene(np.zeros((1, 1)))
PUBLISHED = {  # MOTA, MOTP, MT and ML in percent, as that paper prints them
    "PETS09-S2L1": {
        "Li, Bloch and Shen": "93.6 | 71.3 | 100 | 0",
        "Breitenstein et al.": "79.7 | 56.3 | | ",
        "Possegger et al.": "98.1 | 80.5 | 100 | 0",
        "Jianming et al.": "93.4 | 68.2 | 100 | 0",
    },
    "PETS09-S2L2": {
        "Li, Bloch and Shen": "68.2 | 60.7 | | ",
        "Breitenstein et al.": "50.0 | 56.3 | | ",
        "Possegger et al.": "66.0 | 64.8 | | ",
        "Jianming et al.": "66.7 | 58.6 | | ",
    },
}


def print_row(name, scores):
    print(f"| {name} |", *(f"{scores[m]:.1f} |" if isinstance(scores[m], float) else f"{scores[m]} |" for m in METRICS))


def with_scene(clip, scene):
    """The same pictures, under another scene."""
    recording, _, seen = clip.viewed
    other = replace(clip)
    other.viewed = recording, scene, seen
    return other


def true_scene(case):
    drawn = DATA / case.sequence / "obstacles.png"
    return Scene(read_mask(drawn) | (case.scene is not None and case.scene.obstacles)) if drawn.exists() else None


def print_osmo(spans):
    print("| Tracker |", *(f"{name} |" for name in METRICS), "\n" + "|---" * (len(METRICS) + 1) + "|")
    for clip in published(spans):
        clip = replace(clip, learns=True)
        case, true = clip.case, true_scene(clip.case)
        print_row(f"**{case.sequence} {case.detector.replace(PILLARS, ', pillars')}**", clip.before)
        variants = {
            "+A": with_scene(clip, NO_OBSTACLES),
            "+A+S": clip,
            "+A+S, true mask": true and with_scene(clip, true),
        }
        for name, variant in variants.items():
            if variant:
                print_row(name, evaluate(variant.run(online=True), case.truth))
        print_row("Offline", evaluate(clip.run(), case.truth))


def with_true_ids_only(case):
    """The detections of scored people, under their ids: the most that choosing and linking them could give."""
    rows = with_true_ids(case.detections * [1, 0, 1, 1, 1, 1, 1], case.truth[case.truth[:, 6] != 0])
    return rows[rows[:, 1] > 0]


def print_attraction():
    print("| Sequence | Tracker | MOTA | MOTP | MT, % | ML, % |\n" + "|---" * 6 + "|")
    for case in filmed():
        if case.sequence in PUBLISHED and case.detector == "acf":
            people = len(np.unique(case.truth[case.truth[:, 6] != 0, 1]))
            results = {
                "osmo_fast, online": watch(case),
                "osmo_fast, offline": Clip(case).run(),
                "True ids": (known := with_true_ids_only(case)),
                "True ids, refined offline": refine(known, case.fps),
            }
            for name, rows in results.items():
                s = evaluate(rows, case.truth)
                shares = (f"{100 * s[kind] / people:.0f} |" for kind in ("MT", "ML"))
                print(f"| {case.sequence} | {name} | {s['MOTA']:.1f} | {s['MOTP']:.1f} |", *shares)
            for name, figures in PUBLISHED[case.sequence].items():
                print(f"| | {name} | {figures} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pillars", type=int, nargs="*", help=f"left and right edges, for the results named *{PILLARS}")
    print_osmo(np.reshape(parser.parse_args().pillars, (-1, 2)).tolist())
    print()
    print_attraction()


if __name__ == "__main__":
    main()
