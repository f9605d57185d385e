"""Writing files without losing any."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, paths that cannot be written, that repeat, or that are inputs by any name.

    An input that is a folder stands for the files in it.
    """
    sources, earlier = [source for source in inputs if source.exists()], set()
    for path in outputs:
        if path.is_dir():
            raise ValueError(f"the output {path} is a folder; name a file")
        if not path.parent.is_dir():
            raise ValueError(f"the output's folder {path.parent} does not exist; create it first")
        if path.resolve() in earlier:
            raise ValueError(f"{path} is named for two outputs; choose another path for one")
        earlier.add(path.resolve())
        for source in sources if path.exists() else ():
            files = [file for file in source.iterdir() if file.exists()] if source.is_dir() else [source]
            if any(map(path.samefile, files)):
                raise ValueError(f"the output {path} would overwrite the input {source}; choose another path")


@contextmanager
def replacing(path: Path, live: bool = False) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` once it is complete. A `live` one does so at once."""
    check_outputs([path])
    if live or (path.exists() and not path.is_file()):  # a pipe or a device must not be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
