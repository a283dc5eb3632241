"""Short vectors and raw pointers for Numba.

The solvers' loops are too short for automatic vectorisation to pay. A `Vector` is an LLVM vector,
which LLVM maps onto whatever registers the machine has. It takes + - * / < > == with another vector
or with a number.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from selftaught.solvers.jit import watch

watch(globals())
LANES = 16
_FLAGS = ("contract", "nsz")
_INT, _INTP = ir.IntType(32), ir.IntType(types.intp.bitwidth)


class Vector(types.Type):
    """The Numba type of `lanes` values of one dtype."""

    def __init__(self, dtype: Any, lanes: int = LANES) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _constant(values: Any) -> Any:
    return ir.Constant(ir.VectorType(_INT, len(values)), list(values))


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, vector.dtype), _INT(0))
    return builder.shuffle_vector(first, empty, _constant([0] * vector.lanes))


def _call(builder: Any, name: str, vector: Vector, arguments: list[Any], suffix: str = "") -> Any:
    """One of LLVM's functions, whose result has the type of its last argument."""
    name = f"llvm.{name}.v{vector.lanes}f{vector.dtype.bitwidth}{suffix}"
    kind = ir.FunctionType(arguments[-1].type, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), arguments)


def _define(function: Callable[..., Any], emit: Callable[..., Any], compares: bool = False) -> None:
    def vector_among(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, Vector)), None)

    def result(left: Any, right: Any) -> Any:
        vector = vector_among(left, right)
        return Vector(types.boolean, vector.lanes) if vector and compares else vector

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, pairs = vector_among(*signature.args), zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, value, kind, vector) for value, kind in pairs))

    type_callable(function)(lambda _: result)
    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *kinds)(lower)


def _larger(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


def _add(builder: Any, x: Any, y: Any) -> Any:
    return builder.add(x, y) if x.type.element == _INT else builder.fadd(x, y, flags=_FLAGS)


def larger(x: Any, y: Any) -> Any:
    """The greater of two numbers, or in each lane; y where either is NaN."""


def smaller(x: Any, y: Any) -> Any:
    """The lesser of two numbers; y where either is NaN."""


def _define_choice(function: Callable[..., Any], comparison: str) -> None:
    """Define `larger` or `smaller` for numbers. Numba would compile `max` apart for each pair of types."""

    def typer(context: Any) -> Any:
        def result(x: Any, y: Any) -> Any:
            numbers = isinstance(x, types.Number) and isinstance(y, types.Number)
            return context.unify_types(types.unliteral(x), types.unliteral(y)) if numbers else None

        return result

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, pairs = signature.return_type, zip(values, signature.args, strict=True)
        x, y = (context.cast(builder, value, given, kind) for value, given in pairs)
        compare = builder.fcmp_ordered if isinstance(kind, types.Float) else builder.icmp_signed
        return builder.select(compare(comparison, x, y), x, y)

    type_callable(function)(typer)
    lower_builtin(function, types.Number, types.Number)(lower)


_define_choice(larger, ">")
_define_choice(smaller, "<")
_define(larger, _larger)
_define(operator.add, _add)
_define(operator.sub, lambda builder, x, y: builder.fsub(x, y, flags=_FLAGS))
_define(operator.mul, lambda builder, x, y: builder.fmul(x, y, flags=_FLAGS))
_define(operator.truediv, lambda builder, x, y: builder.fdiv(x, y, flags=_FLAGS))
_define(operator.gt, lambda builder, x, y: builder.fcmp_ordered(">", x, y), compares=True)
_define(operator.lt, lambda builder, x, y: builder.fcmp_ordered("<", x, y), compares=True)
_define(operator.eq, lambda builder, x, y: builder.fcmp_ordered("==", x, y), compares=True)


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """The address of an array's first value."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), lower


@intrinsic
def as_integers(_: Any, start: Any) -> Any:
    """The same address, taken to hold int32."""
    kind = types.CPointer(types.int32)
    return kind(start), lambda context, builder, _, xs: builder.bitcast(xs[0], context.get_value_type(kind))


@intrinsic
def at(_: Any, start: Any, offset: Any) -> Any:
    """The address of `start[offset]`."""
    return start(start, types.intp), lambda context, builder, _, values: builder.gep(values[0], values[1:])


@intrinsic
def aligned(_: Any, start: Any) -> Any:
    """The first address from `start` on that begins a cache line."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        gap = builder.and_(builder.neg(builder.ptrtoint(values[0], _INTP)), _INTP(63))
        return builder.gep(values[0], [builder.udiv(gap, _INTP(start.dtype.bitwidth // 8))])

    return start(start), lower


def loader(lanes_for: Callable[[Any], int]) -> Any:
    """A function `load(start, offset)` of `lanes_for(dtype)` consecutive values."""

    @intrinsic
    def load(_: Any, start: Any, offset: Any) -> Any:
        vector = Vector(start.dtype, lanes_for(start.dtype))

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            place = builder.gep(values[0], values[1:])
            return builder.load(builder.bitcast(place, context.get_value_type(vector).as_pointer()), align=1)

        return vector(start, types.intp), lower

    return load


load = loader(lambda _: LANES)


@intrinsic
def load_tail(_: Any, start: Any, size: Any) -> Any:
    """What whole vectors leave of `size` values, then zeros. Nothing past them is read."""
    vector = Vector(start.dtype)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        count = builder.and_(values[1], _INTP(LANES - 1))
        place = builder.gep(values[0], [builder.sub(values[1], count)])
        limit = _spread(context, builder, count, types.intp, Vector(types.int32))
        mask = builder.icmp_signed("<", _constant(range(LANES)), limit)
        zeros = ir.Constant(context.get_value_type(vector), None)
        place = builder.bitcast(place, zeros.type.as_pointer())
        return _call(builder, "masked.load", vector, [place, _INT(1), mask, zeros], ".p0")

    return vector(start, types.intp), lower


@intrinsic
def store(_: Any, start: Any, offset: Any, vector: Any) -> Any:
    """Write the lanes from `start[offset]` on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = builder.bitcast(builder.gep(values[0], values[1:2]), values[2].type.as_pointer())
        builder.store(values[2], place, align=1)

    return types.void(start, types.intp, vector), lower


@intrinsic
def keep_loops_rolled(_: Any) -> Any:
    """Stop LLVM from unrolling the caller's loops. For a few rounds that only adds branches to mispredict.

    Numba optimises each part before it is inlined, so each part with such loops has to ask.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.function.attributes.add("optsize")

    return types.void(), lower


@intrinsic
def store_unless(_: Any, start: Any, vector: Any, mask: Any) -> Any:
    """Write the integer lanes that are not in the mask, one after the other; return their number."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [values[1], values[0], builder.not_(values[2])]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        name = f"llvm.masked.compressstore.v{LANES}i32"
        builder.call(builder.module.declare_intrinsic(name, fnty=kind), arguments)
        return builder.zext(builder.ctpop(builder.bitcast(arguments[2], ir.IntType(LANES))), _INTP)

    return types.intp(start, vector, mask), lower


@intrinsic
def gather(_: Any, start: Any, indices: Any) -> Any:
    """`start[indices[i]]` in lane i, for a pointer `indices`."""
    vector = Vector(start.dtype)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = ir.Constant(context.get_value_type(vector), ir.Undefined)
        for i in map(_INT, range(LANES)):
            index = builder.load(builder.gep(values[1], [i]))
            result = builder.insert_element(result, builder.load(builder.gep(values[0], [index])), i)
        return result

    return vector(start, indices), lower


@intrinsic
def filled(_: Any, like: Any, value: Any) -> Any:
    """`value` in every lane of a vector like the given one, or like one loaded from the given pointer."""
    vector = like if isinstance(like, Vector) else Vector(like.dtype)
    return vector(like, value), lambda context, builder, _, xs: _spread(
        context, builder, xs[1], value, vector
    )


@intrinsic
def lane_count(_: Any, vector: Any) -> Any:
    """The number of the vector's lanes."""
    return types.intp(vector), lambda *_: _INTP(vector.lanes)


@intrinsic
def lane_numbers(_: Any, start: Any) -> Any:
    """0, 1, 2, ... in the pointer's dtype."""
    vector = Vector(start.dtype)
    return vector(start), lambda context, *_: ir.Constant(context.get_value_type(vector), list(range(LANES)))


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen`, a vector or a number, in the lanes of the mask, and the vector `other` elsewhere."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], _spread(context, builder, values[1], chosen, other), values[2])

    return other(mask, chosen, other), lower


@intrinsic
def rounded(_: Any, like: Any, number: Any) -> Any:
    """The number in the pointer's dtype."""
    return like.dtype(like, number), lambda context, builder, _, xs: context.cast(
        builder, xs[1], number, like.dtype
    )


@intrinsic
def pick(_: Any, vector: Any, lane: Any) -> Any:
    """One lane's value."""
    return vector.dtype(vector, types.intp), lambda context, builder, _, xs: builder.extract_element(*xs)


@intrinsic
def root(_: Any, vector: Any) -> Any:
    """The square root of each lane."""
    return vector(vector), lambda context, builder, _, values: _call(builder, "sqrt", vector, list(values))


@intrinsic
def first(_: Any, mask: Any) -> Any:
    """The first lane of the mask, or LANES if it is empty."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(LANES))
        return builder.zext(builder.cttz(bits, ir.IntType(1)(0)), _INTP)

    return types.intp(mask), lower


@intrinsic
def pair_sums(_: Any, left: Any, right: Any) -> Any:
    """The sums of neighbouring lanes: first those of `left`, then those of `right`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = (builder.shuffle_vector(*values, _constant(range(side, 2 * LANES, 2))) for side in (0, 1))
        return _add(builder, *sides)

    return left(left, right), lower


def _reduction(combine: Callable[..., Any]) -> Any:
    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            rest = values[0]
            while (half := rest.type.count // 2) > 0:
                halves = (_constant(range(start, start + half)) for start in (0, half))
                rest = combine(builder, *(builder.shuffle_vector(rest, rest, lanes) for lanes in halves))
            return builder.extract_element(rest, _INT(0))

        return vector.dtype(vector), lower

    return reduce


greatest = _reduction(_larger)
total = _reduction(_add)
