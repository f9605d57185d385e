"""The weights of the evidence that only some runs have, as in online/constants.py. `benchmarks.fit` fits them."""

from typing import NamedTuple


class Offline(NamedTuple):
    # In LINK, when both trajectories have descriptors
    descriptor_weight: float = 0.27  # of their cost
    appearance_motion: float = 0.38  # and of the network's log odds
    appearance_given_cost: float = 0.4  # what an input id counts for less
