"""Stepping an engine through frames that come with a picture, or with the caller's embeddings."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from osmo_fast.appearance.advice import Adviser, step_advised
from osmo_fast.appearance.choice import Appearance, Network, check_appearance
from osmo_fast.appearance.colour import Colour
from osmo_fast.arrays import Bytes, Floats, Singles
from osmo_fast.engine import Engine
from osmo_fast.online.intake import MOST_DETECTIONS, TOO_MANY
from osmo_fast.online.step import show, step
from osmo_fast.scene.file import pack, unpack
lazy from osmo_fast.appearance.network.judge import Judge


class Sight:
    """An engine's appearance model. Once embeddings have been given, they are the looks, and pixels only vouch."""

    def __init__(self, engine: Engine, appearance: Appearance, device: str) -> None:
        self.engine, self.appearance, self.device = engine, check_appearance(appearance, device), device
        self.embedded = False
        self.model: Colour | None = None
        given = engine.fps, engine.config, engine.scene.appearance if engine.scene else {}
        if isinstance(self.appearance, Network):
            self.model = Judge(*given, self.appearance, device)
        elif self.appearance == "color":
            self.model = Colour(*given)

    def step(
        self, rows: Floats, time_s: float, frame: Bytes | None, embeddings: Singles | None, scale: float = 1.0
    ) -> tuple[int, int]:
        """As `online.step.step`, with room made. `scale` is the frame's pixels for each unit of the boxes."""
        engine, model = self.engine, None if frame is None else self.model
        if len(rows) > MOST_DETECTIONS:
            engine.make_room(TOO_MANY, len(rows), "a frame")
        if embeddings is not None and not self.embedded:
            engine.use_looks(embeddings.shape[1])
            self.embedded = True
        if embeddings is not None and embeddings.shape[1] != engine.look_width:
            raise ValueError(
                f"`embeddings` has {embeddings.shape[1]} columns, and earlier ones had {engine.look_width}"
            )
        if model is not None and frame is not None:
            looks, foreground = model.look(frame, rows, scale)
        else:
            looks, foreground = np.zeros((len(rows), 0), np.float32), np.full(len(rows), math.nan, np.float32)
        if self.embedded:
            looks = looks[:, :0].copy() if embeddings is None else embeddings
        elif model is not None and not engine.look_width:
            engine.use_looks(looks.shape[1])
        try:
            while status := show()(engine.buffer, looks, foreground, model.eye.address if model else 0):
                engine.make_room(status, len(rows), "a frame")
            if isinstance(model, Adviser) and frame is not None and not self.embedded:
                return step_advised(engine, model, rows, time_s, frame, scale)
            return step()(engine.buffer, rows, time_s, engine.out)
        except BaseException:  # such as Ctrl-C: a later step must not read a picture that is gone
            engine.drop_turn()
            raise

    def save(self) -> dict[str, Any]:
        appearance = asdict(self.appearance) if isinstance(self.appearance, Network) else self.appearance
        model = None if self.model is None else pack(self.model.save())
        return {"appearance": appearance, "device": self.device, "embedded": self.embedded, "model": model}

    @classmethod
    def restore(cls, engine: Engine, saved: dict[str, Any]) -> Sight:
        given = saved["appearance"]
        sight = cls(engine, Network(**given) if isinstance(given, dict) else given, saved["device"])
        sight.embedded = saved["embedded"]
        if sight.model is not None and saved["model"]:
            sight.model.restore(unpack(saved["model"], "the saved tracker"))
        return sight
