"""ResNet-18 (He, Zhang, Ren and Sun, 2016), under the parameter names that its published weights have."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from osmo_fast.io.opencv import cv2
from osmo_fast.rows import Bytes, Floats

CROP_HEIGHT, CROP_WIDTH = 128, 64
MAP_SHAPE = (512, 4, 2)  # of the last convolution's output
STRIPES = 4
POOLED = STRIPES * (64 + 128 + 256) + 512
LAST_STAGE = 0.3  # its weight among the pooled features
BATCH = 32
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's red, green and blue


def crop(frame: Bytes, box: Floats) -> Bytes | None:
    """The part of x1, y1, x2, y2 that is in a (H, W, C) frame, as the network takes it: BGR, (128, 64, 3)."""
    left, top, right, bottom = (max(0, math.floor(side + 0.5)) for side in box.tolist())
    part = frame[top:bottom, left:right, :3]
    if not part.size:
        return None
    shrinks = len(part) > 2 * CROP_HEIGHT
    resized = cv2.resize(part, (CROP_WIDTH, CROP_HEIGHT), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    return np.asarray(resized if resized.ndim == 3 else cv2.cvtColor(resized, cv2.COLOR_GRAY2BGR))


class _Block(nn.Module):
    def __init__(self, given: int, width: int) -> None:
        super().__init__()
        stride = 1 if given == width else 2
        self.conv1, self.bn1 = nn.Conv2d(given, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, 1, 1, bias=False), nn.BatchNorm2d(width)
        shortcut = [] if stride == 1 else [nn.Conv2d(given, width, 1, stride, bias=False), nn.BatchNorm2d(width)]
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.bn2(self.conv2(functional.relu(self.bn1(self.conv1(x))))) + self.downsample(x))


class Backbone(nn.Module):
    """It stays in evaluation mode, also in training: a batch here is a few objects, too alike to normalise by."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(_Block(max(width // 2, 64), width), _Block(width, width)) for width in (64, 128, 256, 512)
        )
        self.eval()

    def forward(self, crops: Sequence[Bytes]) -> tuple[Tensor, Tensor]:
        """Return the pooled features (N, POOLED), and the last convolution's maps (N, 512, 4, 2).

        The paper pools the last stage alone. With ImageNet's weights that knows people from cars, but it is the
        earlier stages, in stripes, that know one person from another.
        """
        x = torch.from_numpy(np.stack(crops)).to(self.conv1.weight.device).flip(3) / 255
        x = ((x - x.new_tensor(_MEAN)) / x.new_tensor(_DEVIATION)).permute(0, 3, 1, 2)
        x = functional.max_pool2d(functional.relu(self.bn1(self.conv1(x))), 3, 2, 1)
        parts = []
        for layer in self.layer1, self.layer2, self.layer3:
            x = layer(x)
            middle = torch.hann_window(x.shape[3] + 2, periodic=False, device=x.device)[1:-1]
            parts.append(functional.adaptive_avg_pool1d(x @ middle, STRIPES).flatten(1))
        x = self.layer4(x)
        return torch.cat([*map(functional.normalize, parts), LAST_STAGE * functional.normalize(x.mean((2, 3)))], 1), x

    @torch.no_grad()
    def features(self, crops: Sequence[Bytes]) -> tuple[Tensor, Tensor]:
        """The same for any number of crops, in batches and without gradients."""
        pooled, maps = zip(*(self(crops[first : first + BATCH]) for first in range(0, len(crops), BATCH)), strict=True)
        return torch.cat(pooled), torch.cat(maps)

    def digest(self) -> Bytes:
        """Heads hold for one set of weights. This names the set."""
        digest = hashlib.sha256()
        for name, parameter in sorted(self.named_parameters()):
            digest.update(name.encode() + parameter.detach().cpu().numpy().tobytes())
        return np.frombuffer(digest.digest(), np.uint8)
