"""From chains to the result: drop the ghosts, name the rest, and lay out their rows."""

import numpy as np

from osmo_fast.arrays import Bytes, Flags, Floats, Ints
from osmo_fast.engine import Engine
from osmo_fast.native.jit import entry
from osmo_fast.native.lowlevel import greater, lesser, signed
from osmo_fast.native.pairing import FLOATS
from osmo_fast.offline import smoothing
from osmo_fast.offline.chains import INPUT, NONE, NUMBERS, ROWS, Numbers, Rows, Tracklets, time_of
from osmo_fast.offline.constants import Offline
from osmo_fast.offline.ends import OFFLINE
from osmo_fast.offline.smoothing import CLASS, FIRST_FRAME, FIRST_ROW, FRAMES, ID, LAST_ROW, PLACE
from osmo_fast.online import classes
from osmo_fast.online.records import NO_CLASS
from osmo_fast.online.refining import ID_BLOCK
from osmo_fast.online.sequence import class_of
from osmo_fast.online.state import open_state
from osmo_fast.online.step import BUFFER, TABLE

LONGEST_STEP_S = 0.3  # a box stands for the time since the last one, up to this, or one frame


def finish(engine: Engine, rows: Rows, tracklets: Tracklets, head: Ints, input_ids: Floats, k: Offline) -> Floats:
    """Return `track`'s result. `head` is each tracklet's chain's first, and `input_ids` what its INPUT label means."""
    chains = np.flatnonzero(head == np.arange(len(head)))
    stretches, seen_s = np.empty((len(head), 7)), np.empty(len(chains))
    stretches = stretches[: _survey()(engine.buffer, k, rows, tracklets.first[chains], stretches, seen_s)]
    chain = stretches[:, ID].astype(np.intp)
    first, last = (rows.table[stretches[:, column].astype(np.intp), 0] for column in (FIRST_ROW, LAST_ROW))
    opening, closing = rows.table[0, 0], rows.table[-1, 0]

    real = seen_s >= k.ghost_s
    real[chain[(first == opening) | (last == closing)]] = True  # the recording cut it short
    start, end = (rows.table[stretches[:, column].astype(np.intp), 2:6] for column in (FIRST_ROW, LAST_ROW))
    real[chain[np.hypot(*(end - start)[:, :2].T) > k.ghost_way * start[:, 2:].max(axis=1)]] = True
    if engine.refines:
        ids = _input_ids(input_ids[tracklets.labels[:, INPUT]], np.searchsorted(chains, head), real)
    else:
        ids = np.cumsum(real, dtype=float)
    stretches[:, ID] = ids[chain]
    extension = int(k.extend_s * engine.fps)
    first, last = np.maximum(first - extension, opening), np.minimum(last + extension, closing)
    stretches[:, FIRST_FRAME], stretches[:, FRAMES] = first, last - first + 1
    return _write(engine, rows, stretches[real[chain]], k)


def _input_ids(given: Floats, chain: Ints, real: Flags) -> Floats:
    """An input id stays with the chain that has its first box. A chain keeps the first that it gets, else a new one."""
    ids = np.full(len(real), -1.0)
    offering = np.flatnonzero(real[chain] & (given >= 0))
    offering = np.sort(offering[np.unique(given[offering], return_index=True)[1]])
    named, first = np.unique(chain[offering], return_index=True)
    ids[named] = given[offering[first]]
    unnamed = real & (ids < 0)
    ids[unnamed] = (given.max(initial=0) // ID_BLOCK + 1) * ID_BLOCK + np.arange(unnamed.sum())
    return ids


def _write(engine: Engine, rows: Rows, stretches: Floats, k: Offline) -> Floats:
    if not len(stretches):
        return np.empty((0, 9))
    first, frames = (stretches[:, column].astype(np.int64) for column in (FIRST_FRAME, FRAMES))
    order = np.argsort(first, kind="stable")
    reached = np.maximum.accumulate((first + frames)[order])
    place = np.empty_like(first)  # among the frames that any stretch spans
    place[order] = first[order] - np.append(first[order[0]], (first[order[1:]] - reached[:-1]).clip(0)).cumsum()
    stretches[:, PLACE], spanned = place, int((place + frames).max()) + 1
    counts = (np.bincount(place, minlength=spanned) - np.bincount(place + frames)).cumsum()
    work, result = np.empty((frames.max() + 4, smoothing.WORK_COLUMNS)), np.empty((frames.sum(), 9))
    given = stretches, counts.cumsum() - counts, work, np.empty((4, 5))
    return result[: smoothing.write()(engine.buffer, k, rows, *given, result)]


@entry(BUFFER, OFFLINE, ROWS, NUMBERS, TABLE, FLOATS)
def _survey(buffer: Bytes, k: Offline, rows: Rows, heads: Numbers, stretches: Floats, seen_s: Floats) -> int:
    """Split each chain at the gaps that are too long to fill, and count the stretches. Their ID is the chain."""
    tally, count = open_state(buffer).tracks[0], 0
    for chain in range(len(heads)):
        row, first, seen_s[chain], gap_s = signed(heads[chain]), count, 0.0, 0.0
        tally.label, tally.votes, stretches[count, FIRST_ROW] = NO_CLASS, 0, row
        while row != NONE:
            classes.vote(tally, class_of(rows.table, row))
            step_s = greater(lesser(gap_s, LONGEST_STEP_S), rows.frame_s)
            seen_s[chain] += step_s * greater(1.0 - k.ghost_doubt * rows.notes[row, 0], 0.0)
            following = signed(rows.after[row])
            gap_s = 0.0 if following == NONE else time_of(rows, following) - time_of(rows, row)
            if following == NONE or (
                gap_s > k.fill_s
                and rows.table[following, 0] - rows.table[row, 0] > 1.0 + 2.0 * k.extend_s / rows.frame_s
            ):
                stretches[count, LAST_ROW], stretches[count, ID] = row, chain
                count += 1
                if following != NONE:
                    stretches[count, FIRST_ROW] = following
            row = following
        for n in range(first, count):
            stretches[n, CLASS] = tally.label
    return count
