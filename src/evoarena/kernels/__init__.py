"""The small language in which tasks and agents are written: records of lanes, and arithmetic on them."""

from evoarena.kernels.compiling import kernel
from evoarena.kernels.maths import clamp, cos_sin_degrees, exp, squared_length, tanh
from evoarena.kernels.packs import (
    LANES,
    Pack,
    convert,
    floor,
    lane_bits,
    maximum,
    minimum,
    multiply_add,
    reinterpret,
    sqrt,
    where,
)
from evoarena.kernels.records import constant, lane_of, per_lane, rows, table
from evoarena.kernels.streams import random_bits, uniform

__all__ = [
    "LANES", "Pack", "clamp", "constant", "convert", "cos_sin_degrees", "exp", "floor", "kernel", "lane_bits",
    "lane_of", "maximum", "minimum", "multiply_add", "per_lane", "random_bits", "reinterpret", "rows", "sqrt",
    "squared_length", "table", "tanh", "uniform", "where",
]  # fmt: skip
