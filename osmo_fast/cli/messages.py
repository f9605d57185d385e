"""What the commands say: one line at a time, and never an address, which may hold a password."""

import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Mapping
from typing import Any, NoReturn

from osmo_fast.notices import one_line

USAGE_ERROR = 2
_QUIET = {"OPENCV_LOG_LEVEL": "SILENT", "TRANSFORMERS_VERBOSITY": "error"}


class Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        say(f"error: {one_line(message)}; see `{self.prog} --help`")
        self.exit(USAGE_ERROR)


def say(message: str) -> None:
    print(f"osmo: {one_line(message)}", file=sys.stderr)


def quieten_libraries() -> None:
    """Their errors are worded here. It takes effect in those that are not yet loaded."""
    for name, quiet in (_QUIET | ({} if sys.stderr.isatty() else {"HF_HUB_DISABLE_PROGRESS_BARS": "1"})).items():
        os.environ.setdefault(name, quiet)


def as_table(*rows: Mapping[str, object]) -> str:
    """Rows under their keys. Text is set to the left, and numbers to the right."""
    columns = []
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name, "") for row in rows]
        cells = [name, *(f"{value:.1f}" if isinstance(value, float) else str(value) for value in values)]
        place = str.ljust if all(isinstance(value, str) for value in values) else str.rjust
        columns.append([place(cell, max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
