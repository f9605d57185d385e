"""The model's fitted constants. `python -m benchmarks.tune` fits them; see docs/benchmarks.md.

Lengths are in box heights, times in seconds, and costs in nats (negative log likelihood).
"""

from typing import NamedTuple


class Constants(NamedTuple):
    # Motion. The noise levels themselves are learned from the footage; these say how to use them.
    noise_share: float = 0.37  # the share of the prediction error's variance that is the detector's
    noise_floor: float = 0.033  # the least error of a detection
    speed_floor: float = 0.095  # the least typical speed
    newcomer_speed: float = 1.77  # a new object's speed variance, over the typical one
    typical_turning: float = 0.077  # speed variance gained a second, over the typical one
    own_turning: float = 0.02  # the same, over the object's own squared speed
    sway: float = 0.0006  # position variance gained a second
    noise_sway: float = 0.45  # the same, over the detector's variance
    size_sway: float = 0.7  # size variance gained a second, over the detector's
    doubt_noise: float = 6.8  # how much noisier a detection is at score 0 than at score 1
    misfit_noise: float = 0.29  # the same, for each squared deviation of its size
    # Matching
    tails: float = 6.2  # degrees of freedom of the Student-t that errors follow
    size_weight: float = 0.54  # of size against position
    spread_cost: float = 0.96  # of the logarithm of a track's position variance
    match_gain: float = 13.5  # what a perfect pair gains over leaving both unmatched
    doubt_cost: float = 8.9  # of a detection at score 0
    candidate_cost: float = 2.1  # of a track that has no id yet
    coast_s: float = 2.2  # after this long unseen, only LINK can bring a track back
    # Confirming candidates: each detection adds evidence, and 1 is an ordinary detection's
    evidence_needed: float = 2.0  # at 15 frames a second
    evidence_per_rate: float = 1.0  # more is needed, by the logarithm of the frame rate
    score_evidence: float = 6.0  # for a score above that of the typical tracked object
    rival_evidence: float = 1.5  # against, for what a confirmed track would gain by the same detection
    size_evidence: float = 0.2  # against, for each squared deviation from the size expected there
    typical_score: float = 0.8
    relative: float = 0.5
    margin_low: float = 0.4
    margin_high: float = 0.6
    # LINK
    link_gain: float = 5.3
    link_wait_cost: float = 1.24  # for each second unseen
    # Predicted boxes
    shown_spread: float = 0.29  # the largest standard deviation of a shown box's place, in its own sizes
    outside_spread: float = 15.0  # how much the share of the box beyond the picture's edge adds to it
    # Attraction
    force_gain: float = 1.5  # the unit of Eq. 5's exponent
    force_fading: float = 3.8  # a second, once the objects have parted
    force_noise: float = 2.9  # how much noisier a detection's position is at full force
    force_spread: float = 0.88  # how much more variance a pair's cost allows at full force
    group_gain: float = 3.3  # the threshold of Eq. 6: pairs that gain more tie tracks into an occlusion group
    group_cost: float = 1.0  # of matching a group's member, at full force
    keep_cost: float = 1.0
