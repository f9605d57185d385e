"""What the latest step did, read off the state that it left. The step itself spends next to nothing on it."""

from typing import NamedTuple

import numpy as np

from osmo_fast.online import records
from osmo_fast.online.engine import Engine
from osmo_fast.online.obstacles import WELL_HIDDEN
from osmo_fast.rows import Floats, Ints

_FATES = {
    records.TAKEN_IN: "low score",  # unless a track has it
    records.UNUSABLE: "bad row",
    records.TOO_FAINT: "low score",
    records.IN_IGNORED_ZONE: "ignored zone",
    records.ODD_SIZE: "odd size",
}


class Events(NamedTuple):
    """The first four hold ids, in rising order.

    Attributes:
        started: Those that this frame gave out.
        hidden: Those that are kept, but had no detection in this frame.
        behind_obstacle: Those of `hidden` that went behind one of the scene's obstacles.
        ended: Those that this frame gave up.
        exits: (B, 6) for each of `behind_obstacle`: the x1, y1, x2, y2 where it should come out, its id, and the
            seconds until then. They are negative once it is overdue. If its course leads to no way out, they are
            infinite, and the box is where it was last seen.
    """

    started: Ints
    hidden: Ints
    behind_obstacle: Ints
    ended: Ints
    exits: Floats


def events_of(engine: Engine) -> Events:
    turn, tracks, shift = engine.turn, engine.tracks, int(engine.refines)  # a refiner's ids are held plus 1
    now = tracks["id"]
    before = engine.region("notes")["id"][: turn["tracks"]] if turn["dt"] else now
    had, has = (set(ids[ids > 0].tolist()) for ids in (before, now))
    started, ended = (np.array(sorted(ids), np.int64) - shift for ids in (has - had, had - has))
    hidden = np.flatnonzero((now > 0) & (tracks["misses"] > 0))
    hidden = hidden[now[hidden].argsort()]
    behind = hidden[tracks["depth"][hidden] > WELL_HIDDEN]
    exits = _exits(engine, behind) if len(behind) else np.empty((0, 6))
    return Events(started, now[hidden] - shift, now[behind] - shift, ended, exits)


def _exits(engine: Engine, slots: Ints) -> Floats:
    tracks = engine.tracks[slots]
    wait_s = tracks["out_s"] - tracks["time_since_update"]
    ahead_s = np.where(np.isfinite(wait_s), wait_s, -tracks["time_since_update"])
    centres = np.array([tracks["at"]["steady"][axis] + tracks["speed"]["steady"][axis] * ahead_s for axis in "xy"])
    halves = np.array([tracks["box"][side] for side in ("width", "height")]) / 2
    return np.column_stack([*(centres - halves), *(centres + halves), tracks["id"] - engine.refines, wait_s])


def reasons_of(engine: Engine) -> list[str]:
    fates = engine.region("fates")[: engine.turn["rows"]]
    reasons = np.array([_FATES[fate] for fate in fates.tolist()], object)
    if engine.refines:
        dropped = fates == records.TAKEN_IN
        dropped[engine.region("detections")["source"][: engine.turn["detections"]]] = False
        hinted = engine.region("glances")["hint"][: len(fates)] > 0
        reasons[dropped] = np.where(hinted, "made up", "already tracked")[dropped].tolist()
    seen = engine.tracks[(engine.tracks["source"] >= 0) & (len(fates) > 0)]
    reasons[seen["source"][fates[seen["source"]] == records.TAKEN_IN]] = "not yet confirmed"
    reasons[seen["source"][seen["id"] > 0]] = "tracked"
    return list(reasons)
