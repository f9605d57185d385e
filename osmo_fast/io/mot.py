"""MOTChallenge tables: frame, id, left, top, width, height, score, and up to three more columns."""

from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.config import LARGEST_WHOLE
from osmo_fast.io.cells import TextTable
from osmo_fast.io.header import LAYOUT, LEAST_COLUMNS, is_header, reading_of, width_of
from osmo_fast.io.sequence import as_path
from osmo_fast.io.tables import TRACK_LAYOUTS, Layout, format_of
from osmo_fast.rows import CLASS, FRAME, ID, Floats, Table, has_classes


def read_mot(path: str | PathLike[str]) -> Floats:
    """Read a table of boxes as MOTChallenge rows: float64 (N, 7 or more), in the file's order."""
    rows = np.empty((0, 7))
    for part in parts_of(as_path(path)):
        rows.resize((len(rows) + len(part), part.shape[1]), refcheck=False)
        rows[len(rows) - len(part) :] = part
    return rows


def parts_of(path: Path) -> Iterator[Floats]:
    """The same, a block of rows at a time."""
    with path.open("rb") as file:
        table, width = TextTable(path, file, is_header), 0
        if (reading := reading_of(table)) is None:
            return
        for cells, where in table.blocks(reading.columns):
            if len(rows := _checked(reading.arranged(cells), where)):
                filled = table.filled - min(reading.columns)
                width = width or (rows.shape[1] if reading.roles else width_of(rows, filled))
                spare = width - rows.shape[1]
                yield np.pad(rows, ((0, 0), (0, spare)), constant_values=-1) if spare > 0 else rows[:, :width]


def as_rows(table: Table, name: str) -> Floats:
    """Return a file's or an array's rows, checked, as C-ordered float64 (N, 7 or more). `name` is for errors."""
    if isinstance(table, str | PathLike):
        return read_mot(table)
    rows = np.ascontiguousarray(table, dtype=np.float64)
    if rows.size and rows.ndim != 2:
        raise ValueError(f"`{name}` has shape {rows.shape}; pass rows of {LAYOUT}")
    return _checked(rows, lambda row: f"`{name}`, row {row}")


def write_mot(path: str | PathLike[str], rows: ArrayLike) -> None:
    """Write rows as MOTChallenge text, with -1 in the last three columns. The file appears whole or not at all."""
    write_table(Path(path), as_rows(np.asarray(rows), "rows"), TRACK_LAYOUTS["mot"])


def write_tracks(path: str | PathLike[str], rows: ArrayLike, times: ArrayLike, format: str | None = None) -> None:
    """Write `track`'s result as "csv", "jsonl" or "mot"; by default as the suffix says. `times` are the rows'."""
    layout = TRACK_LAYOUTS.get(format or format_of(Path(path)))
    table, times_s = as_rows(np.asarray(rows), "rows"), np.asarray(times, np.float64)
    if layout is None:
        raise ValueError(f"`format` is {format!r}; pass one of {', '.join(TRACK_LAYOUTS)}")
    if times_s.shape != (len(table),) or not np.isfinite(times_s).all():
        raise ValueError(f"`times` has shape {times_s.shape}; pass a finite time for each of the {len(table):,} rows")
    if layout.kind != "mot":
        table = np.column_stack(
            [table[:, :CLASS], table[:, CLASS] if has_classes(table) else -np.ones(len(table)), times_s]
        )
    write_table(Path(path), table, layout)


def write_table(path: Path, table: Floats, layout: Layout) -> None:
    named = table[:, ID] >= 0
    check_unique_ids(table[:, FRAME][named], table[:, ID][named], "`rows`")
    with layout.writing(path) as add:
        add(table)


def check_unique_ids(frames: Floats, ids: Floats, name: str) -> None:
    if not len(ids):
        return
    low, span = ids.min(), np.ptp(ids) + 1
    fits = (np.ptp(frames) + 1) * span < LARGEST_WHOLE  # then one sort of one number will do
    keys = np.sort((frames - frames[0]) * span + (ids - low) if fits else frames + 1j * ids)
    if (repeated := keys[1:] == keys[:-1]).any():
        key = keys[repeated.argmax()]
        frame, track_id = (key // span + frames[0], key % span + low) if fits else (key.real, key.imag)
        hint = "; these look like detections, not tracks" if track_id == -1 else ""
        raise ValueError(f"{name}: frame {frame:.0f} holds id {track_id:.0f} twice{hint}")


def _checked(rows: Floats, where: Callable[[int], str]) -> Floats:
    if not rows.size:
        return np.empty((0, 7))
    if rows.shape[1] < LEAST_COLUMNS:
        raise ValueError(f"{where(0)}: {rows.shape[1]} columns; a row is {LAYOUT}")
    for column, name in enumerate(("frame", "id")):
        values = rows[:, column].copy()
        whole = (values == np.rint(values)) & (np.abs(values) < LARGEST_WHOLE)
        if not whole.all():
            row = int(whole.argmin())
            raise ValueError(f"{where(row)}: the {name} is {values[row]}; it must be a whole number below 2**53")
    return rows if rows.shape[1] > LEAST_COLUMNS else np.column_stack([rows, np.ones(len(rows))])
