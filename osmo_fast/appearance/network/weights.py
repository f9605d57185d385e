"""The network's weights: from the hub, in a file, and in a scene. docs/appearance.md gives the formats."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor, nn
lazy from huggingface_hub import hf_hub_download

from osmo_fast.appearance.choice import HEADS, Network
from osmo_fast.appearance.network.backbone import Backbone
from osmo_fast.appearance.network.heads import Heads
from osmo_fast.io.output import replacing
from osmo_fast.native.devices import torch_device
from osmo_fast.notices import first_line

HUB_MODEL = "timm/resnet18.a1_in1k"
FORMAT, FIRST_CHECKED = 2, 2  # of files
HEADS_FORMAT = 1  # in a scene, which has its own checksum
UNTRAINED = (
    "the network has no trained heads. Fit them to this camera with `osmo learn --appearance network` and pass that "
    "scene, or run `osmo train` and pass its `weights` (--weights)"
)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    with path.open("rb") as file:  # safetensors opens no path that is not UTF-8
        start = file.read(9)  # the header's length, and its first character
        data = start + file.read() if start.endswith(b"{") else start
    try:
        tensors = safetensors.torch.load(data)
    except (SafetensorError, KeyError) as error:  # the second is of a type that PyTorch lacks
        raise ValueError(f"{path} is not a safetensors file, or is damaged or cut short ({error})") from None
    return tensors, json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")]).get("__metadata__") or {}


def read_own(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    """Read a file that `write_own` wrote."""
    tensors, notes = read_tensors(path)
    if notes.get("osmo_fast") != kind:
        raise ValueError(f"{path} does not hold the {kind} that `osmo train` writes")
    version, checksum = notes.get("version", ""), notes.pop("sha256", None)
    if not (version.isdecimal() and int(version)):
        raise ValueError(f"{path} states no format, so it is damaged; copy it again")
    _check_format(int(version), FORMAT, str(path))
    if (checksum or int(version) >= FIRST_CHECKED) and checksum != _checksum(tensors, notes):
        raise ValueError(f"{path} is damaged: its checksum is wrong; copy it again")
    return tensors, notes


def write_own(path: Path, kind: str, tensors: Mapping[str, Tensor], **notes: str) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    notes |= {"osmo_fast": kind, "version": str(FORMAT)}
    data = safetensors.torch.save(plain, notes | {"sha256": _checksum(plain, notes)})
    with replacing(path) as file:
        file.write(data)


def _checksum(tensors: Mapping[str, Tensor], notes: Mapping[str, str]) -> str:
    layout = {name: [str(tensor.dtype).removeprefix("torch."), *tensor.shape] for name, tensor in tensors.items()}
    digest = hashlib.sha256(json.dumps([notes, layout], sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(tensors[name].flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def _check_format(version: int, newest: int, name: str) -> None:
    if version > newest:
        raise ValueError(
            f"{name} has network format {version}, and this release reads up to {newest}; upgrade osmo_fast"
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
    try:
        return Path(hf_hub_download(HUB_MODEL, "model.safetensors"))
    except Exception as error:  # its transports have errors of their own
        raise OSError(
            f"cannot fetch {HUB_MODEL} ({first_line(error)}); name a copy of it as `backbone` (--backbone)"
        ) from None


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
            _check_format(int(fitted[f"{HEADS}format"][0]), HEADS_FORMAT, "the scene")
            if not np.array_equal(fitted[f"{HEADS}backbone"], backbone.digest()):
                raise ValueError("the scene's heads were fitted to another backbone; name that one (--backbone)")
            fill(heads, {name: torch.tensor(array) for name, array in fitted.items()}, HEADS, "the scene")
    backbone.to(where, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return backbone, heads.to(where), network.is_trained(fitted)


def for_scene(backbone: Backbone, heads: Heads) -> dict[str, NDArray[Any]]:
    arrays = {name: tensor.cpu().numpy() for name, tensor in heads.state_dict(prefix=HEADS).items()}
    return arrays | {f"{HEADS}format": np.array([HEADS_FORMAT]), f"{HEADS}backbone": backbone.digest()}
