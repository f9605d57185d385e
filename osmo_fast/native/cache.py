"""Compiled code on disk. A cache that is damaged, full or absent costs the time to compile, and nothing else."""

import hashlib
import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache

PACKAGE = Path(__file__).parents[1]
COMPILED = "native", "metrics", "online", "scene/learning", "offline"  # each folder's code calls only those before it


def cache_for(function: Callable[..., Any]) -> Any:
    try:
        return _PackageCache(function)
    except RuntimeError:  # Numba finds no folder that it can write to
        _announce("No cache folder can be written, so every run does; name one as NUMBA_CACHE_DIR.")
        return NullCache()


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Damaged machine code would crash the process, so it is stored with a checksum."""

    def _save_data(self, name: str, data: Any) -> None:
        code = self._dump(data)
        super()._save_data(name, (zlib.crc32(code), code))

    def _load_data(self, name: str) -> Any:
        with suppress(Exception):  # a damaged pickle can raise anything
            checksum, code = super()._load_data(name)
            return pickle.loads(code) if zlib.crc32(code) == checksum else None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return dict(super()._load_index())
        return {}


class _PackageCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache watches only a function's own file, and would miss an edit to a callee. This one watches all."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _sources_digest(str(Path(function.__code__.co_filename).parent.relative_to(PACKAGE)))
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own first imports all that it can compile, which takes 0.3 s. These functions need none of it."""
        found = self._load_overload(sig, target_context)
        if found is None:
            _announce("This happens once.")
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


@cache
def _sources_digest(layer: str) -> str:
    folders = (PACKAGE / folder for folder in COMPILED[: COMPILED.index(layer) + 1])
    sources = [
        *PACKAGE.glob("config.py"),
        *PACKAGE.glob("rows.py"),
        *sorted(p for f in folders for p in f.glob("*.py")),
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@cache
def _announce(how_often: str) -> None:
    logging.getLogger("osmo_fast").warning(f"Compiling for this machine, which takes up to a minute. {how_often}")
