"""Random draws, and random processes whose first axis is time. Durations are in frames."""

import math

import numpy as np
from numpy.random import Generator

from osmo_fast.rows import Flags, Floats

Shape = tuple[int, ...]
SPLINE_STD = 0.692  # of a cubic B-spline on standard normal knots


def chance(rng: Generator, probability: float) -> bool:
    return rng.random() < probability


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def drift(rng: Generator, shape: Shape, duration: float) -> Floats:
    """Smooth noise of unit variance that changes over about `duration`: a cubic B-spline on random knots."""
    if duration < 0.5:
        return rng.standard_normal(shape)
    place = np.arange(shape[0]) / duration + rng.random()
    knot, t = place.astype(int), (place % 1).reshape(-1, *[1] * (len(shape) - 1))
    knots = rng.standard_normal((knot[-1] + 4, *shape[1:])) / (6 * SPLINE_STD)
    weights = (1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, 3 * (t + t**2 - t**3) + 1, t**3
    return sum((weight * knots[knot + k] for k, weight in enumerate(weights)), np.zeros(shape))


def held(rng: Generator, shape: Shape, duration: float) -> Floats:
    """Uniform draws from 0 to 1, each held for an exponential time whose mean is `duration`."""
    frames = np.arange(shape[0]).reshape(-1, *[1] * (len(shape) - 1))
    drawn_at = np.maximum.accumulate(np.where(rng.random(shape) * duration < 1, frames, 0), axis=0)
    return np.take_along_axis(rng.random(shape), drawn_at, axis=0)


def eased(values: Floats | Flags, duration: float) -> Floats:
    """Turn steps into ramps of `duration`: a moving average."""
    width = min(max(round(duration), 1), len(values))
    total = np.concatenate([values[:1].repeat(width, axis=0), values]).astype(np.float64).cumsum(axis=0)
    return np.asarray((total[width:] - total[:-width]) / width)
