"""Running the tracker or the refiner over a whole recording, online or offline."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.appearance.choice import Appearance, Network, check_appearance
from osmo_fast.arrays import Singles
from osmo_fast.engine import Engine
from osmo_fast.frames import as_embeddings
from osmo_fast.offline.passes import consult, dense, settle
from osmo_fast.offline.rows import FORWARD
from osmo_fast.offline.viewing import view
from osmo_fast.outcome import Outcome
from osmo_fast.recording import Recording
from osmo_fast.scene.model import Scene
from osmo_fast.sight import Sight
lazy from osmo_fast.training.fitting import fit_heads


def run(
    recording: Recording,
    scene: Scene | None,
    online: bool,
    appearance: Appearance,
    device: str,
    embeddings: ArrayLike | None = None,
) -> Outcome:
    """The result's last column points into the caller's table."""
    (outcome,) = run_in_parts(recording, scene, online, appearance, device, embeddings)
    return outcome


def run_in_parts(
    recording: Recording,
    scene: Scene | None,
    online: bool,
    appearance: Appearance,
    device: str,
    embeddings: ArrayLike | None = None,
) -> Generator[Outcome]:
    """The same for each of the recording's parts. Only an online run with no embeddings can have several."""
    appearance, looks = check_appearance(appearance, device), as_embeddings(embeddings, len(recording.rows))
    if isinstance(appearance, Network):
        recording.require_video()
    if scene is not None and (picture := recording.picture_size()):
        scene = scene.resized(picture)
    order = recording.order
    if looks is not None and order is not None:
        looks = looks[order]
    given = recording, scene, appearance, device, looks
    for outcome in _online(*given) if online or not len(recording.rows) else [_offline(*given)]:
        if order is not None:
            outcome.rows[:, 8] = np.append(order, -1)[outcome.rows[:, 8].astype(np.intp)]
        yield outcome


def _new_engine(recording: Recording, scene: Scene | None) -> Engine:
    return Engine(recording.fps, recording.config, scene, refines=recording.refines)


def _online(
    recording: Recording, scene: Scene | None, appearance: Appearance, device: str, looks: Singles | None
) -> Generator[Outcome]:
    engine, seen = _new_engine(recording, scene), None if looks is None else (looks, np.full(len(looks), np.nan, "f4"))
    sees = recording.video is not None and appearance != "none" and len(recording.rows)
    sight = Sight(engine, appearance, device) if sees else None
    with closing(recording.pictures()) as pictures:
        for part in recording.parts():
            yield Outcome(part.watch(sight, looks, pictures) if sight else part.run(engine, seen), part, scene)


def _offline(
    recording: Recording, scene: Scene | None, appearance: Appearance, device: str, looks: Singles | None
) -> Outcome:
    colour, learns = recording.video is not None and appearance != "none", scene is None
    with ThreadPoolExecutor(1) as thread:  # most scenes have no obstacles, so boxes alone are tracked in the meantime
        meanwhile = learns and not colour and looks is None
        early = thread.submit(consult, recording, partial(_new_engine, recording, None), None) if meanwhile else None
        scene, seen = view(recording, scene, colour, looks, device)
        if early and (scene is None or not scene.maps[0].size):
            opinions = early.result()
        else:
            opinions = consult(recording, partial(_new_engine, recording, scene), seen)
    opinions.engine.warn(opinions.status)
    if isinstance(appearance, Network) and looks is None:  # it advises the forward pass
        advised = run(
            replace(recording, order=None), _with_heads(recording, scene, appearance, device), True, appearance, device
        ).rows
        advised, labels = advised[advised[:, 8] >= 0], np.zeros(len(recording.rows))
        labels[advised[:, 8].astype(np.intp)] = advised[:, 1] + 1
        opinions.runs[FORWARD], names = dense(labels)
        opinions.ids[FORWARD] = np.arange(len(names), dtype=np.int32)
    forward = opinions.ids[FORWARD][opinions.runs[FORWARD]]
    admitted = opinions.remarks[FORWARD]["admitted"] if recording.refines else forward > 0
    return Outcome(settle(recording, opinions), recording, scene, forward - 1, admitted)


def _with_heads(recording: Recording, scene: Scene | None, network: Network, device: str) -> Scene:
    scene = scene or Scene(np.zeros((1, 1), bool), whole_picture=False)
    if network.is_trained(scene.appearance):
        return scene

    return replace(scene, appearance={**scene.appearance, **fit_heads(recording, scene, network, device)[0]})
