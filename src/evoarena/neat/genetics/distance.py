"""Genetic distances, and the division of a population into species by them, in one kernel call."""

import math
from typing import Any, NamedTuple

import numpy as np

from evoarena.agents.neat_genes import Genes, longest
from evoarena.agents.neat_hashing import EMPTY, mask_above, place_of, routine
from evoarena.kernels.compiling import compiled

_NONE = -1
_MIXER = (
    0x5851F42D4C957F2D  # makes one key of a link's two ends; two links would need keys past 2**30 to clash
)

_PLACING = np.dtype([("species", "i8"), ("leads", "i8"), ("nearest", "f8"), ("distance", "f8")])
_MEASURES = np.dtype([(field, "f8") for field in ("disjoint", "weight", "count", "total", "squares")])


class Division(NamedTuple):
    species: np.ndarray  # per genome: an index; old species come first, then new ones as they were founded
    leads: np.ndarray  # per genome: whether it is its species' new representative
    mean: float  # of the distances that were measured
    deviation: float


def divide(genes: Genes, population: int, old_leaders: np.ndarray, config: Any, threshold: float) -> Division:
    """Divide `genes[:population]`. `old_leaders` are the indices in `genes` of the old representatives."""
    placings = np.zeros(population, _PLACING)
    placings["species"], placings["nearest"] = _NONE, threshold
    coefficients = config.compatibility_disjoint_coefficient, config.compatibility_weight_coefficient
    measures = np.array([(*coefficients, 0, 0, 0)], _MEASURES)
    node_ids, node_kinds = _identify(genes.nodes["key"].copy())
    link_ids, link_kinds = _identify(genes.links["source"] * _MIXER + genes.links["target"])
    _divide(
        *(genes.nodes, genes.links, genes.first_node, genes.first_link, node_ids, link_ids),
        *(np.zeros(node_kinds, np.int64), np.zeros(link_kinds, np.int64)),
        *(
            np.zeros(max(longest(genes.first_node), longest(genes.first_link)) + 1),
            old_leaders,
            placings,
            measures,
        ),
    )
    *_, count, total, squares = measures[0].item()
    mean, mean_square = total / max(count, 1), squares / max(count, 1)
    return Division(
        placings["species"], placings["leads"] == 1, mean, math.sqrt(max(mean_square - mean * mean, 0))
    )


def _identify(keys: np.ndarray) -> tuple[np.ndarray, int]:
    """Small numbers in place of keys, so that matching two genes takes one look-up. Also how many there are."""
    places = mask_above(len(keys) + len(keys) // 4) + 1
    return keys, _renumber(keys, np.full(places, EMPTY), np.empty(places, np.int64))


@compiled
def _renumber(keys: np.ndarray, table: np.ndarray, numbers: np.ndarray) -> int:
    kinds = 0
    for index in range(len(keys)):
        place = place_of(table, len(table) - 1, keys[index])
        if table[place] == EMPTY:
            table[place], numbers[place] = keys[index], kinds
            kinds += 1
        keys[index] = numbers[place]
    return kinds


@compiled
def _divide(
    nodes: np.ndarray,
    links: np.ndarray,
    first_node: np.ndarray,
    first_link: np.ndarray,
    node_ids: np.ndarray,
    link_ids: np.ndarray,
    node_ranks: np.ndarray,
    link_ranks: np.ndarray,
    gaps: np.ndarray,
    old_leaders: np.ndarray,
    placings: np.ndarray,
    all_measures: np.ndarray,
) -> None:
    """Go species by species, where neat-python goes genome by genome: the same result without a cache."""
    measures = all_measures[0]
    genes = (nodes, links, first_node, first_link, node_ids, link_ids, node_ranks, link_ranks, gaps)
    species = start = 0
    while True:
        measured = _NONE
        if species < len(old_leaders):
            measured = old_leaders[species]
            _measure_from(measured, start, genes, placings, measures)
            leader = _closest(placings)
        else:  # the first genome that is near no species founds one; those before it have chosen theirs
            while start < len(placings) and placings[start].species != _NONE:
                start += 1
            leader = start if start < len(placings) else _NONE
        if leader == _NONE:
            return
        placings[leader].species, placings[leader].leads = species, 1
        if leader != measured:
            _measure_from(leader, start, genes, placings, measures)
        for genome in range(start, len(placings)):
            placing = placings[genome]
            if not placing.leads and placing.distance < placing.nearest:
                placing.species, placing.nearest = species, placing.distance
        species += 1


@routine
def _closest(placings: np.ndarray) -> int:
    closest = _NONE
    for genome in range(len(placings)):
        if not placings[genome].leads and (
            closest == _NONE or placings[genome].distance < placings[closest].distance
        ):
            closest = genome
    return closest


@routine
def _measure_from(leader: int, start: int, genes: Any, placings: np.ndarray, measures: Any) -> None:
    """Each genome's distance from `leader`, whose genes are found by rank: 1 for its first, 0 for none."""
    nodes, links, first_node, first_link, node_ids, link_ids, node_ranks, link_ranks, gaps = genes
    node_base, link_base = first_node[leader] - 1, first_link[leader] - 1
    node_count, link_count = first_node[leader + 1] - node_base - 1, first_link[leader + 1] - link_base - 1
    _rank(node_ranks, node_ids, node_base, node_count, 1)
    _rank(link_ranks, link_ids, link_base, link_count, 1)
    weight = measures.weight
    for genome in range(start, len(placings)):
        if placings[genome].leads:
            continue
        shared = 0
        for index in range(first_node[genome], first_node[genome + 1]):
            rank = node_ranks[node_ids[index]]
            if rank:
                gaps[rank] = _node_gap(nodes[node_base + rank], nodes[index]) * weight
                shared += 1
        distance = _average(gaps, node_count, first_node[genome + 1] - first_node[genome], shared, measures)
        shared = 0
        for index in range(first_link[genome], first_link[genome + 1]):
            rank = link_ranks[link_ids[index]]
            if rank:
                mine, theirs = links[link_base + rank], links[index]
                gaps[rank] = (abs(mine.weight - theirs.weight) + (mine.enabled != theirs.enabled)) * weight
                shared += 1
        distance += _average(gaps, link_count, first_link[genome + 1] - first_link[genome], shared, measures)
        placings[genome].distance = distance
        measures.count += 1
        measures.total += distance
        measures.squares += distance * distance
    _rank(node_ranks, node_ids, node_base, node_count, 0)
    _rank(link_ranks, link_ids, link_base, link_count, 0)


@routine
def _rank(ranks: np.ndarray, ids: np.ndarray, base: int, count: int, present: int) -> None:
    for rank in range(1, count + 1):
        ranks[ids[base + rank]] = rank * present


@routine
def _node_gap(mine: Any, theirs: Any) -> float:
    gap = abs(mine.bias - theirs.bias) + abs(mine.response - theirs.response)
    gap += abs(mine.time_constant - theirs.time_constant)
    return gap + (mine.activation != theirs.activation) + (mine.aggregation != theirs.aggregation)


@routine
def _average(gaps: np.ndarray, mine: int, theirs: int, shared: int, measures: Any) -> float:
    """Use up the gaps. They are summed in the leader's order, so that they round as neat-python's do."""
    total = 0.0
    for rank in range(1, mine + 1):
        total += gaps[rank]
        gaps[rank] = 0.0
    return (total + measures.disjoint * (mine + theirs - 2 * shared)) / max(mine, theirs, 1)
