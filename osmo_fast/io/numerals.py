"""Numbers as they are written in any country. Where a mark could mean two things, that is an error."""

import re
import unicodedata
from contextlib import suppress

import numpy as np

from osmo_fast.rows import Floats

is_number = re.compile(r"[-+]?((\d[\d.,]*|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE).fullmatch
_SPACED = re.compile(r"(?<=\d)[ '](?=\d{3}(?!\d))")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([^\d{mark}]\d*)?").fullmatch for mark in ".,"}


class BadCell(ValueError):
    """Its arguments are the cell's index, and what is wrong."""


class Numerals:
    """Reads one file's cells, and remembers which mark they have shown to be the decimal one."""

    def __init__(self) -> None:
        self._decimal: set[str] = set()

    def read(self, cells: list[str]) -> Floats:
        text = unicodedata.normalize("NFKC", "\n".join(cells)).replace("\N{MINUS SIGN}", "-")
        text = _SPACED.sub("", text) if " " in text or "'" in text else text
        if "," in text or "," in self._decimal:
            plain = text.split("\n")
            self._decimal |= {m for m, grouped in _GROUPED.items() if any(m in c and not grouped(c) for c in plain)}
            if len(self._decimal) != 1:
                k = next(k for k, cell in enumerate(plain) if ("," if "," in text else ".") in cell)
                advice = "save the file with decimal points and no thousands separators"
                raise BadCell(k, f"the comma in {cells[k][:40]!r} may mark decimals or thousands; {advice}")
            text = text.replace(".", "").replace(",", ".") if "," in self._decimal else text.replace(",", "")
        numbers = text.replace("_", "?").split("\n") if cells else []  # Python takes 1_0 for a number
        with suppress(ValueError):
            return np.array(numbers, float)
        k = next(k for k, number in enumerate(numbers) if not _is_float(number))
        raise BadCell(k, f"{cells[k][:40]!r} is not a number")


def _is_float(text: str) -> bool:
    with suppress(ValueError):
        return float(text) is not None
    return False
