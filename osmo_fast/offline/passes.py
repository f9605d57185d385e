"""The whole offline pass over one recording."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from osmo_fast.arrays import Floats, Singles
from osmo_fast.engine import Engine
from osmo_fast.offline.chains import NONE, Numbers, Rows, cut
from osmo_fast.offline.constants import Offline
from osmo_fast.offline.finishing import finish
from osmo_fast.offline.linking import link
from osmo_fast.recording import Recording


@dataclass
class Opinions:
    """What the tracker made of a recording's N rows, which are in order of frame."""

    engine: Engine  # after the forward pass
    labels: list[Numbers]  # each (N): the forward pass's ids, the backward pass's, and any that came with the rows
    notes: Singles  # (N, 2), as in `Rows`
    looks: Singles  # (N, D), or none
    input_ids: Floats  # the id that each of the last opinion's labels stands for, or -1


def consult(recording: Recording, new_engine: Callable[[], Engine], seen: tuple[Singles, Singles] | None) -> Opinions:
    """Track forwards and backwards. Each way has the frames before the other confirmed a track, and errs elsewhere."""
    engine, times = new_engine(), recording.clock()
    with ThreadPoolExecutor(1) as thread:
        backward = thread.submit(lambda: dense(new_engine().label(recording.rows, *times, seen, backwards=True)[0])[0])
        forward, notes, status = engine.label(recording.rows, *times, seen, backwards=False)
        labels, input_ids = [dense(forward)[0], backward.result()], np.empty(0)
    engine.warn(status)
    if engine.refines:
        given, input_ids = dense((recording.rows[:, 1] + 1).clip(0) * (labels[0] > 0))
        labels.append(given)
    return Opinions(engine, labels, notes, np.empty((0, 0), np.float32) if seen is None else seen[0], input_ids - 1)


def dense(ids: Floats) -> tuple[Numbers, Floats]:
    """Number ids from 1, and keep 0. Also returns the id of each number."""
    if (most := ids.max()) <= len(ids):
        return ids.astype(np.int32), np.arange(most + 1)
    names = np.union1d(np.unique(ids), [0])
    return np.searchsorted(names, ids).astype(np.int32), names


def _detector_step_s(rows: Rows) -> float:
    """The usual time from one frame with rows to the next. A detector may skip frames."""
    steps_s = np.diff(rows.times(np.flatnonzero(np.diff(rows.table[:, 0], append=np.inf))))
    return float(np.median(steps_s)) if len(steps_s) else 0.0


def settle(recording: Recording, opinions: Opinions, k: Offline = Offline()) -> Floats:  # noqa: B008
    after, before = np.full((2, len(recording.rows)), NONE, np.int32)
    rows = Rows(recording.rows, opinions.notes, opinions.looks, *recording.clock(), 1 / recording.fps, after, before)
    usual_s = min(1.5 * _detector_step_s(rows), max(recording.config.max_lost_s, 1.5 * rows.frame_s))
    k = k._replace(doubtful_gap_s=max(k.doubtful_gap_s, usual_s), fill_s=max(k.fill_s, k.doubtful_gap_s, usual_s))
    tracklets = cut(rows, opinions.labels, k.doubtful_gap_s)
    if not len(tracklets.first):
        return np.empty((0, 9))
    return finish(opinions.engine, rows, tracklets, link(opinions.engine, rows, tracklets, k), opinions.input_ids, k)
