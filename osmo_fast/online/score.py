"""Score: the one function that turns features into log odds, a small network in float32."""

from numpy import float32

from osmo_fast.arrays import Bytes, Record
from osmo_fast.native.jit import kernel, routine
from osmo_fast.native.lowlevel import at_address
from osmo_fast.native.vectors import WIDE, Vector, least, load4, load_wide, most, shuffler, squash, store_wide, vector
from osmo_fast.online.features import INPUTS, MATCHING, WIDTH
from osmo_fast.online.model import LAST_LAYER, NETWORK_SIZE, SECOND_LAYER
from osmo_fast.online.state import State, open_state

MOST_INPUT = 10.0  # beyond it, and for NaN, the networks read this
TRACE_NETWORK, TRACE_SERIAL, TRACE_OTHER, TRACE_BOX = range(WIDTH, WIDTH + 4)  # a traced row's last columns
TRACE_WIDTH = TRACE_BOX + 4
_low, _high = shuffler(*range(8)), shuffler(*range(8, 16))


@kernel
def _sum(lanes: Vector) -> float:
    half = _low(lanes) + _high(lanes)
    return float(((half[0] + half[1]) + (half[2] + half[3])) + ((half[4] + half[5]) + (half[6] + half[7])))


@kernel
def _output(state: State, network: int, which: int) -> float:
    last = network * NETWORK_SIZE + LAST_LAYER
    weighted = load_wide(state.activations, 0) * load_wide(state.networks, last + (1 + which) * WIDE)
    return _sum(weighted) + float(state.networks[last + which])


@routine
def log_odds(buffer: Bytes, network: int, track: Record, other: int) -> float:
    """Of the state's features. They describe `track`, and `other` names its partner, for training."""
    state = open_state(buffer)
    weights, first, inputs = state.networks, network * NETWORK_SIZE, state.activations
    for n in range(0, INPUTS[network], WIDE):
        store_wide(inputs, n, most(least(squash(load_wide(state.feature_row, n)), MOST_INPUT), -MOST_INPUT))
    trace = state.trace[0]
    if trace.rows < trace.room:
        row = at_address(trace.address + 4 * TRACE_WIDTH * trace.rows, inputs)
        for n in range(0, WIDTH, WIDE):
            store_wide(row, n, load_wide(inputs, n))
        row[TRACE_NETWORK], row[TRACE_SERIAL], row[TRACE_OTHER] = network, track.serial, other
        for n in range(4):
            row[TRACE_BOX + n] = load4(track.box)[n]
        trace.rows += 1

    # Four sums at a time, so that none waits for the last addition.
    a, b = load_wide(weights, first), load_wide(weights, first + WIDE)
    c = d = a * float32(0.0)
    for n in range(INPUTS[network] // 2):
        at, x, y = first + (2 + 4 * n) * WIDE, inputs[2 * n], inputs[2 * n + 1]
        a, b = a + x * load_wide(weights, at), b + x * load_wide(weights, at + WIDE)
        c, d = c + y * load_wide(weights, at + 2 * WIDE), d + y * load_wide(weights, at + 3 * WIDE)
    store_wide(inputs, 0, most(a + c, 0.0))
    store_wide(inputs, WIDE, most(b + d, 0.0))
    a = load_wide(weights, first + SECOND_LAYER)
    b = c = d = a * float32(0.0)
    for n in range(2 * WIDE // 4):
        at = first + SECOND_LAYER + (1 + 4 * n) * WIDE
        a, b = a + inputs[4 * n] * load_wide(weights, at), b + inputs[4 * n + 1] * load_wide(weights, at + WIDE)
        c += inputs[4 * n + 2] * load_wide(weights, at + 2 * WIDE)
        d += inputs[4 * n + 3] * load_wide(weights, at + 3 * WIDE)
    store_wide(inputs, 0, most((a + b) + (c + d), 0.0))
    return _output(state, network, 0)


@kernel
def distrust(state: State) -> Vector:
    """Of the match that was just scored: how far the track should keep to its prediction, as odds."""
    x, y = _output(state, MATCHING, 1), _output(state, MATCHING, 2)
    root = vector((x, y, _output(state, MATCHING, 3), _output(state, MATCHING, 4)))
    return root * root
