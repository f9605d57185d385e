"""Class labels: which one a track has, and what it costs to give it a box of another."""

from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import greater
from osmo_fast.native.vectors import load4, vector
from osmo_fast.online.boxes import iou
from osmo_fast.rows import NO_CLASS, Record

CHANGE_COST = 1.5  # detectors confuse classes now and then...
CHANGE_MEMORY_S = 0.8  # ...but after this long unseen, a class that it never had is another object
SAME_SHAPE, SHAPE_COST = 0.75, 20.0  # the overlap of two boxes on one centre; and for each unit below that


@kernel
def is_foreign(track: Record, label: float) -> bool:
    return bool((label != track.label) & (label != track.other_label) & (label != NO_CLASS) & (track.label != NO_CLASS))


@kernel
def cost(track: Record, label: float, box: Record) -> float:
    """A detector that changes its mind keeps the box's shape."""
    if not is_foreign(track, label):
        return 0.0
    if track.misses > 0 and track.time_since_update > CHANGE_MEMORY_S:
        return 1e3
    shape = vector((0.0, 0.0, 1.0, 1.0))
    return CHANGE_COST + SHAPE_COST * greater(SAME_SHAPE - iou(load4(track.box) * shape, load4(box) * shape), 0.0)


@kernel
def vote(track: Record, label: float) -> None:
    """Boyer and Moore's vote: it finds the majority class, if there is one."""
    if label == track.label:
        track.votes += 1
    elif label != NO_CLASS:
        track.votes -= 1
        track.other_label = label
        if track.votes < 0 or track.label == NO_CLASS:
            track.label, track.other_label, track.votes = label, track.label, 1
