"""The frame loop, and its two stages between a source and the sinks."""

from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from itertools import chain, islice

import numpy as np

from osmo_fast.config import DEFAULTS
from osmo_fast.detectors.running import Finder
from osmo_fast.online.engine import NO_CLOCK, Clock
from osmo_fast.pipeline.sources import FootageSource, Piece, Source
from osmo_fast.rows import CLASS, Floats, Singles, as_detections, as_result, as_table
from osmo_fast.tracker import Tracker
lazy from osmo_fast.detectors.motion import MotionDetector
lazy from osmo_fast.io.video import Video

PREVIEW_S, PREVIEW_FPS, PREVIEW_BYTES = 20.0, 7.0, 2**28
STANDING_S = 280.0  # one who leaves by then is found from the start. Soon after, they would be background anyway.
type Stage = Callable[[Piece], None]
type Sink = AbstractContextManager[Stage]


def flow(source: Source, *stages: Stage) -> Generator[Piece]:
    with closing(source.pieces()) as pieces:
        for piece in pieces:
            for stage in stages:
                stage(piece)
            yield piece


def drain(source: Source, stages: Iterable[Stage], sinks: Iterable[Sink]) -> None:
    """The sinks open at the first piece, and close in reverse. Ctrl-C is a live source's end, and completes them."""
    with closing(flow(source, *stages)) as pieces, ExitStack() as stack:
        first = list(islice(pieces, 1))
        opened = [stack.enter_context(sink) for sink in sinks]
        with suppress(*[KeyboardInterrupt] * source.live):
            for piece in chain(first, pieces):
                for add in opened:
                    add(piece)


def detecting(finder: Finder, live: bool = False, scale: Floats | float = 1.0) -> Stage:
    def detect(piece: Piece) -> None:
        if piece.picture is not None and piece.number is not None:
            piece.rows = as_table(piece.number, finder(piece.picture, piece.time_s, scale))
            finder.check_camera(piece.number, live)

    return detect


def tracking(tracker: Tracker, scale: float = 1.0, clock: Clock = NO_CLOCK, embeddings: Singles | None = None) -> Stage:
    """Online. A run of frames takes one compiled call."""
    engine = tracker.engine
    engine.trust_seconds()

    def track(piece: Piece) -> None:
        descriptors, piece.scene = None if embeddings is None else embeddings[piece.place], tracker.scene
        if piece.number is None:
            seen = None if descriptors is None else (descriptors, np.full(len(descriptors), np.nan, np.float32))
            piece.result = engine.run(piece.rows, clock, seen)
            engine.warn()
        else:
            detections = as_detections(piece.rows, engine.refines)
            piece.tracks = tracker.advance(detections, piece.timestamp, piece.picture, descriptors, scale)
            piece.result = as_result(piece.number, piece.tracks)

    return track


def detect_video(video: Video, finder: Finder, online: bool) -> Floats:
    """Unless `online`, the built-in detector first looks at the opening, and may start again once it knows more."""
    finder.start(video.rate)
    small = video.reduced(keep=not online) if finder.built_in else video
    motion = finder.detect if isinstance(finder.detect, MotionDetector) and finder.built_in and not online else None

    def tables(previewer: MotionDetector | None) -> Generator[Floats]:
        source, step = FootageSource(small, DEFAULTS), max(1, round(video.rate / PREVIEW_FPS))
        if previewer:
            most = min(round(PREVIEW_S * video.rate), PREVIEW_BYTES // (3 * small.size[0] * small.size[1]))
            previewer.preview(source.opening(most)[1::step], step / video.rate)
            finder.detect = previewer
        with closing(flow(source, detecting(finder, scale=np.tile(np.divide(video.size, small.size), 2)))) as pieces:
            yield from (piece.rows for piece in pieces)

    with closing(tables(motion)) as rest:
        opening = list(islice(rest, round(STANDING_S * video.rate)))
        if not (motion := motion and motion.rewound()):
            return np.vstack([np.empty((0, CLASS + 1)), *opening, *rest])
    return np.vstack(list(tables(motion)))
