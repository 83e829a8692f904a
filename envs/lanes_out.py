"""Writes packs into NumPy arrays whose first axis is the lane, without taking the lanes one at a time.

Nothing here checks bounds: the array must be C-contiguous and have room for whole blocks.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from evoarena.kernels import LANES, Pack, kernel, lane_of
from evoarena.kernels.packs import PackType

_I32, _I64 = ir.IntType(32), ir.IntType(64)


def _store(context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector: Any) -> None:
    start = builder.gep(context.make_array(array_type)(context, builder, array).data, [index])
    builder.store(vector, builder.bitcast(start, vector.type.as_pointer()), align=1)


def _shuffle(builder: Any, a: Any, b: Any, picks: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_I32, len(picks))(list(picks)))


@intrinsic
def put_pack(_: Any, array: Any, index: Any, pack: Pack) -> Any:
    """`array.flat[index : index + LANES] = pack`."""

    def emit(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
        vector = values[2]
        if array.dtype == types.boolean:
            vector = builder.zext(vector, ir.VectorType(ir.IntType(8), LANES))
        _store(context, builder, array, values[0], values[1], vector)
        return context.get_dummy_value()

    return types.none(array, types.int64, PackType(array.dtype)), emit


@intrinsic
def _put_four(_: Any, array: Any, index: Any, stride: Any, a: Pack, b: Pack, c: Pack, d: Pack) -> Any:
    """For each lane, `array.flat[index + lane * stride :][:4] = a, b, c, d`."""

    def emit(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
        def mixed(first: Any, second: Any, *picks: int) -> Any:
            # The same picks in each group of four lanes, which is one instruction on every processor.
            return _shuffle(
                builder, first, second, [at + pick for at in range(0, LANES, 4) for pick in picks]
            )

        target, start, step, *packs = values
        for pair in 0, 2:
            picks = pair, LANES + pair, pair + 1, LANES + pair + 1
            front, back = mixed(*packs[:2], *picks), mixed(*packs[2:], *picks)
            for odd in 0, 1:
                fours = mixed(front, back, 2 * odd, 2 * odd + 1, LANES + 2 * odd, LANES + 2 * odd + 1)
                for group in range(0, LANES, 4):
                    place = builder.add(start, builder.mul(step, _I64(group + pair + odd)))
                    four = _shuffle(builder, fours, fours, range(group, group + 4))
                    _store(context, builder, array, target, place, four)
        return context.get_dummy_value()

    return types.none(array, types.int64, types.int64, *[PackType(array.dtype)] * 4), emit


@kernel
def put_observations(array: np.ndarray, first: int, world: Any) -> None:
    """A block's observations, into the rows of `array` from `first` on."""
    seen, size = world.observation, len(world.observation)
    if size < 4:
        for lane in range(LANES):
            for row in range(size):
                array[first + lane, row] = lane_of(world, lane).observation[row]
        return
    for start in range(0, size, 4):
        row = min(start, size - 4)  # the last four may overlap those before
        _put_four(array, first * size + row, size, seen[row], seen[row + 1], seen[row + 2], seen[row + 3])
