"""LINK (OSMO section 6) over the whole recording, the shortest and clearest links first."""

import math
from typing import Any

import numpy as np

from osmo_fast.native.pairing import best_matching, weigh_rivals
from osmo_fast.native.solver import PAIRS_PER_ROW, Pairs
from osmo_fast.offline.candidates import list_candidates
from osmo_fast.offline.ends import Ends, describe, join
from osmo_fast.offline.features import WIDTH
from osmo_fast.offline.judge import Judge
from osmo_fast.offline.rows import BACKWARD, FORWARD, GIVEN, NONE, Rows
from osmo_fast.offline.scoring import score_links
from osmo_fast.offline.starts import sort_starts
from osmo_fast.online.engine import Engine
from osmo_fast.rows import Ints

# A round looks so many doubtful gaps ahead, and makes the links that beat their rivals, and no link, by this share of
# `clear_margin`. The longer trajectories then have surer motion and descriptors for the next.
ROUNDS = (1.0, 1.0), (1.0, 0.4), (4.0, 0.5), (math.inf, 0.4), (math.inf, 0.0), (math.inf, 0.0)
PRIOR_LINKS = 5.0  # of which half were shared


def link(engine: Engine, judge: Judge, rows: Rows, ends: Ends, doubtful_s: float, log: list[Any] | None) -> Ints:
    """String the tracklets into trajectories, in `rows.after` and `rows.before`. Returns each one's head.

    `engine` has been through the recording. What it learned of the footage is used, and its tracks are given up.
    `log` gets each round's pairs and features, for training.
    """
    engine.lend_slots(len(ends.each))
    judge.features["link"]["footage_agreement"] = _agreement(ends)
    head, is_open = np.arange(len(ends.each) // 2), ends.each["open"]
    by_time = 2 * np.argsort(ends.each["time_s"][1::2], kind="stable") + 1
    for gaps, share in ROUNDS:
        describe()(engine.buffer, rows, ends)
        ending, starts = by_time[is_open[by_time]], sort_starts(ends.each, 2 * np.flatnonzero(is_open[::2]))
        pairs = _room_for(len(ending))
        list_candidates()(engine.buffer, ends, ending, starts, gaps * doubtful_s, pairs)
        earlier = ending.repeat(np.diff(pairs.start))
        later, cost = pairs.column[: len(earlier)].astype(np.intp), pairs.cost[: len(earlier)]
        judge = judge if log is None else judge.tracing(len(earlier), WIDTH)
        score_links()(engine.buffer, judge, rows, ends, ending, gaps * doubtful_s, pairs)
        if log is not None:
            trajectories = rows._replace(after=rows.after.copy(), before=rows.before.copy())
            log.append((trajectories, ends.each["row"][earlier], ends.each["row"][later], -cost, judge.trace))
        likely = np.flatnonzero(cost < 0)
        likely = likely[np.argsort(earlier[likely], kind="stable")]
        earlier, later, cost = earlier[likely], later[likely], cost[likely]
        made = best_matching(earlier, later, -cost)
        if share:
            close, clear = weigh_rivals(earlier, later, cost, share * judge.settings["clear_margin"][0])
            made &= close & clear
        join()(rows, ends, earlier[made], later[made], -cost[made])
        head[later[made] // 2] = earlier[made] // 2
    while (head != head[head]).any():
        head = head[head]
    return head


def _agreement(ends: Ends) -> tuple[float, ...]:
    """How far the passes bear each other out. It is what says how far to trust an input."""
    onward = ends.onward[1::2]
    forward, given, unanimous = onward[:, FORWARD], onward[:, GIVEN], onward[:, FORWARD] == onward[:, BACKWARD]

    def share(links: Any, kept: Any) -> float:
        return float(4 * ((links & kept).sum() + PRIOR_LINKS / 2) / (links.sum() + PRIOR_LINKS))

    passes, firsts = share(forward != NONE, unanimous), ((onward == NONE) & (ends.ids[1::2] > 0)).sum(axis=0)
    if not firsts[GIVEN]:
        return passes, 0, 0, 0
    given_kept = share(given != NONE, (given == forward) | (given == onward[:, BACKWARD]))
    passes_kept = share(unanimous & (forward != NONE), given == forward)
    return passes, given_kept, passes_kept, 4 * (firsts[GIVEN] + PRIOR_LINKS) / (firsts[FORWARD] + PRIOR_LINKS)


def _room_for(ends: int) -> Pairs:
    room = PAIRS_PER_ROW * ends + 1
    return Pairs(
        np.zeros(ends + 1, np.uint32), np.empty(room, np.uint32), np.empty(room), np.empty(0, np.int32), np.empty(0)
    )
