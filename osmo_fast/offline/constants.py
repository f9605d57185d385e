"""The weights of the evidence that only some runs have, as in online/constants.py. `benchmarks.fit` fits them."""

from typing import NamedTuple


class Offline(NamedTuple):
    # In LINK, when both chains have looks
    look_weight: float = 0.27  # of their cost
    look_motion: float = 0.38  # and of the network's log odds
    look_given_cost: float = 0.4  # what an input id counts for less
