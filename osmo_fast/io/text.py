"""Tables of numbers in text files, as people and spreadsheets save them."""

import json
import re
from itertools import islice, repeat
from pathlib import Path

import numpy as np
from fastnumbers import try_array

from osmo_fast.arrays import Floats

MOST_TITLE_LINES = 10
_LINES_AT_ONCE = 2000
_BLANKS = " \t\r,;"
_FIELD = re.compile(r'[^\s,;"]+')
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def read_text(path: Path) -> str:
    """Read UTF-8, or what a byte-order mark names. Only numbers are used, so other letters may be garbled."""
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data), errors="replace")


class NumberFile:
    """A file's `rows` as float64 (N, K), and the column `names` in its header, if it has one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines = read_text(path).splitlines()
        filled = [kept for line in self._lines if (kept := line.rstrip(_BLANKS))]
        self._titles = next((k for k, line in enumerate(filled[: MOST_TITLE_LINES + 1]) if _is_data(line)), len(filled))
        header, body = filled[self._titles - 1] if self._titles else "", filled[self._titles :]
        self._delimiter = next((mark for mark in ";\t," if mark in (body[0] if body else header).strip()), None)
        self.names = self._split(header)
        if self._titles > MOST_TITLE_LINES or "\0" in header:
            raise ValueError(f"{path}, line 1: this is not a table of numbers in text")
        self.rows = self._parse(body) if body else np.empty((0, len(self.names)))

    def where(self, row: int) -> str:
        """Name the file and the line of a row. Row -1 is the header."""
        numbers = (number for number, line in enumerate(self._lines, 1) if line.rstrip(_BLANKS))
        return f"{self.path}, line {next(islice(numbers, self._titles + row, None))}"

    def _split(self, line: str) -> list[str]:
        return [field.strip().strip('"') for field in line.split(self._delimiter)] if line else []

    def _parse(self, body: list[str]) -> Floats:
        if self._delimiter in (";", "\t") and any("," in line for line in body):
            body = self._without_decimal_commas(body)
        if quoted := next((k + 1 for k, line in enumerate(body) if '"' in line and self._quotes_a_mark(line)), 0):
            raise ValueError(
                f"{self.where(quoted - 1)}: a quoted number holds a separator; save the file with decimal points "
                "and no thousands separators"
            )
        try:
            return self._load(body)
        except ValueError:
            raise self._first_fault(body) from None

    def _quotes_a_mark(self, line: str) -> bool:
        return any((self._delimiter or " ") in text.strip() for text in line.split('"')[1::2])

    def _load(self, lines: list[str]) -> Floats:
        """fastnumbers parses several times as fast as `np.loadtxt`, which was most of the time of scoring a file."""
        mark = self._delimiter or " "
        lines = lines if self._delimiter else [mark.join(line.split()) for line in lines]
        widths = {marks + 1 for marks in set(map(str.count, lines, repeat(mark)))}
        if len(widths) > 1:
            raise ValueError("the lines differ in length")
        rows = np.empty((len(lines), *widths))
        for first in range(0, len(lines), _LINES_AT_ONCE):
            part = slice(first, first + _LINES_AT_ONCE)
            try_array(mark.join(lines[part]).replace('"', "").split(mark), rows[part].reshape(-1))
        return rows

    def _without_decimal_commas(self, body: list[str]) -> list[str]:
        fields = [field for line in body if "," in line for field in self._split(line) if "," in field]
        if any("." in line for line in body) or all(map(_GROUPED.fullmatch, fields)):
            row = next(k for k, line in enumerate(body) if "," in line)
            raise ValueError(
                f"{self.where(row)}: the comma in {fields[0]!r} may mark decimals or thousands; "
                "save the file with decimal points and no thousands separators"
            )
        return [line.replace(",", ".") for line in body]

    def _first_fault(self, body: list[str]) -> ValueError:
        width = len(self._split(body[0]))
        good, bad = 0, len(body)  # the first line that does not load is in body[good:bad]
        while bad - good > 1:
            middle = (good + bad) // 2
            try:
                self._load([body[0], *body[good:middle]])
                good = middle
            except ValueError:
                bad = middle
        fields = self._split(body[good])
        if len(fields) != width:
            return ValueError(f"{self.where(good)}: {len(fields)} columns, where the lines above have {width}")
        word = next((field for field in fields if not _NUMBER.fullmatch(field)), body[good])
        return ValueError(f"{self.where(good)}: {word[:40]!r} is not a number")


def _is_data(line: str) -> bool:
    """Tell rows, faulty ones too, from titles and headers. 0, 1, 2, ... is the header that pandas writes."""
    fields = _FIELD.findall(line)
    numbers = sum(bool(_NUMBER.fullmatch(field)) for field in fields)
    return 2 * numbers > len(fields) and not line.startswith("#") and fields != [str(k) for k in range(len(fields))]
