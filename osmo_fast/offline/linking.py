"""Linking tracklets over the whole recording, the clearest links first."""

import numpy as np

from osmo_fast.arrays import Ints
from osmo_fast.engine import Engine
from osmo_fast.native.pairing import best_matching, weigh_rivals
from osmo_fast.native.solver import PAIRS_PER_ROW, Pairs
from osmo_fast.offline import ends
from osmo_fast.offline.chains import Numbers, Rows, Tracklets
from osmo_fast.offline.constants import Offline
from osmo_fast.offline.starts import sort_starts

# A round makes the links that beat their rivals, and no link, by this share of `clear_margin`. The longer chains then
# have surer motion and looks for the next.
ROUNDS = (1.0, 0.5, 0.0, 0.0)


def link(engine: Engine, rows: Rows, tracklets: Tracklets, k: Offline) -> Ints:
    """String the tracklets into chains, in `rows.after` and `rows.before`. Returns each one's chain's first tracklet.

    `engine` has been through the recording. What it learned of the footage is used, and its tracks are given up.
    """
    count = len(tracklets.first)
    engine.lend_slots(2 * count, ends.SPARE_SLOTS)
    start_s, end_s = rows.times(tracklets.first), rows.times(tracklets.last)
    head, changed, by_end = np.arange(count), np.ones(count, bool), np.argsort(end_s, kind="stable")
    is_start, is_end = changed.copy(), changed.copy()
    for share in ROUNDS:
        first, last = np.flatnonzero(is_start & changed), np.flatnonzero(is_end & changed)
        end_rows = np.concatenate([tracklets.first[first], tracklets.last[last]], dtype=np.int64)
        ends.describe_ends()(engine.buffer, rows, np.concatenate([2 * first, 2 * last + 1]), end_rows)

        ending, pairs = by_end[is_end[by_end]], _room_for(int(is_end.sum()))
        starts = sort_starts(engine.tracks, np.flatnonzero(is_start))
        ends.offer_links()(engine.buffer, k, tracklets, ending, end_s, starts, start_s, is_start, pairs)
        row = np.repeat(np.arange(len(ending)), np.diff(pairs.start))
        later, cost = pairs.column[: len(row)].astype(np.intp), pairs.cost[: len(row)]
        made = best_matching(row, later, -cost)
        if share:
            close, clear = weigh_rivals(row, later, cost, share * k.clear_margin)
            made &= close & clear
        earlier, later = ending[row[made]], later[made]

        _join(rows, tracklets.last[earlier], tracklets.first[later])
        is_end[earlier], is_start[later], head[later] = False, False, head[earlier]
        while (head != head[head]).any():
            head = head[head]
        changed = np.isin(head, head[later], kind="table")
    return head


def _room_for(ends: int) -> Pairs:
    room = PAIRS_PER_ROW * ends + 1
    return Pairs(
        np.zeros(ends + 1, np.uint32), np.empty(room, np.uint32), np.empty(room), np.empty(0, np.int32), np.empty(0)
    )


def _join(rows: Rows, earlier: Numbers, later: Numbers) -> None:
    rows.after[earlier], rows.before[later] = later, earlier
