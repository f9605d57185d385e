"""The small networks that score things: features -> 2 WIDE -> WIDE -> WIDE outputs, in float32.

Each layer has its biases, then a row of weights for each of its inputs. The first layer comes last, since only its size
varies.
"""

from numpy import float32

from osmo_fast.native.jit import kernel
from osmo_fast.native.vectors import WIDE, Vector, least, load_wide, most, squash, store_wide
from osmo_fast.rows import Singles

MOST_INPUT = 10.0  # beyond it, and for NaN, a network reads this
SECOND_LAYER = 0
LAST_LAYER = SECOND_LAYER + (1 + 2 * WIDE) * WIDE
FIRST_LAYER = LAST_LAYER + (1 + WIDE) * WIDE


def size_for(inputs: int) -> int:
    return FIRST_LAYER + (1 + inputs) * 2 * WIDE


@kernel
def read(features: Singles, count: int, activations: Singles) -> None:
    for n in range(0, count, WIDE):
        store_wide(activations, n, most(least(squash(load_wide(features, n)), MOST_INPUT), -MOST_INPUT))


@kernel
def _layer(weights: Singles, first: int, count: int, inputs: Singles) -> Vector:
    """Four sums at a time, so that none waits for the last addition."""
    a = load_wide(weights, first)
    b = c = d = a * float32(0.0)
    for n in range(count // 4):
        at = first + (1 + 4 * n) * WIDE
        a, b = a + inputs[4 * n] * load_wide(weights, at), b + inputs[4 * n + 1] * load_wide(weights, at + WIDE)
        c += inputs[4 * n + 2] * load_wide(weights, at + 2 * WIDE)
        d += inputs[4 * n + 3] * load_wide(weights, at + 3 * WIDE)
    return (a + b) + (c + d)


@kernel
def run(weights: Singles, first: int, count: int, activations: Singles) -> None:
    """Replace an even `count` of inputs, as `read` left them, by the outputs of the network at `weights[first]`."""
    a, b = load_wide(weights, first + FIRST_LAYER), load_wide(weights, first + FIRST_LAYER + WIDE)
    c = d = a * float32(0.0)
    for n in range(count // 2):
        at, x, y = first + FIRST_LAYER + (2 + 4 * n) * WIDE, activations[2 * n], activations[2 * n + 1]
        a, b = a + x * load_wide(weights, at), b + x * load_wide(weights, at + WIDE)
        c, d = c + y * load_wide(weights, at + 2 * WIDE), d + y * load_wide(weights, at + 3 * WIDE)
    store_wide(activations, 0, most(a + c, 0.0))
    store_wide(activations, WIDE, most(b + d, 0.0))
    store_wide(activations, 0, most(_layer(weights, first + SECOND_LAYER, 2 * WIDE, activations), 0.0))
    store_wide(activations, 0, _layer(weights, first + LAST_LAYER, WIDE, activations))
