"""Python's `random` inside kernels: the same Mersenne Twister and the same draws, number for number."""

import math
from typing import Any

import numpy as np

from evoarena.agents.neat_hashing import routine

WORDS = 624
_LAG = 397
_STATE_VERSION = 3

STREAM = np.dtype([("words", "i8", WORDS), ("position", "i8"), ("has_spare", "i8"), ("spare", "f8")])


def take_state(source: Any) -> tuple[Any, ...]:
    """The fields of `STREAM`, from a `random.Random` or the `random` module."""
    _, twister, spare = source.getstate()
    return np.fromiter(twister, np.int64, WORDS), twister[WORDS], spare is not None, spare or 0.0


def put_state(source: Any, words: np.ndarray, position: int, has_spare: int, spare: float) -> None:
    source.setstate((_STATE_VERSION, (*words.tolist(), position), spare if has_spare else None))


@routine
def _twist(stream: Any) -> None:
    words, stream.position = stream.words, 0
    for index in range(WORDS):
        following = np.uint64(index + 1 if index + 1 < WORDS else 0)
        lagged = np.uint64(index + _LAG if index + _LAG < WORDS else index + _LAG - WORDS)
        mixed = (words[np.uint64(index)] & 0x80000000) | (words[following] & 0x7FFFFFFF)
        words[np.uint64(index)] = words[lagged] ^ (mixed >> 1) ^ (0x9908B0DF & -(mixed & 1))


@routine
def _word(stream: Any) -> int:
    if stream.position == WORDS:
        _twist(stream)
    word = stream.words[np.uint64(stream.position)]
    stream.position += 1
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


@routine
def uniform(stream: Any) -> float:
    """As `random.random()`."""
    high = _word(stream) >> 5
    return ((high << 26) | (_word(stream) >> 6)) * 2.0**-53


@routine
def below(stream: Any, count: int) -> int:
    """The index that `random.choice` takes among `count` items, at least one."""
    unused_bits = 32
    while count >> (32 - unused_bits):
        unused_bits -= 1
    while True:
        index = _word(stream) >> unused_bits
        if index < count:
            return index


@routine
def gauss(stream: Any, mean: float, deviation: float) -> float:
    """As `random.gauss`, which makes two numbers at a time and keeps one for the next call."""
    stream.has_spare ^= 1
    if not stream.has_spare:
        return mean + stream.spare * deviation
    angle = uniform(stream) * (2.0 * math.pi)
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(stream)))
    stream.spare = math.sin(angle) * radius
    return mean + math.cos(angle) * radius * deviation
