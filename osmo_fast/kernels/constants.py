"""The model's fitted constants. `python -m benchmarks.fit` fits them; see docs/benchmarks.md.

Lengths are in box heights, times in seconds, and costs in nats (negative log likelihood). A detection's doubt is
how far its score, from 0 to 1, falls short of the typical tracked object's.
"""

from typing import NamedTuple


class Constants(NamedTuple):
    # Motion. The noise levels themselves are learned from the footage; these say how to use them.
    noise_share: float = 0.14  # the share of the prediction error's variance that is the detector's
    noise_floor: float = 0.059  # the least error of a detection, in its own sizes
    speed_floor: float = 0.12  # the least typical speed
    typical_turning: float = 0.067  # speed variance gained a second, over the typical squared speed
    own_turning: float = 0.025  # the same, over the object's own squared speed
    surprise_turning: float = 0.5  # speed variance gained from each unexplained squared error
    sway: float = 0.00088  # position variance gained a second
    size_sway: float = 0.57  # size variance gained a second, over the detector's
    doubt_noise: float = 37.0  # how much noisier a detection is for each unit of doubt
    misfit_noise: float = 0.15  # the same, for each squared deviation of its size
    # Matching
    tails: float = 9.9  # degrees of freedom of the Student-t that errors follow
    size_weight: float = 0.27  # of size against position
    vagueness_cost: float = 0.98  # of the logarithm of a track's position variance
    match_gain: float = 10.0  # what a perfect pair gains over leaving both unmatched
    doubt_cost: float = 8.4  # for each unit of doubt
    candidate_share: float = 0.093  # of a pair's gain, when the track has no id yet
    coast_s: float = 2.2  # after this long unseen, only LINK can bring a track back
    # Confirming candidates: each detection adds evidence, and an ordinary one adds 1
    evidence_needed: float = 2.7  # at 15 frames a second
    evidence_per_rate: float = 0.53  # more is needed, by the logarithm of the frame rate
    score_evidence: float = 4.3  # for a score above that of the typical tracked object
    rival_evidence: float = 0.8  # against, for what a confirmed track would gain by the same detection
    size_evidence: float = 0.05  # against, for each squared deviation from the size expected there
    # LINK
    link_gain: float = 2.6  # it falls to zero over `max_lost_s`
    turn_cost: float = 2.9  # of having stopped or turned while unseen
    # Predicted boxes
    shown_spread: float = 0.23  # the largest standard deviation of a shown box's place, in its own sizes
    outside_spread: float = 5.9  # how much the share of the box beyond the picture's edge adds to it
    # Attraction. "At full force" is F = 1.
    force_gain: float = 0.58  # the unit of Eq. 5's exponent
    nearer_share: float = 0.11  # of that exponent, for the object that will stay in view
    force_noise_x: float = 2.6  # how much noisier a detection's x is at full force
    force_noise_y: float = 20.0  # the same of its y, which moves most when the feet are hidden
    force_size_noise: float = 0.9  # the same of its size
    force_spread: float = 1.1  # how much more variance a pair's cost allows at full force
    force_rival: float = 4.9  # how much more a track's claim to a detection counts against candidates
    force_link: float = 2.0  # what LINK gains more for an object that was lost at full force
    group_gain: float = 3.1  # the threshold of Eq. 6: pairs that gain more tie tracks into an occlusion group
    group_cost: float = 3.0  # of matching a group's member, at full force
