"""How functions are compiled and cached."""

from collections.abc import Callable
from typing import Any, ClassVar, cast

import numba
from llvmlite.binding import add_symbol
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from osmo_fast.native.cache import cache_for

if numba.config.DISABLE_JIT:
    raise ImportError("the tracker runs only compiled; unset NUMBA_DISABLE_JIT, or set it to 0")

# _nrt=False turns off reference counting, and makes any allocation a compile error.
OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _inner[F: Callable[..., Any]](function: F, **options: Any) -> F:
    dispatcher = numba.njit(no_cpython_wrapper=True, **OPTIONS, **options)(function)
    template = dispatcher.get_call_template  # Numba would compile a copy for each constant that is passed
    dispatcher.get_call_template = lambda arguments, named: template(
        tuple(map(numba.types.unliteral, arguments)), named
    )
    return cast(F, dispatcher)


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compile a function for training. It may allocate, and is not cached."""
    return cast(F, numba.njit(function))


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only other compiled functions call."""
    return _inner(function, forceinline=True)


def stage[F: Callable[..., Any]](function: F) -> F:
    """The same for one that calls much and has one caller. As part of that, its callees are optimised once less."""
    return _inner(function, inline="always")


def routine[F: Callable[..., Any]](function: F) -> F:
    """The same for a large function, which is not copied into its callers."""
    return _inner(function)


def summing[F: Callable[..., Any]](function: F) -> F:
    """A routine whose sums may be taken in any order, so that they vectorise. NaN and infinity keep their meaning."""
    return _inner(function, fastmath={"reassoc", "nsz"})


class Entry[F: Callable[..., Any]]:
    """A function that Python calls. Calling this returns it, compiled, and from the disk cache after the first time.

    The result skips Numba's dispatch, and so checks nothing: pass exactly the argument types.
    """

    all: ClassVar[list[Entry[Any]]] = []

    def __init__(self, function: F, argument_types: tuple[Any, ...], uses: tuple[Entry[Any], ...]) -> None:
        self.dispatcher, self.types, self.uses = numba.njit(nogil=True, **OPTIONS)(function), argument_types, uses
        self.symbol = f"{function.__module__}.{function.__name__}"
        self._compiled: F | None = None
        self.all.append(self)

    def __call__(self) -> F:
        if self._compiled is None:
            with global_compiler_lock:
                self._compile()
                if self.dispatcher.stats.cache_misses and self.dispatcher.stats.cache_path:
                    for other in list(self.all):  # they share most of the work, and one wait
                        other._compile()
        return cast(F, self._compiled)

    def _compile(self) -> None:
        if self._compiled is None:
            for used in self.uses:
                used._compile()
            self.dispatcher._cache = cache_for(self.dispatcher.py_func)
            compiled, result = self.dispatcher.compile(self.types), self.dispatcher.overloads[self.types]
            add_symbol(self.symbol, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
            self._compiled = compiled

    def by_address(self) -> F:
        """For an entry that `uses` this one. Numba's own call would copy it in, and optimise it all over again."""

        def call(typing_context: Any, arguments: Any) -> Any:
            result = self.dispatcher.overloads[self.types].signature.return_type

            def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
                kind = context.call_conv.get_function_type(result, self.types)
                callee = cgutils.get_or_insert_function(builder.module, kind, self.symbol)
                values = cgutils.unpack_tuple(builder, packed[0])
                return context.call_conv.call_function(builder, callee, result, self.types, values)[1]

            return result(numba.types.Tuple(self.types)), generate

        packed_call = intrinsic(call)
        return kernel(cast(F, lambda *arguments: packed_call(arguments)))


def entry[F: Callable[..., Any]](*argument_types: Any, uses: tuple[Entry[Any], ...] = ()) -> Callable[[F], Entry[F]]:
    return lambda function: Entry(function, argument_types, uses)


def external(name: str, address: int, signature: Any) -> Any:
    """A function of csrc. libosmo links it by its name."""
    add_symbol(name, address)
    return numba.types.ExternalFunction(name, signature)
