"""The scene file: named arrays, flat and uncompressed, so that C++ can read it in place. See docs/scenes.md."""

import math
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osmo_fast.io.output import replacing

MAGIC, FORMAT = b"OSMOSCN\n", 1
ALIGNMENT, MOST_AXES, NAME_BYTES = 64, 4, 64
_START = struct.Struct("<8sII")  # magic, format, CRC-32 of all that follows
_COUNT = struct.Struct("<Q")
_ENTRY = struct.Struct(f"<{NAME_BYTES}s4sI{MOST_AXES}QQ")  # name, type, axes, their lengths, offset in the file


def pack(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    table, body = _COUNT.pack(len(arrays)), bytearray()
    body_at = _START.size + _COUNT.size + len(arrays) * _ENTRY.size
    for name, array in arrays.items():
        if len(name.encode()) > NAME_BYTES or array.ndim > MOST_AXES or array.dtype.kind not in "buif":
            raise ValueError(
                f"{name!r} cannot be stored: a name has up to {NAME_BYTES} bytes, and an array numbers in up to "
                f"{MOST_AXES} axes"
            )
        stored = array.astype(array.dtype.newbyteorder("<"), copy=False)
        body += bytes(-(body_at + len(body)) % ALIGNMENT)
        lengths = array.shape + (0,) * (MOST_AXES - array.ndim)
        table += _ENTRY.pack(name.encode(), stored.dtype.str[1:].encode(), array.ndim, *lengths, body_at + len(body))
        body += stored.tobytes()
    return _START.pack(MAGIC, FORMAT, zlib.crc32(body, zlib.crc32(table))) + table + body


def unpack(data: bytes, name: str) -> dict[str, NDArray[Any]]:
    if not data.startswith(MAGIC):
        raise ValueError(f"{name} is not a scene; `osmo learn` makes one")
    damaged = ValueError(f"{name} is damaged or cut short; copy it again, or learn the scene anew")
    if len(data) < _START.size + _COUNT.size:
        raise damaged
    _, version, checksum = _START.unpack_from(data)
    if version > FORMAT:
        raise ValueError(f"{name} has scene format {version}, and this release reads up to {FORMAT}; upgrade osmo_fast")
    if version < 1 or zlib.crc32(memoryview(data)[_START.size :]) != checksum:
        raise damaged
    arrays = {}
    for index in range(_COUNT.unpack_from(data, _START.size)[0]):
        key, kind, axes, *lengths, offset = _ENTRY.unpack_from(data, _START.size + _COUNT.size + index * _ENTRY.size)
        values = np.frombuffer(data, "<" + kind.rstrip(b"\0").decode(), math.prod(lengths[:axes]), offset)
        arrays[key.rstrip(b"\0").decode()] = values.reshape(lengths[:axes])
    return arrays


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    data = pack(arrays)
    with replacing(path) as file:
        file.write(data)


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with path.open("rb") as file:
        start = file.read(len(MAGIC))  # a video given by mistake is refused unread
        return unpack(start + file.read() if start == MAGIC else start, str(path))
