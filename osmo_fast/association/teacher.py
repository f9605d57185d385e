"""Running the compiled step on a clip, and saying of all that it scored what the right answer was."""

from typing import NamedTuple, Protocol

import numpy as np

from osmo_fast.association.clips import DISTRACTOR, SCORED, Clip
from osmo_fast.config import DEFAULTS
from osmo_fast.metrics.evaluate import evaluate
from osmo_fast.native.jit import compiled, kernel
from osmo_fast.native.vectors import Vector, load4, vector
from osmo_fast.online import features
from osmo_fast.online.boxes import iou
from osmo_fast.online.engine import Engine
from osmo_fast.online.features import INPUTS, LINKING, MATCHING
from osmo_fast.online.model import Model
from osmo_fast.online.score import TRACE_BOX, TRACE_NETWORK, TRACE_OTHER, TRACE_SERIAL, TRACE_WIDTH
from osmo_fast.online.step import step
from osmo_fast.rows import (
    BOTTOM_RIGHT,
    CLASS,
    FRAME,
    HEIGHT,
    ID,
    LEFT,
    SCORE,
    TOP,
    TOP_LEFT,
    WIDTH,
    Floats,
    Ints,
    Records,
    Singles,
)

MOST_TRACED = 60_000  # rows for a clip
LOYALTY_S, MOST_LOYALTY = 0.3, 6.0  # a track is its object's until it has followed another for this long, or so often
OWNING_S = 0.3  # a confirmed track that was seen this recently leaves its object to no tentative one
UNKNOWN = -1.0
ALIKE = 0.55  # the network's reading of an overlap of 0.5
_OVERLAP = features.names(MATCHING).index("fit.agile_overlap")


class Samples(NamedTuple):
    inputs: Singles  # (N, a network's inputs), as it reads them
    answers: Singles  # (N) from 0 to 1
    ways: Singles  # (N, 2 + K, 4) to a box, to K that the network may blend it with, and to the truth; or zeros


class Pupil[M: Model](Protocol):
    """What is being trained, at work on one clip."""

    def lessons(self, model: M) -> list[Samples]: ...
    def scores(self, model: M) -> dict[str, float]: ...


class OnlinePupil:
    def __init__(self, clip: Clip, _: np.random.Generator) -> None:
        self.clip = clip

    def lessons(self, model: Model) -> list[Samples]:
        return lessons(self.clip, model)

    def scores(self, model: Model) -> dict[str, float]:
        return scores_of(self.clip, Engine(self.clip.fps, DEFAULTS, model=model).run(self.clip.detections))


def scores_of(clip: Clip, tracks: Floats) -> dict[str, float]:
    return evaluate(tracks, clip.truth, classes=[SCORED], distractors=[DISTRACTOR])


def lessons(clip: Clip, model: Model) -> list[Samples]:
    """For each network, what it was asked in this clip."""
    engine, trace = Engine(clip.fps, DEFAULTS, model=model), np.empty((MOST_TRACED, TRACE_WIDTH), np.float32)
    engine.trace_into(trace)
    given, frames = clip.detections, np.arange(1, clip.detections[-1, FRAME] + 2)
    rows = given[:, [LEFT, TOP, WIDTH, HEIGHT, SCORE, CLASS]].copy()
    rows[:, BOTTOM_RIGHT] += rows[:, TOP_LEFT]
    starts, tracks, traced = np.searchsorted(given[:, FRAME], frames), [], [0]
    for first, end in zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True):
        while engine.make_room(step()(engine.buffer, rows[first:end], np.nan, engine.out)[1], end - first, "a clip"):
            pass
        tracks.append(engine.tracks.tobytes())
        traced.append(engine.traced)
    trace, kind = trace[: traced[-1]], engine.tracks.dtype
    logged = np.cumsum([0, *map(len, tracks)]) // kind.itemsize
    bounds = np.column_stack([starts, np.searchsorted(clip.truth[:, FRAME], frames), logged, traced])
    loyalty = float(np.clip(LOYALTY_S * clip.fps, 1, MOST_LOYALTY))
    answers, ways = _answer(trace, np.frombuffer(b"".join(tracks), kind), given, clip.truth, bounds, loyalty)
    asked = [(trace[:, TRACE_NETWORK] == network) & (answers != UNKNOWN) for network in range(len(INPUTS))]
    return [Samples(trace[own, :width], answers[own], ways[own]) for own, width in zip(asked, INPUTS, strict=True)]


@compiled
def _match_answer(own: int, shown: int, outranked: bool, overlap: float, detected: bool) -> float:
    """`own` is the track's object and `shown` the detection's, or 0. Truth has gaps, so a close pair may be right."""
    if overlap > ALIKE and (own == 0 or (shown == 0 and not detected)):
        return UNKNOWN
    return 1.0 * (own > 0 and own == shown and not outranked)


@kernel
def centred(row: Floats) -> Vector:
    return vector((row[LEFT] + row[WIDTH] / 2, row[TOP] + row[HEIGHT] / 2, row[WIDTH], row[HEIGHT]))


@compiled
def _box_answer(track: Records, own: int, truth: Floats) -> float:
    """A predicted box is as right as it overlaps its object: that is the share of HOTA's thresholds that it passes."""
    for row in truth:
        if row[ID] == own:
            return iou(load4(track[0].box), centred(row)) if row[CLASS] == SCORED else UNKNOWN
    return 0.0


@compiled
def _find_ways(box: Singles, detection: Floats, own: int, truth: Floats, ways: Singles) -> None:
    for row in truth:
        if row[ID] == own:
            for way in 0, 2:  # between them is the prediction itself
                to = row if way else detection
                for axis in range(2):
                    size = to[WIDTH + axis]
                    ways[way, axis] = (to[LEFT + axis] + size / 2 - box[axis]) / box[2 + axis]
                    ways[way, 2 + axis] = size / box[2 + axis] - 1


@compiled
def _follow(tracks: Records, shows: Ints, own: Ints, lead: Floats, loyalty: float) -> None:
    """Each track's object is the one that it has mostly followed of late."""
    for track in tracks:
        serial = track.serial
        if track.source < 0:
            continue
        shown = shows[track.source]
        if shown == own[serial]:
            lead[serial] = min(lead[serial] + 1.0, loyalty)
        elif track.leapt and track.hits == 2:
            own[serial], lead[serial] = 0, 0.0
        else:
            lead[serial] -= 1.0 if shown else 0.25
            if lead[serial] <= 0.0 or own[serial] == 0:
                own[serial], lead[serial] = shown, 1.0


@compiled
def _answer(
    trace: Singles, log: Records, given: Floats, truth: Floats, bounds: Ints, loyalty: float
) -> tuple[Singles, Singles]:
    """`bounds` (frames + 1, 4) holds each frame's first row of `given`, `truth`, `log` and `trace`.

    Of an object's confirmed tracks only the one seen last, its owner, is right: else they would take turns.
    """
    serials = 2 + max([0] + [track.serial for track in log] + [int(serial) for serial in trace[:, TRACE_SERIAL]])
    objects = 1 + int(truth[:, ID].max())
    own, lead, confirmed = np.zeros(serials, np.int64), np.zeros(serials), np.zeros(serials, np.bool_)
    owner, time_since_update = np.zeros(objects, np.int64), np.full(objects, np.inf)
    answers, place = np.full(len(trace), UNKNOWN, np.float32), np.zeros(serials, np.int64)
    ids, ways = given[:, ID].astype(np.int64), np.zeros((len(trace), 3, 4), np.float32)
    taken = np.zeros(serials, np.int64)
    for frame in range(len(bounds) - 1):
        first, end = bounds[frame], bounds[frame + 1]
        shows, tracks = ids[first[0] : end[0]], log[first[2] : end[2]]
        for track in tracks:
            taken[track.serial] = track.source
        for n in range(first[3], end[3]):
            if trace[n, TRACE_NETWORK] == MATCHING:
                serial = int(trace[n, TRACE_SERIAL])
                whose, shown = own[serial], shows[int(trace[n, TRACE_OTHER])]
                outranked = owner[whose] != serial if confirmed[serial] else time_since_update[whose] < OWNING_S
                answers[n] = _match_answer(whose, shown, outranked, trace[n, _OVERLAP], (shows == whose).any())
                if taken[serial] == trace[n, TRACE_OTHER]:
                    detection = given[first[0] + taken[serial]]
                    _find_ways(trace[n, TRACE_BOX:], detection, whose, truth[first[1] : end[1]], ways[n])
        _follow(tracks, shows, own, lead, loyalty)
        owner[:], time_since_update[:] = 0, np.inf
        for slot, track in enumerate(tracks):
            whose, confirmed[track.serial], place[track.serial] = own[track.serial], track.id > 0, slot
            if track.id > 0 and track.time_since_update < time_since_update[whose]:
                owner[whose], time_since_update[whose] = track.serial, track.time_since_update
        for n in range(first[3], end[3]):
            serial, other = int(trace[n, TRACE_SERIAL]), int(trace[n, TRACE_OTHER])
            if trace[n, TRACE_NETWORK] == LINKING:
                answers[n] = own[serial] == own[other] if own[serial] or own[other] else UNKNOWN
            elif trace[n, TRACE_NETWORK] != MATCHING and other >= 0:
                held = owner[shows[other]]
                answers[n] = shows[other] > 0 and (held == serial or time_since_update[shows[other]] > 0)
            elif trace[n, TRACE_NETWORK] != MATCHING:
                lost = tracks[place[serial] :]
                answers[n] = (
                    _box_answer(lost, own[serial], truth[first[1] : end[1]]) if owner[own[serial]] == serial else 0
                )
    return answers, ways
