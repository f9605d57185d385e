"""The scene file: named arrays, as csrc/files reads and writes them. See docs/scenes.md."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osmo_fast import _core


def pack(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    stored = {name: array.astype(array.dtype.newbyteorder("<"), copy=False) for name, array in arrays.items()}
    return _core.pack([(name, array.dtype.str[1:], array.shape, array.tobytes()) for name, array in stored.items()])


def unpack(data: bytes, name: str) -> dict[str, NDArray[Any]]:
    arrays = _core.unpack(data, name.encode(errors="backslashreplace"))
    return {key: np.frombuffer(values, "<" + kind).reshape(shape) for key, kind, shape, values in arrays}


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with path.open("rb") as file:
        start = file.read(len(_core.MAGIC))  # a video given by mistake is refused unread
        return unpack(start + file.read() if start == _core.MAGIC else start, str(path))
