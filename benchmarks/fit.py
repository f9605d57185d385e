"""Fit the constants that only a scene, pixels or repair bring into play, and print them.

It climbs as the step's own training does, on one clip at a time. Each kind of clip counts alike.
"""

import argparse
from functools import cache, partial
from multiprocessing import get_context

import numpy as np

from benchmarks.filmed import filmed, filmed_pillars
from benchmarks.footage import cases
from benchmarks.pillars import crossings, pillar_clips
from benchmarks.repairs import Clip, published, tracked_by
from osmo_fast import evaluate
from osmo_fast.association.evolution import SPREAD, climb, slope
from osmo_fast.association.tuning import FREE_SWITCHES, SWITCH_PRICE
from osmo_fast.offline.constants import Offline
from osmo_fast.online.constants import Constants

CLIPS = 24  # in a step
KEPT_WORTH = 25.0  # in HOTA or IDF1, for keeping all ids at obstacles


@cache
def kinds(offline):
    """Footage with video, and published results, serve only backwards or behind obstacles: forwards they are scored."""
    repairs = [clip.backwards() for clip in published()]
    pillars = list(map(Clip, filmed_pillars(range(2))))
    found = [repairs, repairs, [Clip(case.backwards()) for case in filmed()], pillars, pillars]
    found.append([Clip(case, pixels=False) for case in pillar_clips()])
    if not offline:
        found += [[tracked_by(peer, case.backwards()) for case in cases()] for peer in ("ByteTrack", "OC-SORT")]
    return found


def moved(start, way):
    return start._make(start * np.exp(SPREAD * way))


def worth(clip, constants):
    offline = isinstance(constants, Offline)
    rows = clip.run(offline=constants) if offline else clip.run(constants, online=True)
    scores = evaluate(rows, clip.case.truth)
    kept, total = crossings(clip.case, rows) if clip.case.scene else (0, 1)
    quality = scores["HOTA" if clip.tracks is None else "IDF1"] + KEPT_WORTH * kept / max(total, 1)
    return quality - SWITCH_PRICE * np.log(FREE_SWITCHES + scores["IDSW"])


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
    with get_context("fork").Pool() as pool:

        def slopes(way, step):
            return pool.map(partial(slope_on_a_clip, start, way), [(step, n) for n in range(CLIPS)], chunksize=1)

        fitted = moved(start, climb(slopes, np.zeros(len(start)), options.steps))
    print(fitted._make(float(f"{value:.2g}") for value in fitted))


if __name__ == "__main__":
    main()
