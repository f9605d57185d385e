"""The sequences in a folder, and the record of which are finished."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from osmo_fast.io.output import replacing
from osmo_fast.io.sequence import TABLES, VIDEOS, detection_files, find_footage, find_video

RECORDS = ".osmo-batch"  # in the results' folder. A record that cannot be read only means that its work is done again.


class Sequence(NamedTuple):
    name: str
    source: Path
    video: Path | None = None  # of a source that is a table


def find_sequences(folder: Path, results: Path, detects: bool) -> list[Sequence]:
    """Sequence folders, folders of images, videos, and tables, which take a video of the same stem as theirs.

    A sequence with several tables gives one `NAME.TABLE` for each. With `detects`, tables do not count.
    """
    entries = sorted(path for path in folder.iterdir() if path.name[0] != "." and path.resolve() != results.resolve())
    videos = [path for path in entries if path.suffix.lower() in VIDEOS and not path.is_dir()]
    tables = [path for path in entries if path.suffix.lower() in TABLES and not path.is_dir() and not detects]
    found = [Sequence(path.stem, path, next((v for v in videos if v.stem == path.stem), None)) for path in tables]
    found += [Sequence(path.stem, path) for path in videos if all(path != sequence.video for sequence in found)]
    for path in filter(Path.is_dir, entries):
        own = [] if detects else detection_files(path)
        found += [Sequence(path.name + f".{file.stem}" * (len(own) > 1), file, find_video(path)) for file in own]
        if not own and (footage := find_video(path) or find_footage(path)):
            found.append(Sequence(path.name, footage))
    uses = Counter(sequence.name.casefold() for sequence in found)
    return sorted(
        s if uses[s.name.casefold()] == 1 or s.source.parent != folder else s._replace(name=s.source.name)
        for s in found
    )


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
