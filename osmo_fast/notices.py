"""Warnings."""

import inspect
import warnings


def warn(message: str) -> None:
    """Warn at the line of the first caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "osmo_fast":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
