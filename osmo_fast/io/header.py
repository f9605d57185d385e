"""What the columns of a table of boxes are: by the names in its header, or in MOTChallenge's order."""

import re
from typing import NamedTuple

import numpy as np

from osmo_fast.io.cells import Columns, TextTable
from osmo_fast.io.numerals import is_number
from osmo_fast.rows import CLASS, SCORE, Floats

LAYOUT = "frame, id, left, top, width, height[, score, ...]"
LEAST_COLUMNS, WORLD_COLUMNS = SCORE, 10
_ORDER = ("frame", "id", "left", "top", "width", "height", "score")
_EMPTY: dict[str, float] = {"id": -1, "score": 1}  # what an empty cell, or none, stands for
_BOX = "(bb|bbox|box)?"
_NAMES = {  # in lower case, with only letters and digits. Earlier spellings are preferred.
    "frame": ["frame(id|no|nr|num|number|idx|index)?", "(image|img)id", "fn|fid"],
    "id": ["(track|tracker|tracking|target|object|obj|person|ped)?id", "track|identity|tid"],
    "left": [f"{_BOX}(left|l|x1|xmin|minx|xtl|topleftx)", f"{_BOX}x0?"],
    "top": [f"{_BOX}(top|y1|ymin|miny|ytl|toplefty)", f"{_BOX}y0?"],
    "width": [f"{_BOX}(width|w)"],
    "height": [f"{_BOX}(height|h)"],
    "right": [f"{_BOX}(right|x2|xmax|maxx|xbr)"],
    "bottom": [f"{_BOX}(bottom|y2|ymax|maxy|ybr)"],
    "centre x": [f"{_BOX}(cx|xc|xcent(er|re)|cent(er|re)x)"],
    "centre y": [f"{_BOX}(cy|yc|ycent(er|re)|cent(er|re)y)"],
    "score": ["score|conf|confidence", ".*(score|conf|prob).*", "flag|mark|consider(ed)?|active|valid|notignored?"],
    "class": ["(obj|object|det)?(class|cls|category|label|type)(id|idx|index|no|number)?"],
    "visibility": ["vis|visibility(ratio)?"],
    "time": ["times"],
    "world x": ["(world)?x"],
    "world y": ["(world)?y"],
    "world z": ["(world)?z"],
}
_SPANS = (("left", "width", "right", "centre x"), ("top", "height", "bottom", "centre y"))


class Reading(NamedTuple):
    """The `columns` to read, and their `roles`; or no roles, if they are in MOTChallenge's order."""

    columns: Columns
    roles: tuple[str, ...] = ()

    def arranged(self, cells: Floats) -> Floats:
        if not self.roles:
            return cells
        known = _EMPTY | dict(zip(self.roles, cells.T, strict=True))
        with np.errstate(invalid="ignore", over="ignore"):  # the tracker reports bad rows
            for start, size, end, centre in _SPANS:
                if size not in known:
                    known[size] = known[end] - known[start]
                if start not in known:
                    known[start] = known[centre] - known[size] / 2
        return np.column_stack(np.broadcast_arrays(*(known[role] for role in (*_ORDER, *_further(self.roles)))))


def _further(roles: tuple[str, ...]) -> list[str]:
    if "class" in roles:
        return ["class", *[role for role in ("visibility", "time") if role in roles][:1]]
    return ["world x", "world y", "world z"] if {"world x", "world y", "world z"} <= set(roles) else []


def _places(names: list[str], first: list[str] | None = None) -> dict[str, list[int]]:
    """The columns that each role may be in. With the `first` row, a column of text has no role that can be spared."""
    plain = dict(enumerate(re.sub(r"\(.*?\)|\[.*?]|[\W_]px$|[\W_]", "", name.lower()) for name in names))
    places = {}
    for role, spellings in _NAMES.items():
        spare = first is not None and role not in ("frame", *_SPANS[0], *_SPANS[1])
        usable = [k for k in plain if not (spare and first and (k >= len(first) or _is_text(first[k], role)))]
        if found := next(filter(None, ([k for k in usable if re.fullmatch(one, plain[k])] for one in spellings)), None):
            places[role] = found
            del plain[found[0]]
    return places


def _is_text(cell: str, role: str) -> bool:
    """A score or a spreadsheet's error is not to be ignored."""
    return bool(cell) and not is_number(cell) and role != "score" and cell[0] != "#"


def _box_roles(places: dict[str, list[int]]) -> list[str]:
    """Two for each axis, if the names give them."""
    pairs = ([(start, size), (start, end), (centre, size)] for start, size, end, centre in _SPANS)
    return [role for axis in pairs for role in next((pair for pair in axis if set(pair) <= set(places)), ())]


def is_header(names: list[str]) -> bool:
    return "frame" in (places := _places(names)) and len(_box_roles(places)) == 4


def reading_of(table: TextTable) -> Reading | None:
    """None for a table with no rows."""
    names = table.names or []
    if is_header(names):
        return _by_name(table, names) if table.first else None
    if not table.first:
        if table.names is None or (len(names) >= LEAST_COLUMNS and all(map(str.isdecimal, filter(None, names)))):
            return None
        raise ValueError(f"{table.where_header}: text where rows of {LAYOUT} should be")
    headed = len([*filter(None, names)]) >= LEAST_COLUMNS
    skipped = int(headed and not names[0] and len(names) == len(table.first))  # a data frame's index
    for role, (place, *_) in _places(names[skipped:][: len(_ORDER)] if headed else []).items():
        if role not in _ORDER[place : place + 1] and (place < SCORE or role in _ORDER):
            raise ValueError(
                f"{table.where_header}: column {skipped + place + 1} is {names[skipped + place]!r}; "
                f"name all of frame, left, top, width and height, or put the columns in the order {LAYOUT}"
            )
    if table.filled - skipped < LEAST_COLUMNS:
        raise ValueError(f"{table.where_first}: {table.filled - skipped} columns; a row is {LAYOUT}")
    width = max(table.filled, min(len(table.first), skipped + WORLD_COLUMNS))
    return Reading({skipped + k: None if k < SCORE else 1.0 if k == SCORE else -1.0 for k in range(width - skipped)})


def _by_name(table: TextTable, names: list[str]) -> Reading:
    places = _places(names, table.first)
    needed = ["frame", *_box_roles(places)]
    roles = (*needed, *(role for role in _EMPTY if role in places), *_further(tuple(places)))
    for role in roles:
        if len(places[role]) > 1:
            both = " and ".join(repr(names[k]) for k in places[role][:2])
            raise ValueError(f"{table.where_header}: both {both} could be the {role}; rename one")
        if places[role][0] >= len(table.first):
            raise ValueError(f"{table.where_first}: {len(table.first)} columns, where the header has {len(names)}")
    return Reading({places[role][0]: None if role in needed else _EMPTY.get(role, -1.0) for role in roles}, roles)


def width_of(cells: Floats, filled: int) -> int:
    """How many columns a table in MOTChallenge's order has, given its first rows and the first one's full cells.

    Empty ones at a line's end may be a mere separator, or the world's third coordinate.
    """
    width = max(filled, SCORE + 1, *(k + 1 for k in range(SCORE + 1, cells.shape[1]) if (cells[:, k] != -1).any()))
    if not CLASS < width < WORLD_COLUMNS:
        return width
    is_class = not np.modf(np.nan_to_num(cells[:, CLASS]))[0].any()
    return (
        width if is_class and (cells.shape[1] < WORLD_COLUMNS or abs(cells[:, CLASS + 1]).max() <= 1) else WORLD_COLUMNS
    )
