"""Random numbers from SplitMix64. Each lane has its own stream, so no result depends on its neighbours."""

from typing import Any

import numpy as np

from evoarena.kernels.compiling import kernel
from evoarena.kernels.packs import Pack, convert

STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER, _SECOND_MIXER = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@kernel
def scramble(bits: Pack) -> Pack:
    """A one-to-one map of uint64 under which neighbours become unrelated."""
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIXER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIXER
    return bits ^ (bits >> np.uint64(31))


@kernel
def unit_float(bits: Pack) -> Pack:
    """The top of 64 random bits as a float32 that is at least 0 and below 1."""
    return convert(convert(bits >> np.uint64(40), np.int32), np.float32) * np.float32(2.0**-24)


@kernel
def random_bits(record: Any) -> Pack:
    """The next uint64 from the stream in the record's `stream` field."""
    record.stream += STRIDE
    return scramble(record.stream)


@kernel
def uniform(record: Any, low: Pack, high: Pack) -> Pack:
    return low + (high - low) * unit_float(random_bits(record))
