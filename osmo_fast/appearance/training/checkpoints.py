"""Stopping a training run and taking it up again."""

import hashlib
import time
from pathlib import Path

import numpy as np

from osmo_fast.appearance.network import weights
from osmo_fast.appearance.training.stages import Training

EVERY_S = 30.0
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")  # what Adam keeps for a parameter


def run_resumably(training: Training, path: Path, trained: bool) -> None:
    """Go on from the checkpoint at `path` if there is one, and renew it as the run goes."""
    run = _name_of_run(training, trained)
    if path.exists():
        _read(training, path, run)
    elif not trained:
        training.start()
    due = time.monotonic() + EVERY_S
    for _ in training.run():
        if time.monotonic() >= due:
            _write(training, path, run)
            due = time.monotonic() + EVERY_S


def _name_of_run(training: Training, trained: bool) -> str:
    samples = training.samples
    digest = hashlib.sha256(repr((training.seed, training.steps, samples.labelled, trained)).encode())
    digest.update(training.backbone.digest().tobytes() + samples.identity.astype("<i8").tobytes())
    for crop in samples.crops(np.linspace(0, len(samples.identity) - 1, 64).astype(int)):
        digest.update(crop.tobytes())
    return digest.hexdigest()


def _write(training: Training, path: Path, run: str) -> None:
    tensors = weights.named(training.backbone, training.heads) | {"centres": training.centres}
    for index, moments in training.optimiser.state_dict()["state"].items():
        tensors |= {f"adam.{index}.{name}": moments[name] for name in _MOMENTS}
    weights.write_own(path, "checkpoint", tensors, run=run, done=str(training.done))


def _read(training: Training, path: Path, run: str) -> None:
    tensors, notes = weights.read_own(path, "checkpoint")
    if notes["run"] != run:
        raise ValueError(f"{path} is of a run with other input or options; finish that run, or delete this file")
    weights.fill(training.backbone, tensors, "backbone.", str(path))
    weights.fill(training.heads, tensors, "heads.", str(path))
    training.centres.data.copy_(tensors["centres"])
    indices = {int(name.split(".")[1]) for name in tensors if name.startswith("adam.")}
    moments = {index: {name: tensors[f"adam.{index}.{name}"] for name in _MOMENTS} for index in indices}
    training.optimiser.load_state_dict(training.optimiser.state_dict() | {"state": moments})
    training.done = int(notes["done"])
