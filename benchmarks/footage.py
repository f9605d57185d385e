"""Public sequences in MOTChallenge folders, from the folder that OSMO_DATA names."""

import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from osmo_fast import Config, Scene, evaluate
from osmo_fast.association import public
from osmo_fast.online.constants import Constants
from osmo_fast.online.engine import Engine
from osmo_fast.pipeline.opening import open_table

DATA = Path(os.environ.get("OSMO_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Case:
    sequence: str
    detector: str
    fps: float
    detections: np.ndarray
    truth: np.ndarray
    scene: Scene | None = None
    reversed: bool = False
    domain: str = ""

    @property
    def camera(self):
        return public.camera_of(self.sequence)

    def backwards(self):
        """The same footage played in reverse: as good a test, with other entries and other occlusions."""
        detections, truth = self.detections[::-1].copy(), self.truth[::-1].copy()
        for rows in detections, truth:
            rows[:, 0] = self.truth[:, 0].max() + 1 - rows[:, 0]
        return replace(self, detections=detections, truth=truth, reversed=not self.reversed)

    def score(self, constants=Constants(), **options):  # noqa: B008
        return evaluate(self.track(constants, **options), self.truth)

    def track(self, constants=Constants(), model=None, **options):  # noqa: B008
        recording = open_table(self.detections, self.fps, None, None, None, Config(**options))
        return Engine(self.fps, recording.config, self.scene, constants, model=model).run(recording.rows)


@cache
def _all_cases():
    return [
        Case(*clip.name.split(), clip.fps, _without_ids(clip.detections), clip.truth, domain=domain)
        for domain, clips in public.domains(DATA).items()
        for clip in clips
    ]


def _without_ids(detections):
    return np.column_stack([detections[:, 0], np.full(len(detections), -1), detections[:, 2:7]])


def cases(*domains):
    """Of these domains, or of all."""
    return [case for case in _all_cases() if case.domain in domains or not domains]


def walkers():
    """People under fixed cameras, where scenes are learned."""
    return [case for case in cases("street", "old detectors") if not case.sequence.startswith("CAMPUS")]
