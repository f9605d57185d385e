"""Writing files without losing any."""

import errno
import fcntl
import os
import shutil
import sys
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import BinaryIO

from osmo_fast.notices import warn

_PARTIAL = "." + 32 * "[0-9a-f]" + ".partial"


def is_standard_output(path: Path) -> bool:
    return str(path) in ("-", "/dev/stdout", "/dev/fd/1")


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, paths that cannot be written, that repeat, or that are inputs by any name.

    An input that is a folder stands for the files in it.
    """
    sources, earlier = [source for source in inputs if source.exists()], set()
    for path in outputs:
        if (target := None if is_standard_output(path) else path.resolve()) in earlier:
            raise ValueError(f"{path} is named for two outputs; choose another path for one")
        earlier.add(target)
        if target is None:
            continue
        for source in sources if path.is_file() else ():
            files = [file for file in source.iterdir() if file.exists()] if source.is_dir() else [source]
            if any(map(path.samefile, files)):
                raise ValueError(f"the output {path} would overwrite the input {source}; choose another path")
        with _named(path):
            if _is_replaceable(path):
                _sweep.__wrapped__(target.parent)
                with _partial(target):
                    pass


@contextmanager
def replacing(path: Path, live: bool = False) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` once it is complete.

    A `live` one does so at once. What it replaces cannot be made again, and is kept under another name.
    """
    with _named(path):
        if is_standard_output(path):
            with open(sys.stdout.fileno(), "wb", closefd=False) as file:  # its own may write only a part
                yield file
        elif not (replaceable := _is_replaceable(path)) or live:
            earlier = _set_aside(path) if replaceable and path.exists() and path.stat().st_size else None
            with path.open("wb") as file:
                if earlier:
                    shutil.copymode(earlier, path)
                yield file
        else:
            _sweep((target := path.resolve()).parent)
            with _partial(target) as file:
                if target.exists():
                    shutil.copymode(target, file.name)
                yield file
                file.flush()
                os.replace(file.name, target)


@contextmanager
def _named(path: Path) -> Iterator[None]:
    """The system's errors name no file, or the partial one."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or Path(os.fsdecode(error.filename)).match(_PARTIAL)):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


def _is_replaceable(path: Path) -> bool:
    """A pipe or a device is not. What cannot be written at all is an error."""
    if path.is_dir():
        raise ValueError(f"the output {path} is a folder; name a file")
    if not path.parent.is_dir():
        raise ValueError(f"the folder of the output {path} does not exist; create it first")
    with suppress(FileNotFoundError):
        if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError(errno.EACCES, "the file is read-only", str(path))
        return path.is_file()
    return True


def _set_aside(path: Path) -> Path:
    target = path.resolve()
    stem = f"{target.stem}.{time.strftime('%Y%m%d-%H%M%S', time.localtime(target.stat().st_mtime))}"
    names = (target.with_stem(stem + f"-{k}" * (k > 1)) for k in count(1))
    kept = target.rename(next(name for name in names if not name.exists()))
    warn(f"the earlier {path} is now {kept.name}")
    return kept


@contextmanager
def _partial(target: Path) -> Iterator[BinaryIO]:
    """A new file beside `target`. It is locked, so that one which a killed run left can be told from it."""
    while True:
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            with partial.open("xb") as file:
                with suppress(OSError):  # where there are no locks, nothing is swept either
                    fcntl.flock(file, fcntl.LOCK_EX)
                if partial.exists():  # else it was swept just before the lock
                    yield file
                    return
        finally:
            with suppress(OSError):
                partial.unlink()


@cache  # a folder may be large, and a program may write many files to it
def _sweep(folder: Path) -> None:
    for partial in folder.glob(_PARTIAL):
        with suppress(OSError), partial.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            partial.unlink()
