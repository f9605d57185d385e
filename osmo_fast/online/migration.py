"""From the one Kalman filter of pickle format 2 and libosmo's format 1 to the steady and the agile one.

It is a table, which saving.py and libosmo both apply. Each new field is the sum of its terms, and a term is a factor
times old fields to some powers. The old variances were in box heights, and the new are in a track's units.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from osmo_fast.online.intake import UNIT_VOTES


class Term(NamedTuple):
    field: str
    factor: float = 0.0
    powers: tuple[tuple[str, float], ...] = ()
    type: str = "f8"


_BOX = ("x", "y", "width", "height")
_SIZE_SPEED_VAR = 0.02  # sizes had no speeds


def _copy(field: str, old: str, factor: float = 1.0, kind: str = "f8") -> Term:
    return Term(field, factor, ((old, 1),), kind)


def _axis(axis: str, size: str, other: str) -> Iterator[Term]:
    old, seen = f"tracks/{axis}", f"footage/{axis}"
    per_unit = (f"{old}/size", -0.75), (f"tracks/{other}/size", -0.25)
    rescaled = ("tracks/y/size", 2), *((name, 2 * power) for name, power in per_unit)
    for kind in "steady", "agile":
        yield _copy(f"tracks/at/{kind}/{axis}", f"{old}/at")
        yield _copy(f"tracks/at/{kind}/{size}", f"{old}/size")
        yield _copy(f"tracks/speed/{kind}/{axis}", f"{old}/speed")
        yield Term(f"tracks/speed/{kind}/{size}", 1, (("tracks/growth", 1), (f"{old}/size", 1)))
        for name in "var", "cov", "speed_var":
            yield Term(f"tracks/{name}/{kind}/{axis}", 1, ((f"{old}/{name}", 1), *rescaled))
        yield _copy(f"tracks/var/{kind}/{size}", f"{old}/size_var")
        yield Term(f"tracks/cov/{kind}/{size}")
        yield Term(f"tracks/speed_var/{kind}/{size}", _SIZE_SPEED_VAR)
        for part, error in (axis, "error"), (size, "size_error"):
            yield _copy(f"tracks/error/{kind}/{part}", f"{seen}/{error}/value")
            yield _copy(f"statistics/mean/error/{kind}/{part}", f"{seen}/{error}/value")
    for box in "box", "last", "first", "course":
        yield _copy(f"tracks/{box}/{axis}", f"{old}/at")
        yield _copy(f"tracks/{box}/{size}", f"{old}/size")
    yield _copy(f"tracks/course_speed/{axis}", f"{old}/speed")
    yield Term(f"tracks/course_speed/{size}")
    for box, since in ("last", "unseen_s"), ("first", "age_s"):
        yield Term(f"tracks/{box}/{axis}", -1, ((f"{old}/speed", 1), (f"tracks/{since}", 1)))
    for part, error in (axis, "error"), (size, "size_error"):
        yield Term(f"tracks/per_unit/{part}", 1, per_unit)
        yield Term(f"tracks/trust/{part}", 0.5)
        yield _copy(f"statistics/mean/jolt/{part}", f"{seen}/{error}/value")
        yield _copy(f"statistics/mean/recoil/{part}", f"{seen}/{error}/value", 0.3)
    yield _copy(f"statistics/mean/speed/{axis}", f"{seen}/speed/value", 4.0 if axis == "x" else 1.0)
    yield Term(f"statistics/mean/speed/{size}", _SIZE_SPEED_VAR)
    for end in "low", "high":
        yield _copy(f"statistics/{axis}/{end}", f"{seen}/{end}")
        yield _copy(f"statistics/{axis}/{end}_id", f"{seen}/{end}_id", kind="i8")


def _zeros() -> Iterator[Term]:
    """The first step derives the filters' variances, since `gap_s` is 0."""
    filters = "noise", "turning", "wander", "first_speed_var", "total/error"
    boxes = ["tracks/jolt", *(f"statistics/{name}/{kind}" for name, kind in product(filters, ("steady", "agile")))]
    boxes += [f"statistics/{name}" for name in ("unrest", "mean/flow")]
    boxes += [f"statistics/total/{name}" for name in ("jolt", "recoil", "speed", "flow")]
    yield from (Term(f"{box}/{part}") for box, part in product(boxes, _BOX))
    for record, names, kind in (
        ("statistics/mean", "gap_s step_s tracks", "f8"),
        ("statistics/total", "confidence gap_s step_s tracks", "f8"),
        ("statistics", "agility count survival births", "f8"),
        ("tracks", "box_odds crowding foreground cover likeness", "f8"),
        ("tracks", "serial", "i8"),
        ("tracks", "leapt gone", "i4"),
        ("progress", "step_s per_second", "f8"),
        ("progress", "last_serial surveys had_picture", "i8"),
    ):
        yield from (Term(f"{record}/{name}", type=kind) for name in names.split())


TWO_FILTERS = (
    *_axis("x", "width", "y"),
    *_axis("y", "height", "x"),
    *_zeros(),
    Term("tracks/area", 1, (("tracks/x/size", 1), ("tracks/y/size", 1))),
    _copy("tracks/course_age_s", "tracks/age_s"),
    Term("tracks/other_label", -1),
    Term("tracks/odds", 6),
    Term("progress/unit_votes", -UNIT_VOTES),
    _copy("tracks/confidence", "footage/confidence/value"),
    _copy("statistics/mean/confidence", "footage/confidence/value"),
    _copy("statistics/weight", "footage/confidence/weight"),
)
