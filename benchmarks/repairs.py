"""Clips for the offline pass and the refiner: detections, and other trackers' output."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from benchmarks.filmed import Film
from benchmarks.footage import DATA, Case
from benchmarks.pillars import behind
from osmo_fast import Config, evaluate
from osmo_fast.io import read_mot
from osmo_fast.io.sequence import find_fps, find_size
from osmo_fast.offline.constants import Offline
from osmo_fast.offline.passes import run_passes, settle
from osmo_fast.offline.viewing import view
from osmo_fast.online.constants import Constants
from osmo_fast.online.engine import Engine
from osmo_fast.pipeline.opening import open_table

PILLARS = "_pillars"  # ends the name of a result that was made from `acf` with pillars in place


@dataclass
class Clip:
    """A case that is viewed once and can then be run many times. With `tracks`, those are repaired."""

    case: Case
    tracks: np.ndarray | None = None
    pixels: bool = True
    learns: bool = False  # the scene, also where the case has its true one
    passes: dict = field(default_factory=dict, init=False)

    def recording(self):
        case, video = self.case, DATA / self.case.sequence / "video.mp4"
        given = (
            (case.detections, None)
            if self.tracks is None
            else (self.tracks, case.detections if len(case.detections) else None)
        )
        recording = open_table(given[0], case.fps, None, None, None, Config(), self.tracks is not None, given[1])
        return (
            replace(recording, video=Film(case), size=Film(case).size) if self.pixels and video.exists() else recording
        )

    @cached_property
    def viewed(self):
        recording = self.recording()
        return replace(recording, video=None), *view(
            recording, None if self.learns else self.case.scene, recording.video is not None, None
        )

    def run(self, constants=Constants(), offline=Offline(), online=False):  # noqa: B008
        recording, scene, seen = self.viewed
        new_engine = partial(Engine, recording.fps, recording.config, scene, constants, recording.refines)
        if online:
            return new_engine().run(recording.rows, seen=seen)
        if constants not in self.passes:
            self.passes[constants] = run_passes(recording, new_engine, seen)
        return settle(recording, self.passes[constants], offline)

    @cached_property
    def before(self):
        return evaluate(self.tracks, self.case.truth)

    def backwards(self):
        tracks = replace(self.case, detections=self.tracks).backwards().detections
        return Clip(self.case.backwards(), tracks, self.pixels)


def published(spans=()):
    """The other trackers' results. `spans` are the left and right edges of the pillars, for those that had them."""
    found = []
    for path in sorted(DATA.glob("*/tracks/*.txt")):
        truth = read_mot(path.parents[1] / "gt" / "gt.txt")
        truth = truth[np.argsort(truth[:, 0], kind="stable")]
        case = Case(path.parents[1].name, path.stem, find_fps(path), np.empty((0, 7)), truth)
        if path.stem.endswith(PILLARS):
            mask = np.zeros(find_size(path)[::-1], bool)
            for left, right in spans:
                mask[:, left:right] = True
            case = behind(replace(case, detections=read_mot(path.parents[1] / "det" / "acf.txt")[:, :7]), mask)
        if spans or not path.stem.endswith(PILLARS):
            found.append(Clip(case, read_mot(path)[:, :7]))
    return found


def tracked_by(peer, case):
    """A peer's result on a case, to be repaired with no detections."""
    from benchmarks.peers import peer_tracks  # here, since the tests lack the peers

    tracks = peer_tracks(case, peer)
    return Clip(
        replace(case, detector=f"{case.detector}, {peer}", detections=case.detections[:0]), tracks, pixels=False
    )
