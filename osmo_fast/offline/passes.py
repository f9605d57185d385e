"""The whole offline pass over one recording."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from osmo_fast.io.recording import Recording
from osmo_fast.offline.constants import Offline
from osmo_fast.offline.cutting import cut
from osmo_fast.offline.descriptors import find_breaks
from osmo_fast.offline.ends import Ends
from osmo_fast.offline.finishing import finish
from osmo_fast.offline.judge import Judge
from osmo_fast.offline.linking import link
from osmo_fast.offline.model import OfflineModel, trained
from osmo_fast.offline.rows import GIVEN, Numbers, Rows
from osmo_fast.online.engine import Engine
from osmo_fast.rows import FRAME, ID, Floats, Records, Seen, Singles

DOUBTFUL_GAP_S = 0.33  # a track is cut at each longer gap


@dataclass
class Passes:
    """What the two passes, and any tracker that is being repaired, made of N rows in order of frame.

    A run is what a pass followed without a link: one track of a pass, or one id of the input.
    """

    engine: Engine  # after the forward pass
    remarks: tuple[Records, Records]  # (N) of each pass
    runs: list[Numbers]  # (N) of each pass, from 1, or 0
    ids: list[Numbers]  # of each pass's runs, from 1
    descriptors: Singles  # (N, D), or none
    input_ids: Floats  # the id that each of the input's runs stands for, or -1


def run_passes(recording: Recording, new_engine: Callable[[], Engine], seen: Seen | None) -> Passes:
    """Track forwards and backwards, since each way errs elsewhere."""
    engine, given = new_engine(), (recording.rows, recording.clock(), seen)
    with ThreadPoolExecutor(1) as thread:
        backwards = thread.submit(lambda: new_engine().label(*given, -1))
        forward, ids = engine.label(*given, 1)
        backward, back_ids = backwards.result()
    runs = [own["serial"] * (names[own["serial"]] > 0) for own, names in ((forward, ids), (backward, back_ids))]
    input_runs, input_ids = np.zeros_like(runs[0]), np.zeros(1)
    if engine.refines:
        input_runs, input_ids = dense((recording.rows[:, ID] + 1).clip(0) * forward["admitted"])
    descriptors = np.empty((0, 0), np.float32) if seen is None else seen[0]
    names = [ids, back_ids, np.arange(len(input_ids), dtype=np.int32)]
    return Passes(engine, (forward, backward), [*runs, input_runs], names, descriptors, input_ids - 1)


def dense(ids: Floats) -> tuple[Numbers, Floats]:
    """Number ids from 1, and keep 0. Also returns the id of each number."""
    if (most := ids.max()) <= len(ids):
        return ids.astype(np.int32), np.arange(most + 1)
    names = np.union1d(np.unique(ids), [0])
    return np.searchsorted(names, ids).astype(np.int32), names


def _detector_step_s(rows: Rows) -> float:
    """The usual time from one frame with rows to the next. A detector may skip frames."""
    steps_s = np.diff(rows.times(np.flatnonzero(np.diff(rows.table[:, FRAME], append=np.inf))))
    return float(np.median(steps_s)) if len(steps_s) else 0.0


def settle(
    recording: Recording,
    passes: Passes,
    constants: Offline = Offline(),  # noqa: B008
    model: OfflineModel | None = None,
    log: list[Any] | None = None,
) -> Floats:
    """CUT, LINK, and the boxes. `log` gets what the networks were asked, for training."""
    count, engine = len(recording.rows), passes.engine
    clock, first_timed = recording.clock()
    frame_s = float(np.median(np.diff(clock))) if len(clock) > 1 else 1 / recording.fps
    after, before, odds = np.empty(count, np.int32), np.empty(count, np.int32), np.zeros(count, np.float32)
    forward, backward = passes.remarks
    rows = Rows(recording.rows, forward, backward, passes.descriptors, clock, first_timed, frame_s, after, before, odds)
    step_s = min(1.5 * _detector_step_s(rows), max(recording.config.max_lost_s, 1.5 * frame_s))
    judge, doubtful_s = Judge.of(model or trained(), constants, step_s), max(DOUBTFUL_GAP_S, step_s)
    limits = doubtful_s, judge.settings["cut_odds"][0]
    tracklets = cut(rows, passes.runs, np.zeros(count, bool), *limits)
    if len(rows.descriptors) and (breaks := find_breaks(engine, rows, tracklets)).any():
        tracklets = cut(rows, passes.runs, breaks, *limits)
    if not len(tracklets.first):
        return np.empty((0, 9))
    ids = np.column_stack([names[runs] for names, runs in zip(passes.ids, tracklets.runs.T, strict=True)])
    head = link(engine, judge, rows, Ends.of(rows, tracklets, ids), doubtful_s, log)
    given = passes.input_ids[ids[:, GIVEN]] if engine.refines else None
    return finish(engine, judge, rows, tracklets.first, head, given, log)
