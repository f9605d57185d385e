"""Progress bars."""

import sys
from collections.abc import Iterable
from contextvars import ContextVar

lazy from tqdm import tqdm

PATIENCE_S = 0.5  # shorter work shows none
SHOWN = ContextVar("shown", default=True)


def progress[T](items: Iterable[T], label: str, total: int | None = None, unit: str = "frame") -> Iterable[T]:
    """Show how far `items` have come, if standard error is a terminal."""
    if not SHOWN.get() or sys.stderr is None or not sys.stderr.isatty():
        return items

    return tqdm(items, label, total, leave=False, unit=unit, delay=PATIENCE_S)
