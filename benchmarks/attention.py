"""OSMO's Figure 8: training loss, and accuracy on unseen identities, with and without the attention sub-network."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib import pyplot

from benchmarks.footage import DATA
from osmo_fast import Config, Network
from osmo_fast.appearance.network import weights
from osmo_fast.appearance.training import samples
from osmo_fast.appearance.training.stages import Stage, Training
from osmo_fast.pipeline.opening import open_table

SEQUENCES = ("PETS09-S2L2", "ETH-Sunnyday", "TUD-Stadtmitte")  # no person is in two of them
SEEDS, STEPS, EVERY = 3, 400, 25


def people():
    parts = [
        samples.from_truth(open_table(DATA / name / "gt/gt.txt", None, DATA / name / "video.mp4", None, None, Config()))
        for name in SEQUENCES
    ]
    firsts = np.cumsum([0, *(part.identities for part in parts)])
    identity = np.concatenate([part.identity + first for part, first in zip(parts, firsts, strict=False)])
    starts = np.searchsorted(identity, firsts)
    neighbours = [np.where(p.neighbours < 0, -1, p.neighbours + start) for p, start in zip(parts, starts, strict=False)]
    return samples.Samples(
        [picture for part in parts for picture in part.pictures], identity, np.vstack(neighbours), True
    )


def curves(backbone, found, features, attends, seed):
    """Half of the identities are held out, as in the paper. The backbone is frozen, so that this takes minutes."""
    training = Training(backbone, weights.fresh(seed, attends)[1], found, seed, STEPS, held_out=0.5)
    training.stages, training.frozen = (Stage("Heads", 48, frozen=True),), features
    training.start()
    losses, accuracies = [], [training.accuracy()]
    for loss in training.run():
        losses.append(loss)
        if training.done % EVERY == 0:
            accuracies.append(training.accuracy())
    return np.reshape(losses, (-1, EVERY)).mean(axis=1), accuracies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", type=Path)
    path, found, backbone = parser.parse_args().plot, people(), weights.load(Network(), {}, "cpu")[0]
    features, steps = backbone.features(found.pictures), np.arange(0, STEPS + 1, EVERY)
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(8, 3), layout="constrained")
    print(f"{found.identities} identities, {len(found.identity):,} crops\n")
    print("| Model | Last loss | Accuracy by seed | Mean |\n|---|---|---|---|")
    for name, attends in {"With attention": True, "Without": False}.items():
        runs = (curves(backbone, found, features, attends, seed) for seed in range(SEEDS))
        losses, accuracies = map(np.array, zip(*runs, strict=True))
        left.plot(steps[1:], losses.mean(axis=0), label=name)
        right.plot(steps, accuracies.mean(axis=0))
        right.fill_between(steps, accuracies.min(axis=0), accuracies.max(axis=0), alpha=0.15)
        each = ", ".join(f"{value:.1f}" for value in accuracies[:, -1])
        print(f"| {name} | {losses[:, -1].mean():.3f} | {each} | {accuracies[:, -1].mean():.1f} |", flush=True)
    left.set(xlabel="Step", ylabel="Training loss (Eq. 5)")
    right.set(xlabel="Step", ylabel="Accuracy on unseen identities, %")
    left.legend()
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main()
