"""Named fields over a block of lanes: how a task or an agent declares its state, and how kernels reach it.

A record is two addresses. The header, shared by all blocks, has two slots per field: a constant's value, a
table's address and length, or the offset and number of a field's rows. The block has the rows themselves,
each holding one number per lane. `blocks.py` builds both.
"""

import operator
import zlib
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from evoarena.kernels.packs import LANES, PackType

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_BYTES = ir.IntType(8).as_pointer()
_STORED_AS = {name: np.dtype(name) for name in ("int32", "int64", "uint64", "float32", "float64")}
_STORED_AS["bool"] = np.dtype("int32")


class Field(NamedTuple):
    kind: str
    dtype: str

    @property
    def stored(self) -> np.dtype[Any]:
        return _STORED_AS[self.dtype]


def _field(kind: str, dtype: Any) -> Any:
    if np.dtype(dtype).name not in _STORED_AS:
        raise TypeError(f"A field holds one of {', '.join(_STORED_AS)}, not {np.dtype(dtype).name}.")
    return Field(kind, np.dtype(dtype).name)


def constant(dtype: Any) -> Any:
    """One number for all lanes, fixed when the record is laid out."""
    return _field("constant", dtype)


def table(dtype: Any) -> Any:
    """A flat read-only array for all lanes."""
    return _field("table", dtype)


def per_lane(dtype: Any) -> Any:
    """One number in each lane."""
    return _field("per_lane", dtype)


def rows(dtype: Any) -> Any:
    """Several numbers in each lane. Index it with a number, or with a pack to give each lane its own row."""
    return _field("rows", dtype)


class Record:
    """Subclass this with fields as class attributes. Inherited fields keep their place."""

    _fields: ClassVar[tuple[tuple[str, Field], ...]] = ()

    # The first two fields of every record cover all its rows, to copy a lane without knowing the rest.
    narrow_rows = rows(np.int32)
    wide_rows = rows(np.int64)

    def __init_subclass__(cls) -> None:
        declared = [item for base in reversed(cls.__mro__) for item in vars(base).items()]
        cls._fields = tuple({name: field for name, field in declared if isinstance(field, Field)}.items())


class RecordType(types.Type):
    """A whole block, whose fields are packs, or with `single` one lane of it, whose fields are numbers."""

    def __init__(self, fields: tuple[tuple[str, Field], ...], single: bool) -> None:
        self.fields, self.single = fields, single
        listed = ",".join(f"{name}:{field.kind}:{field.dtype}" for name, field in fields)
        super().__init__(f"{'lane' if single else 'block'}({listed})")

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        return f"record{zlib.crc32(self.name.encode())}", ()


class RowsType(types.Type):
    def __init__(self, dtype: Any, packed: bool, stride: int) -> None:
        self.dtype, self.packed, self.stride = dtype, packed, stride
        super().__init__(f"rows({dtype},{packed},{stride})")

    def item(self, index: Any = None) -> Any:
        return PackType(self.dtype) if self.packed or isinstance(index, PackType) else self.dtype


@register_model(RecordType)
class _RecordModel(models.StructModel):
    def __init__(self, manager: Any, record: RecordType) -> None:
        members = [("header", types.voidptr), ("block", types.voidptr), ("lane", types.int64)]
        super().__init__(manager, record, members)


@register_model(RowsType)
class _RowsModel(models.StructModel):
    def __init__(self, manager: Any, rows_type: RowsType) -> None:
        super().__init__(manager, rows_type, [("start", types.voidptr), ("count", types.int64)])


def _rows_type(record: RecordType, field: Field) -> RowsType:
    dtype = numba.from_dtype(np.dtype(field.dtype))
    if field.kind in ("constant", "table"):
        return RowsType(dtype, packed=False, stride=1)
    return RowsType(dtype, packed=not record.single, stride=LANES)


@infer_getattr
class _RecordAttributes(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        field = dict(record.fields).get(name)
        if field is None:
            return None
        rows_type = _rows_type(record, field)
        return rows_type if field.kind in ("rows", "table") else rows_type.item()


def _header_slot(builder: Any, record: Any, slot: int, value_type: Any) -> Any:
    address = builder.gep(builder.extract_value(record, 0), [_I64(8 * slot)])
    value = builder.load(builder.bitcast(address, value_type.as_pointer()))
    # Promising that the header never changes lets LLVM keep constants in registers across stores.
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _locate(context: Any, builder: Any, record_type: RecordType, record: Any, name: str) -> tuple[Field, Any]:
    """A field's declaration, with a constant's value or else the field's rows."""
    slot = 2 * [known for known, _ in record_type.fields].index(name)
    field = dict(record_type.fields)[name]
    rows_type = _rows_type(record_type, field)
    if field.kind == "constant":
        stored = numba.from_dtype(field.stored)
        value = _header_slot(builder, record, slot, context.get_value_type(stored))
        return field, context.cast(builder, value, stored, rows_type.dtype)
    if field.kind == "table":
        start = _header_slot(builder, record, slot, _BYTES)
    else:
        offset = _header_slot(builder, record, slot, _I64)
        if record_type.single:
            offset = builder.add(
                offset, builder.mul(builder.extract_value(record, 2), _I64(field.stored.itemsize))
            )
        start = builder.gep(builder.extract_value(record, 1), [offset])
    count = _header_slot(builder, record, slot + 1, _I64)
    return field, cgutils.make_anonymous_struct(builder, [start, count])


def access(
    context: Any, builder: Any, rows_type: RowsType, rows_value: Any, index: Any, new_value: Any = None
) -> Any:
    """Load the item at `index`, or store `new_value` there."""
    scattered = isinstance(index.type, ir.VectorType)
    stored = types.int32 if rows_type.dtype == types.boolean else rows_type.dtype
    start = builder.bitcast(builder.extract_value(rows_value, 0), context.get_value_type(stored).as_pointer())
    item = rows_type.item(PackType(types.int32) if scattered else None)
    stored_item = PackType(stored) if isinstance(item, PackType) else stored
    if numba.config.BOUNDSCHECK:
        each = [builder.extract_element(index, _I32(lane)) for lane in range(LANES)] if scattered else [index]
        for row in each:
            outside = builder.icmp_unsigned(
                ">=", builder.sext(row, _I64), builder.extract_value(rows_value, 1)
            )
            with builder.if_then(outside, likely=False):
                context.call_conv.return_user_exc(builder, IndexError, ("row index out of bounds",))
    if new_value is not None:
        new_value = context.cast(builder, new_value, item, stored_item)
    if scattered:
        value = _scatter_or_gather(
            builder, rows_type, start, index, context.get_value_type(stored_item), new_value
        )
    else:
        address = builder.gep(start, [builder.mul(index, _I64(rows_type.stride))])
        address = builder.bitcast(address, context.get_value_type(stored_item).as_pointer())
        value = (
            builder.load(address, align=4)
            if new_value is None
            else builder.store(new_value, address, align=4)
        )
    return context.cast(builder, value, stored_item, item) if new_value is None else context.get_dummy_value()


def _scatter_or_gather(
    builder: Any, rows_type: RowsType, start: Any, index: Any, vector: Any, new_value: Any
) -> Any:
    own_lane = list(range(LANES)) if rows_type.packed else [0] * LANES
    offsets = builder.add(builder.mul(index, index.type([rows_type.stride] * LANES)), index.type(own_lane))
    # Hidden from LLVM, which would widen these sums to 64 bits and so need two gathers in place of one.
    offsets = builder.and_(offsets, index.type([2**31 - 1] * LANES))
    addresses = builder.gep(start, [offsets], source_etype=vector.element)
    addresses.type = ir.VectorType(
        start.type, LANES
    )  # llvmlite does not know that a vector index gives a vector
    everywhere = ir.VectorType(ir.IntType(1), LANES)([1] * LANES)
    if new_value is None:
        name, result, values = "gather", vector, [addresses, _I32(4), everywhere, vector(ir.Undefined)]
    else:
        name, result, values = "scatter", ir.VoidType(), [new_value, addresses, _I32(4), everywhere]
    name = f"llvm.masked.{name}.v{LANES}{vector.element.intrinsic_name}.v{LANES}p0"
    prototype = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), values)


@lower_getattr_generic(RecordType)
def _get_field(context: Any, builder: Any, record_type: RecordType, record: Any, name: str) -> Any:
    field, value = _locate(context, builder, record_type, record, name)
    if field.kind == "per_lane":
        return access(context, builder, _rows_type(record_type, field), value, _I64(0))
    return value


@lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: Any, call: Any, values: Sequence[Any], name: str) -> Any:
    field, rows_value = _locate(context, builder, call.args[0], values[0], name)
    if field.kind != "per_lane":
        raise TypeError(f"Only per_lane fields can be assigned, and {name} is declared with {field.kind}().")
    return access(context, builder, _rows_type(call.args[0], field), rows_value, _I64(0), values[1])


def _index_type(index: Any) -> Any:
    return PackType(types.int32) if isinstance(index, PackType) else types.int64


@infer_global(operator.getitem)
class _GetRow(AbstractTemplate):
    def generic(self, arguments: Sequence[Any], _: Any) -> Any:
        holder, index = arguments
        return holder.item(index)(holder, _index_type(index)) if isinstance(holder, RowsType) else None


@infer_global(operator.setitem)
class _SetRow(AbstractTemplate):
    def generic(self, arguments: Sequence[Any], _: Any) -> Any:
        holder, index, _ = arguments
        return (
            types.none(holder, _index_type(index), holder.item(index))
            if isinstance(holder, RowsType)
            else None
        )


@infer_global(len)
class _CountRows(AbstractTemplate):
    def generic(self, arguments: Sequence[Any], _: Any) -> Any:
        return types.int64(*arguments) if isinstance(arguments[0], RowsType) else None


@lower_builtin(operator.getitem, RowsType, types.Any)
@lower_builtin(operator.setitem, RowsType, types.Any, types.Any)
def _get_or_set_row(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    return access(context, builder, call.args[0], *values)


@lower_builtin(len, RowsType)
def _count_rows(_: Any, builder: Any, __: Any, values: Sequence[Any]) -> Any:
    return builder.extract_value(values[0], 1)


@intrinsic
def lane_of(_: Any, block: Any, lane: Any) -> Any:
    """One lane of a block, whose fields are plain numbers."""
    call = RecordType(block.fields, single=True)(block, types.int64)
    return call, lambda _, builder, __, values: builder.insert_value(values[0], values[1], 2)


@intrinsic
def run_kernel(_: Any, address: Any, record: Any) -> Any:
    """Call the result of `compiling.callback` on a block or a lane."""

    def emit(context: Any, builder: Any, _: Any, values: Sequence[Any]) -> Any:
        prototype = ir.FunctionType(context.get_value_type(types.void), [values[1].type])
        builder.call(builder.inttoptr(values[0], prototype.as_pointer()), [values[1]])
        return context.get_dummy_value()

    return types.none(types.int64, record), emit


def opener(record: type[Record]) -> Any:
    """A kernel `open(header, block)` that turns two addresses into a block of this record."""
    record_type = RecordType(record._fields, single=False)

    @intrinsic
    def open_block(_: Any, header: Any, block: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, values: Sequence[Any]) -> Any:
            pointers = [builder.inttoptr(address, _BYTES) for address in values]
            return cgutils.make_anonymous_struct(builder, [*pointers, _I64(0)])

        return record_type(types.int64, types.int64), emit

    return open_block


@intrinsic
def take_next(_: Any, counter: Any) -> Any:
    """Add one to an int64 array's first item, safely among threads, and return what it was."""

    def emit(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
        first = context.make_array(call.args[0])(context, builder, values[0]).data
        return builder.atomic_rmw("add", first, _I64(1), "monotonic")

    return types.int64(counter), emit
