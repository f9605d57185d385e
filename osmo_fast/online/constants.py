"""The weights of the evidence that only some runs have: a scene, pixels, or another tracker's ids.

`python -m benchmarks.fit` fits them; see docs/benchmarks.md. Lengths are in box heights, times in seconds, and costs
in nats (minus log odds). A detection's shortfall is how far its score, from 0 to 1, falls short of the typical tracked
object's.
"""

from typing import NamedTuple


class Constants(NamedTuple):
    # Obstacles
    search_share: float = 0.037  # a box is in a search area if obstacles cover this share of it, with its margin
    exit_confirming: float = 2.0  # what a tentative track gains in a search area, while an object is awaited
    exit_gain: float = 2.7  # of a link behind an obstacle
    exit_emerging_gain: float = 1.5  # more, if the newcomer comes from wholly behind it
    exit_wait_cost: float = 0.21  # of the logarithm of the time hidden
    exit_var: float = 0.028  # of the far-side prediction...
    exit_drift: float = 0.02  # ...and what each squared height of the way adds
    exit_time_var: float = 0.053  # of the logarithm of the crossing's time
    exit_size_var: float = 0.02  # of the relative change in height, beyond what perspective explains
    exit_stop_cost: float = 0.5  # of having stopped or turned back
    exit_stop_speed_var: float = 0.37  # of its mean speed then
    # Descriptors. A clean descriptor weighs 1.
    appearance_cover: float = 0.8  # the share of a box that must be covered for its descriptor to weigh nothing
    appearance_obstacle: float = 0.39  # how much an obstacle's share counts: unlike a person, it is background
    appearance_shortfall: float = 2.5  # the weight lost for each unit of shortfall
    appearance_first_s: float = 6.3  # a track's first descriptor is the mean of this long in clean view
    appearance_latest_s: float = 1.4  # and its latest of about this long
    appearance_both: float = 0.24  # the share of the farther of the two in a distance
    appearance_centring: float = 0.9  # the share of the mean descriptor that is taken off
    appearance_even: float = 0.62  # where a distance says nothing: from 0, as one object's, to 1, as two objects'
    appearance_for: float = 0.85  # the weight of evidence for one object, which is less since many look alike
    appearance_against: float = 1.4  # the same of that against
    appearance_few: float = 0.5  # the weight at which a descriptor is half trusted
    appearance_match: float = 2.5  # of that evidence, in matching a track that was just seen
    appearance_coast: float = 0.4  # more, for one that was not
    appearance_veto: float = (
        0.5  # the share of a pair's gain that descriptors only wear down, if the track was just seen
    )
    appearance_link: float = 0.9  # in LINK
    appearance_gain: float = 0.51  # what LINK gains more when descriptors can refute it
    appearance_late_s: float = (
        0.46  # a new id can give way to a lost one for this long, as clean descriptors come in...
    )
    appearance_late_cost: float = 0.99  # ...at this cost
    # Foreground: the share of a box's middle that differs from the background
    foreground_even: float = 0.21  # the share that says nothing of a detection
    foreground_lift: float = 3.0  # the share by which each unit above it raises the confidence
    foreground_drop: float = 0.27  # and each unit below lowers it
    foreground_taken: float = 1.5  # the share of that rise that is lost under a box with a higher score
    foreground_evidence: float = 0.78  # for a tentative track, for each unit
    foreground_hidden: float = 0.5  # the share under a predicted box that says nothing of it
    foreground_shown: float = 4.0  # what each unit above that gains
    # Another tracker's ids
    hint_gain: float = 0.32  # of a match that keeps a track's input id
    hint_change: float = 0.12  # the cost of one that changes it
    hint_link_gain: float = 14.0  # the same two in LINK
    hint_link_change: float = 1.6
    hint_late_s: float = 0.69  # as `appearance_late_s`
    hint_unsupported: float = 0.13  # the shortfall of a box that no detection supports
    cut_allowance: float = 0.37  # the descriptor cost that a box may have
    cut_evidence: float = 1.9  # what is beyond that cuts a track once it sums to this, in nats times seconds
    cut_link: float = 8.0  # the descriptor cost at which an input id counts for nothing in LINK
