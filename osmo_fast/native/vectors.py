"""Short vectors that live in registers, for Numba.

They have + - * / and abs, with a number standing for all lanes, and `vector[lane]`. Each lane is rounded as a lone
number would be, so every instruction set gives the same bits.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

type Vector = Any
_I32 = ir.IntType(32)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"{dtype}x{lanes}")


@register_model(VectorType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.lanes))


def _order(lanes: list[int]) -> Any:
    return ir.VectorType(_I32, len(lanes))(lanes)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, kind: VectorType) -> Any:
    if isinstance(given, VectorType):
        return value
    number = context.cast(builder, value, given, kind.dtype)
    one = builder.insert_element(context.get_value_type(kind)(None), number, _I32(0))
    return builder.shuffle_vector(one, one, _order([0] * kind.lanes))


def _common(a: Any, b: Any) -> VectorType | None:
    for one, other in (a, b), (b, a):
        if isinstance(one, VectorType) and (other == one or isinstance(other, types.Number)):
            return one
    return None


def _lanewise(combine: Callable[[Any, Any, Any], Any], *names: Any) -> None:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(values, signature.args, strict=True)
        return combine(builder, *(_as_vector(context, builder, *each, signature.return_type) for each in given))

    for name in names:
        type_callable(name)(lambda _: _common)
        for kinds in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
            lower_builtin(name, *kinds)(generate)


def least(value: Vector, bound: Vector) -> Vector:
    """The lesser in each lane. NaN gives `bound`."""


def most(value: Vector, bound: Vector) -> Vector:
    """The greater in each lane. NaN gives `bound`."""


_lanewise(lambda builder, a, b: builder.fadd(a, b), operator.add, operator.iadd)
_lanewise(lambda builder, a, b: builder.fsub(a, b), operator.sub, operator.isub)
_lanewise(lambda builder, a, b: builder.fmul(a, b), operator.mul, operator.imul)
_lanewise(lambda builder, a, b: builder.fdiv(a, b), operator.truediv)
_lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b), least)
_lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), most)


def _call(builder: Any, name: str, kind: VectorType, *values: Any) -> Any:
    name = f"llvm.{name}.v{kind.lanes}f{kind.dtype.bitwidth}"
    form = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, form, name), values)


type_callable(abs)(lambda _: lambda value: value if isinstance(value, VectorType) else None)
lower_builtin(abs, VectorType)(lambda _, builder, signature, values: _call(builder, "fabs", *signature.args, *values))
type_callable(operator.getitem)(lambda _: lambda value, lane: value.dtype if isinstance(value, VectorType) else None)
lower_builtin(operator.getitem, VectorType, types.Integer)(
    lambda _, builder, __, values: builder.extract_element(*values)
)


@intrinsic  # type: ignore[untyped-decorator]
def squash(typing_context: Any, value: Any) -> Any:
    """Of float32 lanes: log2(1 + |x|) with the sign of x, exact at powers of two and straight between them."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        reals, wholes = values[0].type, ir.VectorType(_I32, value.lanes)
        one = reals([1.0] * value.lanes)
        bits = builder.bitcast(builder.fadd(_call(builder, "fabs", value, values[0]), one), wholes)
        log = builder.sitofp(builder.sub(bits, builder.bitcast(one, wholes)), reals)
        return _call(builder, "copysign", value, builder.fmul(log, reals([2.0**-23] * value.lanes)), values[0])

    return value(value), generate


@intrinsic  # type: ignore[untyped-decorator]
def vector(typing_context: Any, numbers: Any) -> Any:
    """Of float64, from a tuple of numbers."""
    kind = VectorType(types.float64, len(numbers))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = context.get_value_type(kind)(None)
        for lane in range(kind.lanes):
            result = builder.insert_element(result, builder.extract_value(values[0], lane), _I32(lane))
        return result

    return kind(types.UniTuple(types.float64, kind.lanes)), generate


def shuffler(*lanes: int) -> Callable[..., Vector]:
    """Return a function that picks these lanes of a vector, or of two in a row."""

    def pick(typing_context: Any, one: Any, other: Any = None) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.shuffle_vector(values[0], values[other == one], _order(list(lanes)))

        return VectorType(one.dtype, len(lanes))(one, other or types.Omitted(None)), generate

    return intrinsic(pick)  # type: ignore[no-any-return]


def _loader(lanes: int) -> Callable[[Any], Vector]:
    kind = VectorType(types.float64, lanes)

    def load(typing_context: Any, record: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(builder.bitcast(values[0], context.get_value_type(kind).as_pointer()), align=8)

        return kind(record), generate

    return intrinsic(load)  # type: ignore[no-any-return]


load4, load8, load16 = _loader(4), _loader(8), _loader(16)  # the float64 numbers that a record begins with


@intrinsic  # type: ignore[untyped-decorator]
def store(typing_context: Any, record: Any, value: Any) -> Any:
    """Write the numbers that a record begins with. One of half the vector's bytes gets them in float32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        narrow = record.size == 4 * value.lanes
        written = builder.fptrunc(values[1], ir.VectorType(ir.FloatType(), value.lanes)) if narrow else values[1]
        builder.store(written, builder.bitcast(values[0], written.type.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.none(record, value), generate


WIDE = 16  # float32 lanes
_SINGLES = VectorType(types.float32, WIDE)


def _place(context: Any, builder: Any, array: Any, values: Any) -> Any:
    first = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
    return builder.bitcast(first, context.get_value_type(_SINGLES).as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load_wide(typing_context: Any, array: Any, first: Any) -> Any:
    """`array[first : first + WIDE]`, of float32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_place(context, builder, array, values), align=4)

    return _SINGLES(array, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def store_wide(typing_context: Any, array: Any, first: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _place(context, builder, array, values), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, _SINGLES), generate
