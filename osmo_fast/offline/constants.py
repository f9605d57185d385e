"""The offline pass's constants, in the units of online/constants.py. `benchmarks.fit --offline` fits them.

Those of ghosts and of filling are kept below the fitted ones, which suit only objects that stay in view for long.
"""

from typing import NamedTuple


class Offline(NamedTuple):
    # CUT
    doubtful_gap_s: float = 0.33  # a track is cut at each longer gap
    # LINK
    better_way: float = 0.25  # the weight of the tracker's cost in the direction in which it is lower
    worse_way: float = 0.88  # and in the other
    most_cost: float = 5.0  # of either
    most_gain: float = 3.0  # so that looks can outweigh it
    look_weight: float = 1.4
    price: float = 1.5  # of any link
    near_gain: float = 4.1  # if there is no gap
    obstacle_gain: float = 1.5  # if the earlier went behind an obstacle
    pass_vote: float = 3.2  # what a link gains if the forward pass made it; as much for the backward pass
    input_vote: float = 1.0  # the same of a tracker whose output is being repaired
    input_change: float = 1.5  # what a link costs if that tracker gave other ids
    clear_margin: float = 2.3
    # Ghosts
    ghost_s: float = 1.0  # a chain that is seen for less is dropped
    ghost_doubt: float = 1.4  # the share of a box's time that is lost for each unit of doubt
    ghost_way: float = 2.0  # a chain that goes this many of its sizes is no ghost, however brief
    # Filling and smoothing
    fill_s: float = 5.0  # the longest gap that is filled
    extend_s: float = 0.062  # how far a track is continued beyond its ends
    smooth_x: float = 18.0  # the price of acceleration, for the footage's noise over its speed
    smooth_y: float = 10.0
    least_speed: float = 0.35  # that counts in those two
    smooth_size: float = 0.045  # the same of a size, for the footage's noise
    size_steadiness: float = 3.5  # the price of a change of size
    straightness: float = 1.0  # in a gap, the price of speed over that of acceleration, a squared second
    own_stiffness: float = 30.0  # no price is more than this many times what suits a track's own motion,
    own_s: float = 0.5  # as measured over this long
    smooth_doubt: float = 23.0  # how much noisier a box is for each unit of doubt
