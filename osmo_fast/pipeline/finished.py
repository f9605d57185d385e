"""The record of which of a batch's sequences are finished."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from osmo_fast.io.output import replacing

RECORDS = ".osmo-batch"  # in the results' folder. A record that cannot be read only means that its work is done again.


def files_in(paths: Iterable[Path | None]) -> list[Path]:
    """A folder stands for its files."""
    return [
        file
        for path in paths
        if path
        for file in (sorted(path.iterdir()) if path.is_dir() else [path])
        if file.exists()
    ]


class Record:
    """Work is finished while its options, and the sizes and times of all its inputs and outputs, stay as they were."""

    def __init__(self, results: Path, name: str, options: str, inputs: list[Path | None], outputs: list[Path]) -> None:
        self._path, self._outputs = results / RECORDS / f"{name}.json", outputs
        self._given = _digest(options, inputs)  # before the work: a recording may still be growing

    def account(self) -> str | None:
        """What the finished work said of itself, or None if it is not finished."""
        try:
            return str(json.loads(self._path.read_bytes())[_digest(self._given, self._outputs)])
        except OSError, ValueError, KeyError, TypeError:
            return None

    def finish(self, account: str) -> None:
        self._path.parent.mkdir(exist_ok=True)
        with replacing(self._path) as file:
            file.write(json.dumps({_digest(self._given, self._outputs): account}).encode())


def _digest(text: str, paths: Iterable[Path | None]) -> str:
    marks = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files_in(paths)]
    return hashlib.sha256(repr((text, marks)).encode()).hexdigest()
