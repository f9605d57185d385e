"""Warnings, and the words of other libraries' errors."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
def heard_by(listener: Callable[[str], object]) -> Iterator[None]:
    """Take this thread's warnings. `warnings.catch_warnings` would mix up those of a worker's threads."""
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


def first_line(error: BaseException) -> str:
    return next(line for line in [*str(error).splitlines(), repr(error)] if line.strip())
