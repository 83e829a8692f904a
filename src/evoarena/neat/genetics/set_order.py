"""The order in which CPython iterates over sets of integers.

neat-python draws random numbers while it walks through two sets, so the same seed gives the same genomes only
in that order. Here a set is `keys[start:stop]`, in the order of insertion, and the mask of its table.
"""

import numpy as np

from evoarena.agents.neat_hashing import EMPTY, SMALLEST_MASK, mask_above, place_of, routine

PLACES_PER_KEY = 8  # the emptiest that a set's table can be
_LARGE = 50_000  # larger sets grow more slowly


@routine
def arrange(keys: np.ndarray, start: int, stop: int, mask: int, table: np.ndarray) -> int:
    """Fill `table` with a set, and rewrite its keys in the order of iteration. Returns where they now stop."""
    for place in range(mask + 1):
        table[place] = EMPTY
    for index in range(start, stop):
        table[place_of(table, mask, keys[index])] = keys[index]
    end = start
    for place in range(mask + 1):
        if end == stop:
            break
        keys[np.uint64(end)] = table[place]  # written either way, as a branch here would be unpredictable
        end += table[place] != EMPTY
    return end


@routine
def sized_for(count: int) -> int:
    """The mask of a set that is made from a dict or another set."""
    return mask_above(2 * count) if 5 * count >= 3 * SMALLEST_MASK else SMALLEST_MASK


@routine
def grow(keys: np.ndarray, start: int, stop: int, table: np.ndarray) -> int:
    """Add keys one at a time, as `set(iterable)` does. Returns the mask."""
    mask = SMALLEST_MASK
    while 5 * (stop - start) >= 3 * mask:
        crowded = (3 * mask + 4) // 5
        arrange(keys, start, start + crowded, mask, table)
        mask = mask_above(crowded * (2 if crowded > _LARGE else 4))
    return mask


@routine
def unite(keys: np.ndarray, middle: int, stop: int, left_mask: int, table: np.ndarray) -> tuple[int, int]:
    """Arrange `left | set(keys[middle:stop])`, where `left` is `keys[:middle]`. Returns its size and mask."""
    mask = sized_for(middle)
    if mask != left_mask:  # `|` starts by copying the left set
        arrange(keys, 0, middle, left_mask, table)
    if 5 * stop >= 3 * mask:
        arrange(keys, 0, middle, mask, table)
        mask = mask_above(2 * stop)
    right_mask = grow(keys, middle, stop, table)
    if middle or mask != right_mask:  # an empty set takes over a table of its own size as it is
        arrange(keys, middle, stop, right_mask, table)
    return arrange(keys, 0, stop, mask, table), mask
