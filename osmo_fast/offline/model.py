"""All that training sets in the offline pass: two small networks, and the constants of its decisions."""

from functools import cache
from pathlib import Path

from osmo_fast.offline import features
from osmo_fast.online.model import Model
from osmo_fast.online.network import size_for
from osmo_fast.online.records import REAL, record

PATH = Path(__file__).with_name("model.npz")
# A network's first output is log odds. Of a box, twelve more are the roots of the three smoothers' weights.
NETWORK_SIZE = size_for(features.WIDTH)

TUNING = record(
    cut_odds=REAL,  # a track is cut at a match that both passes gave less
    clear_margin=REAL,  # by which a link must beat its rivals to be made first
    adopt_iou=REAL,  # of an unused detection with where a trajectory should be
    # How much noisier a box is for each unit of shortfall, and of the step's distrust
    smooth_shortfall=REAL,
    smooth_distrust=REAL,
    # The log odds that are added to the networks' before a decision
    link_odds=REAL,
    unanimous_odds=REAL,  # more, if both passes made the link
    given_odds=REAL,  # more, if the input did
    keep_odds=REAL,  # of a trajectory
    brief_odds=REAL,  # more, for a brief one
    faint_odds=REAL,  # of a detection with a low score
    fill_odds=REAL,
    extend_odds=REAL,
)


class OfflineModel(Model):
    CONSTANTS, INPUTS = TUNING, features.NAMES


@cache
def trained() -> OfflineModel:
    return OfflineModel.load(PATH)
