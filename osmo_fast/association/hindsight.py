"""Running the offline pass on a clip, or on another tracker's output for it, and saying what the right answers were."""

from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from osmo_fast.association.clips import SCORED, Clip
from osmo_fast.association.occlusion import with_scene
from osmo_fast.association.others import tracked_by_another
from osmo_fast.association.randomness import chance
from osmo_fast.association.teacher import UNKNOWN, Samples, centred, scores_of
from osmo_fast.association.tuning import by_hand
from osmo_fast.config import DEFAULTS
from osmo_fast.io.recording import Recording
from osmo_fast.native.jit import compiled
from osmo_fast.offline.boxes import TRACE_BOXES
from osmo_fast.offline.features import BOXING, INPUTS, LINKING, NAMES
from osmo_fast.offline.model import NETWORK_SIZE, TUNING, OfflineModel
from osmo_fast.offline.passes import run_passes, settle
from osmo_fast.offline.rows import NONE, Rows
from osmo_fast.online.boxes import iou
from osmo_fast.online.engine import Engine
from osmo_fast.online.model import Model
from osmo_fast.rows import CLASS, FRAME, ID, INDEX, Floats, Ints, Singles

# Where training starts.
FIRST = {"cut_odds": 1, "clear_margin": 3, "smooth_shortfall": 10, "smooth_distrust": 0.5, "link_odds": 0.8}
FIRST |= {"adopt_iou": 0.65, "unanimous_odds": 0.5, "given_odds": 0.5, "keep_odds": 0, "brief_odds": -1.5}
FIRST |= {"faint_odds": 1.2, "fill_odds": 1, "extend_odds": 0.7}
REPAIRED, WITH_SCENE = 0.35, 0.22  # shares of the clips
FADING_S, FALSE_WEIGHT = 1.5, 0.25  # an end is the object's that has most of the rows near it
SURE_ODDS, SURE_SHARE = 4.0, 0.2  # of the links that are already clear, so few are taught again
NEAR_S = 0.5  # a detection of no object is judged by that of a row this near
ALIKE = 0.3  # the overlap from which a box should be like the true one


def untrained() -> OfflineModel:
    """It makes the links that most passes made."""
    votes = dict.fromkeys(("same_id.forward", "same_id.backward", "same_id.given"), 3.0)
    networks = by_hand(NAMES[LINKING], NETWORK_SIZE, -3, votes), by_hand([], NETWORK_SIZE, 1, {})
    return OfflineModel(np.array(networks), np.array([FIRST[name] for name in TUNING.names or ()], float))


class OfflinePupil:
    def __init__(self, online: Model, clip: Clip, rng: Generator) -> None:
        clip, scene = with_scene(rng, clip) if chance(rng, WITH_SCENE) else (clip, None)
        tracked = tracked_by_another(clip, online, rng) if chance(rng, REPAIRED) else None
        table = tracked[0] if tracked else clip.detections
        self.shows: Ints = tracked[1] if tracked else table[:, ID].astype(np.int64)
        self.clip, self.rng = clip, rng
        self.recording = Recording(table, clip.fps, DEFAULTS, refines=bool(tracked))
        new_engine = partial(Engine, clip.fps, DEFAULTS, scene, refines=bool(tracked), model=online)
        self.passes = run_passes(self.recording, new_engine, None)

    def scores(self, model: OfflineModel) -> dict[str, float]:
        return scores_of(self.clip, settle(self.recording, self.passes, model=model))

    def lessons(self, model: OfflineModel) -> list[Samples]:
        log: list[Any] = []
        settle(self.recording, self.passes, model=model, log=log)
        if not log:
            nothing: Any = partial(np.empty, dtype=np.float32)
            return [
                Samples(nothing((0, n)), nothing(0), nothing((0, k, 4))) for n, k in zip(INPUTS, (2, 5), strict=True)
            ]
        links = zip(*(self._links(*each) for each in log[:-1]), strict=True)
        return [Samples(*map(np.concatenate, links)), self._boxes(*log[-1])]

    def _links(self, rows: Rows, earlier: Ints, later: Ints, odds: Floats, trace: Singles) -> Samples:
        times = rows.times(np.arange(len(rows.table)))
        one, other = _objects(earlier, rows.before, times, self.shows), _objects(later, rows.after, times, self.shows)
        asked = trace.any(axis=1) & ((one > 0) | (other > 0))
        asked &= (abs(odds) < SURE_ODDS) | (self.rng.random(len(odds)) < SURE_SHARE)
        answers = (one == other)[asked].astype(np.float32)
        return Samples(trace[asked, : INPUTS[LINKING]], answers, np.zeros((len(answers), 2, 4), np.float32))

    def _boxes(self, result: Floats, trace: Singles) -> Samples:
        order, truth = np.argsort(result[:, ID], kind="stable"), self.clip.truth
        result, trace = result[order], trace[order]
        place = np.full((int(max(result[:, FRAME].max(), truth[-1, FRAME])) + 1, int(truth[:, ID].max()) + 1), NONE)
        place[truth[:, FRAME].astype(int), truth[:, ID].astype(int)] = np.arange(len(truth))
        shows = np.append(self.shows, 0)[result[:, INDEX].astype(int)]
        answers, ways = _judge_boxes(result, trace[:, TRACE_BOXES:], shows, truth, place, NEAR_S * self.clip.fps)
        asked = answers != UNKNOWN
        return Samples(trace[asked, : INPUTS[BOXING]], answers[asked], ways[asked])


@compiled
def _objects(ends: Ints, inward: Ints, times: Floats, shows: Ints) -> Ints:
    known, votes = np.full(len(shows), NONE), np.zeros(shows.max() + 1)
    for end in ends:
        if known[end] == NONE:
            row, votes[:] = end, 0.0
            while row != NONE and abs(times[row] - times[end]) < 4 * FADING_S:
                votes[shows[row]] += np.exp(-abs(times[row] - times[end]) / FADING_S)
                row = inward[row]
            votes[0] *= FALSE_WEIGHT
            known[end] = votes.argmax()
    return known[ends]


@compiled
def _object_beside(result: Floats, shows: Ints, n: int, direction: int, near_frames: float) -> int:
    """That of the trajectory's next detection in this direction, or of one soon after."""
    m = n
    while 0 <= m < len(result) and result[m, ID] == result[n, ID]:
        if shows[m] or (result[m, INDEX] >= 0 and abs(m - n) > near_frames):
            return int(shows[m])
        m += direction
    return 0


@compiled
def _judge_boxes(
    result: Floats, boxes: Singles, shows: Ints, truth: Floats, place: Ints, near_frames: float
) -> tuple[Singles, Singles]:
    """A box is as right as it overlaps its trajectory's object, unless another trajectory has that object's detection.

    `result` is in order of trajectory, and `place` holds the row of `truth` for each frame and object.
    """
    answers, ways = np.zeros(len(result), np.float32), np.zeros((len(result), 5, 4), np.float32)
    holder = np.full(place.shape, NONE)
    for n in range(len(result)):
        holder[int(result[n, FRAME]), shows[n]] = n
    for n in range(len(result)):
        row, frame, best = result[n], int(result[n, FRAME]), NONE
        for direction in -1, 1:
            own = _object_beside(result, shows, n, direction, near_frames)
            if place[frame, own] != NONE and holder[frame, own] in (NONE, n):
                overlap = iou(centred(row), centred(truth[place[frame, own]]))
                if overlap > answers[n]:
                    answers[n], best = overlap, place[frame, own]
        if answers[n] > ALIKE:
            true = centred(truth[best])
            for lane in range(4):
                ways[n, 4, lane] = (true[lane] - boxes[n, lane]) / boxes[n, 2 + lane % 2]
            for lane in range(4, 16):
                ways[n, lane // 4, lane % 4] = boxes[n, lane]
            answers[n] = answers[n] if truth[best, CLASS] == SCORED else UNKNOWN
    return answers, ways
