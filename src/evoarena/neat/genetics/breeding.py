"""Makes a whole generation's new genomes in one kernel call, from nothing or from parents."""

from itertools import accumulate, count
from typing import Any

import neat
import numpy as np

from evoarena.agents.neat_genes import BUILT_IN, LINK, NODE, Genes, Names, longest
from evoarena.kernels.compiling import compiled
from evoarena.neat.genetics.attributes import mutate_link, mutate_node, read_rules, start_node
from evoarena.neat.genetics.crossover import cross_links, cross_nodes, has_cycle
from evoarena.neat.genetics.set_order import PLACES_PER_KEY
from evoarena.neat.genetics.stream import below, put_state, take_state
from evoarena.neat.genetics.structure import (
    BENCH,
    CAUSES,
    INITIAL,
    LOG,
    MOST_NEW_LINKS,
    MOST_NEW_NODES,
    PENDING,
    UNSET,
    append_link,
    append_node,
    mutate_structure,
)

_PAIR = np.dtype([("source", "i8"), ("target", "i8")])
_OWNERS = np.dtype([("fitter", "i8"), ("other", "i8")])
_FAMILY = np.dtype([("pool_start", "i8"), ("pool_size", "i8"), ("mother", "i8"), ("father", "i8")])


def peek(counter: "count[int]") -> int:
    """The next value of a counter, without advancing it. Only its `repr` gives that away."""
    return int(repr(counter).removeprefix("count(").removesuffix(")"))


def create(config: Any, stream: Any, genomes: int) -> Genes:
    """What `configure_new` makes of so many genomes."""
    scheme, node_count = config.initial_connection, config.num_outputs + max(config.num_hidden, 0)
    one_input, partial = scheme.startswith("fs_neat"), scheme.startswith("partial")
    pairs = []  # nodes are named by their place in the genome
    if one_input:
        pairs = [
            (-1, node) for node in range(node_count if scheme == "fs_neat_hidden" else config.num_outputs)
        ]
    elif scheme != "unconnected":
        model = neat.DefaultGenome(None)
        model.nodes = dict.fromkeys(range(node_count))
        pairs = model.compute_full_connections(config, scheme.endswith("_direct"))
    link_count = round(len(pairs) * config.connection_fraction) if partial else len(pairs)

    batch = _Batch(config, stream, BUILT_IN, genomes, node_count, link_count)
    log, order = np.empty(genomes * link_count, LOG), np.empty(len(pairs), np.int64)
    _create_all(*batch.arrays, log, node_count, link_count, np.array(pairs, _PAIR), order, one_input, partial)
    return batch.finish(log)


def breed(
    config: Any, stream: Any, parents: Genes, fitness: np.ndarray, pool_sizes: list[int], broods: list[int]
) -> tuple[Genes, np.ndarray, np.ndarray]:
    """`broods[i]` mutated children of the next `pool_sizes[i]` parents, and each child's two parents."""
    families = np.empty(sum(broods), _FAMILY)
    families["pool_start"] = np.repeat(list(accumulate(pool_sizes, initial=0))[:-1], broods)
    families["pool_size"] = np.repeat(pool_sizes, broods)
    most_nodes = longest(parents.first_node) + MOST_NEW_NODES
    most_links = longest(parents.first_link) + MOST_NEW_LINKS
    room = PLACES_PER_KEY * max(most_links, most_nodes + config.num_inputs)

    batch = _Batch(config, stream, parents.names, len(families), most_nodes, most_links)
    log = np.empty(len(families) * MOST_NEW_LINKS, LOG)
    may_cycle = np.full(len(parents), bool(config.feed_forward))
    keys, table = np.empty((2, room), np.int64)
    _breed_all(
        *(*batch.arrays, log, parents.nodes, parents.links, parents.first_node, parents.first_link),
        *(fitness, may_cycle, families, keys, table, np.empty(room, _OWNERS)),
    )
    return batch.finish(log), families["mother"], families["father"]


class _Batch:
    """Room for new genomes, and the random stream and counters that a kernel borrows to make them."""

    def __init__(self, config: Any, stream: Any, names: Names, genomes: int, nodes: int, links: int) -> None:
        self.config, self.stream = config, stream
        rules, self.names = read_rules(config, names)
        chances = [
            config.node_add_prob,
            config.node_delete_prob,
            config.conn_add_prob,
            config.conn_delete_prob,
        ]
        if config.single_structural_mutation:
            sums = list(accumulate(chances))
            chances = [chance / max(1, sums[-1]) for chance in sums]
        switches = (
            config.single_structural_mutation,
            config.check_structural_mutation_surer(),
            config.feed_forward,
        )
        next_key = UNSET if config.node_indexer is None else peek(config.node_indexer)
        numbers = (*map(bool, switches), config.num_inputs, config.num_outputs, next_key, 0, 0, 0)
        self.arrays = (
            np.array([(take_state(stream), rules, chances, *numbers)], BENCH),
            np.empty(genomes * nodes, NODE),
            np.empty(genomes * links, LINK),
            *np.zeros((2, genomes + 1), np.int64),
        )

    def finish(self, log: np.ndarray) -> Genes:
        (bench,), nodes, links, first_node, first_link = self.arrays
        put_state(self.stream, *bench["stream"].item())
        if bench["next_key"] != UNSET:
            self.config.node_indexer = count(int(bench["next_key"]))
        number = self.config.innovation_tracker.get_innovation_number
        numbers = [
            number(source, target, CAUSES[cause]) for source, target, cause in log[: bench["logged"]].tolist()
        ]
        links = links[: first_link[-1]]
        innovations = links["innovation"]
        new = np.flatnonzero(innovations >= PENDING)
        innovations[new] = np.array(numbers, np.int64)[innovations[new] - PENDING]
        return Genes(nodes[: first_node[-1]], links, first_node, first_link, self.names)


@compiled
def _create_all(
    benches: np.ndarray,
    all_nodes: np.ndarray,
    all_links: np.ndarray,
    first_node: np.ndarray,
    first_link: np.ndarray,
    log: np.ndarray,
    node_count: int,
    link_count: int,
    pairs: np.ndarray,
    order: np.ndarray,
    one_input: bool,
    shuffled: bool,
) -> None:
    bench = benches[0]
    for genome in range(len(first_node) - 1):
        nodes, links = all_nodes[first_node[genome] :], all_links[first_link[genome] :]
        for key in range(bench.outputs):
            start_node(nodes[key], key, bench.rules, bench.stream)
        bench.nodes, bench.links = bench.outputs, 0
        while bench.nodes < node_count:
            append_node(nodes, bench)

        input_shift = below(bench.stream, bench.inputs) if one_input else 0
        for index in range(len(order)):
            order[index] = index
        for index in range(len(order) - 1 if shuffled else 0, 0, -1):
            swapped = below(bench.stream, index + 1)
            order[index], order[swapped] = order[swapped], order[index]
        for index in range(link_count):
            pair = pairs[order[index]]
            source = pair.source - input_shift if pair.source < 0 else nodes[pair.source].key
            append_link(links, source, nodes[pair.target].key, INITIAL, bench, log)
        first_node[genome + 1] = first_node[genome] + bench.nodes
        first_link[genome + 1] = first_link[genome] + bench.links


@compiled
def _breed_all(
    benches: np.ndarray,
    all_nodes: np.ndarray,
    all_links: np.ndarray,
    first_node: np.ndarray,
    first_link: np.ndarray,
    log: np.ndarray,
    old_nodes: np.ndarray,
    old_links: np.ndarray,
    first_old_node: np.ndarray,
    first_old_link: np.ndarray,
    fitness: np.ndarray,
    may_cycle: np.ndarray,
    families: np.ndarray,
    keys: np.ndarray,
    table: np.ndarray,
    owners: np.ndarray,
) -> None:
    bench = benches[0]
    # A search per inherited link would cost more than all the rest, and few parents need it.
    for parent in range(len(may_cycle)):
        own_links = old_links[first_old_link[parent] : first_old_link[parent + 1]]
        may_cycle[parent] = may_cycle[parent] and has_cycle(own_links, keys, table)
    for child in range(len(families)):
        family = families[child]
        mother = family.mother = family.pool_start + below(bench.stream, family.pool_size)
        father = family.father = family.pool_start + below(bench.stream, family.pool_size)
        fitter, other = (mother, father) if fitness[mother] > fitness[father] else (father, mother)

        nodes, links = all_nodes[first_node[child] :], all_links[first_link[child] :]
        fitter_links = old_links[first_old_link[fitter] : first_old_link[fitter + 1]]
        other_links = old_links[first_old_link[other] : first_old_link[other + 1]]
        cross_links(links, fitter_links, other_links, may_cycle[fitter], bench, keys, table, owners)
        fitter_nodes = old_nodes[first_old_node[fitter] : first_old_node[fitter + 1]]
        cross_nodes(nodes, fitter_nodes, old_nodes[first_old_node[other] : first_old_node[other + 1]], bench)

        mutate_structure(nodes, links, bench, log, keys, table)
        for index in range(bench.links):
            mutate_link(links[index], bench.rules, bench.stream)
        for index in range(bench.nodes):
            mutate_node(nodes[index], bench.rules, bench.stream)
        first_node[child + 1] = first_node[child] + bench.nodes
        first_link[child + 1] = first_link[child] + bench.links
