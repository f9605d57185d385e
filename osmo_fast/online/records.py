"""The records that a tracker's state is made of.

Places and sizes are in the caller's unit ("pixels"). Residuals and variances are in a track's own units, which follow
its size, so that they hold near and far.
"""

from typing import Any

import numpy as np

from osmo_fast.online.constants import Constants

REAL, WHOLE = np.float64, np.int64


def record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


def leaves(dtype: np.dtype[Any], name: str = "") -> list[str]:
    """The dotted names of a record's numbers, in order."""
    parts = [leaf for part in dtype.names or () for leaf in leaves(dtype[part], f"{name}.{part}".lstrip("."))]
    return parts or [name]


# The constants, and the options as the host gives them and `layout.lay_out` completes them. The step only reads it.
SETTINGS = record(
    **dict.fromkeys(Constants._fields, REAL),
    fps=REAL,
    frame_s=REAL,
    max_lost_s=REAL,
    max_hidden_s=REAL,
    start_score=REAL,
    keep_score=REAL,
    score_low=REAL,
    score_high=REAL,  # NaN if the scale is not known
    score_gain=REAL,  # confidence = (score - score_low) * score_gain
    scale_known=np.bool_,
    attraction=np.bool_,
    predict_hidden=np.bool_,
    size_filter=np.bool_,
    refines=np.bool_,  # whether it follows another tracker's ids
    map_scale=REAL,  # the scene's maps, in cells a pixel
    map_layers=WHOLE,  # 0 with no obstacles, 2 with zones to ignore
    map_rows=WHOLE,
    map_columns=WHOLE,
    descriptor_width=WHOLE,  # numbers in a descriptor; 0 until appearance is used
    descriptors_at=WHOLE,  # in bytes
    ask_margin=REAL,  # LINK pauses for a second opinion on the pairs that cost less than this; 0 for never
    capacity=WHOLE,  # slots in each per-object region of the state
)

# What the host wants of the next buffer. Zero asks for no change.
WISH = record(
    slots=WHOLE,  # for so many tracks, and some to spare
    detections=WHOLE,  # or for a frame of so many
    descriptor_width=WHOLE,  # for descriptors of so many numbers, which start empty
    picture_width=WHOLE,  # for a scene's maps, in pictures of this size
    picture_height=WHOLE,
    mask_width=WHOLE,
    mask_height=WHOLE,
    masks=WHOLE,  # 2 with zones to ignore
)

BOX = record(x=REAL, y=REAL, width=REAL, height=REAL)  # by its centre
FILTERS = record(steady=BOX, agile=BOX)  # a number for each of eight Kalman filters

# A track fills whole cache lines, and what most stages read comes first.
TRACK = record(
    box=BOX,  # the two filters, blended
    id=WHOLE,  # TENTATIVE, ENDED, or from 1
    time_since_update=REAL,
    misses=np.int32,  # frames since the latest detection
    source=np.int32,  # this frame's detection, as a row of the caller's array, or -1
    force=REAL,  # 0 to 1: how surely it is about to hide another object, or be hidden
    score=REAL,  # of the latest detection, on the detector's scale
    label=REAL,  # the majority class
    other_label=REAL,  # the latest other class that it was given
    odds=REAL,  # the log odds of its latest match
    cover=REAL,  # the largest share of its box that a nearer object has
    likeness=REAL,  # its largest overlap with an object in view; while it is tentative, the mean of its detections'
    age_s=REAL,
    hits=WHOLE,
    at=FILTERS,
    speed=FILTERS,  # pixels a second
    var=FILTERS,  # of `at`
    cov=FILTERS,  # of `at` with `speed`
    speed_var=FILTERS,
    error=FILTERS,  # the running mean of the squared residual
    trust=BOX,  # the steady filter's share in `box`
    per_unit=BOX,  # own units a pixel
    last=BOX,  # the latest detection
    jolt=BOX,  # how far that was from where the one before was heading
    confidence=REAL,  # the running mean of its scores, from 0 to 1
    crowding=REAL,  # and of its detections' `inside`
    area=REAL,  # the largest of late
    votes=WHOLE,  # the lead of `label`
    out_s=REAL,  # if it was lost at an obstacle: the `time_since_update` at which it should be out. Otherwise 0.
    depth=REAL,  # and the largest share of its box that the obstacle will hide
    hidden=REAL,  # while it is unseen: the share of its predicted box that obstacles cover
    box_odds=REAL,  # while it is lost or tentative: the log odds of its box being right
    first=BOX,  # the first detection
    course=BOX,  # the steady filter's box before a force on it began or something cut it,
    course_speed=BOX,  # its speed
    course_age_s=REAL,  # and its age
    foreground=REAL,  # what that has said for a tentative track, in log odds
    serial=WHOLE,  # counts all tracks, also those that never get an id
    leapt=np.int32,  # 1 if its second detection was a guess
    gone=np.int32,  # 1 once it has gone out of sight, and only LINK can bring it back
)
TENTATIVE, ENDED = 0, -1

# The highest two of some values, and whose the highest is.
RANKING = record(best=np.float32, second=np.float32, holder=np.int32)

DETECTION = record(
    **dict.fromkeys(BOX.names or (), REAL),
    confidence=REAL,  # the score, from 0 to 1
    shortfall=REAL,  # how far that is below the typical tracked object's
    score=REAL,
    label=REAL,
    overlaps=RANKING,  # with tracks
    likelihoods=RANKING,
    twin=np.float32,  # its largest overlap with a surer detection
    inside=np.float32,  # the largest share of it that lies in another
    rival=np.float32,  # the most that a confirmed track gains by it
    likeness=np.float32,  # its largest overlap with a confirmed track
    source=np.int32,
    taken=np.bool_,
)

# What one frame works out about a track.
NOTE = record(
    distrust=BOX,  # the odds against moving to the detection `judged`, as the network sees them
    id=WHOLE,  # as the frame began
    judged=np.int32,
    overlaps=RANKING,  # with detections
    likelihoods=RANKING,
    column=np.int32,  # its detection, or -1
    barred=np.int32,  # one that it may not take, or -1
    listed=np.uint32,  # where the detections in its gate end, in the grid's list
    force=np.float32,  # of a newcomer: the strongest on a track beside it
    pull=np.float32,  # the exponent of its strongest attraction
    waits=np.bool_,  # of a newcomer: whether LINK wants to see more of it
    merged=np.bool_,  # whether it overlaps another box by more than attraction allows
)

# A running mean that takes in a batch of samples at a time, so that their order does not matter.
AVERAGE = record(value=REAL, weight=REAL, total=REAL, count=REAL)

# What is averaged over the footage's settled tracks.
MOMENTS = record(
    error=FILTERS,
    jolt=BOX,  # squared
    recoil=BOX,  # minus the product of two jolts in a row: noise undoes itself, and motion does not
    speed=BOX,  # squared
    flow=BOX,  # the speed, with its sign
    confidence=REAL,
    gap_s=REAL,  # from one detection to the next
    step_s=REAL,  # from one frame to the next
    tracks=REAL,  # that are settled
)

# The farthest that a tracked box has reached along x or y, and whose it was: the picture's edges, as far as is known.
EXTENT = record(low=REAL, high=REAL, low_id=WHOLE, high_id=WHOLE)

STATISTICS = record(
    mean=MOMENTS,
    total=MOMENTS,  # of this frame's samples
    noise=FILTERS,  # the variances that the filters use, derived from the means: of a detection,
    turning=FILTERS,  # what a speed gains a second,
    wander=FILTERS,  # what a place or size gains a second,
    first_speed_var=FILTERS,  # and of a new track's speed
    unrest=BOX,  # the mean squared deviations of the camera's shift in x and y, and of its zoom, from none
    x=EXTENT,
    y=EXTENT,
    agility=REAL,  # how much worse the steady filter predicts than the agile one; 0 where nothing turns
    count=REAL,  # of this frame's samples
    weight=REAL,  # of the mean
    survival=REAL,  # the share of new tracks that are matched in the next frame
    births=REAL,  # that this is of
)

# One class's height as a line over the y of the box's foot: running means and covariances.
SIZE_FIT = record(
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

PROGRESS = record(
    tracks=WHOLE,
    last_id=WHOLE,
    last_serial=WHOLE,
    refreshes=WHOLE,
    step_s=REAL,  # the latest
    had_picture=WHOLE,  # 1 if the latest frame came with one
    clock_s=REAL,  # the latest timestamp, or NaN
    unit_votes=REAL,  # the timestamps' steps that were too long for seconds, less the others, up to UNIT_VOTES
    per_second=REAL,  # the timestamps' units in a second, if those votes win
    since_refresh_s=REAL,
    faint_frames=WHOLE,  # frames with detections before any could start a track; -1 once one could
    empty_frames=WHOLE,  # in a row, just before this one
    told=WHOLE,  # the notices already given
)

# What the footage has shown of descriptors, and of another tracker's output.
DISTANCES = record(
    same=AVERAGE,  # the distance of a detection from its own track
    spread=AVERAGE,  # the variance of that
    other=AVERAGE,  # its distance from another track
    descriptors=REAL,  # in the mean descriptor
    last_key=WHOLE,
    highest_id=WHOLE,  # that a track has been given, when refining
    detected=np.bool_,  # whether the input has come with its detections
)

# What a track's first and latest descriptor weigh. `key` names the track, also while it has no id.
# `linked` says that it has taken over a lost track's id. `hint` is the input's latest id for it plus 1, or 0;
# `unlike` sums the evidence that this id has moved to another object.
MEMORY = record(first_weight=REAL, latest_weight=REAL, key=WHOLE, linked=np.bool_, hint=WHOLE, unlike=REAL)

# What is seen of one of the caller's rows: its descriptor's weight, its share of foreground or NaN, and what that
# says for a tentative track. And its id plus 1, or 0.
GLANCE = record(weight=REAL, foreground=REAL, evidence=REAL, hint=WHOLE)

# What became of one of the caller's rows.
TAKEN_IN, UNUSABLE, TOO_FAINT, IN_IGNORED_ZONE, ODD_SIZE = range(5)

# The frame in hand.
TURN = record(
    extractor=WHOLE,  # the address of the osmo::Extractor that has its picture, or 0
    shown=np.bool_,  # whether its rows have glances
    paused=np.bool_,  # in LINK, for a second opinion
    refresh=np.bool_,
    dt=REAL,
    memory_s=REAL,  # how long a lost track is kept
    rows=WHOLE,  # of the caller
    tracks=WHOLE,  # as it began
    detections=WHOLE,
    newcomers=WHOLE,
    notices=WHOLE,
)

# What a run over a whole table notes of each row, for the offline pass. All is 0 for one that the step did not take in.
REMARK = record(
    distrust=record(**dict.fromkeys(BOX.names or (), np.float32)),  # as in NOTE
    **dict.fromkeys(("confidence", "shortfall", "twin", "inside"), np.float32),  # as in DETECTION
    rival=np.float32,  # its second largest overlap with a track
    odds=np.float32,  # the log odds of its match
    descriptor_weight=np.float32,
    serial=np.int32,  # of its track
    admitted=np.bool_,
)

# For training: where the features of all that is scored are copied, as rows of float32. None are if `room` is 0.
TRACE = record(address=WHOLE, room=WHOLE, rows=WHOLE)

# Saved trackers have each field under its name, but for these.
STORED_AS = {
    "distances": "sight",
    "descriptors": "looks",
    "time_since_update": "unseen_s",
    "since_refresh_s": "since_survey_s",
    "refreshes": "surveys",
}


def stored(name: str) -> str:
    return STORED_AS.get(name, name)
