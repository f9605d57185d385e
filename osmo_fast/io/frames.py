"""Checking what a caller shows of a frame: its picture, and its embeddings."""

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.config import MOST_PIXELS, check_size
from osmo_fast.rows import Bytes, Singles

WIDEST_EMBEDDING = 8192


def as_frame(frame: ArrayLike) -> Bytes:
    """Return a picture as uint8 (H, W, 1, 3 or 4), in the layout that it has."""
    picture = np.asarray(frame)
    if (picture.ndim != 2 and picture.shape[2:] not in ((1,), (3,), (4,))) or picture.dtype.kind not in "buif":
        raise ValueError(
            f"`frame` has shape {picture.shape} and type {picture.dtype}; pass a picture of (H, W) or (H, W, 3)"
        )
    if not picture.size or max(picture.shape) ** 2 > MOST_PIXELS:  # else it is within the limits, and this is quicker
        check_size((picture.shape[1], picture.shape[0]))
    if picture.dtype != np.uint8:
        scale = 1 / 256 if picture.dtype == np.uint16 else 255 if picture.max() <= 1 else 1
        picture = np.nan_to_num(picture * np.float32(scale)).clip(0, 255).round().astype(np.uint8)
    return picture if picture.ndim == 3 else picture[..., None]


def as_embeddings(embeddings: ArrayLike | None, rows: int) -> Singles | None:
    if embeddings is None:
        return None
    given = np.require(embeddings, np.float32, "C")
    if not rows and not given.size:
        return None
    if given.ndim != 2 or len(given) != rows or not 2 <= given.shape[1] <= WIDEST_EMBEDDING:
        raise ValueError(
            f"`embeddings` has shape {given.shape}; pass one row for each of the {rows:,} detections, "
            f"of 2 to {WIDEST_EMBEDDING:,} numbers"
        )
    return given
