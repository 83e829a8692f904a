"""Crossover. A child has its fitter parent's genes, with attributes from either parent where both have one."""

from typing import Any

import numpy as np

from evoarena.agents.neat_hashing import EMPTY, mask_above, place_of, routine
from evoarena.neat.genetics.set_order import grow, unite
from evoarena.neat.genetics.stream import uniform
from evoarena.neat.genetics.structure import UNSET, closes_cycle, find_node

_STAYS_DISABLED = 0.75


@routine
def cross_nodes(nodes: np.ndarray, fitter: np.ndarray, other: np.ndarray, bench: Any) -> None:
    stream, bench.nodes, expected = bench.stream, len(fitter), 0
    for index in range(len(fitter)):
        nodes[index] = fitter[index]
        node = nodes[index]
        match = find_node(other, expected, len(other), node.key)  # relatives list their nodes alike
        if match == len(other):
            match = find_node(other, 0, len(other), node.key)
        if match < len(other):
            twin, expected = other[match], match + 1
            node.bias = node.bias if uniform(stream) > 0.5 else twin.bias
            node.response = node.response if uniform(stream) > 0.5 else twin.response
            node.activation = node.activation if uniform(stream) > 0.5 else twin.activation
            node.aggregation = node.aggregation if uniform(stream) > 0.5 else twin.aggregation
            node.time_constant = node.time_constant if uniform(stream) > 0.5 else twin.time_constant


@routine
def has_cycle(links: np.ndarray, ends: np.ndarray, table: np.ndarray) -> bool:
    """Each link pushes its target deeper than its source. That settles unless there is a cycle."""
    mask = mask_above(2 * len(links))
    for place in range(mask + 1):
        table[place] = EMPTY
    for end in range(2 * len(links)):
        key = links[end >> 1].target if end & 1 else links[end >> 1].source
        ends[end] = place_of(table, mask, key)
        table[ends[end]] = key
    depths = table
    for place in range(mask + 1):
        depths[place] = 0
    for _ in range(len(links) + 1):
        moved = False
        for index in range(len(links)):
            source, target = ends[2 * index], ends[2 * index + 1]
            moved |= depths[target] <= depths[source]
            depths[target] = max(depths[target], depths[source] + 1)
        if not moved:
            return False
    return True


@routine
def cross_links(
    links: np.ndarray,
    fitter: np.ndarray,
    other: np.ndarray,
    drop_cycles: bool,
    bench: Any,
    keys: np.ndarray,
    table: np.ndarray,
    owners: np.ndarray,
) -> None:
    """Links line up by innovation number, and are inherited in the order of the set of those numbers."""
    for index in range(len(fitter)):
        keys[index] = fitter[index].innovation
    for index in range(len(other)):
        keys[len(fitter) + index] = other[index].innovation
    count, mask = unite(keys, len(fitter), len(fitter) + len(other), grow(keys, 0, len(fitter), table), table)

    for index in range(count):
        keys[index] = place_of(table, mask, keys[index])
        owners[keys[index]].fitter = owners[keys[index]].other = UNSET
    for index in range(len(fitter)):
        owners[place_of(table, mask, fitter[index].innovation)].fitter = index
    for index in range(len(other)):
        owners[place_of(table, mask, other[index].innovation)].other = index

    bench.links = 0
    for index in range(count):
        owner = owners[keys[index]]
        if owner.fitter == UNSET:
            continue
        links[bench.links] = fitter[owner.fitter]
        link = links[bench.links]
        if owner.other != UNSET:
            _mix_link(link, other[owner.other], bench.stream)
        if not (drop_cycles and closes_cycle(links, bench.links, link.source, link.target, table)):
            bench.links += 1


@routine
def _mix_link(link: Any, twin: Any, stream: Any) -> None:
    if link.source != twin.source or link.target != twin.target:  # genomes from different runs
        return
    either_disabled = not (link.enabled and twin.enabled)
    link.weight = link.weight if uniform(stream) > 0.5 else twin.weight
    link.enabled = link.enabled if uniform(stream) > 0.5 else twin.enabled
    if either_disabled and uniform(stream) < _STAYS_DISABLED:
        link.enabled = False
