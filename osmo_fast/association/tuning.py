"""The constants of the filters and the decisions: where they start, and what they are tuned for."""

from dataclasses import replace
from typing import Any

import numpy as np

from osmo_fast.association.evolution import SPREAD
from osmo_fast.native.vectors import WIDE
from osmo_fast.online.model import NETWORK_SIZE, NETWORKS, TUNING, Model
from osmo_fast.online.network import FIRST_LAYER, LAST_LAYER, SECOND_LAYER
from osmo_fast.online.records import leaves
from osmo_fast.rows import Floats, Singles

# Where training starts. Four values are a steady place, a steady size, an agile place and an agile size.
FIRST: dict[str, Any] = {
    "jolt_noise": (0.5, 0.3, 0.1, 0.1),
    "recoil_noise": (1, 0.3, 0.5, 0.3),
    "least_noise": (0.02, 0.03, 0.01, 0.01),
    "shortfall_noise": (10, 10, 5, 5),
    "residual_noise": (0.05, 0.05, 0.05, 0.05),
    "force_noise": (10, 20, 30, 30),  # x, y, width, height
    "judged_noise": (0.5, 0.5, 0.5, 0.5),
    "distrust_noise": (2, 2, 0.5, 0.5),
    "turning": (0.02, 0.03, 3, 2),
    "agility_turning": (0.05, 0.05, 5, 3),
    "own_turning": (0.02, 0.1, 1, 0.5),
    "surprise_turning": (1, 0.1, 10, 5),
    "wander": (0.3, 0.4, 1, 0.5),
    "first_speed_var": (2, 0.3, 4, 2),
    "fading": (1, 3, 5, 5),
    "motion_noise": 2,
    "least_speed": 0.2,
    "perspective": 1,
    "flow": 1,
    "error_s": 0.5,
    "agile_bias": 0.2,
    "agility_bias": 0.5,
    "lost_steadiness": 2,
    "detection_share": 0.1,
    "camera_doubt": 2,
    "camera_knock": 4,
    "camera_leak": 1,
    "force_gain": 1,
    "force_agility": 1,
    "nearer_share": 0.2,
    "force_carry": 0.7,
    "force_draw": 0.5,
    "match_odds": 1.5,
    "lost_odds": -1,
    "tentative_odds": -1,
    "link_odds": 1,
    "confirm_odds": 0,
    "early_odds": -1.5,
    "new_id_odds": -1,
    "force_new_id_odds": -10,
    "show_odds": 0.5,
}
ODDS_SPREAD = 0.5  # of a trial, in log odds
SWITCH_PRICE, FREE_SWITCHES = 4.0, 3.0  # in HOTA, for e times as many


def by_hand(names: list[str], size: int, bias: float, weights: dict[str, float]) -> Singles:
    """A network whose log odds are `bias`, plus the weighted sum of some inputs if that is positive."""
    network = np.zeros(size, np.float32)
    network[[SECOND_LAYER + WIDE, LAST_LAYER + WIDE, LAST_LAYER]] = 1, 1, bias
    for name, weight in weights.items():
        network[FIRST_LAYER + (1 + names.index(name)) * 2 * WIDE] = weight
    return network


def untrained() -> Model:
    """It matches only clear pairs, and confirms only what is certain."""
    networks = np.array([by_hand([], NETWORK_SIZE, -3, {})] * NETWORKS)
    return Model(networks, np.hstack([FIRST[name] for name in TUNING.names or ()]).astype(float))


def nudged[M: Model](model: M, way: Floats) -> M:
    """`way` is in spreads."""
    is_odds = [name.endswith("_odds") for name in leaves(model.CONSTANTS)]
    return replace(
        model, tuning=np.where(is_odds, model.tuning + ODDS_SPREAD * way, model.tuning * np.exp(SPREAD * way))
    )


def worth(scores: dict[str, float]) -> float:
    return scores["HOTA"] - SWITCH_PRICE * float(np.log(FREE_SWITCHES + scores["IDSW"]))
