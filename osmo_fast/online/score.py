"""Score: the one function that turns features into log odds."""

import numpy as np

from osmo_fast.native.jit import kernel, routine
from osmo_fast.native.lowlevel import at_address
from osmo_fast.native.vectors import WIDE, Vector, load4, load_wide, store_wide, vector
from osmo_fast.online.features import INPUTS, WIDTH
from osmo_fast.online.model import NETWORK_SIZE
from osmo_fast.online.network import read, run
from osmo_fast.online.state import State, open_state
from osmo_fast.rows import Bytes, Record

TRACE_NETWORK, TRACE_SERIAL, TRACE_OTHER, TRACE_BOX = range(WIDTH, WIDTH + 4)  # a traced row's last columns
TRACE_WIDTH = TRACE_BOX + 4
_INPUTS = np.array(INPUTS)  # indexing a tuple could raise, which libosmo cannot


@routine
def log_odds(buffer: Bytes, network: int, track: Record, other: int) -> float:
    """Of the state's features. They describe `track`, and `other` names its partner, for training."""
    state = open_state(buffer)
    inputs = state.activations
    read(state.feature_row, _INPUTS[network], inputs)
    trace = state.trace[0]
    if trace.rows < trace.room:
        row = at_address(trace.address + 4 * TRACE_WIDTH * trace.rows, inputs)
        for n in range(0, WIDTH, WIDE):
            store_wide(row, n, load_wide(inputs, n))
        row[TRACE_NETWORK], row[TRACE_SERIAL], row[TRACE_OTHER] = network, track.serial, other
        for n in range(4):
            row[TRACE_BOX + n] = load4(track.box)[n]
        trace.rows += 1
    run(state.networks, network * NETWORK_SIZE, _INPUTS[network], inputs)
    return float(inputs[0])


@kernel
def distrust(state: State) -> Vector:
    """Of the match that was just scored: how far the track should keep to its prediction, as odds."""
    outputs = state.activations
    root = vector((outputs[1], outputs[2], outputs[3], outputs[4]))
    return root * root
