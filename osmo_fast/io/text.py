"""Text files as people and spreadsheets save them: in any Unicode encoding, and with any line ending."""

import codecs
import json
import re
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

LARGEST_SETTINGS, LONGEST_LINE, BLOCK_BYTES = 2**20, 2**17, 2**23


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(LARGEST_SETTINGS + 1)
    if len(data) > LARGEST_SETTINGS:
        raise ValueError(f"{path} is too large for a file of settings; the limit is {LARGEST_SETTINGS:,} bytes")
    text = data.decode(json.detect_encoding(data), errors="replace")
    return re.sub(r"\r\n?", "\n", re.sub(r"\xa0(?=\s*=)|(?<==)\xa0", " ", text))


def blocks_of(file: BufferedReader) -> Iterator[bytes]:
    """Yield whole lines as UTF-8, many at a time. Only a line beyond LONGEST_LINE can come in parts."""
    encoding, rest = json.detect_encoding(file.peek(4)[:4]), b""
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    while data := file.read(BLOCK_BYTES):
        data = rest + (data if encoding == "utf-8" else decoder.decode(data).encode())
        near = max(len(data) - LONGEST_LINE - 2, 0)
        end = max(data.rfind(b"\n", near), data.rfind(b"\r", near, -1)) + 1 or (near and len(data))
        if end:
            yield data[:end]
        rest = data[end:]
    if rest:
        yield rest
