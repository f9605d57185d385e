"""HOTA (Luiten et al. 2021), CLEAR MOT (Bernardin and Stiefelhagen 2008) and identity scores (Ristani et al. 2016)."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
from numba import types

from osmo_fast.metrics.overlaps import EPSILON, MATCH_IOU, Overlaps
from osmo_fast.native.jit import entry
from osmo_fast.native.pairing import INTS, PAIRS, as_pairs, best_matching
from osmo_fast.native.solver import Pairs, solve_sparse
from osmo_fast.rows import FRAME, ID, Floats, Ints

HOTA_THRESHOLDS = np.arange(0.05, 0.99, 0.05)
STAY_BONUS = 1000.0  # CLEAR keeps the last frame's pair before it looks at overlap
MOSTLY_TRACKED, MOSTLY_LOST = 0.8, 0.2
Tally = dict[str, Any]  # a sequence's counts, which add up over sequences


def scores_of(*tallies: Tally) -> dict[str, float]:
    """Of one sequence, or of several as TrackEval combines them."""
    total = {name: sum(tally[name] for tally in tallies) for name in tallies[0]}
    truths, tracks, hits, right = total["truths"], total["tracks"], total["hits"], 100 * total["right"]
    return {
        "HOTA": 100 * float(np.sqrt(total["association"] / np.maximum(1, truths + tracks - total["matches"])).mean()),
        "MOTA": 100 * (2 * hits - tracks - total["IDSW"]) / truths if truths else 0.0,
        "MOTP": 100 * total["overlap"] / max(1, hits),
        "IDF1": right / max(1, (truths + tracks) / 2),
        "IDP": right / max(1, tracks),
        "IDR": right / max(1, truths),
        "MT": total["MT"],
        "ML": total["ML"],
        "FP": tracks - hits,
        "FN": truths - hits,
        "IDSW": total["IDSW"],
        "FM": total["FM"],
    }


class Comparison:
    """Scored truth rows and track rows, each as (frame, id) in order of frame, and their overlaps."""

    def __init__(self, truth: Floats, tracks: Floats, overlaps: Overlaps) -> None:
        self.truth_frame, self.track_frame, self.overlaps = truth[:, FRAME], tracks[:, FRAME], overlaps
        _, self.truth_id, self.truth_length = np.unique(truth[:, ID], return_inverse=True, return_counts=True)
        _, self.track_id, self.track_length = np.unique(tracks[:, ID], return_inverse=True, return_counts=True)

    @cached_property
    def _id_pairs(self) -> tuple[Ints, Ints, Ints]:
        """The P pairs of ids that ever overlap, as (P) truth ids and (P) track ids; and (E) each overlap's pair."""
        width = max(len(self.track_length), 1)
        keys = self.truth_id[self.overlaps.truth] * width + self.track_id[self.overlaps.track]
        distinct, pair = np.unique(keys, return_inverse=True)
        return distinct // width, distinct % width, pair

    def tally(self) -> Tally:
        return (
            {"truths": len(self.truth_id), "tracks": len(self.track_id)}
            | self._hota()
            | self._identity()
            | self._clear()
        )

    def _hota(self) -> Tally:
        truth, track, iou = self.overlaps
        truth_id, track_id, pair = self._id_pairs
        lengths = self.truth_length[truth_id] + self.track_length[track_id]
        rivals = np.bincount(truth, iou)[truth] + np.bincount(track, iou)[track] - iou
        likely = np.bincount(pair, np.where(rivals > EPSILON, iou / np.maximum(rivals, EPSILON), 0), len(lengths))
        chosen = best_matching(truth, track, (likely / (lengths - likely))[pair] * iou)
        levels = len(HOTA_THRESHOLDS) + 1
        passed = np.searchsorted(HOTA_THRESHOLDS - EPSILON, iou[chosen], side="right")
        made = np.bincount(pair[chosen], minlength=len(lengths)) > 0  # the other pairs of ids can be very many
        lengths, pair = lengths[made], (made.cumsum() - 1)[pair[chosen]]
        counts = np.bincount(pair * levels + passed, minlength=len(lengths) * levels).reshape(-1, levels)
        matches = counts[:, :0:-1].cumsum(axis=1)  # (P, thresholds)
        association = (matches**2 / np.maximum(1, lengths[:, None] - matches)).sum(axis=0)
        return {"association": association, "matches": matches.sum(axis=0)}

    def _identity(self) -> Tally:
        truth_id, track_id, pair = self._id_pairs
        together = np.bincount(pair[self.overlaps.iou >= MATCH_IOU], minlength=len(truth_id)).astype(np.float64)
        return {"right": float(together[best_matching(truth_id, track_id, together)].sum())}

    def _clear(self) -> Tally:
        matched, steps = self._clear_matches()
        order = np.argsort(self.truth_id[matched.truth], kind="stable")
        person, track_id = self.truth_id[matched.truth[order]], self.track_id[matched.track[order]]
        again = np.diff(person) == 0
        switches = int((again & (np.diff(track_id) != 0)).sum())
        share = np.bincount(person, minlength=len(self.truth_length)) / self.truth_length
        return {
            "hits": len(person),
            "overlap": float(matched.iou.sum()),
            "MT": int((share > MOSTLY_TRACKED).sum()),
            "ML": int((share < MOSTLY_LOST).sum()),
            "IDSW": switches,
            "FM": int((again & (np.diff(steps[order]) > 1)).sum()),
        }

    def _clear_matches(self) -> tuple[Overlaps, Ints]:
        """Return the matches, and each one's step. As in TrackEval, a frame with no truth or no track is no step."""
        close = self.overlaps.where(self.overlaps.iou >= MATCH_IOU - EPSILON)
        frames = np.intersect1d(self.truth_frame, self.track_frame)
        bounds = [np.searchsorted(side, frames, end) for side in (self.truth_frame, self.track_frame) for end in _ENDS]
        pairs = as_pairs(close.truth, close.track, close.iou, len(self.truth_id), len(self.track_id))
        last = np.full((len(self.truth_length), 2), -2)
        _match_in_turn()(pairs, np.column_stack(bounds), self.truth_id, self.track_id, last)
        step = np.searchsorted(frames, self.truth_frame[close.truth])
        chosen = pairs.column_of[close.truth] == close.track - bounds[2][step]
        return close.where(chosen), step[chosen]


_ENDS: tuple[Literal["left", "right"], ...] = ("left", "right")


@entry(PAIRS, types.int64[:, ::1], INTS, INTS, types.int64[:, ::1])
def _match_in_turn(pairs: Pairs, bounds: Ints, truth_id: Ints, track_id: Ints, last: Ints) -> None:
    """Solve frame after frame, with columns counted from the frame's first track row.

    `bounds` (steps, 4) holds the first and end rows of the truth and of the tracks.
    `last` (truth ids, 2) keeps the step and the track id of each one's latest match.
    """
    start, column, cost, column_of, scratch = pairs
    for step in range(len(bounds)):
        first, end, first_track, end_track = bounds[step, 0], bounds[step, 1], bounds[step, 2], bounds[step, 3]
        for i in range(first, end):
            for e in range(start[i], start[i + 1]):
                if last[truth_id[i], 0] == step - 1 and last[truth_id[i], 1] == track_id[column[e]]:
                    cost[e] -= STAY_BONUS
                column[e] -= first_track
        solve_sparse(
            Pairs(start[first:], column, cost, column_of[first:], scratch), end - first, end_track - first_track, 0.0
        )
        for i in range(first, end):
            if column_of[i] >= 0:
                last[truth_id[i], 0], last[truth_id[i], 1] = step, track_id[first_track + column_of[i]]
