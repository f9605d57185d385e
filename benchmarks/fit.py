"""Fit the constants that only a scene, pixels, repair or the offline pass bring into play, and print them.

It climbs as the step's own training does, on one clip at a time. Each kind of clip counts alike.
"""

import argparse
from functools import cache, partial
from multiprocessing import Pool

import numpy as np

from benchmarks.filmed import both_ways, filmed_pillars
from benchmarks.footage import cases, walkers
from benchmarks.pillars import crossings, pillar_clips
from benchmarks.repairs import Clip, bytetracked, published
from osmo_fast import evaluate
from osmo_fast.offline.constants import Offline
from osmo_fast.online.constants import Constants
from osmo_fast.training.association import public
from osmo_fast.training.association.evolution import SPREAD, climb, slope

CLIPS = 24  # in a step
SWITCH_PRICE, KEPT_WORTH = 2.0, 15.0  # in HOTA or IDF1: for e times as many, and for keeping all ids at obstacles


@cache
def kinds(offline):
    repairs = [*published(), *(clip.backwards() for clip in published())]
    found = [repairs, repairs, list(map(bytetracked, walkers())), list(map(Clip, both_ways()))]
    found += [list(map(Clip, filmed_pillars(range(2))))] * 2 + [[Clip(case, pixels=False) for case in pillar_clips()]]
    return found + [[Clip(case, pixels=False) for case in cases(name)] for name in public.DOMAINS if offline]


def moved(start, way):
    return start._make(start * np.exp(SPREAD * way))


def worth(clip, constants):
    offline = isinstance(constants, Offline)
    rows = clip.run(offline=constants) if offline else clip.run(constants, online=True)
    scores = evaluate(rows, clip.case.truth)
    kept, total = crossings(clip.case, rows) if clip.case.scene else (0, 1)
    quality = scores["HOTA" if clip.tracks is None else "IDF1"] + KEPT_WORTH * kept / max(total, 1)
    return quality - SWITCH_PRICE * np.log(3 + scores["IDSW"])


def slope_on_a_clip(start, way, seed):
    rng, given = np.random.default_rng(seed), kinds(isinstance(start, Offline))
    clips = given[rng.integers(len(given))]
    clip = clips[rng.integers(len(clips))]
    return slope(lambda nudge: worth(clip, moved(start, way + nudge)), len(way), rng)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--offline", action="store_true", help="the offline pass's, and not the step's")
    parser.add_argument("--steps", type=int, default=80)
    options = parser.parse_args()
    start = Offline() if options.offline else Constants()
    for clips in kinds(options.offline):  # once, not in each worker
        for clip in clips:
            worth(clip, start)
    with Pool() as pool:

        def slopes(way, step):
            return pool.map(partial(slope_on_a_clip, start, way), [(step, n) for n in range(CLIPS)], chunksize=1)

        fitted = moved(start, climb(slopes, np.zeros(len(start)), options.steps))
    print(fitted._make(float(f"{value:.2g}") for value in fitted))


if __name__ == "__main__":
    main()
