"""Writing tables of numbers as text."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import csv

from osmo_fast.io.output import replacing
from osmo_fast.io.sequence import IMAGES, VIDEOS
from osmo_fast.notices import progress
from osmo_fast.rows import Floats, Records

_ROWS_AT_ONCE, _THREADS, _MOST_WAITING = 2**14, 4, 256
# How a column is written: in the fewest digits that tell values of this type apart. A time is rounded to microseconds.
WHOLE, SHORT, EXACT, TIME = "i8", "f4", "f8", "time"
_BOX = {"frame": WHOLE, "id": WHOLE} | dict.fromkeys(("left", "top", "width", "height", "score"), SHORT)
_TIMED = _BOX | {"class": EXACT, "time_s": TIME}


class Layout(NamedTuple):
    columns: dict[str, str]
    kind: str  # "mot" has no header, "csv" has one, and "jsonl" names each value
    fillers: int = 0  # further columns of -1

    @contextmanager
    def writing(self, path: Path, live: bool = False) -> Iterator[Callable[[Floats], None]]:
        """Yield a function that adds rows. Unless the file is `live`, small parts wait and go together."""
        waiting: list[Floats] = []

        def add(rows: Floats | None) -> None:
            waiting.extend([] if rows is None else [rows])
            if waiting and (rows is None or live or max(len(waiting), len(rows)) >= _MOST_WAITING):
                parts, waiting[:] = waiting[:], []
                self._write(file, np.vstack(parts) if parts[1:] else parts[0])
                file.flush()

        with replacing(path, live) as file:
            file.write(",".join(self.columns).encode() + b"\n" if self.kind == "csv" else b"")
            yield add
            add(None)

    def _write(self, file: BinaryIO, rows: Floats) -> None:
        if len(rows) <= _ROWS_AT_ONCE:
            file.write(self._text(rows))
            return
        with ThreadPoolExecutor(_THREADS) as threads:
            for first in progress(range(0, len(rows), _THREADS * _ROWS_AT_ONCE), "Writing", unit="block"):
                parts = np.array_split(rows[first : first + _THREADS * _ROWS_AT_ONCE], _THREADS)
                file.writelines(threads.map(self._text, parts))

    def _text(self, rows: Floats) -> bytes:
        columns = [_typed(values, form) for values, form in zip(rows.T, self.columns.values(), strict=False)]
        text = _as_csv(columns + [np.full(len(rows), -1, np.int8)] * self.fillers)
        if self.kind != "jsonl":
            return text
        values = text if np.isfinite(rows).all() else re.sub(rb"-?(nan|inf)", b"null", text)  # JSON has neither
        line = "{" + ", ".join(f'"{name}": %b' for name in self.columns) + "}\n"
        return line.encode() * len(rows) % tuple(values.replace(b",", b"\n").split())


def _typed(values: Floats, form: str) -> Records:
    if form == TIME:
        return values.round(6)
    too_large = form == SHORT and np.abs(values).max(initial=0) > np.finfo(SHORT).max
    return values.astype(EXACT if too_large else form)


def _as_csv(columns: Sequence[Records]) -> bytes:

    # `pa.array` would import pandas.
    arrays = [pa.Array.from_buffers(pa.from_numpy_dtype(c.dtype), len(c), [None, pa.py_buffer(c)]) for c in columns]
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.RecordBatch.from_arrays(arrays, [""] * len(arrays)), sink, csv.WriteOptions(include_header=False))
    return bytes(sink.getvalue())


TRACK_LAYOUTS = {"mot": Layout(_BOX, "mot", 3), "csv": Layout(_TIMED, "csv"), "jsonl": Layout(_TIMED, "jsonl")}
DETECTIONS = Layout({name: EXACT if form == SHORT else form for name, form in _BOX.items()} | {"class": EXACT}, "mot")


_FORMATS = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_FOREIGN = re.compile(
    r"\.(xls[xmb]?|ods|numbers|tsv|json|geojson|xml|html?|ya?ml|toml|parquet|pq|feather|arrow|avro|orc|np[yz]|pkl|"
    r"pickle|pt|h5|hdf5?|mat|db|sqlite3?|gz|bz2|xz|zst|zip|tar|7z|pdf|docx?|scene)"
)


def format_of(path: Path) -> str:
    """The name of the layout that a file's suffix asks for. One that promises another format is an error."""
    suffix = path.suffix.lower()
    if _FOREIGN.fullmatch(suffix) or suffix in VIDEOS | IMAGES:
        raise ValueError(f"{path}: a table cannot be written as {suffix}; name it .csv, .jsonl or .txt")
    return _FORMATS.get(suffix, "mot")
