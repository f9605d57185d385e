"""Fit the tracker's constants by CMA-ES, or measure how well a fit carries over."""

import argparse
from functools import cache, partial
from multiprocessing import Pool

import cma
import numpy as np

from benchmarks.filmed import both_ways, filmed, filmed_pillars, with_looks
from benchmarks.footage import cases, with_variations
from benchmarks.pillars import pillar_clips, score_clips
from benchmarks.repairs import Clip, bytetracked, published
from osmo_fast import evaluate
from osmo_fast.offline.constants import Offline
from osmo_fast.online.constants import Constants

POPULATION = 16
MOTA_WEIGHT, SWITCH_WEIGHT = 0.1, 5.0  # in HOTA: a tenth fewer switches is worth half a point
KEPT_WEIGHT = 8.0
PULL_TO_START = 0.02
AT_OBSTACLES = {
    name: v for name, v in Constants()._asdict().items() if name.startswith(("search_", "hidden_", "exit_"))
}
WITH_PIXELS = {name: v for name, v in Constants()._asdict().items() if name.startswith(("look_", "foreground_"))}
WITH_HINTS = {name: v for name, v in Constants()._asdict().items() if name.startswith(("hint_", "cut_"))}
IN_THE_OPEN = {
    name: value for name, value in Constants()._asdict().items() if name not in AT_OBSTACLES | WITH_PIXELS | WITH_HINTS
}


@cache
def clips():
    return with_variations(cases())


def loss_in_the_open(held_out, constants):
    scores = [clip.score(constants) for clip in clips() if clip.sequence != held_out]
    quality = np.mean([score["HOTA"] + MOTA_WEIGHT * score["MOTA"] for score in scores])
    return SWITCH_WEIGHT * np.log(sum(score["IDSW"] for score in scores) + 1) - quality


def loss_at_obstacles(constants):
    scores = score_clips(pillar_clips(), constants)
    return np.log(scores["IDSW"] + 1) - scores["HOTA"] - KEPT_WEIGHT * scores["kept"] / scores["crossings"]


@cache
def seen_clips():
    return list(map(with_looks, both_ways())), list(map(with_looks, filmed_pillars(range(4))))


def loss_with_pixels(constants):
    plain, pillars = seen_clips()
    scores = score_clips(pillars, constants)
    quality = scores["HOTA"] + np.mean([clip.score(constants)["HOTA"] for clip in plain]) / 2
    return 2 * np.log(scores["IDSW"] + 1) - quality - 2 * KEPT_WEIGHT * scores["kept"] / scores["crossings"]


@cache
def repair_clips():
    """Other trackers' output, then detections, then detections with obstacles."""
    repairs = [*published(), *(clip.backwards() for clip in published()), *map(bytetracked, cases())]
    return (
        repairs,
        [*(Clip(case, pixels=False) for case in clips()), *map(Clip, filmed())],
        list(map(Clip, filmed_pillars([0]))),
    )


def loss_of_repairs(constants, offline=None):
    """A loss of IDF1 counts for many times a gain: no input should be made worse."""
    repairs = repair_clips()[0]
    scores = [evaluate(clip.run(constants, offline, offline is None), clip.case.truth) for clip in repairs]
    gains = np.array([score["IDF1"] - clip.before["IDF1"] for score, clip in zip(scores, repairs, strict=True)])
    return SWITCH_WEIGHT * np.log(sum(score["IDSW"] for score in scores)) - gains.mean() - gains.clip(max=0).sum() / 2


def loss_offline(offline):
    _, plain, pillars = repair_clips()
    hota = np.mean([evaluate(clip.run(offline=offline), clip.case.truth)["HOTA"] for clip in plain])
    scores = score_clips([clip.case for clip in pillars], tracks=[clip.run(offline=offline) for clip in pillars])
    kept = 3 * KEPT_WEIGHT * scores["kept"] / scores["crossings"]
    return (loss_of_repairs(Constants(), offline) - scores["HOTA"]) / 2 - hota - kept


def moved(start, log_change):
    kind = Offline if start.keys() <= set(Offline._fields) else Constants
    return kind(**{name: start[name] * np.exp(change) for name, change in zip(start, log_change, strict=True)})


def anchored(loss, start, log_change):
    return loss(moved(start, log_change)) + PULL_TO_START * np.sum(log_change**2)


def fit(pool, loss, start, spread, generations):
    """`start` names the constants to fit, and gives their first values."""
    options = {"CMA_diagonal": True, "popsize": POPULATION, "seed": 1, "verbose": -9}
    search = cma.CMAEvolutionStrategy(np.zeros(len(start)), spread, options)
    for _ in range(generations):
        tried = search.ask()
        search.tell(tried, pool.map(partial(anchored, loss, start), tried))
    fitted = moved(start, search.mean)
    return fitted._make(float(f"{value:.2g}") for value in fitted)


def leave_one_out(pool, generations):
    """Score each sequence with constants fitted on the others, from a start that knows only their magnitudes."""
    start = {name: 10 ** (round(2 * np.log10(value)) / 2) for name, value in IN_THE_OPEN.items()}
    print("| Case | HOTA | IDSW | HOTA, no force | IDSW, no force |\n|---|---|---|---|---|")
    for sequence in sorted({case.sequence for case in cases()}):
        constants = fit(pool, partial(loss_in_the_open, sequence), start, 0.3, generations)
        for case in (case for case in cases() if case.sequence == sequence):
            scores = (case.score(constants, attraction=attraction) for attraction in (True, False))
            print(f"| {sequence} {case.detector} |", *(f"{s['HOTA']:.1f} | {s['IDSW']} |" for s in scores), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leave-one-out", action="store_true")
    parser.add_argument("--obstacles", action="store_true", help="fit the constants that only a scene brings into play")
    parser.add_argument("--pixels", action="store_true", help="the same for looks and foreground")
    parser.add_argument("--refine", action="store_true", help="the same for another tracker's ids")
    parser.add_argument("--offline", action="store_true", help="the same for the offline pass")
    parser.add_argument("--generations", type=int, default=80)
    options = parser.parse_args()
    clips()[0].score()  # compile once, not in each worker
    with Pool() as pool:
        if options.leave_one_out:
            leave_one_out(pool, options.generations)
        elif options.refine:
            print(fit(pool, loss_of_repairs, WITH_HINTS, 0.3, options.generations))
        elif options.offline:
            print(fit(pool, loss_offline, Offline()._asdict(), 0.3, options.generations))
        elif options.pixels:
            print(fit(pool, loss_with_pixels, WITH_PIXELS, 0.25, options.generations))
        elif options.obstacles:
            print(fit(pool, loss_at_obstacles, AT_OBSTACLES, 0.3, options.generations))
        else:
            print(fit(pool, partial(loss_in_the_open, None), IN_THE_OPEN, 0.2, options.generations))


if __name__ == "__main__":
    main()
