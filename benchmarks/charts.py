"""Draw time against crowd size, and accuracy against speed, into a folder."""

import sys
from functools import partial
from pathlib import Path
from timeit import repeat

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import LogLocator, NullLocator

from benchmarks.crowds import FPS, crowd
from benchmarks.footage import cases
from benchmarks.peers import PEERS, peer_frames, peer_rows
from benchmarks.test_speed import TRACKERS, frame_by_frame
from osmo_fast import evaluate, track

FAST_PEERS = "ByteTrack", "OC-SORT", "SORT"
SIZES, MOST_FOR_PEERS = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000), 3000


def best_s(job):
    return min(repeat(job, number=1, repeat=3))


def crowd_chart(axes):
    for who in TRACKERS:
        sizes = [size for size in SIZES if who == "osmo_fast" or size <= MOST_FOR_PEERS]
        crowds = (crowd(size, int(np.clip(20_000 // size, 12, 3000))) for size in sizes)
        times = [1e6 * best_s(frame_by_frame(who, frames, FPS)) / len(frames) for frames in crowds]
        axes.loglog(sizes, times, "o-", label=who, linewidth=3 if who == "osmo_fast" else 1.2)
    axes.set(xlabel="People in view", ylabel="Microseconds for each update")
    axes.legend()


def _peer_result(case, kind, frames):
    return list(map(PEERS[kind](case.fps, 1).update, frames))


def _measured(case, who):
    """HOTA, seconds and frames. The peers remember for a second."""
    frames = peer_frames(case, who)
    if who in PEERS:
        job = partial(_peer_result, case, who, frames)
    else:
        job = partial(track, case.detections, case.fps, online="online" in who)
    return evaluate(peer_rows(case, job()) if who in PEERS else job(), case.truth)["HOTA"], best_s(job), len(frames)


def accuracy_chart(axes):
    for who in "osmo_fast online", "osmo_fast offline", *FAST_PEERS:
        hota, seconds, frames = np.mean([_measured(case, who) for case in cases()], axis=0)
        axes.semilogx(frames / seconds, hota, "o", color="C7" if who in PEERS else "C0", markersize=9)
        axes.annotate(who, (frames / seconds, hota), (0, 9), textcoords="offset points", ha="center")
        print(f"{who}: HOTA {hota:.1f} at {frames / seconds:,.0f} frames a second")
    axes.margins(0.2)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlabel="Frames a second", ylabel="Mean HOTA")


if __name__ == "__main__":
    for name, draw in {"crowds": crowd_chart, "accuracy": accuracy_chart}.items():
        figure, axes = plt.subplots(figsize=(6.4, 4), layout="constrained")
        axes.grid(alpha=0.3)
        draw(axes)
        figure.savefig(Path(sys.argv[1], f"{name}.png"), dpi=110)
