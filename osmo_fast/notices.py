"""What a user is told: warnings, faults and progress."""

import inspect
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

lazy from tqdm import tqdm

FAULTS = (OSError, ValueError, ImportError, MemoryError)  # the user's to mend. Any other is a bug, with a traceback.
ADDRESS = re.compile(r"\b(rtsps?|rtmps?|https?|srt|udp|tcp):/", re.IGNORECASE)
PATIENCE_S = 0.5  # shorter work shows no progress
SHOWN = ContextVar("shown", default=True)
_LISTENER: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)


def warn(message: str) -> None:
    """Warn at the line of the first caller outside this package."""
    if listener := _LISTENER.get():
        listener(message)
        return
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "osmo_fast":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


@contextmanager
def heard_by(listener: Callable[[str], object] = lambda _: None) -> Iterator[None]:
    """Take this thread's warnings. `warnings.catch_warnings` would mix up those of a worker's threads."""
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


def first_line(error: BaseException) -> str:
    return next(line for line in [*str(error).splitlines(), repr(error)] if line.strip())


def one_line(message: str) -> str:
    """With no address, which may hold a password. It may have spaces in it too, so all that follows its start goes."""
    return re.sub(f"{ADDRESS.pattern}.*", "an address", " ".join(message.splitlines()), flags=re.IGNORECASE)


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return one_line(str(error) if isinstance(error, FAULTS) and str(error) else repr(error))


def progress[T](items: Iterable[T], label: str, total: int | None = None, unit: str = "frame") -> Iterable[T]:
    """Show how far `items` have come, if standard error is a terminal."""
    if not SHOWN.get() or sys.stderr is None or not sys.stderr.isatty():
        return items

    return tqdm(items, label, total, leave=False, unit=unit, delay=PATIENCE_S)
