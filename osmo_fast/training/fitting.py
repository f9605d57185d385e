"""Fitting the heads to one camera, with no labels."""

from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from osmo_fast.appearance.choice import Network
from osmo_fast.appearance.network import weights
from osmo_fast.engine import Engine
from osmo_fast.recording import Recording
from osmo_fast.scene.model import Scene
from osmo_fast.sight import Sight
from osmo_fast.training import samples
from osmo_fast.training.stages import Training


def own_samples(recording: Recording, scene: Scene | None) -> samples.Samples:
    """One tracklet is one object, and tracklets that are seen together are different objects."""
    recording.require_video()
    engine = Engine(recording.fps, replace(recording.config, predict_hidden=False), scene, refines=recording.refines)
    return samples.from_tracks(recording, recording.watch(Sight(engine, "color", "cpu")))


def fit_heads(
    recording: Recording, scene: Scene | None, network: Network, device: str
) -> tuple[dict[str, NDArray[Any]], float]:
    """Return the arrays for `Scene.appearance`, and the held-out accuracy."""
    backbone, heads, _ = weights.load(network, {}, device)
    training = Training(backbone, heads, own_samples(recording, scene), seed=0)
    training.start()
    for _ in training.run():
        pass
    return weights.for_scene(backbone, heads), training.accuracy()
