"""The whole training: rounds in which the networks learn from the tracker's own runs, and its constants are tuned."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context
from multiprocessing.pool import Pool

import numpy as np

from osmo_fast.association import evolution, hindsight, teacher, tuning
from osmo_fast.association.augment import augmented
from osmo_fast.association.clips import Clip
from osmo_fast.association.networks import Fitting, fitted
from osmo_fast.association.simulation import KINDS, simulated
from osmo_fast.association.teacher import Pupil, Samples
from osmo_fast.notices import progress
from osmo_fast.offline.model import OfflineModel
from osmo_fast.online.model import Model
from osmo_fast.rows import Floats

SIMULATED, SIMULATED_IN_TUNING = 0.45, 0.25  # shares of the clips
REMEMBERED_ROUNDS = 3
TUNING_CLIPS = 60  # in a step


@dataclass(frozen=True)
class Round:
    clips: int
    fitting_steps: int
    tuning_steps: int = 0


@dataclass(frozen=True)
class Course[M: Model]:
    first: M
    pupil: Callable[[Clip, np.random.Generator], Pupil[M]]
    most_samples: tuple[int, ...]  # from one clip, for each network
    fitting: Fitting
    plan: tuple[Round, ...]


def online_course(brief: bool = False) -> Course[Model]:
    """A brief course is for comparing, where many models are needed."""
    plan = (
        Round(200, 600),
        Round(600, 2000, 20),
        Round(2000, 6000, 50),
        Round(3000, 12_000, 100),
        Round(5000, 30_000, 150),
    )
    return Course(
        tuning.untrained(), teacher.OnlinePupil, (500, 200, 300), Fitting(6.0, 0.1, 0.05), plan[: 3 if brief else None]
    )


def offline_course(online: Model, brief: bool = False) -> Course[OfflineModel]:
    plan = Round(300, 1000), Round(1500, 5000, 10), Round(4000, 15_000, 15), Round(7000, 40_000, 40)
    pupil = partial(hindsight.OfflinePupil, online)
    return Course(hindsight.untrained(), pupil, (250, 150), Fitting(10.0, 0.03, 0.3), plan[: 2 if brief else None])


_domains: list[list[Clip]] = []  # in a worker


def _draw(seed: tuple[int, ...], simulated_share: float) -> tuple[Clip, np.random.Generator]:
    rng = np.random.default_rng(seed)
    if not _domains or rng.random() < simulated_share:
        return simulated(KINDS[rng.integers(len(KINDS))], rng), rng
    clips = _domains[rng.integers(len(_domains))]
    return augmented(clips[rng.integers(len(clips))], rng), rng


def _learn[M: Model](seed: tuple[int, ...], course: Course[M], model: M) -> list[Samples]:
    clip, rng = _draw(seed, SIMULATED)
    found = course.pupil(clip, rng).lessons(model)
    kept = (rng.permutation(len(each.answers))[:most] for each, most in zip(found, course.most_samples, strict=True))
    return [Samples(*(part[own] for part in each)) for each, own in zip(found, kept, strict=True)]


def _try[M: Model](seed: tuple[int, ...], course: Course[M], way: Floats) -> Floats:
    clip, rng = _draw(seed, SIMULATED_IN_TUNING)
    pupil = course.pupil(clip, rng)
    return evolution.slope(
        lambda nudge: tuning.worth(pupil.scores(tuning.nudged(course.first, way + nudge))), len(way), rng
    )


def _slopes[M: Model](pool: Pool, seed: tuple[int, ...], course: Course[M], way: Floats, step: int) -> list[Floats]:
    return pool.starmap(_try, [((*seed, step, n), course, way) for n in range(TUNING_CLIPS)])


def _joined(parts: Iterable[Samples]) -> Samples:
    return Samples(*map(np.concatenate, zip(*parts, strict=True)))


def train[M: Model](course: Course[M], domains: list[list[Clip]], seed: int = 0, workers: int = 2) -> M:
    """Every domain counts alike. The result does not depend on the number of workers."""
    model = course.first
    way, remembered = np.zeros(len(model.tuning)), deque[list[Samples]](maxlen=REMEMBERED_ROUNDS)
    with get_context("spawn").Pool(workers, _take, (domains,)) as pool:
        for number, stage in enumerate(progress(course.plan, "Training", unit="round")):
            found = pool.starmap(_learn, [((seed, number, 0, n), course, model) for n in range(stage.clips)])
            remembered.append([_joined(own) for own in zip(*found, strict=True)])
            jobs = [
                (names, _joined(each[n] for each in remembered), stage.fitting_steps, seed, course.fitting)
                for n, names in enumerate(model.INPUTS)
            ]
            networks = np.zeros_like(model.networks)
            for network, weights in zip(networks, pool.starmap(fitted, jobs, chunksize=1), strict=True):
                network[: len(weights)] = weights
            course = replace(course, first=replace(course.first, networks=networks))
            way = evolution.climb(partial(_slopes, pool, (seed, number), course), way, stage.tuning_steps)
            model = tuning.nudged(course.first, way)
    return model


def _take(domains: list[list[Clip]]) -> None:
    _domains[:] = domains
