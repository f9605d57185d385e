"""How functions are compiled and cached."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])

PACKAGE = Path(__file__).parents[1]
# _nrt=False turns off reference counting, and makes any allocation a compile error.
OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that only other compiled functions call."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)(function))


def routine(function: F) -> F:
    """The same for a large function, which is not copied into its callers."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **OPTIONS)(function))


def entry(*argument_types: Any) -> Callable[[F], Callable[[], F]]:
    """Compile a function that Python calls. The decorated name returns it, from the disk cache after the first time.

    The result skips Numba's dispatch, and so checks nothing: pass exactly `argument_types`.
    """

    def decorate(function: F) -> Callable[[], F]:
        dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
        _entries[dispatcher] = argument_types

        @cache
        def load() -> F:
            compiled = _compile(dispatcher)
            if dispatcher.stats.cache_misses:  # do the others now too: they share most of the work, and one wait
                for other in list(_entries):
                    _compile(other)
            return cast(F, compiled)

        return load

    return decorate


_entries: dict[Any, tuple[Any, ...]] = {}


@cache
def _compile(dispatcher: Any) -> Any:
    dispatcher._cache = _PackageCache(dispatcher.py_func)
    return dispatcher.compile(_entries[dispatcher])


class _PackageCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache watches only a function's own file, and would miss an edit to a callee. This one watches all."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _sources_digest()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        found = super().load_overload(sig, target_context)
        if found is None:
            _announce()
        return found


@cache
def _sources_digest() -> str:
    sources = sorted(path for folder in ("kernels", "metrics") for path in (PACKAGE / folder).glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@cache
def _announce() -> None:
    logging.getLogger("osmo_fast").warning("Compiling for this machine. This happens once, and takes under 30 s.")
