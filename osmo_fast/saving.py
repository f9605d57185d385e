"""A pickled tracker's format, and the steps from each older one to the next."""

import math
from copy import deepcopy
from functools import reduce
from typing import Any

import numpy as np

from osmo_fast.engine import Engine
from osmo_fast.migration import TWO_FILTERS
from osmo_fast.sight import Sight

FORMAT = 3


def save(sight: Sight) -> dict[str, Any]:
    return {"format": FORMAT, **sight.engine.save(), **sight.save()}


def restore(saved: dict[str, Any]) -> Sight:
    while (version := saved.get("format")) in _STEPS:
        saved = _STEPS[version](saved) | {"format": version + 1}
    if version != FORMAT:
        raise ValueError(
            f"this tracker was saved in format {version}, and this release reads up to {FORMAT}; upgrade osmo_fast"
        )
    return Sight.restore(Engine.restore(saved), saved)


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
    unseeing = {"appearance": "none", "device": "auto", "embedded": False, "model": None}
    return saved | unseeing | {"sight": sight, "looks": {"width": 0}, "refines": False}


def _add_a_filter(saved: dict[str, Any]) -> dict[str, Any]:
    new = saved | deepcopy({name: saved[name] for name in ("progress", "tracks")})
    for term in TWO_FILTERS:
        *path, name = term.field.split("/")
        record = reduce(lambda within, part: within.setdefault(part, {}), path, new)
        olds = (np.array(reduce(dict.__getitem__, old.split("/"), saved), float) ** power for old, power in term.powers)
        record[name] = record.get(name, 0) + math.prod(olds, start=term.factor)
    return new


_STEPS = {1: _add_appearance, 2: _add_a_filter}
