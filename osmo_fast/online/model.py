"""All that training sets: three small networks, and the constants of the filters and the decisions."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from osmo_fast.online import features
from osmo_fast.online.network import size_for
from osmo_fast.online.records import BOX, REAL, leaves, record
from osmo_fast.rows import Floats, Singles

FORMAT = 1
PATH = Path(__file__).with_name("model.npz")

EACH = record(steady_place=REAL, steady_size=REAL, agile_place=REAL, agile_size=REAL)
TUNING = record(
    # A detection's variance
    jolt_noise=EACH,  # its share of the footage's squared jolt
    recoil_noise=EACH,  # and of its recoil
    least_noise=EACH,  # as a deviation
    shortfall_noise=EACH,  # how much it grows for each unit of shortfall,
    residual_noise=EACH,  # for each squared deviation of its size,
    force_noise=BOX,  # and at full force
    judged_noise=EACH,  # the share of all that which counts if the network has judged the detection,
    distrust_noise=EACH,  # and the weight of its judgement
    # Motion
    turning=EACH,  # speed variance gained a second, over the typical squared speed
    agility_turning=EACH,  # the same, for each unit of the footage's agility
    own_turning=EACH,  # the same, over the track's own squared speed
    surprise_turning=EACH,  # speed variance gained from each unexplained squared residual
    wander=EACH,  # variance gained a second, over the footage's squared jolt
    first_speed_var=EACH,  # over the typical squared speed
    fading=EACH,  # of a lost track's speeds, a second. The steady filter's place keeps its speed.
    motion_noise=REAL,  # how much of a jolt is motion and not noise, for each second between detections
    least_speed=REAL,  # that is taken as typical
    perspective=REAL,  # how much a track speeds up as it grows
    flow=REAL,  # the share of the common speed that a new track starts with
    error_s=REAL,  # the span of a track's running errors
    agile_bias=REAL,  # in blending the filters,
    agility_bias=REAL,  # and what each unit of agility adds
    lost_steadiness=REAL,  # how soon a lost track's box is the steady filter's, a second
    detection_share=REAL,  # in a reported box, as odds
    # The camera
    camera_doubt=REAL,  # the unrest that a fixed camera shows
    camera_knock=REAL,  # how many times that a single frame must show
    camera_leak=REAL,  # a second: a shift that lasts becomes the tracks' own speed
    # Attraction
    force_gain=REAL,  # the unit of Eq. 5's exponent
    force_agility=REAL,  # how much less a force holds a track to its course, for each unit of agility
    nearer_share=REAL,  # of that exponent, for the object that will stay in view
    force_carry=REAL,  # the share of its hider's speed that a hidden object takes on
    force_draw=REAL,  # and how fast it is drawn towards it, a second
    # The log odds that are added to the networks' before a decision
    match_odds=REAL,
    lost_odds=REAL,  # more, for a track that has long been lost
    tentative_odds=REAL,  # more, for one with no id
    link_odds=REAL,
    confirm_odds=REAL,
    early_odds=REAL,  # more, over the squared number of its detections
    new_id_odds=REAL,  # more, for a new id and not a lost track's
    force_new_id_odds=REAL,  # more, beside a track at full force
    show_odds=REAL,
)

# A network's first output is log odds. Of a match, four more are the roots of its distrust for x, y, width and height.
NETWORK_SIZE = size_for(features.WIDTH)
NETWORKS = len(features.INPUTS)


@dataclass(frozen=True, eq=False)
class Model:
    networks: Singles  # (networks, their size)
    tuning: Floats  # in the order of `CONSTANTS`

    CONSTANTS: ClassVar[np.dtype[np.void]] = TUNING
    INPUTS: ClassVar[list[list[str]]] = [features.names(network) for network in range(NETWORKS)]

    def with_constants(self, **values: float) -> Self:
        """Set some of `CONSTANTS`, each for all its filters and axes."""
        tuning = self.tuning.copy()
        for name, value in values.items():
            np.ndarray(1, self.CONSTANTS, tuning)[name] = value
        return replace(self, tuning=tuning)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, format=FORMAT, layout=self._layout(), networks=self.networks, tuning=self.tuning)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            if file["format"] != FORMAT or file["layout"] != cls._layout():
                raise ValueError(f"{path} was trained for other features or constants; run `make model`")
            return cls(file["networks"], file["tuning"])

    @classmethod
    def _layout(cls) -> str:
        return " ".join(chain(leaves(cls.CONSTANTS), *cls.INPUTS))


@cache
def trained() -> Model:
    return Model.load(PATH)
