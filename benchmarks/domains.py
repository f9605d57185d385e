"""Print the accuracy in each domain: the best peer's, the shipped model's, and that of models that never saw it."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import geometric_mean, mean

from benchmarks.footage import DATA, cases
from benchmarks.peers import best_peer
from osmo_fast import evaluate
from osmo_fast.association import public
from osmo_fast.association.schooling import offline_course, online_course, train
from osmo_fast.offline.passes import run_passes, settle
from osmo_fast.online.engine import Engine
from osmo_fast.pipeline.opening import open_table

FOLDS = 3


def summed(scores):
    return mean(each["HOTA"] for each in scores), sum(each["IDSW"] for each in scores)


class Table:
    def __init__(self):
        self.domains = {name: cases(name) for name in public.DOMAINS}
        with ProcessPoolExecutor() as pool:
            names, scores = zip(*pool.map(best_peer, self.domains.values()), strict=True)
        self.peers = list(map(summed, scores))
        print("| Tracker |", *(f"{name.capitalize()} |" for name in self.domains), "Lead | Times fewer switches |")
        print("|---" * (len(self.domains) + 3) + "|")
        print("| Best peer |", *(f"{name} |" for name in names), "| |")
        print("| |", *(f"{hota:.1f}, {switches} |" for hota, switches in self.peers), "| |", flush=True)

    def row(self, name, score):
        own = [summed(list(map(score, each))) for each in self.domains.values()]
        lead = mean(ours[0] - peer[0] for ours, peer in zip(own, self.peers, strict=True))
        fewer = geometric_mean((peer[1] + 1) / (ours[1] + 1) for ours, peer in zip(own, self.peers, strict=True))
        cells = (f"{hota:.1f}, {switches} |" for hota, switches in own)
        print(f"| {name} |", *cells, f"{lead:.1f} | {fewer:.2f} |", flush=True)

    def rows(self, name, models_for):
        """`models_for` gives a case's online and offline model."""
        self.row(f"Online, {name}", lambda case: case.score(model=models_for(case)[0]))
        self.row("The same, no force", lambda case: case.score(model=models_for(case)[0], attraction=False))
        self.row(f"Offline, {name}", lambda case: evaluate(offline_tracks(case, *models_for(case)), case.truth))


def offline_tracks(case, online, offline):
    recording = open_table(case.detections, case.fps)
    passes = run_passes(recording, partial(Engine, case.fps, recording.config, model=online), None)
    return settle(recording, passes, model=offline)


def trained_without(cameras):
    kept = [[c for c in clips if public.camera_of(c.name) not in cameras] for clips in public.domains(DATA).values()]
    kept = [clips for clips in kept if clips]
    online = train(online_course(brief=True), kept)
    return online, train(offline_course(online, brief=True), kept)


def print_held_out(table):
    cameras = list(dict.fromkeys(case.camera for case in cases()))
    models = [trained_without(cameras[fold::FOLDS]) for fold in range(FOLDS)]
    table.rows("sequences left out", lambda case: models[cameras.index(case.camera) % FOLDS])
    models = {name: trained_without({case.camera for case in own}) for name, own in table.domains.items()}
    table.rows("domain left out", lambda case: models[case.domain])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", action="store_true", help="also train the twenty models for that")
    held_out, table = parser.parse_args().held_out, Table()
    table.rows("as shipped", lambda _: (None, None))
    if held_out:
        print_held_out(table)


if __name__ == "__main__":
    main()
