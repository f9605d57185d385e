"""The files that a run writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from osmo_fast.io.recording import Recording
from osmo_fast.io.spool import Spool
from osmo_fast.io.tables import DETECTIONS, TRACK_LAYOUTS, format_of
from osmo_fast.pipeline.loop import Sink, Stage, drain
from osmo_fast.pipeline.sources import Piece, Source, TableSource
from osmo_fast.pipeline.summary import Summary
from osmo_fast.rows import CORNERS, ID, INDEX, SCORE, as_detections
from osmo_fast.scene.model import Scene
lazy from osmo_fast.io.film import check_film, filming
lazy from osmo_fast.rendering.painter import Painter


class Outputs(NamedTuple):
    tracks: Path
    format: str | None = None
    summary: Path | None = None
    render: Path | None = None
    detections: Path | None = None

    def paths(self) -> list[Path]:
        return [path for path in self if isinstance(path, Path)]

    def check_suffixes(self) -> None:
        for table in filter(None, (None if self.format else self.tracks, self.summary, self.detections)):
            format_of(table)
        if self.render:
            check_film(self.render)

    def sinks(self, source: Source, scene: Scene | None) -> Iterator[Sink]:
        """They close in reverse, so that a table's render that fails takes no tracks with it."""
        if self.render:
            later = isinstance(source, TableSource) and _drawing_later(self.render, source.recording)
            yield later or _drawing(self.render, source, scene)
        if self.summary:
            yield _summing_up(self.summary, source)
        yield _writing_tracks(self.tracks, self.format, source)
        if self.detections and not isinstance(source, TableSource):
            yield writing_detections(self.detections, source.live)


@contextmanager
def _writing_tracks(path: Path, format: str | None, source: Source) -> Iterator[Stage]:
    with TRACK_LAYOUTS[format or format_of(path)].writing(path, source.live) as add:
        yield lambda piece: add(np.column_stack([piece.result[:, :INDEX], source.times_of(piece)]))


@contextmanager
def writing_detections(path: Path, live: bool = False) -> Iterator[Stage]:
    with (DETECTIONS._replace(kind="jsonl") if format_of(path) == "jsonl" else DETECTIONS).writing(path, live) as add:
        yield lambda piece: add(piece.rows)


@contextmanager
def _summing_up(path: Path, source: Source) -> Iterator[Stage]:
    """A live source's is written after an error too."""
    summary, ended = Summary(), False
    try:
        yield lambda piece: summary.add(piece.result, source.times_of(piece), source.steps_of(piece))
        ended = True
    finally:
        if ended or source.live:
            summary.save(path, source.live)


@contextmanager
def _drawing(path: Path, source: Source, scene: Scene | None) -> Iterator[Stage]:
    size = source.recording.require_video().size if isinstance(source, TableSource) else source.size
    painter = Painter(size, source.fps, scene)
    with filming(path, size, source.fps, source.live, source.pixel_aspect) as add:

        def draw(piece: Piece) -> None:
            if piece.picture is not None:
                boxes = source.scale * as_detections(piece.result)[:, CORNERS]
                add(
                    painter.draw(piece.picture, np.column_stack([boxes, piece.result[:, ID]]), piece.time_s),
                    piece.time_s,
                )

        yield draw


@contextmanager
def _drawing_later(path: Path, recording: Recording) -> Iterator[Stage]:
    spool, scene = Spool(), None

    def keep(piece: Piece) -> None:
        nonlocal scene
        scene = piece.scene
        spool.add(piece.result[:, : SCORE + 1])

    yield keep
    parts, span = iter(spool), (recording.first_frame, recording.last_frame)
    render(replace(recording, rows=next(parts, recording.rows[:0]), later=parts, span=span), path, scene)


def render(tracks: Recording, path: Path, scene: Scene | None) -> None:
    """Draw a table of tracks on the whole of its video."""
    tracks.require_video("a picture")
    source = TableSource(tracks, pictures=True, to_the_end=True)
    drain(source, [lambda piece: setattr(piece, "result", piece.rows)], [_drawing(path, source, scene)])
