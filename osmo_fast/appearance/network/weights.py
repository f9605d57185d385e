"""The network's weights: from the hub, in a file, and in a scene. docs/appearance.md gives the formats."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from osmo_fast.appearance.choice import HEADS, Network
from osmo_fast.appearance.network.backbone import Backbone
from osmo_fast.appearance.network.heads import Heads
from osmo_fast.devices import torch_device
from osmo_fast.io.output import replacing

HUB_MODEL = "timm/resnet18.a1_in1k"
FORMAT = 1
UNTRAINED = (
    "the network has no trained heads. Fit them to this camera with `osmo learn --appearance network` and pass that "
    "scene, or run `osmo train` and pass its `weights` (--weights)"
)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    path.open("rb").close()  # an absent file or a folder gets the system's own error
    try:
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except SafetensorError as error:
        raise ValueError(f"{path} is not a safetensors file, or is cut short ({error})") from None


def read_own(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    """Read a file that `write_own` wrote."""
    tensors, notes = read_tensors(path)
    if notes.get("osmo_fast") != kind:
        raise ValueError(f"{path} does not hold the {kind} that `osmo train` writes")
    _check_format(int(notes["version"]), str(path))
    return tensors, notes


def write_own(path: Path, kind: str, tensors: Mapping[str, Tensor], **notes: str) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    data = safetensors.torch.save(plain, {"osmo_fast": kind, "version": str(FORMAT), **notes})
    with replacing(path) as file:
        file.write(data)


def _check_format(version: int, name: str) -> None:
    if version > FORMAT:
        raise ValueError(
            f"{name} has network format {version}, and this release reads up to {FORMAT}; upgrade osmo_fast"
        )


def fill(module: nn.Module, tensors: Mapping[str, Tensor], prefix: str, name: str) -> None:
    wanted = module.state_dict()
    for key, value in wanted.items():
        given = tensors.get(prefix + key, None if value.is_floating_point() else value)  # batch counts are not used
        if given is None or given.shape != value.shape or not given.isfinite().all():
            raise ValueError(
                f"{name} has no finite `{prefix}{key}` of shape {tuple(value.shape)}; it is another model's"
            )
        wanted[key] = given
    module.load_state_dict(wanted)


def named(backbone: Backbone, heads: Heads) -> dict[str, Tensor]:
    return {**backbone.state_dict(prefix="backbone."), **heads.state_dict(prefix="heads.")}


def _from_hub() -> Path:
    from huggingface_hub import hf_hub_download  # here, since it is slow to import

    try:
        return Path(hf_hub_download(HUB_MODEL, "model.safetensors"))
    except OSError as error:
        cause = str(error).splitlines()[0]
        raise OSError(f"cannot fetch {HUB_MODEL} ({cause}); name a copy of it as `backbone` (--backbone)") from None


def fresh(seed: int = 0, attends: bool = True) -> tuple[Backbone, Heads]:
    """Untrained modules. The caller's random numbers are left as they were."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return Backbone(), Heads(attends)


def load(
    network: Network, fitted: Mapping[str, NDArray[Any]], device: str, seed: int = 0
) -> tuple[Backbone, Heads, bool]:
    """Return the modules, and whether the heads are trained. A file's heads come before a scene's."""
    where, (backbone, heads) = torch_device(device), fresh(seed)
    if network.weights is not None:
        tensors, _ = read_own(Path(network.weights), "weights")
        fill(backbone, tensors, "backbone.", str(network.weights))
        fill(heads, tensors, "heads.", str(network.weights))
    else:
        path = _from_hub() if network.backbone is None else Path(network.backbone)
        fill(backbone, read_tensors(path)[0], "", str(path))
        if network.is_trained(fitted):
            _check_format(int(fitted[f"{HEADS}format"][0]), "the scene")
            if not np.array_equal(fitted[f"{HEADS}backbone"], backbone.digest()):
                raise ValueError("the scene's heads were fitted to another backbone; name that one (--backbone)")
            fill(heads, {name: torch.tensor(array) for name, array in fitted.items()}, HEADS, "the scene")
    backbone.to(where, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return backbone, heads.to(where), network.is_trained(fitted)


def for_scene(backbone: Backbone, heads: Heads) -> dict[str, NDArray[Any]]:
    arrays = {name: tensor.cpu().numpy() for name, tensor in heads.state_dict(prefix=HEADS).items()}
    return arrays | {f"{HEADS}format": np.array([FORMAT]), f"{HEADS}backbone": backbone.digest()}
