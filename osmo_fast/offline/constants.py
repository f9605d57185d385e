"""The weights of the evidence that only some runs have, as in online/constants.py. `benchmarks.fit` fits them."""

from typing import NamedTuple


class Offline(NamedTuple):
    # In LINK, when both chains have looks
    look_weight: float = 0.38  # of their cost
    look_motion: float = 0.4  # and of the network's log odds
    look_gain: float = 0.15  # what a link gains, since they could have refuted it
    look_given_cost: float = 0.4  # and what an input id counts for less
