"""The occlusion energy map and its peaks (OSMO section 3.1)."""

import numpy as np
from numpy.typing import NDArray

from osmo_fast._core import add_energy
from osmo_fast.native.devices import CPU
from osmo_fast.rows import WH, XY, Floats, Ints
from osmo_fast.scene.learning.masks import blurred, dilated
from osmo_fast.scene.learning.traffic import Traffic

SIGMA_X, SIGMA_Y = 0.75, 0.4  # of an event, in box widths and heights
GAP_SIGMA = 0.35  # what a gap's length adds
ENDS_S = 1.0  # tracks start and end with the footage, which says nothing of the place
LEAST_PEAK = 1.2  # more than one event can give
MOST_PROPOSALS = 1024


def _events(centre: Floats, sigma: Floats, planes: list[Floats]) -> Floats:
    """Rows laid out as osmo::Event. `planes` is a point and a normal for each of two half-planes."""
    return np.column_stack([centre, sigma, np.ones(len(centre)), *planes])


def events(traffic: Traffic) -> Floats:
    """The terms of Eq. 1: one-sided behind a start and beyond an end, and restricted to between a gap's two ends."""
    if not len(traffic.frame):
        return np.empty((0, 13))
    centre, velocity, sigma = traffic.box[:, XY], traffic.velocity, traffic.box[:, WH] * (SIGMA_X, SIGMA_Y)
    margin = ENDS_S * traffic.fps
    starts = traffic.first & (traffic.frame > traffic.frame.min() + margin)
    ends = traffic.last & (traffic.frame < traffic.frame.max() - margin)
    one_sided = [
        _events(centre[rows], sigma[rows], [centre[rows], side * velocity[rows], centre[rows], 0 * velocity[rows]])
        for rows, side in ((starts, -1), (ends, 1))
    ]
    lost, found = traffic.gaps, traffic.gaps + 1
    spread = np.hypot(sigma[lost], GAP_SIGMA * traffic.way)
    between = [centre[lost], velocity[lost], centre[found], -velocity[found]]
    return np.vstack([*one_sided, _events((centre[lost] + centre[found]) / 2, spread, between)])


def energy_map(traffic: Traffic, shape: tuple[int, int], gpu: int = CPU) -> NDArray[np.float32]:
    energy = np.zeros(shape, np.float32)
    add_energy(events(traffic).clip(-1e9, 1e9), energy, gpu)
    return energy


def peaks(energy: NDArray[np.float32], apart: int) -> Ints:
    """The x and y of the map's local maxima, strongest first."""
    smooth = blurred(energy, apart // 2 | 1).astype(np.float32)
    is_peak = (smooth >= dilated(smooth, apart)) & (smooth >= LEAST_PEAK)
    y, x = np.nonzero(is_peak)
    return np.column_stack([x, y])[np.argsort(-smooth[y, x], kind="stable")[:MOST_PROPOSALS]]
