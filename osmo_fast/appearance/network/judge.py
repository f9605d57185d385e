"""The network in tracking: it keeps a few crops of each track, and embeds them only when a link is in doubt."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from osmo_fast.appearance.choice import Network
from osmo_fast.appearance.network import weights
from osmo_fast.appearance.network.backbone import CROP_HEIGHT, CROP_WIDTH, crop
from osmo_fast.appearance.network.heads import CODE_WIDTH, LONGEST_TRACK, appearance_cost
from osmo_fast.native.pairing import weigh_rivals
from osmo_fast.online.engine import Engine
from osmo_fast.online.intake import ASKING
from osmo_fast.online.step import step as online_step
from osmo_fast.rows import CORNERS, Bytes, Floats, Ints

MARGIN = 4.0  # in nats: a choice that is clearer than this is not in doubt
WAITING = 4  # crops of a track that are kept until a decision needs them
APART_S = 0.5  # between those crops, once a track has PROBES
PROBES = 2  # a newcomer is judged by this many of its latest crops
CLEAN = 0.5  # the least weight of a descriptor that is kept beyond those
WEIGHT, EVEN_COST, MOST_COST = 2.0, 1.2, 6.0  # of Eq. 4 beside colour; where it says nothing; and its bound


@dataclass
class _Gallery:
    crops: deque[Bytes] = field(default_factory=lambda: deque(maxlen=WAITING))
    codes: deque[Tensor] = field(default_factory=lambda: deque(maxlen=LONGEST_TRACK))  # of earlier crops
    due: float = 0.0  # the frame for the next crop


class Judge:
    """It is too slow for every box, so it is asked about the links in doubt. Tracks are named by their keys."""

    def __init__(self, fps: float, fitted: Mapping[str, NDArray[Any]], network: Network, device: str) -> None:
        if not network.is_trained(fitted):
            raise ValueError(weights.UNTRAINED)
        self.backbone, self.heads, _ = weights.load(network, fitted, device)
        self.galleries: dict[int, _Gallery] = {}
        self._frames, self._apart = 0, APART_S * fps

    def step(self, engine: Engine, rows: Floats, time_s: float, frame: Bytes, scale: float) -> tuple[int, int]:
        """Take a step whose descriptors have been shown. Whatever the model raises, the frame is finished."""
        engine.ask_within(MARGIN)
        count, status = online_step()(engine.buffer, rows, time_s, engine.out)
        try:
            keys, matched = engine.memories["key"], engine.tracks["source"] >= 0
            sources = engine.tracks["source"][matched]
            self.remember(frame, keys[matched], scale * rows[sources, CORNERS], engine.weights[sources])
            if status & ASKING:
                lost, newcomer, stored = engine.link_offers()
                close, clear = weigh_rivals(lost, newcomer, stored + MARGIN, MARGIN)
                asked = close & ~clear
                stored[asked] += self.costs(keys[lost[asked]], keys[newcomer[asked]])
        finally:
            if status & ASKING:
                count, status = online_step()(engine.buffer, rows, time_s, engine.out)
            engine.ask_within(0.0)
        self.keep(engine.memories["key"])
        return count, status

    def remember(self, frame: Bytes, keys: Ints, boxes: Floats, weights: Floats) -> None:
        """Note the matched tracks' (N, 4) boxes, in pixels, and how clean each is."""
        self._frames += 1
        for key, box, weight in zip(keys.tolist(), boxes, weights.tolist(), strict=True):
            gallery = self.galleries.get(key) or self.galleries.setdefault(key, _Gallery())
            wanted = len(gallery.crops) + len(gallery.codes) < PROBES or (
                weight > CLEAN and self._frames >= gallery.due
            )
            if weight > 0 and wanted and (picture := crop(frame, box)) is not None:
                gallery.crops.append(picture)
                gallery.due = self._frames + self._apart

    def keep(self, keys: Ints) -> None:
        for key in self.galleries.keys() - keys.tolist():
            del self.galleries[key]

    @torch.no_grad()
    def costs(self, earlier: Ints, later: Ints) -> Floats:
        """For pairs of tracks, minus the log likelihood ratio of one object against two, beyond what colour says."""
        seen = {key for key, gallery in self.galleries.items() if gallery.crops or gallery.codes}
        known = [
            n for n, pair in enumerate(zip(earlier.tolist(), later.tolist(), strict=True)) if seen.issuperset(pair)
        ]
        costs = np.zeros(len(earlier))
        if not known:
            return costs
        self._embed([self.galleries[key] for key in np.union1d(earlier[known], later[known]).tolist()])
        asked = [(n, code) for n in known for code in list(self.galleries[later[n]].codes)[-PROBES:]]
        pair, probes = np.array([n for n, _ in asked]), torch.stack([code for _, code in asked])
        tracks = [torch.stack(list(self.galleries[key].codes)) for key in earlier[pair]]
        lengths = torch.tensor([len(track) for track in tracks], device=probes.device)
        each = appearance_cost(self.heads(pad_sequence(tracks, batch_first=True), lengths, probes)).cpu().numpy()
        means = np.bincount(pair, each)[known] / np.bincount(pair)[known]
        costs[known] = WEIGHT * (np.fmin(means, MOST_COST) - EVEN_COST)
        return costs

    def _embed(self, galleries: list[_Gallery]) -> None:
        if crops := [picture for gallery in galleries for picture in gallery.crops]:
            codes = iter(self.heads.encode(*self.backbone.features(crops)))
            for gallery in galleries:
                gallery.codes.extend(next(codes).clone() for _ in gallery.crops)  # a view would keep its batch alive
                gallery.crops.clear()

    def save(self) -> dict[str, NDArray[Any]]:
        galleries = self.galleries.values()
        return {
            "galleries": np.array([[key, len(g.crops), len(g.codes)] for key, g in self.galleries.items()], np.int64),
            "due": np.array([gallery.due - self._frames for gallery in galleries]),
            "crops": np.array([picture for gallery in galleries for picture in gallery.crops], np.uint8),
            "codes": np.array([code.cpu().numpy() for gallery in galleries for code in gallery.codes], np.float32),
        }

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        crops = iter(saved["crops"].reshape(-1, CROP_HEIGHT, CROP_WIDTH, 3))
        codes = iter(torch.tensor(saved["codes"].reshape(-1, CODE_WIDTH), device=self.backbone.conv1.weight.device))
        for (key, crop_count, code_count), due in zip(saved["galleries"].tolist(), saved["due"].tolist(), strict=True):
            gallery = self.galleries[key] = _Gallery(due=due)
            gallery.crops.extend(next(crops) for _ in range(crop_count))
            gallery.codes.extend(next(codes) for _ in range(code_count))
