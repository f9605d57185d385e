"""Asking a model that is too slow for every box about the links that are in doubt."""

from abc import ABC, abstractmethod

from osmo_fast.appearance.colour import Colour
from osmo_fast.arrays import Bytes, Floats, Ints
from osmo_fast.engine import Engine
from osmo_fast.native.pairing import weigh_rivals
from osmo_fast.online.intake import ASKING
from osmo_fast.online.step import step

MARGIN = 4.0  # in nats: a choice that is clearer than this is not in doubt


class Adviser(Colour, ABC):
    """A model with a second opinion. Tracks are named by their keys."""

    @abstractmethod
    def remember(self, frame: Bytes, keys: Ints, boxes: Floats, weights: Floats) -> None:
        """Note the matched tracks' (N, 4) boxes, in pixels, and how clean each is."""

    @abstractmethod
    def costs(self, earlier: Ints, later: Ints) -> Floats:
        """For pairs of tracks, minus the log likelihood ratio of one object against two, beyond what looks say."""

    @abstractmethod
    def keep(self, keys: Ints) -> None:
        """Forget all other tracks."""


def step_advised(
    engine: Engine, model: Adviser, rows: Floats, time_s: float, frame: Bytes, scale: float
) -> tuple[int, int]:
    """Take a step whose looks have been shown. Whatever the model raises, the frame is finished."""
    engine.ask_within(MARGIN)
    count, status = step()(engine.buffer, rows, time_s, engine.out)
    try:
        keys, matched = engine.memories["key"], engine.tracks["source"] >= 0
        sources = engine.tracks["source"][matched]
        model.remember(frame, keys[matched], scale * rows[sources, :4], engine.weights[sources])
        if status & ASKING:
            lost, newcomer, stored = engine.link_offers()
            close, clear = weigh_rivals(lost, newcomer, stored + MARGIN, MARGIN)
            asked = close & ~clear
            stored[asked] += model.costs(keys[lost[asked]], keys[newcomer[asked]])
    finally:
        if status & ASKING:
            count, status = step()(engine.buffer, rows, time_s, engine.out)
        engine.ask_within(0.0)
    model.keep(engine.memories["key"])
    return count, status
