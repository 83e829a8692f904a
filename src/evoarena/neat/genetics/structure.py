"""Structural mutations of the child that is being built: `nodes[:bench.nodes]` and `links[:bench.links]`."""

from typing import Any

import numpy as np

from evoarena.agents.neat_hashing import routine
from evoarena.neat.genetics.attributes import RULES, start_link, start_node
from evoarena.neat.genetics.set_order import arrange, grow, sized_for, unite
from evoarena.neat.genetics.stream import STREAM, below, uniform

ADD_NODE, DELETE_NODE, ADD_LINK, DELETE_LINK = range(4)
MOST_NEW_NODES, MOST_NEW_LINKS = 1, 3  # in one child
UNSET = -1

# Everything but arrays, in one record: kernels pass it on as a single pointer.
BENCH = np.dtype(
    [
        ("stream", STREAM),
        ("rules", RULES),
        ("chances", "f8", 4),  # of each mutation; cumulative if `single`
        *((field, "i8") for field in ("single", "surer", "feed_forward", "inputs", "outputs", "next_key")),
        *((field, "i8") for field in ("nodes", "links", "logged")),
    ]
)

# Kernels log each new link, and give it the innovation number PENDING + its place in the log.
# neat-python's own tracker then numbers the log.
LOG = np.dtype([("source", "i8"), ("target", "i8"), ("cause", "i8")])
CAUSES = ("initial_connection", "add_connection", "add_node_in", "add_node_out")
INITIAL, _ADDED, _INTO_SPLIT, _OUT_OF_SPLIT = range(4)
PENDING = 2**62


@routine
def find_node(nodes: np.ndarray, start: int, stop: int, key: int) -> int:
    """The index of a node, or `stop`."""
    while start < stop and nodes[start].key != key:
        start += 1
    return start


@routine
def append_node(nodes: np.ndarray, bench: Any) -> None:
    """A hidden node with a key that no genome has had."""
    if bench.next_key == UNSET:
        for index in range(bench.nodes):
            bench.next_key = max(bench.next_key, nodes[index].key + 1)
    while find_node(nodes, 0, bench.nodes, bench.next_key) < bench.nodes:  # a genome from another run
        bench.next_key += 1
    start_node(nodes[bench.nodes], bench.next_key, bench.rules, bench.stream)
    bench.nodes += 1
    bench.next_key += 1


@routine
def append_link(links: np.ndarray, source: int, target: int, cause: int, bench: Any, log: np.ndarray) -> None:
    link, entry = links[bench.links], log[bench.logged]
    entry.source, entry.target, entry.cause = source, target, cause
    link.source, link.target, link.innovation = source, target, PENDING + bench.logged
    start_link(link, bench.rules, bench.stream)
    bench.links += 1
    bench.logged += 1


@routine
def closes_cycle(links: np.ndarray, count: int, source: int, target: int, reached: np.ndarray) -> bool:
    """Whether `links[:count]` lead from `target` back to `source`."""
    if source < 0:
        return False
    reached[0] = target
    visited, found = 0, 1
    while visited < found:
        if reached[visited] == source:
            return True
        for index in range(count):
            if links[index].source == reached[visited]:
                reached[found] = links[index].target
                earliest = 0
                while reached[earliest] != reached[found]:
                    earliest += 1
                found += earliest == found
        visited += 1
    return False


@routine
def mutate_structure(
    nodes: np.ndarray, links: np.ndarray, bench: Any, log: np.ndarray, keys: np.ndarray, table: np.ndarray
) -> None:
    draw = 0.0
    for mutation in range(4):
        if mutation == 0 or not bench.single:
            draw = uniform(bench.stream)
        if draw >= bench.chances[mutation]:
            continue
        if mutation == ADD_NODE and bench.links:
            _split_link(nodes, links, bench, log)
        elif mutation == DELETE_NODE:
            _delete_node(nodes, links, bench, keys)
        elif (mutation == ADD_LINK or (mutation == ADD_NODE and bench.surer)) and bench.nodes:
            _add_link(nodes, links, bench, log, keys, table)
        elif mutation == DELETE_LINK and bench.links:
            for index in range(below(bench.stream, bench.links) + 1, bench.links):
                links[index - 1] = links[index]
            bench.links -= 1
        if bench.single:
            return


@routine
def _split_link(nodes: np.ndarray, links: np.ndarray, bench: Any, log: np.ndarray) -> None:
    old = links[below(bench.stream, bench.links)]
    append_node(nodes, bench)
    node = nodes[bench.nodes - 1]
    append_link(links, old.source, node.key, _INTO_SPLIT, bench, log)
    append_link(links, node.key, old.target, _OUT_OF_SPLIT, bench, log)
    into, out_of = links[bench.links - 2], links[bench.links - 1]
    node.bias, into.weight, out_of.weight = 0.0, 1.0, old.weight
    old.enabled, into.enabled, out_of.enabled = False, True, True


@routine
def _delete_node(nodes: np.ndarray, links: np.ndarray, bench: Any, keys: np.ndarray) -> None:
    _list_nodes(nodes, bench, keys)
    hidden = _keep_hidden(keys, bench)
    if hidden == 0:
        return
    key = keys[below(bench.stream, hidden)]
    for index in range(find_node(nodes, 0, bench.nodes, key) + 1, bench.nodes):
        nodes[index - 1] = nodes[index]
    bench.nodes -= 1
    count, bench.links = bench.links, 0
    for index in range(count):
        if links[index].source != key and links[index].target != key:
            if bench.links < index:
                links[bench.links] = links[index]
            bench.links += 1


@routine
def _add_link(
    nodes: np.ndarray, links: np.ndarray, bench: Any, log: np.ndarray, keys: np.ndarray, table: np.ndarray
) -> None:
    target = nodes[below(bench.stream, bench.nodes)].key

    # The source is one of `(set(nodes) - set(outputs)) | set(inputs)`.
    _list_nodes(nodes, bench, keys)
    arrange(keys, 0, bench.nodes, sized_for(bench.nodes), table)
    hidden = _keep_hidden(keys, bench)
    # CPython takes a few keys out of a copy of a large set, and otherwise collects those that stay.
    mask = sized_for(hidden) if bench.nodes // 4 > bench.outputs else grow(keys, 0, hidden, table)
    for index in range(bench.inputs):
        keys[hidden + index] = -1 - index
    sources, _ = unite(keys, hidden, hidden + bench.inputs, mask, table)
    source = keys[below(bench.stream, sources)]

    for index in range(bench.links):
        if links[index].source == source and links[index].target == target:
            if bench.surer:
                links[index].enabled = True
            return
    if not (bench.feed_forward and closes_cycle(links, bench.links, source, target, keys)):
        append_link(links, source, target, _ADDED, bench, log)


@routine
def _list_nodes(nodes: np.ndarray, bench: Any, keys: np.ndarray) -> None:
    for index in range(bench.nodes):
        keys[index] = nodes[index].key


@routine
def _keep_hidden(keys: np.ndarray, bench: Any) -> int:
    hidden = 0
    for index in range(bench.nodes):
        keys[hidden] = keys[index]
        hidden += keys[index] >= bench.outputs
    return hidden
