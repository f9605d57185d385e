"""From the energy's peaks to the regions that objects really pass behind (OSMO sections 3.1 and 3.2)."""

import numpy as np

from osmo_fast.rows import Flags, Ints
from osmo_fast.scene.learning.masks import integral, regions
from osmo_fast.scene.learning.traffic import Traffic, rectangles, union

PEAK_REACH = 0.5  # in box heights: how far from its peak a proposal's region may begin
LEAST_CROSSINGS, LEAST_SHARE = 2, 0.3  # the second of the gaps there: a wrong link looks like a crossing


def near_peaks(peaks: Ints, height: float, shape: tuple[int, ...]) -> Flags:
    boxes = np.column_stack([peaks, np.full((len(peaks), 2), 2 * PEAK_REACH * height)])
    return union(rectangles(boxes), shape)


def crossed(mask: Flags, traffic: Traffic) -> Flags:
    """The parts of a mask that objects went into unseen and came out of on the far side.

    Tracks also end and start at doorways, at the picture's border and on false detections, but none cross there.
    """
    cores = np.column_stack([rectangles(traffic.fill_box, (0.4, 0.4)), traffic.fill_gap, traffic.fill_crosses])
    cores = cores[cores[:, 0].argsort()].T.copy()
    kept, widest = np.zeros_like(mask), (cores[2] - cores[0]).max(initial=0)
    for (rows, columns), region in regions(mask):
        near = cores[:, slice(*cores[0].searchsorted([columns.start - widest, columns.stop]))]
        left, top, right, bottom, gap, crosses = near[:, (near[1] < rows.stop) & (near[3] > rows.start)]
        table = integral(np.pad(region, (1, 0)).astype(float))
        x0, x1 = ((x - columns.start).clip(0, region.shape[1]) for x in (left, right))
        y0, y1 = ((y - rows.start).clip(0, region.shape[0]) for y in (top, bottom))
        touches = table[y1, x1] - table[y1, x0] - table[y0, x1] + table[y0, x0] > 0
        crossings, all_gaps = (len(np.unique(gap[own])) for own in (touches & (crosses > 0), touches))
        if crossings >= max(LEAST_CROSSINGS, LEAST_SHARE * all_gaps):
            kept[rows, columns] |= region
    return kept
