"""A pickled tracker's format, and the steps from each older one to the next."""

import math
import pickle
import zlib
from collections.abc import Callable
from copy import deepcopy
from functools import reduce
from typing import Any

import numpy as np

from osmo_fast.online.migration import TWO_FILTERS

FORMAT, FIRST_CHECKED = 3, 3
_DAMAGED = "this saved tracker is damaged"


def sealed(values: dict[str, Any]) -> dict[str, Any]:
    data = pickle.dumps(values, protocol=5)
    return {"format": FORMAT, "crc32": zlib.crc32(data), "data": data}


def restore[T](saved: dict[str, Any], build: Callable[[dict[str, Any]], T]) -> T:
    """`build` gets the values, in this format."""
    version = saved.get("format") if isinstance(saved, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError(f"{_DAMAGED}: it states no format")
    if version > FORMAT:
        raise ValueError(
            f"this tracker was saved in format {version}, and this release reads up to {FORMAT}; upgrade osmo_fast"
        )
    try:
        if version >= FIRST_CHECKED:
            if zlib.crc32(saved["data"]) != saved["crc32"]:
                raise ValueError(f"{_DAMAGED}: its checksum is wrong")
            saved = pickle.loads(saved["data"])
        for older in range(version, FORMAT):
            saved = _STEPS[older](saved)
        return build(saved)
    except KeyError as error:
        raise ValueError(f"{_DAMAGED}: it lacks {error}") from None


def _add_appearance(saved: dict[str, Any]) -> dict[str, Any]:
    """Format 1 tracked by boxes alone, and goes on doing so."""
    nothing = dict.fromkeys(("value", "weight", "total", "count"), 0.0)
    sight = {
        "same": nothing,
        "spread": nothing,
        "other": nothing,
        "looks": 0.0,
        "last_key": 0,
        "highest_id": 0,
        "detected": False,
    }
    by_boxes = {"appearance": "none", "device": "auto", "embedded": False, "model": None}
    return saved | by_boxes | {"sight": sight, "looks": {"width": 0}, "refines": False}


def _add_a_filter(saved: dict[str, Any]) -> dict[str, Any]:
    new = saved | deepcopy({name: saved[name] for name in ("progress", "tracks")})
    for term in TWO_FILTERS:
        *path, name = term.field.split("/")
        record = reduce(lambda within, part: within.setdefault(part, {}), path, new)
        olds = (np.array(reduce(dict.__getitem__, old.split("/"), saved), float) ** power for old, power in term.powers)
        record[name] = record.get(name, 0) + math.prod(olds, start=term.factor)
    return new | {"picture": None}


_STEPS = {1: _add_appearance, 2: _add_a_filter}
