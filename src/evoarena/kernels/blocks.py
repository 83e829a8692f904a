"""The memory behind a record, and its fields as NumPy views."""

import math
import sys
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from evoarena import limits
from evoarena.kernels.compiling import callback, kernel
from evoarena.kernels.packs import LANES
from evoarena.kernels.records import Record, RecordType

_CACHE_LINE = 64


class Blocks:
    """Zeroed memory for `lanes` lanes of a record, in whole blocks.

    `values` gives each constant's number, each table's array and the length of each `rows` field. Tables and
    rows that it leaves out are empty.
    """

    def __init__(self, record: type[Record], values: Mapping[str, Any], lanes: int = LANES) -> None:
        self.record, self.lanes, self.values = record, lanes, dict(values)
        self.fields = dict(record._fields)
        if strangers := values.keys() - self.fields.keys():
            raise TypeError(f"{record.__name__} has no field {', '.join(sorted(strangers))}.")
        self._slots: dict[str, tuple[int, int]] = {}
        self.block_bytes = self._place_rows()
        self._place_shared_fields()
        self._header = np.array([self._slots[name] for name in self.fields], np.int64)
        size = self.block_bytes * math.ceil(lanes / LANES)
        limits.check(
            f"The memory in bytes for {lanes:,} lanes of {record.__name__}", size, limits.STATE_BYTES
        )
        spare = np.zeros(size + _CACHE_LINE, np.uint8)
        skip = -_address(spare) % _CACHE_LINE
        self._memory = spare[skip : skip + size].reshape(-1, self.block_bytes)
        self.header_address, self.address = _address(self._header), _address(self._memory)

    def _place_rows(self) -> int:
        offset = 0
        for whole, width in ("narrow_rows", 4), ("wide_rows", 8):
            start = offset
            for name, field in self.record._fields[2:]:
                if field.kind in ("per_lane", "rows") and field.stored.itemsize == width:
                    count = 1 if field.kind == "per_lane" else int(self.values.get(name, 0))
                    self._slots[name] = offset, count
                    offset += count * width * LANES
            self._slots[whole] = start, (offset - start) // (width * LANES)
        return offset

    def _place_shared_fields(self) -> None:
        for name, field in self.fields.items():
            if field.kind == "constant":
                if name not in self.values:
                    raise TypeError(f"The constant {self.record.__name__}.{name} was given no value.")
                bits = np.array(self.values[name], field.stored).tobytes().ljust(8, b"\0")
                self._slots[name] = int.from_bytes(bits, sys.byteorder, signed=True), 0
            elif field.kind == "table":
                array = self.values[name] = np.ascontiguousarray(
                    self.values.get(name, ()), field.stored
                ).ravel()
                self._slots[name] = _address(array), array.size

    def view(self, name: str) -> np.ndarray:
        """A field in place: (block, row, lane) for `rows`, (block, lane) for `per_lane`."""
        field, (offset, count) = self.fields[name], self._slots[name]
        raw = self._memory[:, offset : offset + count * LANES * field.stored.itemsize]
        view = raw.view(field.stored).reshape(len(raw), count, LANES)
        return view[:, 0] if field.kind == "per_lane" else view

    def read(self, name: str) -> np.ndarray:
        """A copy of a field with the lane first: (lane, row) or (lane,)."""
        view = np.moveaxis(self.view(name), -1, 1).astype(self.fields[name].dtype, order="C")
        return view.reshape(len(view) * LANES, *view.shape[2:])[: self.lanes]

    def write(self, name: str, by_lane: Any) -> None:
        view = np.moveaxis(self.view(name), -1, 1)
        padded = np.zeros(view.shape, view.dtype)
        padded.reshape(len(view) * LANES, *view.shape[2:])[: self.lanes] = by_lane
        view[...] = padded

    def lane(self, index: int) -> Any:
        """One lane with its fields as attributes, as a kernel sees it."""
        return _Lane(self, *divmod(index, LANES))

    def __reduce__(self) -> tuple[Any, ...]:
        return Blocks, (self.record, self.values, self.lanes), self._memory.tobytes()

    def __setstate__(self, memory: bytes) -> None:
        self._memory.reshape(-1)[:] = np.frombuffer(memory, np.uint8)


class _Lane:
    def __init__(self, blocks: Blocks, block: int, lane: int) -> None:
        vars(self).update(_blocks=blocks, _at=(block, ..., lane))

    def __getattr__(self, name: str) -> Any:
        blocks = vars(self).get("_blocks")
        if blocks is None or name not in blocks.fields:
            raise AttributeError(name)
        if blocks.fields[name].kind in ("constant", "table"):
            return blocks.values[name]
        value = blocks.view(name)[self._at]
        return value if value.ndim else value.astype(blocks.fields[name].dtype).item()

    def __setattr__(self, name: str, value: Any) -> None:
        self._blocks.view(name)[self._at] = value


def _address(array: np.ndarray) -> int:
    return array.ctypes.data


class KernelAddress:
    """A constant that points at the kernel `owner.name`. Unlike a plain address, it survives pickling."""

    def __init__(self, owner: Any, name: str, record: type[Record], single: bool) -> None:
        self._where: tuple[Any, ...] = owner, name, record, single

    def __int__(self) -> int:
        return _kernel_address(*self._where)


@cache
def _kernel_address(owner: Any, name: str, record: Any, single: bool) -> int:
    return int(callback(getattr(owner.kernels, name), RecordType(record._fields, single)).address)


@kernel
def block_size(block: Any) -> int:
    """The bytes from one block to the next."""
    return LANES * (4 * len(block.narrow_rows) + 8 * len(block.wide_rows))


@kernel
def copy_lane(source: Any, target: Any) -> None:
    for row in range(len(source.narrow_rows)):
        target.narrow_rows[row] = source.narrow_rows[row]
    for row in range(len(source.wide_rows)):
        target.wide_rows[row] = source.wide_rows[row]
