"""The weights of the evidence that only some runs have, as in online/constants.py. `benchmarks.fit` fits them."""

from typing import NamedTuple


class Offline(NamedTuple):
    look_weight: float = 1.2  # of the looks' cost, in LINK
    obstacle_gain: float = 1.5  # of a link behind an obstacle
    obstacle_weight: float = 0.8  # of the scene cost there,
    obstacle_motion: float = 0.3  # and of the network's log odds
