"""Whether an unseen object's predicted box is shown."""

import math

import llvmlite.binding
from numba import types

from osmo_fast import _core
from osmo_fast.arrays import Record
from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import greater
from osmo_fast.online.footage import share_outside
from osmo_fast.online.obstacles import WELL_HIDDEN
from osmo_fast.online.state import State

llvmlite.binding.add_symbol("osmo_foreground_under", _core.FOREGROUND_ADDRESS)
_foreground_under = types.ExternalFunction("osmo_foreground_under", types.float32(types.intp, *[types.float64] * 4))


@kernel
def corners(track: Record) -> tuple[float, float, float, float]:
    x, y, half_width, half_height = track.x.at, track.y.at, 0.5 * track.x.size, 0.5 * track.y.size
    return x - half_width, y - half_height, x + half_width, y + half_height


@kernel
def likely_there(state: State, track: Record) -> bool:
    """Whether the box is more likely right than wrong. Foreground under it speaks for it, and none against."""
    k = state.settings[0]
    if track.hidden > WELL_HIDDEN or not k.predict_hidden or k.refines or track.unseen_s > k.coast_s:
        return False
    spread, most = greater(track.x.var * (track.y.size / track.x.size) ** 2, track.y.var), k.shown_spread**2
    if state.turn[0].eye:
        x1, y1, x2, y2 = corners(track)
        excess = _foreground_under(state.turn[0].eye, x1, y1, x2, y2) - k.shown_foreground * (1.0 - track.hidden)
        most *= 1.0 if math.isnan(excess) else math.exp(2.0 * k.shown_vouched * excess)
    return bool(
        spread < most and spread * (1.0 + k.outside_spread * share_outside(state.footage[0], track)) ** 2 < most
    )
