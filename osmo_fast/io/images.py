"""Pictures and masks in files."""

import re
from pathlib import Path

import cv2
import numpy as np

from osmo_fast.arrays import Bytes, Flags
from osmo_fast.io.output import replacing

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
LOSSY, NOISE = {".jpg", ".jpeg", ".webp"}, 0.25  # these leave up to this share of a shape's brightness around it


def images_in(folder: Path) -> list[Path]:
    """A folder's pictures, in the order of the numbers in their names."""
    return sorted(
        (file for file in folder.iterdir() if file.suffix.lower() in SUFFIXES and file.name[0] != "."), key=_by_number
    )


def _by_number(path: Path) -> list[int | str]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", path.name))]


def read_image(path: Path, flags: int = cv2.IMREAD_COLOR) -> Bytes:
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, flags) if len(data) else None
    if image is None:
        raise ValueError(f"{path} is not a picture that can be read")
    return np.asarray(image)


def shrunk(image: Bytes, size: tuple[int, int]) -> Bytes:
    return image if image.shape[1::-1] == size else np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def read_mask(path: Path) -> Flags:
    """Return what was drawn: whatever is not black, or on a transparent layer whatever is not transparent."""
    image = np.atleast_3d(read_image(path, cv2.IMREAD_UNCHANGED))
    layered = image.shape[2] == 4 and image[..., 3].min() == 0
    strength = image[..., 3] if layered else image[..., :3].max(axis=2)
    drawn: Flags = strength > (NOISE * strength.max() if path.suffix.lower() in LOSSY else 0)
    if not layered and drawn.mean() > 0.5:
        raise ValueError(f"{path} marks {drawn.mean():.0%} of the picture; draw on black or on a transparent layer")
    return drawn


def write_png(path: Path, image: Bytes) -> None:
    data = cv2.imencode(".png", image)[1]
    with replacing(path) as file:
        file.write(data.tobytes())
