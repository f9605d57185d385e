"""Fitting one network to its samples, and laying it out as the step reads it."""

import numpy as np
import torch
from torch import nn

from osmo_fast.arrays import Singles
from osmo_fast.native.vectors import WIDE
from osmo_fast.online import features
from osmo_fast.online.model import LAST_LAYER, NETWORK_SIZE, OUTPUTS, SECOND_LAYER
from osmo_fast.training.association.teacher import Samples

BATCH, RATE, DECAY = 1024, 0.01, 0.05
BOX_WEIGHT, BOX_TOLERANCE = 6.0, 0.1  # of a corrected box's error; beyond the second, it counts linearly
FOOTAGE_BLUR = 0.4  # noise on the footage's features, in deviations: exact, they would name the sequence


def fitted(network: int, samples: Samples, steps: int, seed: int) -> Singles:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    inputs, answers, ways = map(torch.from_numpy, samples)
    mean, spread = inputs.mean(0), inputs.std(0) + 0.05
    inputs = (inputs - mean) / spread
    blurred = [n for n, name in enumerate(features.names(network)) if name.startswith("footage.")]
    linears = nn.Linear(inputs.shape[1], 2 * WIDE), nn.Linear(2 * WIDE, WIDE), nn.Linear(WIDE, OUTPUTS)
    nn.init.ones_(linears[2].bias[1:])
    layers = nn.Sequential(linears[0], nn.ReLU(), linears[1], nn.ReLU(), linears[2])
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps)
    for _ in range(steps):
        chosen = torch.randint(len(inputs), (BATCH,))
        batch = inputs.index_select(0, chosen)
        batch[:, blurred[0] : blurred[-1] + 1] += FOOTAGE_BLUR * torch.randn(BATCH, len(blurred))
        optimiser.zero_grad()
        outputs = layers(batch)
        loss = nn.functional.binary_cross_entropy_with_logits(outputs[:, 0], answers[chosen])
        if network == features.MATCHING:
            to_detection, to_truth = ways.index_select(0, chosen).unbind(1)
            moved = to_detection / (1 + outputs[:, 1:].square())
            loss += BOX_WEIGHT * nn.functional.smooth_l1_loss(moved, to_truth, beta=BOX_TOLERANCE)
        loss.backward()
        optimiser.step()
        schedule.step()

    weights = np.zeros(NETWORK_SIZE, np.float32)
    with torch.no_grad():
        linears[0].weight /= spread
        linears[0].bias.sub_(linears[0].weight @ mean)
        for first, linear in zip((0, SECOND_LAYER, LAST_LAYER), linears, strict=True):
            table = linear.weight if first == LAST_LAYER else linear.weight.T
            values, after_biases = table.numpy().ravel(), first + max(len(linear.bias), WIDE)
            weights[first : first + len(linear.bias)] = linear.bias.numpy()
            weights[after_biases : after_biases + len(values)] = values
    return weights * (abs(weights) > 1e-8)  # subnormal products are slow
