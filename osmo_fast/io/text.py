"""Tables of numbers in text files, as people and spreadsheets save them."""

import json
import re
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from osmo_fast.arrays import Floats
from osmo_fast.progress import progress

MOST_TITLE_LINES = 10
_BYTES_AT_ONCE = 2**25
_LINE = re.compile(rb"[^\r\n]+")
_BLANKS = " \t\r,;"
_FIELD = re.compile(r'[^\s,;"]+')
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def _read_utf8(path: Path) -> bytes:
    """Read UTF-8, or what a byte-order mark names."""
    data = path.read_bytes()
    encoding = json.detect_encoding(data)
    return data if encoding == "utf-8" else data.decode(encoding, errors="replace").encode()


def read_text(path: Path) -> str:
    return _read_utf8(path).decode(errors="replace")


class NumberFile:
    """A file's `rows` as float64 (N, K), and the column `names` in its header, if it has one."""

    def __init__(self, path: Path) -> None:
        self.path, self._data = path, _read_utf8(path)
        lines = (
            (line.start(), line[0].decode(errors="replace").rstrip(_BLANKS)) for line in _LINE.finditer(self._data)
        )
        head = list(islice((line for line in lines if line[1]), MOST_TITLE_LINES + 1))
        self._titles = next((k for k, (_, line) in enumerate(head) if _is_data(line)), len(head))
        header = head[self._titles - 1][1] if self._titles else ""
        start, first = head[self._titles] if self._titles < len(head) else (0, "")
        self._delimiter = next((mark for mark in ";\t," if mark in (first or header).strip()), None)
        self.names, self._width = self._split(header), len(self._split(first))
        if self._titles > MOST_TITLE_LINES or "\0" in header:
            raise ValueError(f"{path}, line 1: this is not a table of numbers in text")
        try:
            self.rows = self._load(self._data, start) if first else np.empty((0, len(self.names)))
        except ValueError:
            self.rows = self._parse(list(filter(None, self._lines))[self._titles :])

    @cached_property
    def _lines(self) -> list[str]:
        return [line.decode(errors="replace").rstrip(_BLANKS) for line in self._data.splitlines()]

    def where(self, row: int) -> str:
        """Name the file and the line of a row. Row -1 is the header."""
        numbers = (number for number, line in enumerate(self._lines, 1) if line)
        return f"{self.path}, line {next(islice(numbers, self._titles + row, None))}"

    def _split(self, line: str) -> list[str]:
        return [field.strip().strip('"') for field in line.split(self._delimiter)] if line else []

    def _parse(self, body: list[str]) -> Floats:
        """Tidy the lines, or name the one that is wrong."""
        if self._delimiter in (";", "\t") and any("," in line for line in body):
            body = self._without_decimal_commas(body)
        if quoted := next((k + 1 for k, line in enumerate(body) if '"' in line and self._quotes_a_mark(line)), 0):
            raise ValueError(
                f"{self.where(quoted - 1)}: a quoted number holds a separator; save the file with decimal points "
                "and no thousands separators"
            )
        try:
            return self._load_lines(body)
        except ValueError:
            raise self._first_fault(body) from None

    def _quotes_a_mark(self, line: str) -> bool:
        return any((self._delimiter or " ") in text.strip() for text in line.split('"')[1::2])

    def _load_lines(self, lines: list[str]) -> Floats:
        lines = lines if self._delimiter else [" ".join(line.split()) for line in lines]
        return self._load("\n".join(lines).replace('"', "").encode())

    def _load(self, data: bytes, start: int = 0) -> Floats:
        """Arrow is several times as fast as `np.loadtxt`. It takes only rows that are all numbers, and equally long."""
        import pyarrow as pa  # here, so that only files import it
        from pyarrow import csv

        names, bounds = list(map(str, range(self._width))), [start]
        while bounds[-1] < len(data):
            bounds.append(data.find(b"\n", bounds[-1] + _BYTES_AT_ONCE) + 1 or len(data))
        options = (
            csv.ReadOptions(column_names=names),
            csv.ParseOptions(delimiter=self._delimiter or " "),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.float64()), null_values=[]),
        )
        rows, count = np.empty((0, self._width)), 0
        for first, end in progress(list(pairwise(bounds)), "Reading", unit="block"):
            table = csv.read_csv(pa.py_buffer(data)[first:end], *options)
            rows.resize((count + len(table), self._width), refcheck=False)
            for batch in table.to_batches():
                rows[count : count + len(batch)] = np.asarray(batch.to_tensor())
                count += len(batch)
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
        width = self._width
        good, bad = 0, len(body)  # the first line that does not load is in body[good:bad]
        while bad - good > 1:
            middle = (good + bad) // 2
            try:
                self._load_lines([body[0], *body[good:middle]])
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
