"""All that follows the backbone: the embedding, attention, the LSTM and the metric layers (OSMO sections 5.1, 5.2)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from osmo_fast.appearance.network.backbone import MAP_SHAPE, POOLED

WIDTH = 128  # also of the LSTM: Eq. 3 adds its output to an embedding, so the printed 20 cannot be
LONGEST_TRACK = 20
_CHANNELS = 32  # of the attention sub-network's convolution
_MAP_WIDTH = _CHANNELS * MAP_SHAPE[1] * MAP_SHAPE[2]
CODE_WIDTH = WIDTH + _MAP_WIDTH
_EVEN_DISTANCE, _STEEPNESS = 10.0, 1.0  # the metric's start, in the L1 distance of unit vectors: 12.8 for random ones


def _two_layers(width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))


class Heads(nn.Module):
    """A crop is encoded once, and its code serves every pair that it is in.

    Before training, the LSTM is a running mean and the metric a distance. One camera shows too few objects to
    learn either from nothing.
    """

    def __init__(self, attends: bool = True) -> None:
        super().__init__()
        self.attends = attends
        self.embedding = nn.Linear(POOLED, WIDTH)
        self.convolution = nn.Conv2d(MAP_SHAPE[0], _CHANNELS, 1, bias=False)
        self.attention = _two_layers(_MAP_WIDTH)
        self.lstm = nn.LSTMCell(WIDTH, WIDTH)
        self.metric = _two_layers(WIDTH)
        start = {name: torch.zeros_like(value) for name, value in self.lstm.state_dict().items()}
        start["weight_ih"][2 * WIDTH : 3 * WIDTH] = torch.eye(WIDTH)  # the gates' order: input, forget, cell, output
        start["bias_ih"] = torch.tensor([-1.0, 2.5, 0.0, 3.0]).repeat_interleave(WIDTH)
        self.lstm.load_state_dict(start)
        first = {"0.weight": torch.eye(WIDTH), "0.bias": torch.zeros(WIDTH)}
        last = {"2.weight": torch.full((1, WIDTH), -_STEEPNESS), "2.bias": torch.tensor([_STEEPNESS * _EVEN_DISTANCE])}
        self.metric.load_state_dict(first | last)

    def encode(self, pooled: Tensor, maps: Tensor) -> Tensor:
        """(N, CODE_WIDTH): the embedding, then the map after the 1x1 convolution, which commutes with a difference."""
        return torch.cat([functional.normalize(self.embedding(pooled)), self.convolution(maps).flatten(1)], 1)

    def forward(self, tracks: Tensor, lengths: Tensor, detections: Tensor) -> Tensor:
        """The logit of theta for B pairs: codes of tracks (B, T, C) with `lengths` (B) in use, and of boxes (B, C)."""
        embeddings, maps = tracks.split([WIDTH, _MAP_WIDTH], 2)
        embedding, own_map = detections.split([WIDTH, _MAP_WIDTH], 1)
        if self.attends:
            rho = self.attention((maps - own_map[:, None]).abs()).sigmoid()
        else:
            rho = torch.ones_like(embeddings[..., :1])
        hidden = cell = torch.zeros_like(embedding)
        for k in range(tracks.shape[1]):
            mixed = rho[:, k] * embeddings[:, k] + (1 - rho[:, k]) * hidden  # Eq. 3
            new_hidden, new_cell = self.lstm(mixed, (hidden, cell))
            in_use = (k < lengths)[:, None]
            hidden, cell = new_hidden.where(in_use, hidden), new_cell.where(in_use, cell)
        logits: Tensor = self.metric((functional.normalize(hidden) - embedding).abs())
        return logits[:, 0]


def appearance_cost(logits: Tensor) -> Tensor:
    """Eq. 4."""
    return -functional.logsigmoid(logits)
