"""A Numba type for one number per lane, so that a kernel reads like scalar code and runs as SIMD.

Arithmetic on packs follows NumPy: a plain number takes the pack's type, and comparisons give masks. There is
no `if` on a mask; use `where`. The functions here also take plain numbers, so one helper can serve both.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

LANES = 16

Pack: TypeAlias = Any  # what type annotations call a pack, or a plain number in its place
_NUMBERS = (types.Number, types.Boolean)
_INDEX = ir.IntType(32)


class PackType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"pack({dtype})")

    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, (PackType, *_NUMBERS)) else None

    def unify(self, _: Any, other: Any) -> Any:
        return _common((self, other)) if isinstance(other, (PackType, *_NUMBERS)) else None


@register_model(PackType)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: PackType) -> None:
        super().__init__(manager, pack, ir.VectorType(manager.lookup(pack.dtype).get_value_type(), LANES))


def _element(numba_type: Any) -> Any:
    return numba_type.dtype if isinstance(numba_type, PackType) else types.unliteral(numba_type)


def _rank(dtype: Any) -> tuple[int, int]:
    kind = 2 if isinstance(dtype, types.Float) else 1 if isinstance(dtype, types.Integer) else 0
    return kind, getattr(dtype, "bitwidth", 1)


def _common(operands: Sequence[Any]) -> Any:
    """The type in which these operands meet."""
    widest = max(map(_element, operands), key=_rank)
    packs = [operand.dtype for operand in operands if isinstance(operand, PackType)]
    if not packs:
        return widest
    dtype = max(packs, key=_rank)
    if _rank(widest)[0] > _rank(dtype)[0]:
        dtype = types.float32 if isinstance(widest, types.Float) else types.int32
    return PackType(dtype)


def _like(model: Sequence[Any], dtype: Any) -> Any:
    return PackType(dtype) if any(isinstance(operand, PackType) for operand in model) else dtype


def _llvm(builder: Any, name: str, *values: Any) -> Any:
    """Call an LLVM intrinsic whose result has the type of its first argument."""
    first = values[0].type
    suffix = (
        f"v{LANES}{first.element.intrinsic_name}"
        if isinstance(first, ir.VectorType)
        else first.intrinsic_name
    )
    prototype = ir.FunctionType(first, [value.type for value in values])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, prototype, f"llvm.{name}.{suffix}"), values
    )


def _constant(like: Any, number: int) -> Any:
    return like.type([number] * LANES if isinstance(like.type, ir.VectorType) else number)


@lower_cast(types.Number, PackType)
@lower_cast(types.Boolean, PackType)
def _broadcast(context: Any, builder: Any, source: Any, target: PackType, value: Any) -> Any:
    empty = context.get_value_type(target)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, source, target.dtype), _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INDEX, LANES)([0] * LANES))


@lower_cast(PackType, PackType)
def _convert(context: Any, builder: Any, source: PackType, target: PackType, value: Any) -> Any:
    (from_kind, from_bits), (to_kind, to_bits) = _rank(source.dtype), _rank(target.dtype)
    result, signed = context.get_value_type(target), getattr(source.dtype, "signed", False)
    if to_kind == 0:
        return _compare("!=")(builder, source.dtype, value, _constant(value, 0))
    if from_kind == to_kind == 2:
        return (builder.fpext if to_bits > from_bits else builder.fptrunc)(value, result)
    if to_kind == 2:
        return (builder.sitofp if signed else builder.uitofp)(value, result)
    if from_kind == 2:
        return builder.fptosi(value, result)
    return (builder.trunc if to_bits < from_bits else builder.sext if signed else builder.zext)(value, result)


def _elementwise(function: Any, emit: Callable[..., Any], *, gives: str = "same") -> None:
    """Teach Numba `function` on packs. `emit(builder, dtype, *values)` writes its instructions."""
    is_ours = getattr(function, "__module__", "") == __name__

    class Template(AbstractTemplate):
        key = function

        def generic(self, operands: Sequence[Any], keywords: Any) -> Any:
            numeric = all(isinstance(operand, (PackType, *_NUMBERS)) for operand in operands)
            if keywords or not numeric or not (is_ours or isinstance(_common(operands), PackType)):
                return None
            common = _common([*operands, types.float32] if gives == "float" else operands)
            result = _like(operands, types.boolean) if gives == "mask" else common
            return signature(result, *[common] * len(operands))

    def lower(_: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
        return emit(builder, _element(call.args[0]), *values)

    infer_global(function, types.Function(Template))
    for operand in (PackType, *_NUMBERS) if is_ours else (PackType,):
        for count in 1, 2, 3:
            lower_builtin(function, *[operand] * count)(lower)


def _instruction(for_floats: str, for_signed: str, for_unsigned: str = "") -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, *values: Any) -> Any:
        for_integers = for_signed if getattr(dtype, "signed", False) else for_unsigned or for_signed
        return getattr(builder, for_floats if isinstance(dtype, types.Float) else for_integers)(*values)

    return emit


def _compare(relation: str) -> Callable[..., Any]:
    for_floats = "fcmp_unordered" if relation == "!=" else "fcmp_ordered"
    compare = _instruction(for_floats, "icmp_signed", "icmp_unsigned")
    return lambda builder, dtype, a, b: compare(builder, dtype, relation, a, b)


def _pick(relation: str) -> Callable[..., Any]:
    return lambda builder, dtype, a, b: builder.select(_compare(relation)(builder, dtype, b, a), b, a)


def _absolute(builder: Any, dtype: Any, value: Any) -> Any:
    if isinstance(dtype, types.Float):
        return _llvm(builder, "fabs", value)
    return _pick(">")(builder, dtype, value, builder.sub(_constant(value, 0), value))


def _only_in_kernels() -> Any:
    raise TypeError("This function exists only inside kernels.")


def minimum(a: Pack, b: Pack) -> Pack:
    """The smaller one. Like Python's `min`, it keeps `a` if either is NaN."""
    return _only_in_kernels()


def maximum(a: Pack, b: Pack) -> Pack:
    """The larger one. Like Python's `max`, it keeps `a` if either is NaN."""
    return _only_in_kernels()


def sqrt(x: Pack) -> Pack:
    return _only_in_kernels()


def floor(x: Pack) -> Pack:
    return _only_in_kernels()


def multiply_add(a: Pack, b: Pack, c: Pack) -> Pack:
    """`a * b + c`, in one instruction where the processor has one."""
    return _only_in_kernels()


for _name, _emit in {
    "add": _instruction("fadd", "add"),
    "sub": _instruction("fsub", "sub"),
    "mul": _instruction("fmul", "mul"),
    "and": _instruction("", "and_"),
    "or": _instruction("", "or_"),
    "xor": _instruction("", "xor"),
    "lshift": _instruction("", "shl"),
    "rshift": _instruction("", "ashr", "lshr"),
}.items():
    _elementwise(getattr(operator, f"__{_name}__"), _emit)
    _elementwise(getattr(operator, f"__i{_name}__"), _emit)
for _name, _relation in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _elementwise(getattr(operator, _name), _compare(_relation), gives="mask")
_elementwise(operator.truediv, _instruction("fdiv", ""), gives="float")
_elementwise(operator.itruediv, _instruction("fdiv", ""), gives="float")
_elementwise(
    operator.neg, lambda builder, dtype, x: _instruction("fsub", "sub")(builder, dtype, _constant(x, 0), x)
)
_elementwise(operator.invert, lambda builder, _, x: builder.xor(x, _constant(x, -1)))
_elementwise(abs, _absolute)
_elementwise(minimum, _pick("<"))
_elementwise(maximum, _pick(">"))
_elementwise(sqrt, lambda builder, _, x: _llvm(builder, "sqrt", x), gives="float")
_elementwise(floor, lambda builder, _, x: _llvm(builder, "floor", x), gives="float")
_elementwise(multiply_add, lambda builder, _, *values: _llvm(builder, "fmuladd", *values), gives="float")


@intrinsic
def where(_: Any, mask: Pack, if_true: Pack, if_false: Pack) -> Any:
    result = _common((mask, if_true, if_false))
    call = result(_like([mask], types.boolean), result, result)
    return call, lambda _, builder, __, values: builder.select(*values)


@intrinsic
def convert(_: Any, value: Pack, dtype: Any) -> Any:
    """The same numbers in another NumPy type. Floats are cut towards zero."""
    result = _like([value], dtype.instance_type)
    return result(result, dtype), lambda _, __, ___, values: values[0]


@intrinsic
def reinterpret(_: Any, value: Pack, dtype: Any) -> Any:
    """The same bits as another NumPy type of the same size."""
    result = _like([value], dtype.instance_type)

    def emit(context: Any, builder: Any, _: Any, values: Sequence[Any]) -> Any:
        return builder.bitcast(values[0], context.get_value_type(result))

    return result(value, dtype), emit


@intrinsic
def lane_bits(_: Any, mask: Pack) -> Any:
    """A mask as one integer, lane 0 in the lowest bit. Zero means that it holds nowhere."""

    def emit(_: Any, builder: Any, __: Any, values: Sequence[Any]) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(PackType(types.boolean)), emit


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    """The lowest lane in the result of `lane_bits`."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], cgutils.false_bit)
