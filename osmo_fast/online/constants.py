"""The model's fitted constants. `python -m benchmarks.fit` fits them; see docs/benchmarks.md.

Lengths are in box heights, times in seconds, and costs in nats (negative log likelihood). A detection's doubt is
how far its score, from 0 to 1, falls short of the typical tracked object's.
"""

from typing import NamedTuple


class Constants(NamedTuple):
    # Motion. The noise levels themselves are learned from the footage; these say how to use them.
    noise_share: float = 0.29  # the share of the prediction error's variance that is the detector's
    noise_floor: float = 0.057  # the least error of a detection, in its own sizes
    speed_floor: float = 0.23  # the least typical speed
    typical_turning: float = 0.084  # speed variance gained a second, over the typical squared speed
    own_turning: float = 0.034  # the same, over the object's own squared speed
    surprise_turning: float = 0.64  # speed variance gained from each unexplained squared error
    sway: float = 0.001  # position variance gained a second
    size_sway: float = 0.77  # size variance gained a second, over the detector's
    doubt_noise: float = 38.0  # how much noisier a detection is for each unit of doubt
    misfit_noise: float = 0.17  # the same, for each squared deviation of its size
    # Matching
    tails: float = 8.0  # degrees of freedom of the Student-t that errors follow
    size_weight: float = 0.37  # of size against position
    vagueness_cost: float = 0.92  # of the logarithm of a track's position variance
    match_gain: float = 8.7  # what a perfect pair gains over leaving both unmatched
    doubt_cost: float = 8.0  # for each unit of doubt
    candidate_share: float = 0.13  # of a pair's gain, when the track has no id yet
    coast_s: float = 2.9  # after this long unseen, only LINK can bring a track back
    # Confirming candidates: each detection adds evidence, and an ordinary one adds 1
    evidence_needed: float = 2.7  # at 15 frames a second
    evidence_per_rate: float = 0.44  # more is needed, by the logarithm of the frame rate
    score_evidence: float = 3.9  # for a score above that of the typical tracked object
    rival_evidence: float = 1.3  # against, for what a confirmed track would gain by the same detection
    size_evidence: float = 0.068  # against, for each squared deviation from the size expected there
    # LINK
    link_gain: float = 2.9  # it falls to zero over `max_lost_s`
    turn_cost: float = 3.1  # of having stopped or turned while unseen
    # Obstacles
    search_share: float = 0.037  # a box is in a search area if obstacles cover this share of it, with its margin
    hidden_cost: float = 0.88  # of matching a track that is predicted to be wholly behind an obstacle
    exit_evidence: float = 0.26  # the share of the evidence needed elsewhere that a candidate needs in a search area
    exit_gain: float = 2.7  # of a link behind an obstacle
    exit_emerging_gain: float = 1.5  # more, if the newcomer comes from wholly behind it
    exit_wait_cost: float = 0.21  # of the logarithm of the time hidden
    exit_var: float = 0.028  # of the far-side prediction...
    exit_drift: float = 0.02  # ...and what each squared height of the way adds
    exit_time_var: float = 0.053  # of the logarithm of the crossing's time
    exit_size_var: float = 0.02  # of the relative change in height, beyond what perspective explains
    exit_stop_cost: float = 0.5  # of having stopped or turned back
    exit_stop_speed_var: float = 0.37  # of its mean speed then
    # Looks. A clean look weighs 1.
    look_cover: float = 0.8  # the share of a box that must be covered for its look to weigh nothing
    look_obstacle: float = 0.39  # how much an obstacle's share counts: unlike a person, it is background
    look_doubt: float = 2.5  # the weight lost for each unit of doubt
    look_first_s: float = 6.3  # a track's first look is the mean of this long in clean view
    look_latest_s: float = 1.4  # and its latest of about this long
    look_both: float = 0.24  # the share of the farther of the two in a distance
    look_centring: float = 0.9  # the share of the mean look that is taken off
    look_even: float = 0.62  # where a distance says nothing: from 0, as one object's, to 1, as two objects'
    look_for: float = 0.85  # the weight of evidence for one object, which is less since many look alike
    look_against: float = 1.4  # the same of that against
    look_few: float = 0.5  # the weight at which a look is half trusted
    look_match: float = 2.5  # of that evidence, in matching a track that was just seen
    look_coast: float = 0.4  # more, for one that was not
    look_slack: float = 2.0  # a pair that costs up to this much by its boxes is kept, for its looks to decide
    look_veto: float = 0.5  # the share of a pair's gain that looks only wear down, if the track was just seen
    look_link: float = 0.9  # in LINK
    look_gain: float = 0.51  # what LINK gains more when looks can refute it
    look_late_s: float = 0.46  # a new id can give way to a lost one for this long, as clean looks come in...
    look_late_cost: float = 0.99  # ...at this cost
    # Foreground: the share of a box's middle that differs from the background
    foreground_even: float = 0.21  # the share that says nothing of a detection
    foreground_lift: float = 3.0  # the share by which each unit above it raises the confidence
    foreground_drop: float = 0.27  # and each unit below lowers it
    foreground_taken: float = 1.5  # the share of that rise that is lost under a box with a higher score
    foreground_evidence: float = 0.78  # for a candidate, for each unit
    # Another tracker's ids
    hint_gain: float = 1.9  # of a match that keeps a track's input id
    hint_change: float = 0.5  # the cost of one that changes it
    hint_link_gain: float = 14.0  # the same two in LINK
    hint_link_change: float = 2.2
    hint_late_s: float = 0.41  # as `look_late_s`
    hint_unsupported: float = 0.13  # the doubt of a box that no detection supports
    cut_allowance: float = 0.2  # the look cost that a box may have
    cut_evidence: float = 1.5  # what is beyond that cuts a track once it sums to this, in nats times seconds
    cut_link: float = 8.0  # the look cost at which an input id counts for nothing in LINK
    # Predicted boxes
    shown_spread: float = 0.25  # the largest standard deviation of a shown box's place, in its own sizes
    outside_spread: float = 6.0  # how much the share of the box beyond the picture's edge adds to it
    shown_foreground: float = 0.5  # the foreground share under a box that says nothing of it
    shown_vouched: float = 1.5  # the logarithm of the factor on `shown_spread`, for each unit above that
    # Attraction. "At full force" is F = 1.
    force_gain: float = 0.49  # the unit of Eq. 5's exponent
    nearer_share: float = 0.21  # of that exponent, for the object that will stay in view
    force_noise_x: float = 3.5  # how much noisier a detection's x is at full force
    force_noise_y: float = 19.0  # the same of its y, which moves most when the feet are hidden
    force_spread: float = 0.98  # how much more variance a pair's cost allows at full force
    force_rival: float = 6.0  # how much more a track's claim to a detection counts against candidates
    force_link: float = 1.8  # what LINK gains more for an object that was lost at full force
    group_gain: float = 3.0  # the threshold of Eq. 6: pairs that gain more tie tracks into an occlusion group
    group_cost: float = 4.6  # of matching a group's member, at full force
