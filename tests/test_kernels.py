import copy

import numpy as np
import pytest

from evoarena import kernels as k
from evoarena.kernels.blocks import Blocks
from evoarena.kernels.compiling import compiled
from evoarena.kernels.records import Record, opener


class Scratch(Record):
    scale = k.constant(np.float32)
    lookup = k.table(np.float32)
    x = k.per_lane(np.float32)
    precise = k.per_lane(np.float64)
    index = k.per_lane(np.int32)
    positive = k.per_lane(bool)
    stream = k.per_lane(np.uint64)
    results = k.rows(np.float64)
    marks = k.rows(np.int32)


open_scratch = opener(Scratch)


@compiled
def calculate(header, address):
    block = open_scratch(header, address)
    x, results = block.x, block.results
    block.positive = x > 0
    results[0] = k.where(block.positive, k.sqrt(abs(x)), -x * block.scale + 1)
    results[1] = k.tanh(x)
    results[2], results[3] = k.cos_sin_degrees(x * 64)
    results[4] = k.exp(block.precise)
    results[5] = block.lookup[block.index]
    results[6] = k.uniform(block, 2.0, 3.0)
    block.marks[block.index] = block.index + 10
    total = 0.0
    for row in range(len(block.marks)):
        total += block.marks[row]
    results[7] = total
    k.lane_of(block, 3).results[8] = k.clamp(k.lane_of(block, 3).x, 100.0, 200.0)


@pytest.mark.parametrize("seed", range(20))
def test_packs_calculate_as_numpy_does(seed):
    rng = np.random.default_rng(seed)
    blocks = Blocks(Scratch, {"scale": 3, "lookup": [5, 6, 7], "results": 9, "marks": 3})
    x, precise, index = rng.normal(0, 4, 16).astype("f4"), rng.uniform(-60, 60, 16), rng.integers(3, size=16)
    for name, values in {"x": x, "precise": precise, "index": index, "stream": np.arange(16)}.items():
        blocks.write(name, values)
    calculate(blocks.header_address, blocks.address)
    results, radians = blocks.read("results").T, np.radians(64 * x.astype(float))
    np.testing.assert_array_equal(blocks.read("positive"), x > 0)
    np.testing.assert_array_equal(results[0], np.where(x > 0, np.sqrt(abs(x)), -x * 3 + 1))
    np.testing.assert_allclose(
        results[1:4], [np.tanh(x), np.cos(radians), np.sin(radians)], rtol=0, atol=5e-7
    )
    np.testing.assert_allclose(results[4], np.exp(precise), rtol=3e-16)
    np.testing.assert_array_equal(results[5], index + 5)
    assert len(set(results[6])) == 16 and ((results[6] >= 2) & (results[6] < 3)).all()
    np.testing.assert_array_equal(results[7], index + 10)
    np.testing.assert_array_equal(results[8], 100 * (np.arange(16) == 3))


def test_a_copy_of_blocks_has_its_own_memory():
    blocks = Blocks(Scratch, {"scale": 1, "results": 2}, lanes=20)
    blocks.lane(18).results = [1, 2]
    twin = copy.deepcopy(blocks)
    blocks.lane(18).results[0] = 9
    assert twin.read("results")[18].tolist() == [1, 2]
