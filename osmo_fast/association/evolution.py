"""Evolution strategies: climbing a score that has no gradient. A way is a change of constants, in spreads."""

from collections.abc import Callable, Sequence

import numpy as np

from osmo_fast.rows import Floats

SPREAD = 0.35  # of a trial, as a factor's logarithm
TRIALS = 3  # pairs of opposite ones, on each clip
MOST_DIFFERENCE = 4.0  # between two trials: one lucky match must not decide
RATE = 3.0  # at first, in spreads for each point that a spread gains
PULL = 0.004  # back to no change, or constants that matter little would wander off


def slope(worth: Callable[[Floats], float], size: int, rng: np.random.Generator) -> Floats:
    """An estimate of what one spread of each constant gains."""
    ways = rng.choice([-1.0, 1.0], (TRIALS, size))
    gains = [worth(way) - worth(-way) for way in ways]
    return np.asarray(np.clip(gains, -MOST_DIFFERENCE, MOST_DIFFERENCE) @ ways / (2 * TRIALS))


def climb(slopes: Callable[[Floats, int], Sequence[Floats]], way: Floats, steps: int) -> Floats:
    """`slopes` takes the way so far, and the step's number from 1."""
    for step in range(1, 1 + steps):
        way = way + RATE * (1.03 - step / steps) * (np.mean(slopes(way, step), axis=0) - PULL * way)
    return way
