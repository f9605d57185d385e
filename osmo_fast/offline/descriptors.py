"""CUT by appearance: where a tracklet comes to look like another object."""

import math

import numpy as np

from osmo_fast.native.jit import entry, kernel
from osmo_fast.native.lowlevel import signed
from osmo_fast.offline.cutting import Tracklets
from osmo_fast.offline.rows import FLAGS, NONE, ROWS, Numbers, Rows, time_of
from osmo_fast.online import gallery, refining
from osmo_fast.online.engine import Engine
from osmo_fast.online.sequence import NUMBERS
from osmo_fast.online.state import State, open_state
from osmo_fast.online.step import BUFFER
from osmo_fast.rows import Bytes, Flags

AT_ONCE_S = 0.5


@kernel
def show(state: State, rows: Rows, row: int) -> None:
    """Make a row's descriptor the frame's first."""
    gallery.take(state.gallery, 0, rows.descriptors[row], math.nan)
    state.gallery.glances[0].weight *= rows.forward[row].descriptor_weight


def find_breaks(engine: Engine, rows: Rows, tracklets: Tracklets) -> Flags:
    """Flag the first row of each new descriptor. When most objects in view change at once, it was the light."""
    flags = np.zeros(len(rows.table), bool)
    engine.lend_slots(1)
    _find()(engine.buffer, rows, tracklets.first, flags)
    found = np.flatnonzero(flags)
    times = rows.times(found)
    begun, ended = (
        rows.times(tracklets.first).searchsorted(times),
        np.sort(rows.times(tracklets.last)).searchsorted(times),
    )
    together = times.searchsorted(times + AT_ONCE_S) - times.searchsorted(times - AT_ONCE_S)
    flags[found[together > np.maximum(2, (begun - ended) // 2)]] = False
    return flags


@entry(BUFFER, ROWS, NUMBERS, FLAGS)
def _find(buffer: Bytes, rows: Rows, first: Numbers, flags: Flags) -> None:
    state = open_state(buffer)
    for number in range(len(first)):
        row = suspect = earlier = signed(first[number])
        gallery.start(state.gallery, 0)
        while row != NONE:
            show(state, rows, row)
            dt = time_of(rows, row) - time_of(rows, earlier)
            if refining.has_changed(state, 0, 0, dt):
                flags[suspect] = True
                gallery.start(state.gallery, 0)
            earlier, row = row, signed(rows.after[row])
            if not state.gallery.memories[0].unlike:
                gallery.remember(state.gallery, 0, 0, dt)
                suspect = row
