"""What the networks are told, by name. docs/method.md gives the formulas, and describe.py computes them."""

from typing import Any

import numpy as np

from osmo_fast.native.vectors import WIDE
from osmo_fast.online.records import leaves, record


def named(names: str) -> np.dtype[np.void]:
    return record(**dict.fromkeys(names.split(), np.float32))


_BOX = "x y width height"
TRACK = named(
    "hits age unseen missed overdue confirmed confidence shortfall steady_error agile_error speed position_variance "
    "force cover likeness outside shrunk odds crowding travel held drift"
)
RUNNING = named("step noise speed confidence agility survival gap crowd")
# How well a box fits a track.
FIT = record(
    residual=named(" ".join(f"{kind}_{name}" for kind in ("steady", "agile") for name in _BOX.split())),
    moved=named(_BOX),
    off_course=named(_BOX),
    **dict.fromkeys(
        named(
            "side top foot growth steady_overlap agile_overlap last_overlap steady_mahalanobis agile_mahalanobis "
            "steady_surprise agile_surprise heading uncut grown"
        ).names
        or (),
        np.float32,
    ),
)
MATCH = named(
    "confidence shortfall twin inside track_lead detection_lead rival_overlap own_overlap tentative_rival group_force"
)
LINK = named("gap hits confidence speed turn lost_margin margin growth crowding agreement")
WAY = record(way=named(_BOX), back_x=np.float32, back_y=np.float32, perspective=np.float32, pace=np.float32)
REPORT = named("confidence twin inside rival oddness margin recall leapt")

# Each network reads a run of parts from the start of one row, so `match`, `link` and `report` share a place.
_OWN_AT = TRACK.itemsize + RUNNING.itemsize
_PARTS: Any = {
    "track": (TRACK, 0),
    "running": (RUNNING, TRACK.itemsize),
    "match": (MATCH, _OWN_AT),
    "link": (LINK, _OWN_AT),
    "report": (REPORT, _OWN_AT),
    "fit": (FIT, _OWN_AT + LINK.itemsize),
    "way": (WAY, _OWN_AT + LINK.itemsize + FIT.itemsize),
}
FEATURES = np.dtype(_PARTS)
WIDTH = -(-FEATURES.itemsize // (4 * WIDE)) * WIDE  # of the row, in whole vectors

MATCHING, LINKING, REPORTING = range(3)
READS = ("track", "running", "match", "fit"), ("track", "running", "link", "fit", "way"), ("track", "running", "report")
INPUTS = tuple(sum(FEATURES[part].itemsize for part in parts) // 4 for parts in READS)


def names(network: int) -> list[str]:
    """Of a network's inputs, in order."""
    return [leaf for part in READS[network] for leaf in leaves(FEATURES[part], part)]
