"""The few operations that Numba has no allocation-free or fast spelling for."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from osmo_fast.native.jit import kernel

# Casts. An unsigned index spares Numba's test for a negative one; mixing the two kinds would make a float.
signed, unsigned = cast(Callable[[Any], int], np.int64), cast(Callable[[Any], int], np.uint64)

LANES = 16
_LN2 = 0.6931471805599453
_MANTISSA_BITS = 52


@intrinsic  # type: ignore[untyped-decorator]
def view(typing_context: Any, buffer: Any, place: Any, dtype: Any) -> Any:
    """`np.frombuffer(buffer, dtype, offset=place[0])` in the shape `place[1:]`, of one or two axes, with no checks."""
    result = types.Array(dtype.dtype, len(place) - 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        offset, *shape = (builder.extract_value(arguments[1], k) for k in range(len(place)))
        source, array = (
            context.make_array(buffer)(context, builder, arguments[0]),
            context.make_array(result)(context, builder),
        )
        size = context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(result.dtype)))
        data = builder.bitcast(builder.gep(source.data, [offset]), array.data.type)
        strides = [*(builder.mul(size, length) for length in shape[1:]), size]
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
        return array._getvalue()

    return result(buffer, types.UniTuple(types.intp, len(place)), dtype), generate


@intrinsic  # type: ignore[untyped-decorator]
def at_address(typing_context: Any, address: Any, like: Any) -> Any:
    """An array of the type and shape of `like`, whose data is at that address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(like)(context, builder, arguments[1])
        array.data = builder.inttoptr(arguments[0], array.data.type)
        return array._getvalue()

    return like(types.int64, like), generate


@intrinsic  # type: ignore[untyped-decorator]
def between(typing_context: Any, values: Any, first: Any, low: Any, high: Any) -> Any:
    """Return a mask whose bit k says `low <= values[first + k] <= high`, for LANES float32 values at once."""
    vector = ir.VectorType(ir.FloatType(), LANES)

    def spread(builder: Any, value: Any) -> Any:
        one = builder.insert_element(vector(None), value, ir.IntType(32)(0))
        return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = builder.gep(context.make_array(values)(context, builder, arguments[0]).data, [arguments[1]])
        lanes = builder.load(builder.bitcast(data, vector.as_pointer()), align=4)
        above = builder.fcmp_ordered(">=", lanes, spread(builder, arguments[2]))
        below = builder.fcmp_ordered("<=", lanes, spread(builder, arguments[3]))
        return builder.zext(builder.bitcast(builder.and_(above, below), ir.IntType(LANES)), ir.IntType(64))

    return types.int64(values, types.intp, types.float32, types.float32), generate


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(typing_context: Any, mask: Any) -> Any:
    """The position of a nonzero mask's lowest set bit."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(values[0], ir.IntType(1)(1))


@intrinsic  # type: ignore[untyped-decorator]
def bit_count(typing_context: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic  # type: ignore[untyped-decorator]
def _bits(typing_context: Any, value: Any) -> Any:
    return types.int64(types.float64), lambda context, builder, _, values: builder.bitcast(values[0], ir.IntType(64))


@kernel
def rough_log(value: float) -> float:
    """The natural logarithm of a positive number to within 0.006, from its bits. It never falls as `value` rises."""
    bits = _bits(value)
    fraction = (bits & ((1 << _MANTISSA_BITS) - 1)) * 2.0**-_MANTISSA_BITS
    return float((bits * 2.0**-_MANTISSA_BITS - 1023.0 + 0.3466 * fraction * (1.0 - fraction)) * _LN2)


@kernel
def lesser(value: float, bound: float) -> float:
    """`min` in one instruction. NaN gives `bound`."""
    return value if value < bound else bound


@kernel
def greater(value: float, bound: float) -> float:
    """`max` in one instruction. NaN gives `bound`."""
    return value if value > bound else bound


@kernel
def clip(value: float, low: float, high: float) -> float:
    return lesser(greater(value, low), high)


@kernel
def relative_difference(a: float, b: float) -> float:
    """Of two positive numbers: close to log(a / b) when they are alike, and never beyond 2."""
    return 2.0 * (a - b) / (a + b)


@kernel
def overlap(a: float, a_size: float, b: float, b_size: float) -> float:
    """The length that two spans share, given their centres."""
    return clip(0.5 * (a_size + b_size) - abs(a - b), 0.0, lesser(a_size, b_size))
