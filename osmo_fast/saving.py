"""A pickled tracker's format, and the steps from each older one to the next."""

from typing import Any

from osmo_fast.engine import Engine
from osmo_fast.sight import Sight

FORMAT = 2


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


_STEPS = {1: _add_appearance}
