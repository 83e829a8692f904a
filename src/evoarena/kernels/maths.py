"""Elementary functions on packs. The C library's would take one lane at a time."""

import math

import numpy as np

from evoarena.kernels.compiling import kernel
from evoarena.kernels.packs import Pack, convert, floor, maximum, minimum, multiply_add, reinterpret, where

# Coefficients run from the highest power down. The first two are a minimax fit of tanh(x) / x in x squared.
_TANH_ABOVE = (1.14205411e-05, 0.00295026284, 0.129249587, 1.0)
_TANH_BELOW = (2.45678134e-07, 0.000238563255, 0.0238124323, 0.462581881, 1.0)
_TANH_FLAT_FROM = 8.0
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(5)))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(6)))
_EXPM1 = tuple(1 / math.factorial(k) for k in reversed(range(2, 15)))
_LN2 = math.log(2)
_LN2_ERROR = 2.3190468138462996e-17  # what float64 loses of the logarithm
_LN2_COARSE = float(np.float32(_LN2))  # few enough bits that whole multiples of it are exact
_LN2_FINE = (_LN2 - _LN2_COARSE) + _LN2_ERROR


@kernel
def clamp(x: Pack, low: Pack, high: Pack) -> Pack:
    """`x` brought inside the bounds. NaN gives `high`, as Python's `max(low, min(high, x))` does."""
    return maximum(low, minimum(high, x))


@kernel
def squared_length(x: Pack, y: Pack) -> Pack:
    return multiply_add(x, x, y * y)


@kernel
def _polynomial(coefficients: tuple[float, ...], x: Pack) -> Pack:
    total = multiply_add(coefficients[0], x, coefficients[1])
    for power in range(2, len(coefficients)):
        total = multiply_add(total, x, coefficients[power])
    return total


@kernel
def tanh(x: Pack) -> Pack:
    """To float32 precision: within 5e-7."""
    x = clamp(x, -_TANH_FLAT_FROM, _TANH_FLAT_FROM)
    return x * _polynomial(_TANH_ABOVE, x * x) / _polynomial(_TANH_BELOW, x * x)


@kernel
def cos_sin_degrees(degrees: Pack) -> tuple[Pack, Pack]:
    """To float32 precision, and exact at multiples of 90 degrees."""
    quarter_turns = floor(degrees * (1 / 90) + 0.5)
    rest = (degrees - 90 * quarter_turns) * (math.pi / 180)
    cos, sin = _polynomial(_COSINE, rest * rest), rest * _polynomial(_SINE, rest * rest)
    quadrant = convert(quarter_turns, np.int32)
    cos, sin = where(quadrant & 1, -sin, cos), where(quadrant & 1, cos, sin)
    return where(quadrant & 2, -cos, cos), where(quadrant & 2, -sin, sin)


@kernel
def exp_parts(x: Pack) -> tuple[Pack, Pack]:
    """`scale, rest` with exp(x) = scale * (1 + rest), to float64 precision for x within 700 of zero."""
    doublings = floor(x * (1 / _LN2) + 0.5)
    small = (x - doublings * _LN2_COARSE) - doublings * _LN2_FINE
    exponent = convert(convert(doublings, np.int32), np.int64) + 1023
    return reinterpret(exponent << 52, np.float64), multiply_add(
        small * small, _polynomial(_EXPM1, small), small
    )


@kernel
def exp(x: Pack) -> Pack:
    """To float64 precision, for x within 700 of zero."""
    scale, rest = exp_parts(x)
    return multiply_add(scale, rest, scale)
