"""A run's options, and putting its source, stages and sinks together."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.appearance.choice import Appearance, Network, check_appearance
from osmo_fast.config import DEFAULTS, Config
from osmo_fast.detectors.running import Finder, ModelChoice
from osmo_fast.io.frames import as_embeddings
from osmo_fast.io.output import check_outputs
from osmo_fast.io.recording import Recording
from osmo_fast.io.sequence import as_path, find_detections, find_footage, find_seqinfo, find_video, is_live
from osmo_fast.native.devices import check_gpu
from osmo_fast.offline.passes import dense, run_passes, settle
from osmo_fast.offline.rows import FORWARD
from osmo_fast.offline.viewing import view
from osmo_fast.online.engine import Engine
from osmo_fast.online.step import step
from osmo_fast.pipeline.account import Account
from osmo_fast.pipeline.loop import Stage, detect_video, detecting, drain, flow, tracking
from osmo_fast.pipeline.opening import open_table
from osmo_fast.pipeline.sinks import Outputs, writing_detections
from osmo_fast.pipeline.sources import FootageSource, Piece, Source, TableSource
from osmo_fast.rows import ID, INDEX, RESULT_COLUMNS, Detector, Floats, Singles, Table
from osmo_fast.scene.model import Scene, as_scene
from osmo_fast.tracker import Refiner, Tracker
lazy from osmo_fast.appearance.training import samples
lazy from osmo_fast.appearance.training.stages import fit_heads
lazy from osmo_fast.io.stream import Stream
lazy from osmo_fast.io.video import Video


class Plan(NamedTuple):
    source: Source
    stages: list[Stage]
    tracker: Tracker | None = None  # unless it is offline


@dataclass(frozen=True)
class Job:
    """The arguments of `track` and `refine`."""

    source: Any  # a table, or the name of one, of a video or of a live source
    fps: float | None = None
    video: str | PathLike[str] | None = None
    scene: Scene | str | PathLike[str] | None = None
    online: bool = False
    size: tuple[int, int] | None = None
    timestamps: ArrayLike | None = None
    appearance: Appearance = "color"
    config: Config = DEFAULTS
    device: str = "auto"
    embeddings: ArrayLike | None = None
    detector: Detector | ModelChoice | None = None
    refines: bool = False
    detections: Table | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "appearance", check_appearance(self.appearance, "cpu"))

    def footage(self) -> Path | None:
        """The video that the detector is to run on, unless the source brings detections."""
        named = isinstance(self.source, str | PathLike) and not self.refines
        return find_footage(as_path(self.source), self.detector is not None) if named else None

    def inputs(self) -> list[Path]:
        network = vars(self.appearance).values() if isinstance(self.appearance, Network) else ()
        given = [self.video, self.scene, self.detections, *network]
        if isinstance(self.source, str | PathLike) and not is_live(self.source):
            source = self.footage() or find_detections(Path(self.source))
            given += [source, find_seqinfo(source), find_video(Path(self.source))]
        return [Path(path) for path in given if isinstance(path, str | PathLike)]

    def recording(self, in_parts: bool = False) -> Recording:
        """With a video as the source, the detector goes through all of it."""
        check_gpu(self.device)
        if (footage := self.footage()) is None:
            if self.detector is not None:
                raise ValueError("a `detector` needs a video; pass its path in place of the table")
            given = self.fps, self.video, self.size, self.timestamps, self.config
            return open_table(self.source, *given, self.refines, self.detections, in_parts)
        finder, video = self._finder(), Video(footage, self.fps)
        video.fps, config = video.rate, replace(self.config, score_range=self.config.score_range or finder.score_range)
        return open_table(detect_video(video, finder, self.online), None, video, None, self.timestamps, config)

    def result(self) -> Floats:
        """What `track` and `refine` return."""
        scene, recording = as_scene(self.scene), self.recording()
        return result_of(self._plan(recording, scene), recording)

    def write(self, outputs: Outputs, also_read: Path | None = None) -> str:
        """What the commands do. Returns the account of what was made."""
        check_outputs(outputs.paths(), filter(None, [*self.inputs(), also_read]))
        outputs.check_suffixes()
        scene, live = as_scene(self.scene), is_live(self.source) and not self.refines
        if outputs.detections and not (live or self.footage()):
            raise ValueError("the source has its detections already; leave out --save-detections")
        if live or (self.online and self.footage()):
            with self.following() as plan:
                return _drained(plan, outputs, scene)
        recording = self.recording(in_parts=self.online)
        if outputs.render:
            recording.require_video("--render")
        if outputs.detections:  # now, so that they outlast a failure in tracking
            drain(TableSource(recording), [], [writing_detections(outputs.detections)])
        return _drained(self._plan(recording, scene), outputs, scene)

    @contextmanager
    def following(self) -> Iterator[Plan]:
        """Detecting and tracking by turns. All that is slow comes before a live source's first frame."""
        scene, finder, name = as_scene(self.scene), self._finder(), str(self.source)
        check_gpu(self.device)
        step()
        live = is_live(self.source)
        footage = Stream(name, self.fps) if live else Video(find_video(as_path(name)) or name, self.fps)
        with closing(footage) if isinstance(footage, Stream) else nullcontext():
            source = FootageSource(footage, self.config, scene)
            finder.start(source.fps)
            tracker = Tracker(source.fps, scene, self.appearance, self.config, self.device)
            tracker.fit_picture(source.size)
            yield Plan(source, [detecting(finder, source.live), tracking(tracker)], tracker)

    def _finder(self) -> Finder:
        if self.video is not None or self.size is not None:
            raise ValueError("the source is itself a video; leave out `video` and `size` (--video, --size)")
        return Finder(self.detector, self.device)

    def _plan(self, recording: Recording, scene: Scene | None) -> Plan:
        descriptors = as_embeddings(self.embeddings, len(recording.rows))
        descriptors = descriptors if descriptors is None or recording.order is None else descriptors[recording.order]
        if isinstance(self.appearance, Network):
            recording.require_video()
        if scene is not None and (picture := recording.picture_size()):
            scene = scene.resized(picture)
        if self.online or not len(recording.rows):
            return online(recording, scene, self.appearance, self.device, descriptors)
        return Plan(TableSource(recording), [partial(self._track_offline, recording, scene, descriptors)])

    def _track_offline(
        self, recording: Recording, scene: Scene | None, descriptors: Singles | None, whole: Piece
    ) -> None:
        def new_engine(scene: Scene | None) -> Engine:
            return Engine(recording.fps, recording.config, scene, refines=recording.refines)

        colour = recording.video is not None and self.appearance != "none"
        with ThreadPoolExecutor(1) as thread:  # most scenes have no obstacles, so boxes alone are tracked meanwhile
            meanwhile = scene is None and not colour and descriptors is None
            early = thread.submit(run_passes, recording, partial(new_engine, None), None) if meanwhile else None
            scene, seen = view(recording, scene, colour, descriptors, self.device)
            usable = early and (scene is None or not scene.obstacles.any())
            passes = early.result() if early and usable else run_passes(recording, partial(new_engine, scene), seen)
        passes.engine.warn()
        if isinstance(self.appearance, Network) and descriptors is None:  # it advises the forward pass
            headed = scene or Scene(np.zeros((1, 1), bool), whole_picture=False)
            if not self.appearance.is_trained(headed.appearance):
                headed, _ = with_heads(recording, headed, self.appearance, self.device)
            advised = result_of(online(recording, headed, self.appearance, self.device))
            advised, labels = advised[advised[:, INDEX] >= 0], np.zeros(len(recording.rows))
            labels[advised[:, INDEX].astype(np.intp)] = advised[:, ID] + 1
            passes.runs[FORWARD], names = dense(labels)
            passes.ids[FORWARD] = np.arange(len(names), dtype=np.int32)
        forward = passes.ids[FORWARD][passes.runs[FORWARD]]
        whole.admitted = passes.remarks[FORWARD]["admitted"] if recording.refines else forward > 0
        whole.result, whole.scene, whole.forward_ids = settle(recording, passes), scene, forward - 1


def online(
    recording: Recording, scene: Scene | None, appearance: Appearance, device: str, descriptors: Singles | None = None
) -> Plan:
    sees = recording.video is not None and appearance != "none" and len(recording.rows) > 0
    kind, source = Refiner if recording.refines else Tracker, TableSource(recording, sees)
    tracker = kind(recording.fps, scene, appearance if sees else "none", recording.config, device)
    return Plan(source, [tracking(tracker, source.scale, recording.frame_times(), descriptors)], tracker)


def result_of(plan: Plan, recording: Recording | None = None) -> Floats:
    """The last column points into the whole table, and with its `recording` in the order that the caller gave."""
    parts = []
    for piece in flow(plan.source, *plan.stages):
        parts.append(piece.result)
        if piece.place.start:
            piece.result[:, INDEX] += piece.place.start * (piece.result[:, INDEX] >= 0)
    result = parts[0] if len(parts) == 1 else np.vstack([np.empty((0, RESULT_COLUMNS)), *parts])
    if recording and recording.order is not None:
        result[:, INDEX] = np.append(recording.order, -1)[result[:, INDEX].astype(np.intp)]
    return result


def _drained(plan: Plan, outputs: Outputs, scene: Scene | None) -> str:
    account = Account(plan.source)
    drain(plan.source, [*plan.stages, account.add], outputs.sinks(plan.source, scene))
    return str(account)


def own_samples(recording: Recording, scene: Scene | None) -> samples.Samples:
    """One tracklet is one object, and tracklets that are seen together are different objects."""
    recording.require_video()
    seen_only = replace(recording, config=replace(recording.config, predict_hidden=False))
    return samples.from_tracks(recording, result_of(online(seen_only, scene, "color", "cpu")))


def with_heads(recording: Recording, scene: Scene, network: Network, device: str) -> tuple[Scene, float]:
    """Fit the network's heads to a camera. Also returns their held-out accuracy."""
    heads, accuracy = fit_heads(own_samples(recording, scene), network, device)
    return replace(scene, appearance={**scene.appearance, **heads}), accuracy
