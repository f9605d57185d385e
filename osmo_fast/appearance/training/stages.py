"""Training the network (OSMO sections 5.3 and 7.2), a step at a time."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from osmo_fast.appearance.choice import TRAINING_STEPS, Network
from osmo_fast.appearance.network import weights
from osmo_fast.appearance.network.backbone import BATCH, POOLED, Backbone
from osmo_fast.appearance.network.heads import WIDTH, Heads
from osmo_fast.appearance.training.samples import LEAST_CROPS, Pairs, Samples, nearest
from osmo_fast.appearance.whitening import Scatter
from osmo_fast.notices import progress
from osmo_fast.rows import Ints

LEAST_IDENTITIES = 6
HELD_OUT = 0.2  # of the identities
HEADS_RATE, BACKBONE_RATE, CLASSIFIER_RATE = 1e-4, 2e-5, 1e-2
SOFTMAX_SCALE = 16.0  # of the cosine between an embedding and an identity
STARTING_CROPS, TEST_PAIRS = 6000, 1000
RIDGE = 3.0


@dataclass(frozen=True)
class Stage:
    name: str
    batch: int  # crops under the softmax loss; else tracks, each with two crops to judge
    softmax: bool = False
    near: bool = False  # whether negatives are neighbours
    frozen: bool = False  # whether the backbone is


WITH_LABELS = (Stage("Softmax", 48, softmax=True), Stage("End to end", 6), Stage("Neighbours", 6, near=True))
WITHOUT_LABELS = (Stage("Heads", 48, near=True, frozen=True),)


class Training:
    """All that a run is: what it learns, what it learns from, and how far it has come. A seed decides every draw."""

    def __init__(
        self,
        backbone: Backbone,
        heads: Heads,
        samples: Samples,
        seed: int,
        steps: int = TRAINING_STEPS,
        held_out: float = HELD_OUT,
    ) -> None:
        if samples.identities < LEAST_IDENTITIES:
            what = f"identities of {LEAST_CROPS} or more pictures" if samples.labelled else "tracks"
            raise ValueError(
                f"the network needs {LEAST_IDENTITIES} {what} to train on, and there are {samples.identities}"
            )
        if not samples.labelled and (samples.neighbours < 0).all():
            raise ValueError("no two objects are ever in view together, so none is known to differ; give other footage")
        self.backbone, self.heads, self.samples, self.seed, self.steps = backbone, heads, samples, seed, steps
        self.stages: tuple[Stage, ...] = WITH_LABELS if samples.labelled else WITHOUT_LABELS
        self.device, self.done = heads.embedding.weight.device, 0
        order = np.random.default_rng(seed).permutation(samples.identities)
        self.unseen = order < max(2, round(held_out * samples.identities))
        self.centres = nn.Parameter(torch.zeros(samples.identities, WIDTH, device=self.device))  # the classifier
        groups = (
            (backbone.parameters(), BACKBONE_RATE),
            (heads.parameters(), HEADS_RATE),
            ([self.centres], CLASSIFIER_RATE),
        )
        self.optimiser = torch.optim.Adam([{"params": list(members), "lr": rate} for members, rate in groups])
        self.frozen: tuple[Tensor, Tensor] | None = None  # every crop's features, where the backbone is frozen

    @property
    def total(self) -> int:
        return self.steps * len(self.stages)

    def _features(self, numbers: Ints, frozen: bool) -> tuple[Tensor, Tensor]:
        if self.stages[0].frozen:  # then each crop is embedded once in all
            self.frozen = self.frozen or self._embed(np.arange(len(self.samples.identity)))
            return self.frozen[0][numbers], self.frozen[1][numbers]
        return self._embed(numbers) if frozen else self.backbone(self.samples.crops(numbers))

    def _embed(self, numbers: Ints) -> tuple[Tensor, Tensor]:
        firsts = progress(range(0, len(numbers), BATCH), "Embedding", unit="batch")
        pooled, maps = zip(
            *(self.backbone.features(self.samples.crops(numbers[k : k + BATCH])) for k in firsts), strict=True
        )
        return torch.cat(pooled), torch.cat(maps)

    def _seen_crops(self, rng: np.random.Generator, most: int) -> Ints:
        seen = np.flatnonzero(~self.unseen[self.samples.identity])
        return np.sort(rng.permutation(seen)[:most])

    @torch.no_grad()
    def start(self) -> None:
        """Start untrained heads from the embedding that linear discriminant analysis gives."""
        numbers = self._seen_crops(np.random.default_rng(self.seed), STARTING_CROPS)
        pooled, scatter = self._features(numbers, True)[0], Scatter(POOLED)
        scatter.add(pooled.cpu().numpy(), self.samples.identity[numbers])
        whitening = scatter.whitening(RIDGE)
        whitening = np.eye(POOLED) if whitening is None else whitening
        axes = np.linalg.eigh(whitening @ scatter.covariance @ whitening)[1][:, -WIDTH:]
        turn = np.linalg.qr(np.random.default_rng(self.seed).normal(size=(WIDTH, WIDTH)))[0]  # so that L1 acts as L2
        matrix = whitening @ axes @ turn
        matrix /= np.linalg.norm(matrix, axis=0).mean()
        self.heads.embedding.load_state_dict(
            {"weight": torch.tensor(matrix.T), "bias": torch.tensor(-scatter.mean @ matrix)}
        )

    @torch.no_grad()
    def _find_appearance_alikes(self) -> None:
        """Pictures with no places have no neighbours. The crops that look most alike stand in for them."""
        numbers = self._seen_crops(np.random.default_rng(self.seed), STARTING_CROPS)
        rough = np.array([crop[8::16, 8::16].ravel() for crop in self.samples.crops(numbers)], np.float32)
        distances = (rough**2).sum(axis=1) - 2 * rough @ rough.T
        neighbours, identity = self.samples.neighbours.copy(), self.samples.identity[numbers]
        neighbours[numbers] = nearest(distances, identity, identity, numbers)
        self.samples = replace(self.samples, neighbours=neighbours)

    def _logits(self, pairs: Pairs, frozen: bool) -> tuple[Tensor, Tensor]:
        numbers, places = np.unique(np.column_stack([pairs.own, pairs.other, pairs.tracks]), return_inverse=True)
        codes = self.heads.encode(*self._features(numbers, frozen))
        codes = functional.embedding(torch.tensor(places, device=self.device), codes)
        lengths = torch.tensor(pairs.lengths, device=self.device)
        own, other = (self.heads(codes[:, 2:], lengths, codes[:, column]) for column in (0, 1))
        return own, other

    def _loss(self, stage: Stage, rng: np.random.Generator) -> Tensor:
        if stage.softmax:
            numbers = self._seen_crops(rng, stage.batch)
            embeddings = self.heads.encode(*self._features(numbers, False))[:, :WIDTH]
            labels = torch.tensor(self.samples.identity[numbers], device=self.device)
            return functional.cross_entropy(SOFTMAX_SCALE * embeddings @ self.centres.T, labels)
        own, other = self._logits(self.samples.draw(rng, stage.batch, ~self.unseen, stage.near), stage.frozen)
        return -(functional.logsigmoid(own) + functional.logsigmoid(-other)).mean() / 2  # Eq. 5

    def run(self) -> Iterator[float]:
        """Take the steps that are left, and yield each one's loss."""
        if self.done < self.total and (self.samples.neighbours < 0).all():
            self._find_appearance_alikes()
        with tqdm(total=self.total, initial=self.done, leave=False, disable=None, unit="step") as progress:
            while self.done < self.total:
                stage = self.stages[self.done // self.steps]
                self.optimiser.zero_grad()
                with torch.enable_grad():
                    loss = self._loss(stage, np.random.default_rng([self.seed, self.done]))
                    loss.backward()
                self.optimiser.step()
                self.done += 1
                progress.set_description(f"{stage.name}, loss {loss.item():.3f}", refresh=False)
                progress.update()
                yield loss.item()

    @torch.no_grad()
    def accuracy(self) -> float:
        """In percent, on pairs of the identities that were held out. Half of them are of one identity."""
        count = TEST_PAIRS if self.stages[0].frozen else TEST_PAIRS // 4
        own, other = self._logits(self.samples.draw(np.random.default_rng(self.seed), count, self.unseen, False), True)
        return float(100 * torch.cat([own > 0, other <= 0]).float().mean())


def fit_heads(samples: Samples, network: Network, device: str) -> tuple[dict[str, NDArray[Any]], float]:
    """Return the arrays for `Scene.appearance`, and the held-out accuracy."""
    backbone, heads, _ = weights.load(network, {}, device)
    training = Training(backbone, heads, samples, seed=0)
    training.start()
    deque(training.run(), maxlen=0)
    return weights.for_scene(backbone, heads), training.accuracy()
