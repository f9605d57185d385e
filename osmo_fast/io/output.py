"""Writing files without losing any."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is an input under any name."""
    if path.is_dir():
        raise ValueError(f"the output {path} is a folder; name a file")
    if not path.parent.is_dir():
        raise ValueError(f"the output's folder {path.parent} does not exist; create it first")
    for source in inputs:
        if path.exists() and source.exists() and path.samefile(source):
            raise ValueError(f"the output {path} would overwrite the input {source}; choose another path")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` once it is complete."""
    check_output(path, [])
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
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
