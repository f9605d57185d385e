"""The whole training: rounds in which the networks learn from the tracker's own runs, and its constants are tuned."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context
from multiprocessing.pool import Pool

import numpy as np

from osmo_fast.arrays import Floats
from osmo_fast.online.model import NETWORKS, Model
from osmo_fast.progress import progress
from osmo_fast.training.association import evolution, tuning
from osmo_fast.training.association.augment import augmented
from osmo_fast.training.association.clips import Clip
from osmo_fast.training.association.networks import fitted
from osmo_fast.training.association.simulation import KINDS, simulated
from osmo_fast.training.association.teacher import Samples, lessons

SIMULATED, SIMULATED_IN_TUNING = 0.45, 0.25  # shares of the clips
MOST_SAMPLES = 500, 200, 300  # from one clip, for each network
REMEMBERED_ROUNDS = 3
TUNING_CLIPS = 60  # in a step


@dataclass(frozen=True)
class Round:
    clips: int
    fitting_steps: int
    tuning_steps: int = 0


BRIEF = Round(200, 600), Round(600, 2000, 20), Round(2000, 6000, 50)  # for comparing, where many models are needed
PLAN = *BRIEF, Round(3000, 12_000, 100), Round(5000, 30_000, 150)
_domains: list[list[Clip]] = []  # in a worker


def _draw(seed: tuple[int, ...], simulated_share: float) -> tuple[Clip, np.random.Generator]:
    rng = np.random.default_rng(seed)
    if not _domains or rng.random() < simulated_share:
        return simulated(KINDS[rng.integers(len(KINDS))], rng), rng
    clips = _domains[rng.integers(len(_domains))]
    return augmented(clips[rng.integers(len(clips))], rng), rng


def _learn(seed: tuple[int, ...], model: Model) -> list[Samples]:
    clip, rng = _draw(seed, SIMULATED)
    found = lessons(clip, model)
    kept = (rng.permutation(len(each.answers))[:most] for each, most in zip(found, MOST_SAMPLES, strict=True))
    return [Samples(*(part[own] for part in each)) for each, own in zip(found, kept, strict=True)]


def _try(seed: tuple[int, ...], first: Model, way: Floats) -> Floats:
    clip, rng = _draw(seed, SIMULATED_IN_TUNING)
    return evolution.slope(lambda nudge: tuning.worth(clip, tuning.nudged(first, way + nudge)), len(way), rng)


def _slopes(pool: Pool, seed: tuple[int, ...], first: Model, way: Floats, step: int) -> list[Floats]:
    return pool.starmap(_try, [((*seed, step, n), first, way) for n in range(TUNING_CLIPS)])


def _joined(parts: Iterable[Samples]) -> Samples:
    return Samples(*map(np.concatenate, zip(*parts, strict=True)))


def train(domains: list[list[Clip]], seed: int = 0, plan: tuple[Round, ...] = PLAN, workers: int = 2) -> Model:
    """Every domain counts alike. The result does not depend on the number of workers."""
    model = first = tuning.untrained()
    way, remembered = np.zeros(len(first.tuning)), deque[list[Samples]](maxlen=REMEMBERED_ROUNDS)
    with get_context("spawn").Pool(workers, _take, (domains,)) as pool:
        for number, stage in enumerate(progress(plan, "Training", unit="round")):
            found = pool.starmap(_learn, [((seed, number, 0, n), model) for n in range(stage.clips)])
            remembered.append([_joined(own) for own in zip(*found, strict=True)])
            jobs = [(n, _joined(each[n] for each in remembered), stage.fitting_steps, seed) for n in range(NETWORKS)]
            first = replace(first, networks=np.array(pool.starmap(fitted, jobs, chunksize=1)))
            way = evolution.climb(partial(_slopes, pool, (seed, number), first), way, stage.tuning_steps)
            model = tuning.nudged(first, way)
    return model


def _take(domains: list[list[Clip]]) -> None:
    _domains[:] = domains
