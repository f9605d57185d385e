"""The `appearance` and `device` options."""

from collections.abc import Container
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from osmo_fast.native.devices import check_gpu

NAMES = ("none", "color", "network")
TRAINING_STEPS = 300  # in each stage
HEADS = "network/"  # the start of their names in `Scene.appearance`


@dataclass(frozen=True)
class Network:
    """As `appearance`: the network, from files that you name. `"network"` is `Network()`.

    Attributes:
        weights: What `osmo train` wrote. With None, the heads are the scene's.
        backbone: ResNet-18's weights as safetensors, in place of the hub's. `weights` bring their own.
    """

    weights: str | PathLike[str] | None = None
    backbone: str | PathLike[str] | None = None

    def __post_init__(self) -> None:
        if self.weights is not None and self.backbone is not None:
            raise ValueError("trained weights hold their own backbone; pass `weights` or `backbone`, not both")
        for name, path in vars(self).items():
            if path is not None:
                object.__setattr__(self, name, str(Path(path).absolute()))

    def is_trained(self, fitted: Container[str]) -> bool:
        """Whether there are heads for it, given a scene's `appearance`."""
        return self.weights is not None or f"{HEADS}format" in fitted


type Appearance = str | Network


def check_appearance(appearance: Appearance, device: str) -> Appearance:
    """Return "none", "color" or a `Network`."""
    if not (isinstance(appearance, Network) or (isinstance(appearance, str) and appearance in NAMES)):
        raise ValueError(f"`appearance` is {appearance!r}; pass 'none', 'color', 'network' or a Network")
    check_gpu(device)
    return Network() if appearance == "network" else appearance
