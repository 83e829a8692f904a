"""The inner loop of dense layers, which keeps several units' sums in registers.

It is written for LLVM directly, since Numba has no way to say "this many separate variables".
"""

from collections.abc import Sequence
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from evoarena.kernels.packs import PackType, multiply_add
from evoarena.kernels.records import access

MOST_UNITS = 10  # enough sums that none waits for another, and few enough to stay in registers


@intrinsic
def weighted_sums(
    _: Any,
    values: Any,
    source: Any,
    links: Any,
    target: Any,
    units: Any,
    weights: Any,
    first: Any,
    stride: Any,
) -> Any:
    """For each of up to MOST_UNITS units, add to `values[target + unit]`, for each link,
    `values[source + link] * weights[first + link * stride + unit]`.

    `weights` is rows with each lane's own, or a table that all lanes share.
    """
    index, pack = types.int64, PackType(types.float32)

    def emit(context: Any, builder: Any, _: Any, arguments: Sequence[Any]) -> Any:
        values_at, source, links, target, units, weights_at, first, stride = arguments
        fused = context.get_function(
            context.typing_context.resolve_value_type(multiply_add), pack(pack, pack, pack)
        )
        done = builder.append_basic_block()
        by_units = builder.switch(units, done)
        for count in range(1, MOST_UNITS + 1):
            by_units.add_case(count, case := builder.append_basic_block())
            builder.position_at_end(case)
            targets = [builder.add(target, target.type(unit)) for unit in range(count)]
            sums = [
                cgutils.alloca_once_value(builder, access(context, builder, values, values_at, at))
                for at in targets
            ]
            with cgutils.for_range(builder, links) as loop:
                value = access(context, builder, values, values_at, builder.add(source, loop.index))
                row = builder.add(first, builder.mul(loop.index, stride))
                for unit, total in enumerate(sums):
                    weight = access(context, builder, weights, weights_at, builder.add(row, row.type(unit)))
                    weight = context.cast(builder, weight, weights.item(), pack)
                    builder.store(fused(builder, (weight, value, builder.load(total))), total)
                last_block = builder.block
            _forbid_unrolling(builder.module, last_block.terminator)
            for at, total in zip(targets, sums, strict=True):
                access(context, builder, values, values_at, at, builder.load(total))
            builder.branch(done)
        builder.position_at_end(done)
        return context.get_dummy_value()

    return types.none(values, index, index, index, index, weights, index, index), emit


def _forbid_unrolling(module: Any, back_edge: Any) -> None:
    """These loops are short, so the preamble of an unrolled one costs more than it saves."""
    loop = module.add_metadata([f"loop {len(module.metadata)}"])
    loop.operands = (loop, module.add_metadata(["llvm.loop.unroll.disable"]))
    back_edge.set_metadata("llvm.loop", loop)
