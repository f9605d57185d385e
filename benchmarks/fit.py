"""Fit the constants of osmo_fast/kernels/constants.py by CMA-ES, or measure how well a fit carries over."""

import argparse
from functools import cache, partial
from multiprocessing import Pool

import cma
import numpy as np

from benchmarks.footage import cases, with_variations
from osmo_fast.kernels.constants import Constants

POPULATION = 16
MOTA_WEIGHT, SWITCH_WEIGHT = 0.1, 5.0  # in HOTA: a tenth fewer switches is worth half a point
PULL_TO_START = 0.02


@cache
def clips():
    return with_variations(cases())


def loss(start, held_out, log_change):
    constants = Constants(*(start * np.exp(log_change)))
    scores = [clip.score(constants) for clip in clips() if clip.sequence != held_out]
    quality = np.mean([score["HOTA"] + MOTA_WEIGHT * score["MOTA"] for score in scores])
    switches = sum(score["IDSW"] for score in scores)
    return SWITCH_WEIGHT * np.log(switches + 1) - quality + PULL_TO_START * np.sum(log_change**2)


def fit(pool, start, spread, generations, held_out=None):
    options = {"CMA_diagonal": True, "popsize": POPULATION, "seed": 1, "verbose": -9}
    search = cma.CMAEvolutionStrategy(np.zeros(len(start)), spread, options)
    for _ in range(generations):
        tried = search.ask()
        search.tell(tried, pool.map(partial(loss, start, held_out), tried))
    return Constants(*(float(f"{value:.2g}") for value in start * np.exp(search.mean)))


def leave_one_out(pool, generations):
    """Score each sequence with constants fitted on the others, from a start that knows only their magnitudes."""
    start = 10 ** (np.round(2 * np.log10(Constants())) / 2)
    print("| Case | HOTA | IDSW | HOTA, no force | IDSW, no force |\n|---|---|---|---|---|")
    for sequence in sorted({case.sequence for case in cases()}):
        constants = fit(pool, start, 0.3, generations, sequence)
        for case in (case for case in cases() if case.sequence == sequence):
            scores = (case.score(constants, attraction=attraction) for attraction in (True, False))
            print(f"| {sequence} {case.detector} |", *(f"{s['HOTA']:.1f} | {s['IDSW']} |" for s in scores), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leave-one-out", action="store_true")
    parser.add_argument("--generations", type=int, default=80)
    options = parser.parse_args()
    clips()[0].score()  # compile once, not in each worker
    with Pool() as pool:
        if options.leave_one_out:
            leave_one_out(pool, options.generations)
        else:
            print(fit(pool, np.array(Constants()), 0.2, options.generations))


if __name__ == "__main__":
    main()
