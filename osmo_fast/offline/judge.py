"""The offline pass's networks and settings, as its compiled parts take them."""

from typing import NamedTuple

import numpy as np
from numba import from_dtype, types

from osmo_fast.native.jit import routine
from osmo_fast.native.vectors import WIDE, load_wide, store_wide
from osmo_fast.offline.constants import Offline
from osmo_fast.offline.features import FEATURES, INPUTS, WIDTH
from osmo_fast.offline.model import NETWORK_SIZE, TUNING, OfflineModel
from osmo_fast.online.network import read, run
from osmo_fast.online.records import REAL, record
from osmo_fast.online.step import DESCRIPTORS, SHARES
from osmo_fast.rows import Records, Singles

SETTINGS = record(
    **dict.fromkeys([*(TUNING.names or ()), *Offline._fields], REAL),
    step_s=REAL,  # the detector's usual one, with some slack
)


class Judge(NamedTuple):
    settings: Records  # (1)
    features: Records  # (1)
    feature_row: Singles  # the same bytes
    activations: Singles  # a network's outputs, after it has run
    networks: Singles
    trace: Singles  # for training: (N, a network's inputs or more) where they are copied to; or none

    @classmethod
    def of(cls, model: OfflineModel, constants: Offline, step_s: float) -> Judge:
        row, activations = np.zeros((2, WIDTH), np.float32)
        settings = np.array([(*model.tuning, *constants, step_s)], SETTINGS)
        return cls(settings, row.view(FEATURES), row, activations, model.networks.ravel(), np.empty((0, 0), np.float32))

    def tracing(self, count: int, width: int) -> Judge:
        return self._replace(trace=np.zeros((count, width), np.float32))


JUDGE = types.NamedTuple(
    [from_dtype(SETTINGS)[::1], from_dtype(FEATURES)[::1], SHARES, SHARES, SHARES, DESCRIPTORS], Judge
)


@routine
def log_odds(judge: Judge, network: int, number: int) -> float:
    """Of the judge's features. `number` is their row in the trace."""
    inputs = judge.activations
    read(judge.feature_row, INPUTS[network], inputs)
    for n in range(0, INPUTS[network] * (len(judge.trace) > 0), WIDE):
        store_wide(judge.trace[number], n, load_wide(inputs, n))
    run(judge.networks, network * NETWORK_SIZE, INPUTS[network], inputs)
    return float(inputs[0])
