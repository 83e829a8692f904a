"""Builds an ONNX graph from arithmetic that reads like NumPy's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET = 17
BATCH = "batch"


def _operator(name: str, swapped: bool = False) -> Callable[[Tensor, Any], Tensor]:
    return lambda a, b: a.graph.apply(name, *((b, a) if swapped else (a, b)))


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in the graph, with the batch as its first axis. A plain number beside it takes its type."""

    graph: Graph
    name: str
    dtype: np.dtype[Any]

    __array_ufunc__ = None  # so that `array * tensor` comes here too
    __add__ = __radd__ = _operator("Add")
    __mul__ = __rmul__ = _operator("Mul")
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", swapped=True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", swapped=True)
    __gt__, __lt__, equals = _operator("Greater"), _operator("Less"), _operator("Equal")

    def __abs__(self) -> Tensor:
        return self.through("Abs")

    def through(self, operator: str, *more: Any, **attributes: Any) -> Tensor:
        return self.graph.apply(operator, self, *more, **attributes)

    def astype(self, dtype: Any) -> Tensor:
        if self.dtype == dtype:
            return self
        return self.through("Cast", gives=dtype, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def columns(self, chosen: Any) -> Tensor:
        return self.through("Gather", self.graph.constant(chosen, np.int64), axis=1)

    def reshaped(self, *shape: int) -> Tensor:
        return self.through("Reshape", self.graph.constant([-1, *shape], np.int64))

    def zeros(self, width: int) -> Tensor:
        """As many rows of zeros as this has rows."""
        shape = self.through("Shape", end=1, gives=np.int64).through("Concat", [width], axis=0)
        zero = numpy_helper.from_array(np.zeros(1, self.dtype))
        return shape.through("ConstantOfShape", value=zero, gives=self.dtype)


def where(mask: Tensor, if_true: Any, if_false: Any) -> Tensor:
    return mask.graph.apply("Where", mask, if_true, if_false)


def side_by_side(parts: Sequence[Tensor]) -> Tensor:
    return parts[0].through("Concat", *parts[1:], axis=1)


# ONNX's own Min, Max and Clip treat NaN otherwise than the kernels do.
def minimum(a: Any, b: Any) -> Tensor:
    return where(b < a, b, a)


def maximum(a: Any, b: Any) -> Tensor:
    return where(b > a, b, a)


def clamp(x: Tensor, low: Any, high: Any) -> Tensor:
    return maximum(low, minimum(high, x))


class Graph:
    def __init__(self) -> None:
        self._graph = helper.make_graph([], "champion", [], [])

    def input(self, name: str, dtype: Any, shape: Sequence[int]) -> Tensor:
        self._graph.input.append(_declaration(name, np.dtype(dtype), shape))
        return Tensor(self, name, np.dtype(dtype))

    def output(self, name: str, value: Tensor, shape: Sequence[int]) -> None:
        self._graph.node.append(helper.make_node("Identity", [value.name], [name]))
        self._graph.output.append(_declaration(name, value.dtype, shape))

    def constant(self, value: Any, dtype: Any) -> Tensor:
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return Tensor(self, name, np.dtype(dtype))

    def apply(self, operator: str, *operands: Any, gives: Any = None, **attributes: Any) -> Tensor:
        """Add a node. Its result has the type of its first tensor that is no mask, unless it `gives` another."""
        dtype = next(each.dtype for each in operands if isinstance(each, Tensor) and each.dtype != bool)
        inputs = [
            (each if isinstance(each, Tensor) else self.constant(each, dtype)).name for each in operands
        ]
        name = f"{operator}_{len(self._graph.node)}"
        outputs = [name, f"{name}_indices"] if operator == "TopK" else [name]
        self._graph.node.append(helper.make_node(operator, inputs, outputs, **attributes))
        is_mask = operator in ("Greater", "Less", "Equal")
        return Tensor(self, name, np.dtype(bool if is_mask else gives or dtype))

    def model(self) -> onnx.ModelProto:
        # The oldest file format that has these operators, since runtimes lag behind the onnx package.
        return helper.make_model_gen_version(
            self._graph, opset_imports=[helper.make_opsetid("", OPSET)], producer_name="evoarena"
        )


def _declaration(name: str, dtype: np.dtype[Any], shape: Sequence[int]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), [BATCH, *shape])
