"""The numbers in a text table. Arrow reads a clean block of lines, and any other is tidied line by line."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import csv as arrow_csv

from osmo_fast.io.numerals import BadCell, Numerals, is_number
from osmo_fast.io.text import LONGEST_LINE, blocks_of
from osmo_fast.notices import progress
from osmo_fast.rows import Floats

MOST_TITLE_LINES, MOST_COLUMNS = 10, 5000
_LINE = re.compile(rb"[^\r\n]*(\r\n?|\n)|[^\r\n]+")
_BLANKS = ' \t\r\n,;"`\x1a\xa0'
_QUOTED = re.compile(rb'(?<![^,;\t\r\n])"(?:[^"]++|"")*+"(?![^,;\t\r\n])')
# A spreadsheet's last row.
_TOTAL = re.compile(rb'[\r\n][ \t,;"]*(grand )?(totals?|sum):?"?[,;\t][^\r\n]*\s*\Z', re.IGNORECASE)
_FIELD = re.compile(r'[^\s,;"]+')
_JSON = re.compile(r'\{\s*("|}|$)|\[\s*([{["\]]|-?[\d.]+\s*,|$)')
type Where = Callable[[int], str]  # names a row's file and line
type Columns = Mapping[int, float | None]  # those to read, each with what an empty cell stands for, if it may be so


class TextTable:
    """Opening one reads as far as its first row.

    Attributes:
        names: The fields of the line that `is_header`, else of the last above the rows. None if there is none.
        first: The first row's fields, or none.
        where_header, where_first: Their file and lines.
    """

    def __init__(self, path: Path, file: BufferedReader, is_header: Callable[[list[str]], bool]) -> None:
        self._path, self._blocks, self._numerals = path, blocks_of(file), Numerals()
        self.names: list[str] | None = None
        self.first: list[str] = []
        self.where_header = self.where_first = f"{path}, line 1"
        self._delimiter, headed, units = " ", False, ""
        for titles, line in enumerate(self._opening()):
            if _JSON.match(line) or ("\0" in line and not headed) or titles > MOST_TITLE_LINES:
                kind = "JSON" if _JSON.match(line) else "not a table of numbers in text"
                raise ValueError(f"{path}, line 1: this is {kind}; pass MOTChallenge text or CSV")
            where = self._checked_place(self._line, line)
            header_delimiter = self._delimiter
            if not (headed and self._delimiter in set(line) - {" "}):
                self._delimiter = next((mark for mark in ";\t," if mark in "".join(line.strip().split('"')[::2])), " ")
            if line[:2] != "# " and (any(map(is_number, _FIELD.findall(line))) if headed else _is_data(line)):
                self.first, self.where_first = self._split(line), where
                self.names = self.names if headed or header_delimiter == self._delimiter else None  # a title
                break
            if headed:
                units = where
            else:
                self.names, self.where_header = self._split(line.lstrip("# ")), where
                headed = is_header(self.names)
        if units and not self.first:
            raise ValueError(f"{units}: text where rows of numbers should be")
        if len(self.first) > MOST_COLUMNS:
            raise ValueError(f"{self.where_first}: {len(self.first):,} columns; the limit is {MOST_COLUMNS:,}")
        self.filled = max((k + 1 for k, field in enumerate(self.first) if field), default=0)

    def _opening(self) -> Iterator[str]:
        """Yield the lines that have text. The latest is number `_line`, and starts `_start`."""
        self._line = 1
        for block in map(_unwrapped, self._blocks):
            for found in _LINE.finditer(block):
                if (line := found[0][: 2 * LONGEST_LINE].decode(errors="replace")).strip(_BLANKS):
                    self._start = block[found.start() :]
                    yield line.strip(" \r\n")
                self._line += 1

    def _checked_place(self, number: int, line: str) -> str:
        if len(line) > LONGEST_LINE:
            raise ValueError(f"{self._path}, line {number}: it is too long; the limit is {LONGEST_LINE:,} characters")
        return f"{self._path}, line {number}"

    def _split(self, line: str) -> list[str]:
        if '"' in line:
            return [field.strip() for field in next(csv.reader([line], delimiter=self._delimiter))]
        return line.split() if self._delimiter == " " else list(map(str.strip, line.split(self._delimiter)))

    def blocks(self, columns: Columns) -> Iterator[tuple[Floats, Where]]:
        """Yield those columns as float64 (N, C)."""
        line = self._line
        for block in progress(chain([self._start], self._blocks), "Reading", unit="block"):
            if total := _TOTAL.search(block, max(len(block) - LONGEST_LINE // 100, 0)):
                block = block[: total.start() + 1]
            try:
                rows = _load(block, self._delimiter, len(self.first), columns)
            except ValueError:
                rows = self._tidied(block, line, columns)
            yield rows, partial(self._where, block, line)
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))  # five times as fast as `count`
            line += block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0

    def _where(self, block: bytes, line: int, row: int) -> str:
        return self._checked_place(*next(islice(_lines(block, line), row, None)))

    def _tidied(self, block: bytes, first_line: int, columns: Columns) -> Floats:
        cells: list[str] = []
        width, fills = len(self.first), [(k, "" if fill is None else f"{fill:g}") for k, fill in columns.items()]
        for number, line in _lines(block, first_line):
            fields = self._split(line) if len(line) <= LONGEST_LINE else []
            if len(fields) < self.filled or any(fields[width:]):
                place = self._checked_place(number, line)
                raise ValueError(f"{place}: {len(fields)} columns, where the lines above have {width}")
            fields += [""] * (width - len(fields))
            cells += [fields[k] or fill for k, fill in fills]
        try:
            return self._numerals.read(cells).reshape(-1, len(columns))
        except BadCell as error:
            cell, fault = error.args
            raise ValueError(f"{self._where(block, first_line, cell // len(columns))}: {fault}") from None


def _unwrapped(block: bytes) -> bytes:
    """With no line break in a quoted cell."""
    if b'"' not in block or not any(line.count(b'"') % 2 for line in block.splitlines()):
        return block
    return _QUOTED.sub(lambda cell: b" ".join(cell[0].splitlines()), block)


def _lines(block: bytes, first: int) -> Iterator[tuple[int, str]]:
    for number, data in enumerate(_unwrapped(block).splitlines(), first):
        if (line := data.decode(errors="replace").strip(" ")).strip(_BLANKS) and line[:2] not in ("#", "# "):
            yield number, line


def _load(block: bytes, delimiter: str, width: int, columns: Columns) -> Floats:
    """It is several times as fast as `np.loadtxt`, and takes only rows that are equally long."""
    names = list(map(str, range(width)))
    wanted = [names[k] for k in columns]
    own = pa.allocate_buffer(len(block))  # Arrow's threads may let go of it after Python has ended
    memoryview(own).cast("B")[:] = block
    table = arrow_csv.read_csv(
        own,
        arrow_csv.ReadOptions(column_names=names),
        arrow_csv.ParseOptions(delimiter=delimiter),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(wanted, pa.float64()), null_values=[""], include_columns=wanted
        ),
    )
    rows = np.asarray(table.to_tensor(null_to_nan=True))
    for values, column, fill in zip(rows.T, table.columns, columns.values(), strict=True):
        if column.null_count:
            if fill is None or np.isnan(values).sum() > column.null_count:
                raise ValueError
            values[np.isnan(values)] = fill
    return rows


def _is_data(line: str) -> bool:
    """Tell rows, faulty ones too, from titles and headers. 0, 1, 2, ... is the header that pandas writes."""
    fields = _FIELD.findall(line)
    numbers = sum(bool(is_number(field)) for field in fields)
    return 2 * numbers > len(fields) > 2 and fields != [str(k) for k in range(len(fields))]
