"""The records that a tracker's state is made of.

Places and sizes are in the caller's unit ("pixels"). Variances are in box heights, so that they hold near and far.
"""

from typing import Any

import numpy as np

from osmo_fast.online.constants import Constants

REAL, WHOLE = np.float64, np.int64
NO_CLASS = -1.0


def _record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


# What `Config`, the frame rate and the constants come to. The step only reads it.
SETTINGS = _record(
    **dict.fromkeys(Constants._fields, REAL),
    frame_s=REAL,
    max_lost_s=REAL,
    max_hidden_s=REAL,
    start_score=REAL,
    keep_score=REAL,
    score_low=REAL,
    score_gain=REAL,  # confidence = (score - score_low) * score_gain
    scale_known=np.bool_,
    attraction=np.bool_,
    predict_hidden=np.bool_,
    size_filter=np.bool_,
    refines=np.bool_,  # whether rows come with another tracker's ids
    map_scale=REAL,  # the scene's maps, in cells a pixel
    map_layers=WHOLE,  # 0 with no obstacles, 2 with zones to ignore
    map_rows=WHOLE,
    map_columns=WHOLE,
    look_width=WHOLE,  # numbers in a look; 0 until appearance is used
    ask_margin=REAL,  # LINK pauses for a second opinion on the pairs that cost less than this; 0 for never
    capacity=WHOLE,  # slots in each per-object region of the state
)

# A Kalman filter along x or y.
AXIS = _record(
    at=REAL,  # the box's centre
    speed=REAL,  # pixels a second
    size=REAL,  # width or height
    var=REAL,  # of `at`
    cov=REAL,  # of `at` with `speed`
    speed_var=REAL,
    size_var=REAL,  # relative to the size
)

TRACK = _record(
    x=AXIS,
    y=AXIS,
    unseen_s=REAL,
    age_s=REAL,
    evidence=REAL,  # that a candidate is an object
    score=REAL,  # of the latest detection, on the detector's scale
    label=REAL,  # the majority class
    growth=REAL,  # relative change of size a second, from perspective
    force=REAL,  # 0 to 1: how surely it is about to hide another object, or be hidden
    out_s=REAL,  # if it was lost at an obstacle: the `unseen_s` at which it should be out. Otherwise 0.
    depth=REAL,  # and the largest share of its box that the obstacle will hide
    hidden=REAL,  # while it is unseen: the share of its predicted box that obstacles cover
    id=WHOLE,  # CANDIDATE, ENDED, or from 1
    hits=WHOLE,
    votes=WHOLE,  # the lead of `label`
    misses=np.int32,  # frames since the latest detection
    source=np.int32,  # this frame's detection, as a row of the caller's array, or -1
)
CANDIDATE, ENDED = 0, -1

DETECTION = _record(
    x=REAL,
    y=REAL,
    width=REAL,
    height=REAL,
    confidence=REAL,  # the score, from 0 to 1
    doubt=REAL,  # how far that is below the typical tracked object's
    score=REAL,
    label=REAL,
    rival=REAL,  # the most that a confirmed track gains by it
    source=np.int32,
    claimant=np.int32,  # a confirmed track that matches it above the threshold of Eq. 6, or -1
    taken=np.bool_,
)

# What one frame works out about a track.
NOTE = _record(
    reach_x=REAL,  # half the gate's width, in pixels
    reach_y=REAL,
    weight_x=REAL,  # squared deviations for each squared pixel of error
    weight_y=REAL,
    vagueness=REAL,  # the cost of any match
    id=WHOLE,  # as the frame began
    pull=REAL,  # the exponent of its strongest attraction
    listed=np.uint32,  # where the detections in its gate end, in the grid's list
    merged=np.bool_,  # whether it overlaps another box by more than attraction allows
    grouped=np.bool_,  # whether it is in an occlusion group
)

# A running mean that takes in a batch of samples at a time, so that their order does not matter.
AVERAGE = _record(value=REAL, weight=REAL, total=REAL, count=REAL)

# What the footage has shown along x or y.
AXIS_FOOTAGE = _record(
    error=AVERAGE,  # squared error of the predicted place, relative to the size
    size_error=AVERAGE,  # the same of the predicted size
    speed=AVERAGE,  # squared, in heights a second
    noise=REAL,  # the three variances that the filters use, derived from those averages
    size_noise=REAL,
    speed_var=REAL,
    low=REAL,  # the farthest that a tracked box has reached: the picture's edges, as far as is known
    high=REAL,
    low_id=WHOLE,  # who reached there
    high_id=WHOLE,
)
FOOTAGE = _record(x=AXIS_FOOTAGE, y=AXIS_FOOTAGE, confidence=AVERAGE)

# One class's height as a line over the y of the box's foot: running means and covariances.
SIZE_FIT = _record(
    label=REAL,
    objects=REAL,
    samples=REAL,
    foot=REAL,
    height=REAL,
    foot_var=REAL,
    cov=REAL,
    slope=REAL,
    residual_var=REAL,
)

PROGRESS = _record(
    tracks=WHOLE,
    last_id=WHOLE,
    clock_s=REAL,  # the latest timestamp, or NaN
    since_survey_s=REAL,
    faint_frames=WHOLE,  # frames with detections before any could start a track; -1 once one could
    empty_frames=WHOLE,  # in a row, just before this one
    told=WHOLE,  # the notices already given
)

# What the footage has shown of looks, and of another tracker's output.
SIGHT = _record(
    same=AVERAGE,  # the distance of a detection from its own track
    spread=AVERAGE,  # the variance of that
    other=AVERAGE,  # its distance from another track
    looks=REAL,  # in the mean look
    last_key=WHOLE,
    highest_id=WHOLE,  # that a track has taken over from the input
    detected=np.bool_,  # whether the input has come with its detections
)

# What a track's first and latest look weigh. `key` names the track, also while it has no id.
# `linked` says that it has taken over a lost track's id. `hint` is the input's latest id for it plus 1, or 0;
# `unlike` sums the evidence that this id has moved to another object.
MEMORY = _record(first_weight=REAL, latest_weight=REAL, key=WHOLE, linked=np.bool_, hint=WHOLE, unlike=REAL)

# What is seen of one of the caller's rows: its look's weight, its share of foreground or NaN, and what that says for
# a candidate. And its id plus 1, or 0.
GLANCE = _record(weight=REAL, foreground=REAL, evidence=REAL, hint=WHOLE)

# What became of one of the caller's rows.
TAKEN_IN, UNUSABLE, TOO_FAINT, IN_IGNORED_ZONE, ODD_SIZE = range(5)

# The frame in hand.
TURN = _record(
    eye=WHOLE,  # the address of the osmo::Eye that has its picture, or 0
    shown=np.bool_,  # whether its rows have glances
    paused=np.bool_,  # in LINK, for a second opinion
    survey=np.bool_,
    dt=REAL,
    rows=WHOLE,  # of the caller
    tracks=WHOLE,  # as it began
    detections=WHOLE,
    newcomers=WHOLE,
    notices=WHOLE,
)
