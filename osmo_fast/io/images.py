"""Pictures and masks in files."""

from pathlib import Path

import numpy as np

from osmo_fast.io.opencv import cv2
from osmo_fast.io.output import replacing
from osmo_fast.rows import Bytes, Flags, Floats

REDUCED_PX = 640  # the longer side at which motion and colour are judged
_FORMATS = {".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff"}
LOSSY, NOISE = {".jpg", ".jpeg", ".webp"}, 0.25  # these leave up to this share of a shape's brightness around it


def read_image(path: Path, flags: int = cv2.IMREAD_COLOR) -> Bytes:
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, flags) if len(data) else None
    if image is None:
        raise ValueError(f"{path} is not a picture that can be read")
    return np.asarray(image)


def reduced_size(size: tuple[int, int]) -> tuple[int, int]:
    """A picture's size over the least whole number that brings it within REDUCED_PX."""
    step = -(-max(size) // REDUCED_PX)
    return -(-size[0] // step), -(-size[1] // step)


def shrunk(image: Bytes, size: tuple[int, int]) -> Bytes:
    if image.shape[1] > 2 * size[0]:  # averaging is quick only by halves, and sixteen samples a pixel are enough
        image = np.asarray(cv2.resize(image, (2 * size[0], 2 * size[1])))
    return image if image.shape[1::-1] == size else np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def gradients(image: Bytes) -> Floats:
    """(2, H, W): as `aggregate_edges` takes them, the step in brightness across and down."""
    grey = cv2.transform(image.astype(np.float32), np.array([[0.25, 0.5, 0.25]]))
    return np.array([cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1))])


def read_mask(path: Path) -> Flags:
    """Return what was drawn: whatever is not black, or on a transparent layer whatever is not transparent."""
    image = np.atleast_3d(read_image(path, cv2.IMREAD_UNCHANGED))
    layered = image.shape[2] == 4 and image[..., 3].min() == 0
    strength = image[..., 3] if layered else image[..., :3].max(axis=2)
    drawn: Flags = strength > (NOISE * strength.max() if path.suffix.lower() in LOSSY else 0)
    if not layered and drawn.mean() > 0.5:
        raise ValueError(f"{path} marks {drawn.mean():.0%} of the picture; draw on black or on a transparent layer")
    return drawn


def write_image(path: Path, image: Bytes) -> None:
    """In the format that the suffix names, else as PNG."""
    data = cv2.imencode(path.suffix if path.suffix.lower() in _FORMATS else ".png", image)[1]
    with replacing(path) as file:
        file.write(data.tobytes())
