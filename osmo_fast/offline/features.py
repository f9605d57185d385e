"""What the offline pass's two networks are told, by name. docs/method.md says what each is."""

import numpy as np

from osmo_fast.native.vectors import WIDE
from osmo_fast.online import features as online
from osmo_fast.online.features import named
from osmo_fast.online.records import leaves, record

_BOX = named("x y width height")
_PASSES = named("forward backward given")
_SMOOTHED = record(agile=_BOX, level=_BOX, steady=_BOX)

# One end of a gap, and the way from there to the other end: the online LINK's features, and more.
SIDE = record(
    track=online.TRACK,
    link=online.LINK,
    fit=online.FIT,
    way=online.WAY,
    end=named("rows duration mean_confidence confidence inside twin rival odds distrust remaining"),
    scene=named("depth hidden shared cost lateness"),
    course=_BOX,
    wavering=_BOX,
    named=_PASSES,
    goes_on=_PASSES,
    free=_PASSES,
)
AGREEMENT = named("passes given_kept passes_kept given_ids")
LINK = record(
    running=online.RUNNING,
    footage_agreement=AGREEMENT,
    earlier=SIDE,
    later=SIDE,
    same_id=_PASSES,
    same_run=_PASSES,
    middle=_BOX,
    pair=named("gap horizon affinity earlier_lead later_lead crowd pace"),
    course_middle=_BOX,
    course_turn=_BOX,
)
BOX = record(
    off=_SMOOTHED,
    rough=_SMOOTHED,
    running=online.RUNNING,
    trajectory=named("rows duration confidence recall inside twin passes travel cut_short"),
    row=named("seen confidence shortfall inside twin rival passes distrust speed margin from_end"),
    near=named("time frames confidence inside"),
    far=named("time frames confidence inside"),
    gap=named("beyond odds way growth"),
)

LINKING, BOXING = range(2)
NAMES = [leaves(LINK), leaves(BOX)]
INPUTS = tuple(map(len, NAMES))
WIDTH = -(-max(INPUTS) // WIDE) * WIDE
FEATURES = np.dtype({"names": ["link", "box"], "formats": [LINK, BOX], "offsets": [0, 0], "itemsize": 4 * WIDTH})
