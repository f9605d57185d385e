"""Fitting one network to its samples, and laying it out as online/network.py reads it."""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from osmo_fast.association.teacher import Samples
from osmo_fast.native.vectors import WIDE
from osmo_fast.rows import Singles

BATCH, RATE = 1024, 0.01
FOOTAGE_BLUR = 0.4  # noise on the footage's features, in deviations: exact, they would name the sequence


class Fitting(NamedTuple):
    box_weight: float  # of a blended box's error,
    box_tolerance: float  # which counts linearly beyond this
    decay: float  # of the weights. Too little, and a network learns its sequences by heart.


def fitted(names: list[str], samples: Samples, steps: int, seed: int, fitting: Fitting) -> Singles:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    inputs, answers, ways = map(torch.from_numpy, samples)
    mean, spread = inputs.mean(0), inputs.std(0) + 0.05
    inputs = (inputs - mean) / spread
    blurred = [n for n, name in enumerate(names) if name.startswith("running")]
    outputs, blends = 1 + 4 * (ways.shape[1] - 2), bool(ways.any())
    linears = nn.Linear(inputs.shape[1], 2 * WIDE), nn.Linear(2 * WIDE, WIDE), nn.Linear(WIDE, outputs)
    nn.init.ones_(linears[2].bias[1:])
    layers = nn.Sequential(linears[0], nn.ReLU(), linears[1], nn.ReLU(), linears[2])
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=fitting.decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps)
    for _ in range(steps):
        chosen = torch.randint(len(inputs), (BATCH,))
        batch = inputs.index_select(0, chosen)
        batch[:, blurred[0] : blurred[-1] + 1] += FOOTAGE_BLUR * torch.randn(BATCH, len(blurred))
        optimiser.zero_grad()
        said = layers(batch)
        loss = nn.functional.binary_cross_entropy_with_logits(said[:, 0], answers[chosen])
        if blends:
            own, weights = ways.index_select(0, chosen), said[:, 1:].square().view(BATCH, -1, 4)
            moved = (own[:, 0] + (weights * own[:, 1:-1]).sum(1)) / (1 + weights.sum(1))
            loss += fitting.box_weight * nn.functional.smooth_l1_loss(moved, own[:, -1], beta=fitting.box_tolerance)
        loss.backward()
        optimiser.step()
        schedule.step()

    with torch.no_grad():
        linears[0].weight /= spread
        linears[0].bias.sub_(linears[0].weight @ mean)
        first, second, last = (torch.vstack([linear.bias, linear.weight.T]).numpy() for linear in linears)
    laid_out = np.concatenate([second, np.pad(last, [(0, 0), (0, WIDE - outputs)]), first], axis=None)
    return np.asarray(laid_out * (abs(laid_out) > 1e-8))  # subnormal products are slow
