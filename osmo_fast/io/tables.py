"""Writing tables of numbers as text."""

from pathlib import Path
from typing import BinaryIO, NamedTuple

from osmo_fast.arrays import Floats
from osmo_fast.progress import progress

_ROWS_PER_WRITE = 50_000
_BOX = {"frame": "%d", "id": "%d", "left": "%.8g", "top": "%.8g", "width": "%.8g", "height": "%.8g", "score": "%.6g"}
_TIMED = _BOX | {"class": "%.15g", "time_s": "%.6f"}


class Layout(NamedTuple):
    header: str
    line: str  # with a % for each column that it takes

    def start(self, file: BinaryIO) -> None:
        file.write(self.header.encode())

    def write(self, file: BinaryIO, rows: Floats) -> None:
        line, columns = self.line.encode(), self.line.count("%")
        for first in progress(range(0, len(rows), _ROWS_PER_WRITE), "Writing", unit="block"):
            part = rows[first : first + _ROWS_PER_WRITE, :columns]
            file.write(line * len(part) % tuple(part.ravel().tolist()))


def as_csv(columns: dict[str, str]) -> Layout:
    return Layout(",".join(columns) + "\n", ",".join(columns.values()) + "\n")


def as_json_lines(columns: dict[str, str]) -> Layout:
    return Layout("", "{" + ", ".join(f'"{name}": {form}' for name, form in columns.items()) + "}\n")


TRACK_LAYOUTS = {
    "mot": Layout("", ",".join(_BOX.values()) + ",-1,-1,-1\n"),
    "csv": as_csv(_TIMED),
    "jsonl": as_json_lines(_TIMED),
}
DETECTIONS = Layout("", "%d,%d,%.11g,%.11g,%.11g,%.11g,%.11g,%.15g\n")


def format_of(path: Path) -> str:
    """The name of the layout that a file's suffix asks for."""
    return {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}.get(path.suffix.lower(), "mot")
