"""Print the accuracy tables: osmo_fast beside its peers, and what each use of the attraction force adds."""

from itertools import product

import numpy as np
import pyxtrackers

from benchmarks.crowds import as_frames, as_table
from benchmarks.footage import DATA, cases, with_variations
from osmo_fast import evaluate, track
from osmo_fast.online.constants import Constants
from osmo_fast.score_scale import fit_score_range

PEERS = {  # each takes the frames that it remembers
    "ByteTrack": lambda memory: pyxtrackers.BYTETracker(track_buffer=memory),
    "OC-SORT": lambda memory: pyxtrackers.OCSort(0.5, max_age=memory),
    "SORT": lambda memory: pyxtrackers.Sort(max_age=memory),
}
JITTERS, JITTER = 6, 0.03  # one changed match changes many after it, so ablations average over nudged constants
ABLATIONS = {
    "All of it": {},
    "No force": {"force_gain": 0},
    "Without: places count for less": {"force_noise_x": 0, "force_noise_y": 0},
    "Without: a wider gate": {"force_spread": 0},
    "Without: occlusion groups (Eq. 6)": {"group_cost": 0},
    "Without: candidates beside it are doubted": {"force_rival": 0},
    "Without: bolder LINK": {"force_link": 0},
    "The nearer object feels as much as the farther": {"nearer_share": 1},
}


def peer_frames(case):
    """Its detections frame by frame, with scores on the scale of 0 to 1."""
    rows = case.detections.copy()
    low, high = fit_score_range(rows[:, 6], 0.5) or (0, 1)
    rows[:, 6] = np.clip((rows[:, 6] - low) / (high - low), 0, 1)
    return as_frames(rows)


def peer_rows(case, results):
    """From each frame's x1, y1, x2, y2, id."""
    tracks = as_table([rows[:, :5] for rows in results], first=case.detections[0, 0])
    tracks[:, 1] = tracks[:, 6]
    return tracks


def best_peer(case):
    """The best scores of ByteTrack and OC-SORT, each with 1 s and 5 s of memory."""
    peers = (PEERS[kind](round(seconds * case.fps)) for kind, seconds in product(("ByteTrack", "OC-SORT"), (1, 5)))
    found = [evaluate(peer_rows(case, map(peer.update, peer_frames(case))), case.truth) for peer in peers]
    return max(found, key=lambda scores: scores["HOTA"])


def print_videos():
    print("| Video | MOTA | IDF1 | MOTA, online | IDF1, online |\n" + "|---" * 5 + "|")
    for name in "PETS09-S2L1", "PETS09-S2L2", "TUD-Stadtmitte":
        scores = [evaluate(track(DATA / name / "video.mp4", online=online), DATA / name) for online in (False, True)]
        print(f"| {name} |", *(f"{own[metric]:.1f} |" for own in scores for metric in ("MOTA", "IDF1")))


def print_cases():
    print("| Case | HOTA | MOTA | IDF1 | IDSW | HOTA, no force | IDSW, no force | Peer HOTA | Peer IDSW |")
    print("|---" * 9 + "|")
    table = {}
    for case in cases():
        ours, plain, peer = case.score(), case.score(attraction=False), best_peer(case)
        row = [ours[name] for name in ("HOTA", "MOTA", "IDF1", "IDSW")]
        table[f"{case.sequence} {case.detector}"] = row + [s[name] for s in (plain, peer) for name in ("HOTA", "IDSW")]
    columns = zip(*table.values(), strict=True)
    table["Mean, or total"] = [sum(column) if isinstance(column[0], int) else np.mean(column) for column in columns]
    for name, row in table.items():
        print(f"| {name} |", *(f"{value} |" if isinstance(value, int) else f"{value:.1f} |" for value in row))


def print_ablations():
    print("| Tracker | HOTA | IDSW |\n|---|---|---|")
    clips = with_variations(cases())
    nudges = np.random.default_rng(0).lognormal(0, JITTER, (JITTERS, len(Constants())))
    for name, changes in ABLATIONS.items():
        scores = [
            clip.score(Constants(*(nudge * Constants()))._replace(**changes)) for nudge in nudges for clip in clips
        ]
        hota, switches = np.mean([s["HOTA"] for s in scores]), sum(s["IDSW"] for s in scores) / JITTERS
        print(f"| {name} | {hota:.2f} | {switches:.0f} |", flush=True)


if __name__ == "__main__":
    print_cases()
    offline = [evaluate(track(case.detections, case.fps), case.truth)["HOTA"] for case in cases()]
    print(f"\nOffline, the mean HOTA is {np.mean(offline):.1f}.")
    print()
    print_videos()
    print()
    print_ablations()
