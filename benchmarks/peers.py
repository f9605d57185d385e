"""The trackers that accuracy is compared with, all from boxes alone."""

from itertools import product

import numpy as np
import pyxtrackers
import supervision
import trackers

from benchmarks.crowds import as_frames, as_table
from osmo_fast import evaluate


class Supervised:
    """One of Roboflow's, called as pyxtrackers' are."""

    def __init__(self, kind, fps, memory_s):
        self.tracker = kind(lost_track_buffer=round(30 * memory_s), frame_rate=fps)  # it counts at 30 frames a second

    def update(self, rows):
        found = self.tracker.update(supervision.Detections(rows[:, :4], confidence=rows[:, 4]))
        return np.column_stack([found.xyxy, found.tracker_id])[found.tracker_id >= 0]


PEERS = {  # each takes the frame rate, and the seconds that it remembers
    "ByteTrack": lambda fps, memory_s: pyxtrackers.BYTETracker(track_buffer=round(memory_s * fps)),
    "OC-SORT": lambda fps, memory_s: pyxtrackers.OCSort(0.5, max_age=round(memory_s * fps)),
    "SORT": lambda fps, memory_s: pyxtrackers.Sort(max_age=round(memory_s * fps)),
    "Roboflow's ByteTrack": lambda *given: Supervised(trackers.ByteTrackTracker, *given),
    "BoT-SORT": lambda *given: Supervised(trackers.BoTSORTTracker, *given),
    "C-BIoU": lambda *given: Supervised(trackers.CBIoUTracker, *given),
}
MEMORIES_S = 1, 5


def peer_frames(case, name):
    frames = as_frames(case.detections)
    return [rows[rows[:, 4] >= 0.5] for rows in frames] if name == "SORT" else frames  # it has no threshold of its own


def peer_rows(case, results):
    """From each frame's x1, y1, x2, y2, id."""
    tracks = as_table([rows[:, :5] for rows in results], first=case.detections[0, 0])
    tracks[:, 1], tracks[:, 6] = tracks[:, 6] + 1, 1
    return tracks


def peer_tracks(case, name, memory_s=1):
    return peer_rows(case, map(PEERS[name](case.fps, memory_s).update, peer_frames(case, name)))


def best_peer(cases):
    """Return the name and the scores of the peer and memory with the best mean HOTA on these very cases."""
    found = {
        f"{name}, {memory_s} s": [evaluate(peer_tracks(case, name, memory_s), case.truth) for case in cases]
        for name, memory_s in product(PEERS, MEMORIES_S)
    }
    return max(found.items(), key=lambda item: sum(scores["HOTA"] for scores in item[1]))
